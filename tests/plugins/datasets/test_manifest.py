import pytest

from dataset_files import contents, layouts, write, write_images
from fsbench import FsbenchError
from fsbench_plugins.datasets.folder import Folder
from fsbench_plugins.datasets.manifest import Manifest

CLEAN = "path,label,split\ntrain/red fox/1.png,red fox,train\ntest/café/2.png,café,test\ntest/café/3.png,café,test\n"


@pytest.fixture
def root(tmp_path):
    return write_images(tmp_path, "train/red fox/1.png", "test/café/2.png", "test/café/3.png")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n").replace("/", "\\"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        CLEAN.replace(",", " , ").replace(" fox", "\xa0fox"),
        CLEAN.replace("path,label,split", "My images,,\n,,\nFile Name,CLASS,Set").replace(",test", ",Testing"),
        CLEAN.replace("\n", ",,\n,,,,\n") + "path,label,split,,\n",
        CLEAN.replace("é", "e\u0301").replace(".png", ".PNG"),
    ],
)
def test_a_manifest_as_people_save_it_gives_the_same_as_the_folders(root, text):
    assert layouts(Manifest(path=write(root / "list.csv", text))) == layouts(Folder(path=root))


def test_a_folder_of_lists_and_chosen_columns(tmp_path):
    write_images(tmp_path, "images/1.png", "images/b, c/2.png")
    write(tmp_path / "train.csv", "photo,label,species\n1.png,0,a\n")
    write(tmp_path / "test.csv", 'species,photo\n"b, c",2.png\n')
    dataset = Manifest(path=tmp_path, path_column="photo", label_column="species")
    assert contents(dataset) == {"train": {"a": ["1.png"]}, "test": {"b, c": ["2.png"]}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("3.png", "9.png"), r"list\.csv:4: there is no image 'test/café/9\.png'"),
        (CLEAN.replace("3.png", "./2.png"), ":4: .* is on line 3 too"),
        (CLEAN.replace(",red fox,", ",,"), ":2: its label is empty"),
        (CLEAN.replace(",red fox,", ",fox, red,"), ":2: it has more cells"),
        (CLEAN.replace(",red fox,", ',"red fox,'), "unclosed quote"),
        (CLEAN.replace("3.png,café", "3.png,Café"), ":4: is 'Café' the class 'café'"),
        (CLEAN.replace(",train", ",extra"), ":2: 'extra' is not a split"),
        (CLEAN.replace("label", "class,category"), ":1: the columns 'class' and 'category'"),
        (CLEAN.partition("\n")[2], "has no header such as `path,label`"),
        ("path,label\n", "lists no images"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
    ],
)
def test_mistakes_are_named_with_their_line(root, text, message):
    with pytest.raises(FsbenchError, match=message):
        Manifest(path=write(root / "list.csv", text)).load()


@pytest.mark.parametrize("notes", [['"big bird', "", ""], ['"', "", '"']])
def test_a_stray_quote_in_another_column_drops_no_row(root, notes):
    text = "".join(f"{line},{note}\n" for line, note in zip(CLEAN.splitlines(), ["note", *notes], strict=True))
    with pytest.raises(FsbenchError, match=r"list\.csv:2: it has an unclosed quote"):
        Manifest(path=write(root / "list.csv", text)).load()
