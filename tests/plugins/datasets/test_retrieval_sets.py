import numpy as np
import pytest
from scipy.io import savemat

from dataset_files import contents, held_out, layouts, opened, write, write_images, write_parquet
from fsbench import FsbenchError
from fsbench_plugins.datasets import cub
from fsbench_plugins.datasets.cars196 import Cars196
from fsbench_plugins.datasets.cub import CUB
from fsbench_plugins.datasets.sop import StanfordOnlineProducts

CARS = {"train": [("1.jpg", 98), ("2.jpg", 99)], "test": [("3.jpg", 1), ("4.jpg", 196)]}


@pytest.fixture
def birds(tmp_path, monkeypatch):
    """One image a class."""
    sizes = {name: {split: (n, n) for split, (n, _) in each.items()} for name, each in cub.SIZES.items()}
    monkeypatch.setattr(cub, "SIZES", sizes)
    names = [f"{number:03}.Bird/{number}.jpg" for number in range(1, 201)]
    write(tmp_path / "images.txt", "".join(f"{id} {name}\r\n" for id, name in enumerate(names)))
    write(tmp_path / "train_test_split.txt", "".join(f"{id} {int(id != 3)}\n" for id in range(200)))
    return write_images(tmp_path / "images", *names).parent


@pytest.mark.parametrize("folder", [".", "images"])
def test_cub_has_two_splits_by_name(birds, folder):
    def numbers(split):
        found = layouts(CUB(path=birds / folder, split=split))
        return {name: [int(label[:3]) for label in layout.classes] for name, layout in found.items()}

    everyone = list(range(1, 201))
    assert numbers("few-shot") == {"train": everyone[::2], "val": everyone[1::4], "test": everyone[3::4]}
    assert numbers("retrieval") == {"train": everyone[:100], "test": everyone[100:]}


def test_cub_keeps_the_official_image_split_and_misses_no_image(birds):
    assert held_out(opened(CUB(path=birds))["test"]) == {"4.jpg"}
    (birds / "images/007.Bird/7.jpg").unlink()
    with pytest.raises(FsbenchError, match=r"can't read .*7\.jpg"):
        opened(CUB(path=birds))


def save_annotations(file, fields, rows):
    file.parent.mkdir(exist_ok=True)
    savemat(file, {"annotations": np.array([rows], [(field, object) for field in fields])})


def original(root):
    rows = [(f"car_ims/{name}", number, int(part == "test")) for part in CARS for name, number in CARS[part]]
    write_images(root, *(row[0] for row in rows))
    save_annotations(root / "cars_annos.mat", ["relative_im_path", "class", "test"], rows)


def torchvision(root):
    for part, file in {"train": "devkit/cars_train_annos.mat", "test": "cars_test_annos_withlabels.mat"}.items():
        write_images(root / "stanford_cars" / f"cars_{part}", *dict(CARS[part]))
        save_annotations(root / "stanford_cars" / file, ["fname", "class"], CARS[part])


def kaggle(root):
    write(root / "names.csv", "".join(f"Ram C/V {200 - number}\r\n" for number in range(1, 197)))
    for part, rows in CARS.items():
        write_images(root / "car_data/car_data" / part, *(f"Ram C-V {200 - number}/{name}" for name, number in rows))


def hub(root):
    for part, rows in CARS.items():
        names = [f"model {200 - number}" for number in range(196)]
        write_parquet(root / f"data/{part}.parquet", list(dict(rows)), [number - 1 for _, number in rows], names)


@pytest.mark.parametrize("layout", [original, torchvision, kaggle, hub])
def test_cars_are_split_by_class_number_in_every_layout(tmp_path, layout, monkeypatch):
    layout(tmp_path)
    with pytest.raises(FsbenchError, match="2 images in 2 classes, not 8,054 in 98"):
        Cars196(path=tmp_path).load()
    monkeypatch.setattr(Cars196, "sizes", {"train": (2, 2), "test": (2, 2)})
    expected = {"train": {"001": ["3.jpg"], "098": ["1.jpg"]}, "test": {"099": ["2.jpg"], "196": ["4.jpg"]}}
    assert contents(Cars196(path=tmp_path)) == expected


def test_products_are_read_from_their_lists(tmp_path, monkeypatch):
    write_images(tmp_path / "mug_final", "1_0.JPG", "1_1.JPG", "2_0.JPG")
    header = "image_id class_id super_class_id path\n"
    write(tmp_path / "Ebay_train.txt", header + "1 1 7 mug_final/1_0.JPG\n2 1 7 mug_final/1_1.JPG\n")
    write(tmp_path / "Ebay_test.txt", header + "3 11319 7 mug_final/2_0.JPG\n")
    with pytest.raises(FsbenchError, match="not 59,551 in 11,318"):
        StanfordOnlineProducts(path=tmp_path).load()
    monkeypatch.setattr(StanfordOnlineProducts, "sizes", {"train": (1, 2), "test": (1, 1)})
    expected = {"train": {"00001": ["1_0.JPG", "1_1.JPG"]}, "test": {"11319": ["2_0.JPG"]}}
    assert contents(StanfordOnlineProducts(path=tmp_path)) == expected


def test_validation_classes_come_from_the_training_classes(birds):
    whole, held = (layouts(CUB(path=birds, split="retrieval", validation_classes=count)) for count in (0, 30))
    assert (held["train"].classes, held["val"].classes) == (whole["train"].classes[:70], whole["train"].classes[70:])
    assert held["test"] == whole["test"]
    for options, message in ({"split": "retrieval"}, "2 to 98"), ({}, "has validation classes already"):
        with pytest.raises(FsbenchError, match=message):
            opened(CUB(path=birds, validation_classes=99, **options))
