import numpy as np
import pytest

from dataset_files import encoded, held_out, opened, pictures_of, pixels, write, write_images, write_pickle
from fsbench import FsbenchError, data_folder
from fsbench_plugins.datasets import imagenet
from fsbench_plugins.datasets.imagenet import ImageNet
from fsbench_plugins.datasets.mini_imagenet import MiniImageNet
from fsbench_plugins.datasets.tiered_imagenet import TieredImageNet

CLASSES = {"train": ["n00000002", "n00000001"], "val": ["n00000003"], "test": ["n00000004"]}
POSITIONS = (1, 3)
ORIGINAL_NUMBERS = (9, 10, 100)  # In another order as text.


def rows(split):
    return [(wnid, position, pixels((wnid, position))) for wnid in CLASSES[split] for position in POSITIONS]


def small(dataset):
    class Small(dataset):
        sizes = {split: (len(wnids), 2 * len(wnids)) for split, wnids in CLASSES.items()}  # noqa: RUF012

        @classmethod
        def split_of_class(cls):
            return {wnid: split for split, wnids in CLASSES.items() for wnid in wnids}

    return Small


def ravi(root, split, image_path="images/{wnid}{position:08}.jpg"):
    lines = [f"{wnid}{position:08}.jpg,{wnid}" for wnid, position, _ in rows(split)]
    write(root / f"{split}.csv", "\n".join(["filename,label", *lines]))
    folders(root, split, image_path)


def ravi_over_imagenet(root, split):
    ravi(root, split, "images/{wnid}/{wnid}_{number}.JPEG")
    write_images(root, *(f"images/{wnid}/{wnid}_10.JPEG" for wnid in CLASSES[split]))


def easyfsl(root, split):
    lines = [f"{wnid},{wnid}_{position}.JPEG" for wnid, position, _ in rows(split)]
    write(root / f"{split}.csv", "\n".join(["class_name,image_name", *lines]))
    folders(root, split, "images/{wnid}/{wnid}_{position}.JPEG")


def folders(root, split, image_path="{split}/{wnid}/{position}.png"):
    for wnid, position, image in rows(split):
        path = image_path.format(split=split, wnid=wnid, position=position, number=ORIGINAL_NUMBERS[position - 1])
        write(root / path, encoded(image))


def flat(root, split):
    folders(root, split, "{wnid}/{position}.png")


def images_and_numbers(split):
    return np.array([row[2] for row in rows(split)]), [CLASSES[split].index(row[0]) for row in rows(split)]


def cache_pickle(root, split):
    by_class = {wnid: [2 * number, 2 * number + 1] for number, wnid in enumerate(CLASSES[split])}
    record = {"image_data": images_and_numbers(split)[0], "class_dict": by_class}
    write_pickle(root / f"mini-imagenet-cache-{split.replace('val', 'validation')}.pkl", record)


def metaoptnet(root, split):
    images, numbers = images_and_numbers(split)
    record = {"data": images, "labels": numbers, "catname2label": {n: i for i, n in enumerate(CLASSES[split])}}
    for name in ["train_phase_train", "train_phase_val", "train_phase_test"] if split == "train" else [split]:
        write_pickle(root / f"miniImageNet_category_split_{name}.pickle", record)


def torchmeta(root, split):
    with pytest.importorskip("h5py").File(root / f"{split}_data.hdf5", "w") as file:
        for wnid in CLASSES[split]:
            file[f"datasets/{wnid}"] = np.array([row[2] for row in rows(split) if row[0] == wnid])


def png_pickle(root, split):
    images, numbers = images_and_numbers(split)
    write_pickle(root / f"{split}_images_png.pkl", [np.frombuffer(encoded(i), np.uint8)[:, None] for i in images])
    record = {"label_specific": np.array(numbers), "label_specific_str": CLASSES[split]}
    write_pickle(root / f"{split}_labels.pkl", record)


def bgr_npz(root, split):
    png_pickle(root, split)
    (root / f"{split}_images_png.pkl").unlink()
    np.savez(root / f"{split}_images.npz", images=images_and_numbers(split)[0][..., ::-1])


def laid_out(layout, root):
    for split in CLASSES:
        layout(root, split)
    return root


