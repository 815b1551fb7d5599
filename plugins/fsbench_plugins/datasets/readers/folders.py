"""One folder a class, alone or under train, val and test."""

import os
from pathlib import Path
from typing import Literal

from fsbench import FsbenchError, Split, images_under, list_folder
from fsbench_plugins.datasets.readers.splits import split_named

Nested = Literal["merge", "classes"] | None


def read_folders(root: Path, nested: Nested = None) -> dict[str, Split]:
    """The parts under `root`. Without split folders, all is the test part."""
    folders = _subfolders(root)
    # A class may be called "train" too, but then it holds images and no folders.
    parts = [name for name in folders if split_named(name) and list_folder(root / name).folders]
    if not parts:
        return {"test": read_classes(root, nested)}
    found: dict[str, Path] = {}
    for name in folders:
        if name in parts and (split := split_named(name)):
            if split in found:
                raise FsbenchError(f"{found[split]} and {root / name} are both the {split} split. Keep one.")
            found[split] = root / name
        elif split_named(name):
            raise FsbenchError(f"{root / name} holds no class folders. Put each class in a folder, or move it away.")
        elif images_under(root / name):
            raise FsbenchError(
                f"{root / name} holds images, but is not a split as {root / parts[0]} is. "
                "Move it into train, val or test, or away."
            )
    return {split: read_classes(folder, nested) for split, folder in found.items()}


def read_classes(root: Path, nested: Nested = None) -> Split:
    return read_class_folders(root, _subfolders(root), nested)


def read_class_folders(root: Path, names: list[str], nested: Nested) -> Split:
    paths: list[str] = []
    labels: list[str] = []
    for name in names:
        top = os.path.join(root, name)
        found = images_under(top)
        if not found:
            raise FsbenchError(f"the class folder {top} holds no images. Add some, or remove it.")
        if nested is None and len(found) > 1 and top not in found:
            raise FsbenchError(
                f"the images of {top} are in {len(found)} folders within it. If that is the dataset, give it as "
                f"`path`. Otherwise add `nested: merge` if they are one class, or `nested: classes` if each is one."
            )
        for folder, images in found.items():
            paths += images
            labels += [Path(folder).relative_to(root).as_posix() if nested == "classes" else name] * len(images)
    return Split(paths, labels)


def _subfolders(root: Path) -> list[str]:
    contents = list_folder(root)
    if not contents.folders:
        raise FsbenchError(f"{root} holds no class folders. Put each class's images in a folder of its own.")
    for loose in contents.images:
        raise FsbenchError(f"{root / loose} is in no class folder. Move it into one, or away.")
    return contents.folders
