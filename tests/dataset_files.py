"""Small datasets in the layouts that users have."""

import hashlib
import io
import json
import pickle

import numpy as np
from PIL import Image

from fsbench.data.pixels import decode
from fsbench.data.pool import open_pools


def pixels(seed, size=4):
    """A reddish image that no other seed gives."""
    noise = np.frombuffer(hashlib.shake_128(str(seed).encode()).digest(size * size * 3), np.uint8)
    return noise.reshape(size, size, 3) // 2 + np.array([120, 60, 0], np.uint8)


def encoded(image):
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, "png")
    return buffer.getvalue()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_images(root, *names):
    for name in names:
        write(root / name, encoded(pixels(name.rpartition("/")[2])))
    return root


def write_pickle(path, value, protocol=2):
    return write(path, pickle.dumps(value, protocol))


def write_parquet(path, images, labels, classes=None, columns=("image", "label")):
    """`images` are names. With `classes`, the labels are numbers, and Hugging Face's metadata names them."""
    import pyarrow
    from pyarrow import parquet

    cells = [{"bytes": encoded(pixels(name)), "path": name} for name in images]
    described = {"info": {"features": {columns[1]: {"names": classes, "_type": "ClassLabel"}}}}
    metadata = {"huggingface": json.dumps(described)} if classes else None
    path.parent.mkdir(parents=True, exist_ok=True)
    parquet.write_table(pyarrow.table(dict(zip(columns, (cells, labels), strict=True)), metadata=metadata), path)
    return path


def opened(dataset):
    return open_pools(dataset.load())


def contents(dataset):
    """By split and class: the names of the images, in order."""
    found = {}
    for split, pool in opened(dataset).items():
        for row, label in enumerate(pool.labels):
            found.setdefault(split, {}).setdefault(pool.layout.classes[label], []).append(pool.name(row))
    return found


def layouts(dataset):
    return {split: pool.layout for split, pool in opened(dataset).items()}


def held_out(pool):
    return {pool.name(row) for row in range(len(pool)) if pool.held_out[pool.order[row]]}


def pictures_of(pool):
    """The set of (class, decoded pixels), which is the same in every layout."""
    from fsbench import Preprocessing

    decoded = (decode(pool.items[item], Preprocessing(size=4)).tobytes() for item in pool.order)
    return set(zip((pool.layout.classes[label] for label in pool.labels), decoded, strict=True))