@pytest.mark.parametrize(
    ("dataset", "layout"),
    [
        (MiniImageNet, each)
        for each in (ravi, ravi_over_imagenet, easyfsl, folders, flat, cache_pickle, metaoptnet, torchmeta)
    ]
    + [(TieredImageNet, each) for each in (png_pickle, bgr_npz, folders, flat)],
)
def test_every_layout_gives_the_same_pictures(tmp_path, dataset, layout):
    pools = opened(small(dataset)(path=laid_out(layout, tmp_path)))
    expected = {split: {(wnid, image.tobytes()) for wnid, _, image in rows(split)} for split in CLASSES}
    assert {split: pictures_of(pool) for split, pool in pools.items()} == expected


def test_numbered_packs_keep_their_splits_and_the_colour_order_can_be_set(tmp_path):
    for split in CLASSES:
        bgr_npz(tmp_path, split)
        write_pickle(tmp_path / f"{split}_labels.pkl", {"labels": images_and_numbers(split)[1]})
    pool = opened(small(TieredImageNet)(path=tmp_path, colours="rgb"))["val"]
    assert pictures_of(pool) == {("val-000", image[..., ::-1].tobytes()) for _, _, image in rows("val")}


def test_tiered_imagenet_is_found_in_imagenet_itself(tmp_path):
    laid_out(flat, tmp_path / "train")
    write_images(tmp_path, "train/n00000009/1.png", "val/n00000001/1.png")
    assert [len(pool) for pool in opened(small(TieredImageNet)(path=tmp_path)).values()] == [4, 2, 2]


@pytest.mark.parametrize(
    ("layout", "lost", "message"),
    [
        (ravi, "images/n0000000300000003.jpg", r"val\.csv:3: there is no image"),
        (ravi, "val.csv", "val split has 0 images in 0 classes, not 2 in 1"),
        (ravi_over_imagenet, "images/n00000003/n00000003_9.JPEG", r"val\.csv:3: there is no image"),
        (folders, "test/n00000004/1.png", "test split has 1 images in 1 classes"),
        (cache_pickle, "mini-imagenet-cache-test.pkl", "test split has 0 images"),
        (png_pickle, "val_labels.pkl", r"can't read .*val_labels\.pkl"),
    ],
)
def test_an_incomplete_copy_is_refused(layout, lost, message):
    (laid_out(layout, data_folder() / "mini-imagenet") / lost).unlink()
    with pytest.raises(FsbenchError, match=message):
        small(MiniImageNet)().load()


@pytest.mark.parametrize(("target", "message"), [("n00000002", "has 1 images, not 2"), ("n00000009", "not one of")])
def test_a_misplaced_image_is_refused(tmp_path, target, message):
    image = laid_out(flat, tmp_path) / "n00000001/1.png"
    write(tmp_path / target / "moved.png", image.read_bytes())
    image.unlink()
    with pytest.raises(FsbenchError, match=message):
        small(MiniImageNet)(path=tmp_path).load()


@pytest.mark.parametrize(("dataset", "counts"), [(MiniImageNet, [64, 16, 20]), (TieredImageNet, [351, 97, 160])])
def test_the_class_lists_and_the_advice(dataset, counts):
    splits = list(dataset.split_of_class().values())
    assert [splits.count(split) for split in CLASSES] == [size[0] for size in dataset.sizes.values()] == counts
    with pytest.raises(FsbenchError, match=f"no copy in .*{dataset.folders[0]}.*Get a copy under ImageNet's terms"):
        dataset().load()


def test_imagenet_is_whole_or_a_declared_sample(tmp_path, monkeypatch):
    write_images(tmp_path, "train/n00000001/1.png", "train/n00000001/2.png", "val/n00000001/3.png")
    with pytest.raises(FsbenchError, match=r"1 val images in 1 classes.*`sample: true`"):
        ImageNet(path=tmp_path).load()
    assert len(opened(ImageNet(path=tmp_path / "val", sample=True))["test"]) == 1
    monkeypatch.setattr(imagenet, "CLASSES", 1)
    monkeypatch.setattr(imagenet, "IMAGES", {"train": 2, "val": 1})
    pool = opened(ImageNet(path=tmp_path, images="both"))["test"]
    assert (len(pool), held_out(pool)) == (3, {"3.png"})
