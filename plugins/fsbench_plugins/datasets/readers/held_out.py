"""Validation classes for datasets whose standard split has none."""

from pydantic import NonNegativeInt

from fsbench import FsbenchError, Split
from fsbench_plugins.datasets.readers.public import PublicDataset
from fsbench_plugins.datasets.readers.splits import divide


class RetrievalDataset(PublicDataset):
    """A public dataset that is divided into training and test classes alone."""

    validation_classes: NonNegativeInt = 0
    """Hold out the last so many training classes for validation, as `tune` needs. The test classes stay the same."""

    def load(self) -> dict[str, Split]:
        splits = super().load()
        if not self.validation_classes:
            return splits
        if "val" in splits:
            raise FsbenchError("this split has validation classes already. Remove `validation_classes`.")
        classes = sorted(set(splits["train"].labels))
        if not 2 <= self.validation_classes <= len(classes) - 2:
            raise FsbenchError(f"`validation_classes` must leave two classes on each side: 2 to {len(classes) - 2:,}.")
        held_out = set(classes[-self.validation_classes :])
        return splits | divide(splits["train"], lambda label: "val" if label in held_out else "train")
