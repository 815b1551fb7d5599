from pathlib import Path

from fsbench import Dataset, FsbenchError, Split

IMAGE_SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".png", ".ppm", ".tif", ".tiff", ".webp"}


class Folder(Dataset):
    """Your own images, one folder a class: all for testing, or under `train`, `val` and `test`."""

    path: Path

    def load(self) -> dict[str, Split]:
        if not self.path.is_dir():
            raise FsbenchError(f"the folder {self.path} doesn't exist. Paths are relative to the suite file.")
        names = {folder.name for folder in subfolders(self.path)}
        if names and names <= {"train", "val", "test"}:
            return {name: read_classes(self.path / name) for name in sorted(names)}
        return {"test": read_classes(self.path)}


def subfolders(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if path.is_dir() and not path.name.startswith((".", "__MACOSX"))]


def read_classes(root: Path) -> Split:
    files = [
        file for folder in subfolders(root) for file in folder.glob("[!.]*") if file.suffix.lower() in IMAGE_SUFFIXES
    ]
    if not files:
        raise FsbenchError(
            f"{root} holds no class folders with images. Put each class's images in a folder of its own."
        )
    return Split(files, [file.parent.name for file in files])
