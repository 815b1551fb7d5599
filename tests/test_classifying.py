import csv
import io

import numpy as np
import pytest
import yaml
from PIL import Image

import fsbench
from fsbench.running.classifying import classify
from samples import Jobs, pictures, write_folder

IMAGES, LABELS = pictures(classes=4, per_class=12, size=8, noise=120)
IS_KNOWN = np.arange(48) % 12 < 4 + LABELS  # Classes of 4 to 7 known images.
NEW = np.random.default_rng(0).permutation(np.flatnonzero(~IS_KNOWN))
PIXELS = {"name": "pixels", "size": 8}


def suite(**changes):
    entries = [{"label": name, "method": name, "backbone": PIXELS} for name in ("protonet", "nearest-neighbour")]
    protocol = {"name": "episodes", "ways": 2, "queries": 2}
    benchmark = {"dataset": {"name": "folder", "path": "photos"}, "protocol": protocol, "entries": entries}
    return {"benchmarks": {"photos": benchmark | changes}}


@pytest.fixture
def files(project):
    """The new images, whose order is neither that of their names nor that of their classes."""
    write_folder(project / "photos", IMAGES[IS_KNOWN], LABELS[IS_KNOWN])
    (project / "benchmarks.yaml").write_text(yaml.safe_dump(suite()))
    (project / "new").mkdir()
    for row in NEW:
        Image.fromarray(IMAGES[row]).save(project / "new" / f"IMG {row}.PNG")
    return [f"new/IMG {row}.PNG" for row in NEW]


def test_the_answers_are_those_of_a_plain_loop_over_all_the_known_images(files):
    known, labels = IMAGES[IS_KNOWN].astype(float), LABELS[IS_KNOWN]
    by_means, by_neighbours = (classify(suite(), label, files) for label in ("protonet", "nearest-neighbour"))
    assert list(by_means["image"]) == files
    for line, image in enumerate(IMAGES[NEW]):
        order = np.argsort([np.linalg.norm(image - known[labels == label].mean(0)) for label in range(4)])
        assert list(by_means.iloc[line, 1:]) == [f"class{label}" for label in order[:2]]
        nearest = np.argmin([np.linalg.norm(image - each) for each in known])
        assert by_neighbours["predicted"][line] == f"class{labels[nearest]}"


def test_only_the_new_images_are_embedded_for_a_second_call(files):
    classify(suite(), "protonet", files[0])
    fsbench.register(jobs := Jobs())
    try:
        assert len(classify(suite(), "protonet", files[1])) == 1
    finally:
        fsbench.unregister(jobs)
    assert jobs.stages == ["embed", "decode"]


def test_the_command_takes_the_images_of_a_folder_once_each(cli, project, files):
    for clutter in ".DS_Store", "._IMG 1.PNG", "notes.txt", "clip.AVI", "memo.wav", "IMG 1.PNG.pp3":
        (project / "new" / clutter).write_text("no image")
    (project / "photos" / "class0").rename(project / "photos" / "=class0")
    lines = list(csv.DictReader(io.StringIO(cli("classify", "protonet", "new", files[0]).stdout)))
    assert [line["image"] for line in lines] == sorted(files)
    assert {line["predicted"] for line in lines} == {"'=class0", "class1", "class2", "class3"}


def test_no_image_of_a_folder_is_passed_over(project, files):
    (mixed := project / "mixed").mkdir()
    (mixed / "linked").symlink_to(project / "new")
    for name in "saved.jfif", "unnamed":
        Image.fromarray(IMAGES[0]).save(mixed / name, "JPEG")
    linked = [file.replace("new/", "mixed/linked/") for file in sorted(files)]
    assert list(classify(suite(), "protonet", "mixed")["image"]) == [*linked, "mixed/saved.jfif", "mixed/unnamed"]


def test_a_link_that_leads_in_a_circle_is_named(project, files):
    (project / "new" / "circle").symlink_to(project / "new")
    with pytest.raises(fsbench.FsbenchError, match="If a link leads in a circle, remove it"):
        classify(suite(), "protonet", "new")


@pytest.mark.parametrize("clutter", ["@eaDir", "$RECYCLE.BIN"])
def test_thumbnails_and_deleted_photos_are_not_classified(project, files, clutter):
    (project / "new" / clutter).mkdir()
    Image.fromarray(IMAGES[0]).save(project / "new" / clutter / "small.jpg")
    assert list(classify(suite(), "protonet", "new")["image"]) == sorted(files)


def test_a_transductive_entry_is_refused_fewer_images_than_classes(files):
    transductive = suite(entries=[{"label": "pt-map", "method": "pt-map", "backbone": PIXELS}])
    assert len(classify(transductive, "pt-map", files[:4])) == 4
    with pytest.raises(fsbench.FsbenchError, match="all 4 classes together, and got 3"):
        classify(transductive, "pt-map", files[:3])


@pytest.mark.parametrize(
    ("images", "changes", "cause"),
    [
        ("absent.jpg", {}, "absent.jpg doesn't exist"),
        ([], {}, "nothing to classify"),
        ("empty", {}, "empty holds no image"),
        ("benchmarks.yaml", {}, "benchmarks.yaml"),
        ("new", {"protocol": {"name": "retrieval"}}, "benchmark of episodes"),
        ("new", {"dataset": {"name": "features", "path": "feats.npz"}, "entries": ["protonet"]}, "on features"),
    ],
)
def test_what_it_cannot_classify_is_named(project, files, features_file, images, changes, cause):
    (project / "empty").mkdir()
    with pytest.raises(fsbench.FsbenchError, match=cause):
        classify(suite(**changes), "protonet", images)
