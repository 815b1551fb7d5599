from importlib.resources import files

import numpy as np

from fsbench import Dataset, Preprocessing, Split


class Glyphs(Dataset):
    """An Omniglot-like set that comes with fsbench: 400 characters × 20 warped renderings from open fonts.

    The splits hold 240 / 60 / 100 characters. `draw.py`, beside this file, draws them.
    """

    preprocessing = Preprocessing(size=28, channels=1, mean=(1.0,), std=(0.25,))
    augment = ("affine",)

    def load(self) -> dict[str, Split]:
        with (files(__name__) / "glyphs.npz").open("rb") as file, np.load(file) as arrays:
            images, names, splits = arrays["images"], arrays["names"], arrays["splits"]
        return {
            split: Split(images[splits == split].reshape(-1, 28, 28), names[splits == split].repeat(images.shape[1]))
            for split in ("train", "val", "test")
        }
