from importlib.metadata import distribution

import numpy as np

from fsbench import Dataset, Preprocessing, Split


class Digits(Dataset):
    """The 1,797 real handwritten digits that come with scikit-learn, at 8 × 8 pixels, all for testing."""

    citation = "Alpaydin and Kaynak. Optical Recognition of Handwritten Digits. UCI Machine Learning Repository, 1998."
    preprocessing = Preprocessing(size=28, channels=1, mean=(1.0,), std=(0.25,))
    augment = ("affine",)

    def load(self) -> dict[str, Split]:
        # The file behind `load_digits`. Importing scikit-learn for it would add over a second to every run.
        file = distribution("scikit-learn").locate_file("sklearn/datasets/data/digits.csv.gz")
        table = np.loadtxt(str(file), delimiter=",")
        ink, labels = table[:, :-1].reshape(-1, 8, 8) / 16, table[:, -1]
        # Dark ink on white with a margin, as in glyphs and Omniglot.
        paper = np.pad(255 * (1 - ink), ((0, 0), (1, 1), (1, 1)), constant_values=255)
        return {"test": Split(paper.round().astype(np.uint8), labels)}
