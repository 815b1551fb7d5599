import re
import shutil

import numpy as np
import pytest
from PIL import Image

from dataset_files import pixels, write, write_images
from fsbench import Split
from fsbench.data import contact_sheet as sheets
from fsbench.data.duplicates import find_duplicates
from fsbench.data.pool import open_pools


@pytest.fixture
def photos(project):
    return write_images(project / "my photos", "train/ant/1.png", "train/ant/2.png", "train/bee/3.png", "test/é/4.png")


def test_the_overview_tells_each_kind_of_dataset(cli):
    states = dict(re.findall(r"(?m)^(\S+)  +(.*)$", cli("data").output))
    assert states["glyphs"] == "present"
    assert states["cub"] == "can be downloaded"
    assert states["cars196"].startswith("absent")
    assert states["folder"].startswith("reads your own data")


def test_sizes_and_duplicates_are_shown(cli, photos):
    for source, copy in [("ant/1", "test/é/5"), ("ant/2", "train/bee/6"), ("bee/3", "train/bee/7")]:
        shutil.copy(photos / f"train/{source}.png", photos / f"{copy}.png")
    output = cli("data", "inspect", "folder", photos).output
    assert re.search(r"train +2 +5 +2 to 3", output)
    assert "Smallest train classes: ant (2), bee (3)" in output
    assert "across splits: 1\n  train/ant/1.png = test/é/5.png\n" in output
    assert "across classes: 1\n  train/ant/2.png = train/bee/6.png\n" in output
    assert "within a class: 1\n  train/bee/3.png = train/bee/7.png\n" in output


def test_similar_finds_smaller_jpeg_copies_and_nothing_else(tmp_path):
    for number in range(60):
        image = Image.fromarray(pixels(number)).resize((128, 96), Image.Resampling.BICUBIC)
        image.save(tmp_path / f"{number}.png")
        if number < 20:
            image.resize((64, 48)).save(tmp_path / f"{number}.jpg", quality=95, subsampling=0)
    files = list(tmp_path.iterdir())
    pools = open_pools({"test": Split(files, [0] * len(files))})
    assert find_duplicates(pools) == []
    found = {tuple(copy.name for copy in group) for group in find_duplicates(pools, similar=True)}
    assert found == {(f"{number}.jpg", f"{number}.png") for number in range(20)}


def test_the_contact_sheet_has_each_image_in_its_place(cli, photos, project):
    Image.new("RGB", (30, 20), (0, 0, 255)).save(photos / "train/ant/2.png")
    assert cli("data", "inspect", "folder", photos, "--sheet", "sheet.png").exit_code == 0
    rows, columns = np.nonzero((np.asarray(Image.open(project / "sheet.png")) == (0, 0, 255)).all(axis=2))
    assert len(rows) == sheets.TILE**2
    assert columns.min() == sheets.MARGIN + sheets.TILE + sheets.GAP


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["inspect", "folder"], "`path` is missing"),
        (["inspect", "foldr"], "Did you mean 'folder'?"),
        (["inspect", "my photos/"], "is a path"),
        (["inspect", "folder", "my", "photos"], "Put quotes"),
        (["inspect", "folder", "my photos", "split=[1, 2]"], "takes three shares"),
        (["inspect", "folder", "my photos", "--similar"], "4.png is not a readable image"),
        (["inspect", "features", "feats.npz", "--sheet", "s.png"], "holds features"),
        (["download"], "Name a dataset"),
        (["download", "cars196"], "cars_annos.mat"),
    ],
)
def test_mistakes_get_a_message(cli, photos, features_file, arguments, message):
    write(photos / "test/é/4.png", "damaged")
    result = cli("data", *arguments)
    assert result.exit_code
    assert message in result.output
