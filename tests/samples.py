"""Small generated data for tests."""

import numpy as np
from PIL import Image

import fsbench


def blobs(classes=8, per_class=30, dimensions=16, spread=1.0, seed=0):
    """Gaussian clusters, as (features, labels)."""
    rng = np.random.default_rng(seed)
    labels = np.arange(classes).repeat(per_class)
    features = rng.normal(size=(classes, dimensions))[labels] + spread * rng.normal(size=(len(labels), dimensions))
    return features.astype(np.float32), labels


def pictures(classes=6, per_class=12, size=16, first=0, noise=60):
    """Noisy copies of one coarse colour pattern a class, as (uint8 images, labels)."""
    images = []
    for label in range(first, first + classes):
        rng = np.random.default_rng(label)
        pattern = np.kron(rng.uniform(80, 176, (4, 4, 3)), np.ones((size // 4, size // 4, 1)))
        images += [pattern + rng.normal(0, noise, pattern.shape) for _ in range(per_class)]
    return np.clip(images, 0, 255).astype(np.uint8), np.arange(first, first + classes).repeat(per_class)


def picture_splits(**options):
    return {split: pictures(first=10 * index, **options) for index, split in enumerate(["train", "val", "test"])}


def write_folder(root, images, labels):
    for index, (image, label) in enumerate(zip(images, labels, strict=True)):
        (root / f"class{label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(root / f"class{label}" / f"{index:03}.png")


class Jobs:
    """Listens for the stages that are computed."""

    def __init__(self):
        self.stages = []

    @fsbench.hookimpl
    def fsbench_job_started(self, stage):
        self.stages.append(stage)
