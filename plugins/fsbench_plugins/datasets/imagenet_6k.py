from collections import defaultdict
from importlib.metadata import distribution
from pathlib import Path

from pydantic import PositiveInt

from fsbench import FsbenchError, Split, list_folder
from fsbench_plugins.datasets.readers.folders import read_class_folders
from fsbench_plugins.datasets.readers.public import PublicDataset, photographs
from fsbench_plugins.datasets.readers.subsets import is_wnid
from fsbench_plugins.datasets.readers.tables import read_text

HIERARCHY = "wordnet.is_a.txt"


class ImageNet6k(PublicDataset):
    """A pool to design training sets from: the 6,000 largest classes of ImageNet-22K that aren't in ImageNet-1k."""

    citation = "Sbai, Couprie and Aubry. ECCV 2020. Images: Deng et al. ImageNet. CVPR 2009."
    preprocessing = photographs(size=84, resize=96)
    augment = ("resized-crop", "jitter", "flip")
    origin = "imagenet"
    folders = ("imagenet-22k", "imagenet22k", "imagenet-21k", "imagenet21k")
    what_to_get = "the full ImageNet from image-net.org, as <WordNet id>/*.JPEG"

    classes: PositiveInt = 6000
    """How many of the largest classes to take."""
    without: tuple[str, ...] = ()
    """WordNet ids that are then removed with all below them, such as n01503061 for birds. This needs ImageNet's
    wordnet.is_a.txt beside the class folders."""

    def read(self, root: Path) -> dict[str, Split]:
        candidates = sorted(set(filter(is_wnid, list_folder(root).folders)) - _imagenet_1k())
        if len(candidates) < self.classes:
            raise self.incomplete(root, f"it has {len(candidates):,} classes outside ImageNet-1k, not {self.classes:,}")
        sizes = {wnid: len(list_folder(root / wnid).images) for wnid in candidates}
        largest = sorted(candidates, key=lambda wnid: -sizes[wnid])[: self.classes]
        return {"train": read_class_folders(root, sorted(set(largest) - self._removed(root)), "merge")}

    def _removed(self, root: Path) -> set[str]:
        if not self.without:
            return set()
        if not (file := root / HIERARCHY).is_file():
            raise FsbenchError(f"`without` needs {file}. Get it from image-net.org.")
        children = defaultdict(list)
        for parent, _, child in (line.strip().partition(" ") for line in read_text(file).splitlines()):
            children[parent].append(child)
        for unknown in sorted(set(self.without).difference(children, *children.values())):
            raise FsbenchError(f"'{unknown}' is not a WordNet id in {file}. Correct `without`.")
        removed, level = set[str](), set(self.without)
        while level:
            removed |= level
            level = {child for parent in level for child in children[parent]} - removed
        return removed


def _imagenet_1k() -> set[str]:
    # timm has the list, and importing it would take seconds.
    return set(distribution("timm").locate_file("timm/data/_info/imagenet_synsets.txt").read_text().split())
