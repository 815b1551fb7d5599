"""Reading the head of a library's model, and giving a user's own model new classes."""

import copy

import pytest
import timm
import torch
import torchvision
from PIL import Image
from torch import nn
from torch.testing import assert_close

import fsbench
from fsbench import FsbenchError, add_classes
from fsbench.addition.layers import linear_map
from fsbench.checks.backbones import Specimen
from fsbench.jobs.classifier import ReadClassifier
from fsbench.suite.choice import Choice
from fsbench.suite.place import Place
from fsbench_plugins.backbones.timm_model import TimmModel
from fsbench_plugins.backbones.torchvision_model import TorchvisionModel
from samples import pictures

IMAGES = torch.randn(6, 3, 48, 48, generator=torch.Generator().manual_seed(0))
NEW = {"fox": IMAGES[:1], "owl": IMAGES[1:4], "elk": IMAGES[4:]}


@pytest.fixture(autouse=True)
def same_weights():
    torch.manual_seed(0)


def small(bias=True):
    return nn.Sequential(
        nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(32, 5, bias)
    )


def head_of(backbone):
    built = Specimen(Choice.read("backbone", backbone, Place()), torch.device("cpu")).built()
    return ReadClassifier(built.workspace, built).load("cpu")


@pytest.mark.parametrize(
    ("library", "name", "last"), [("timm", "test_resnet", "fc"), ("torchvision", "shufflenet_v2_x0_5", "fc")]
)
def test_the_head_of_a_checkpoint(project, library, name, last):
    model = (timm.create_model if library == "timm" else torchvision.models.get_model)(name, num_classes=3)
    torch.save(model.state_dict(), "mine.pt")
    backbone = {"name": library, "model": name, "weights": "mine.pt", "size": 32}
    head, layer = head_of(backbone | {"classes": ["a", "b", "c"]}), model.get_submodule(last)
    assert_close((head.weight, head.bias), (layer.weight, layer.bias), atol=1e-7, rtol=1e-6)
    assert head.classes == ("a", "b", "c")
    with pytest.raises(FsbenchError, match=r"not 1000.*`classes`"):
        head_of(backbone)


def test_imagenet_classes_are_named_by_wordnet_id():
    for backbone in TimmModel(model="resnet18.a1_in1k"), TorchvisionModel(model="resnet18"):
        names = backbone.class_names()
        assert (len(names), names[0], names[999]) == (1000, "n01440764", "n15075141")


@pytest.mark.parametrize(
    "options",
    [
        {"model": "vit_small_patch14_dinov2.lvd142m"},
        {"model": "vit_base_patch16_clip_224.openai"},
        {"model": "resnet18", "pretrained": False},
    ],
    ids=["self-supervised", "image-text", "untrained"],
)
def test_a_library_model_that_is_no_trained_classifier_has_no_head(options):
    assert TimmModel(**options).build_classifier(fsbench.Preprocessing()) is None


class Distilled(nn.Module):
    def __init__(self):
        super().__init__()
        self.trunk = small()[:-1]
        self.heads = nn.ModuleList(nn.Sequential(nn.BatchNorm1d(32), nn.Linear(32, 5)) for _ in range(2))
        self(IMAGES)  # So that the norms have statistics.

    def forward(self, images):
        features = self.trunk(images)
        return (self.heads[0](features) + self.heads[1](features)) / 2


@torch.no_grad()
def test_a_head_is_read_through_norms_and_means_but_must_be_linear():
    model = Distilled().eval()
    weight, bias = linear_map(model, IMAGES[:2], model.trunk(IMAGES[:2]))
    assert_close(model.trunk(IMAGES) @ weight.T + bias, model(IMAGES))
    with pytest.raises(FsbenchError, match="not a linear function"):
        linear_map(nn.Sequential(model, nn.Tanh()), IMAGES[:2], model.trunk(IMAGES[:2]))


def test_the_worked_example():
    layer = nn.Linear(4, 3)
    rows = torch.tensor([[-3.0, -1, 1, 3], [0, 4, 2, 8], [-2, 6, -4, 5]])
    layer.load_state_dict({"weight": rows, "bias": torch.tensor([0.1, -0.2, 0.4])})
    x = torch.tensor([[0.5, 0, 9, 2]])
    assert_close(add_classes(layer, {"new": x})(x), torch.tensor([[13.6, 33.8, -26.6, 56.5375]]))


MODELS = {
    "plain": small,
    "no bias": lambda: small(bias=False),
    "two heads": Distilled,
    "timm": lambda: timm.create_model("test_efficientnet", num_classes=5),
    "convolution": lambda: torchvision.models.squeezenet1_1(num_classes=5),
    "bf16": lambda: small().bfloat16(),
}


@pytest.mark.parametrize("name", MODELS)
def test_old_weights_and_scores_stay_and_so_does_the_model_that_was_given(name):
    model = MODELS[name]()
    before = copy.deepcopy(model.state_dict())
    extended = add_classes(model, NEW)
    assert type(extended) is type(model) and extended.training and extended.added_classes == ("fox", "owl", "elk")
    assert getattr(extended, "num_classes", 8) == 8
    assert_close(model.state_dict(), before, atol=0, rtol=0)
    kept = {key: value[: len(before[key])] if value.ndim else value for key, value in extended.state_dict().items()}
    assert_close(kept, before, atol=0, rtol=0)
    images = IMAGES.to(next(model.parameters()))
    scores = extended.eval()(images)
    assert scores.shape == (6, 8)
    assert_close(scores[:, :5], model.eval()(images))


@pytest.mark.parametrize(
    "method", ["done", {"name": "imprinting", "cosine": False}, {"name": "sgd-head", "epochs": 3}], ids=str
)
def test_the_order_of_calls_changes_no_row(method):
    model, rows = small(), []
    for order in ["fox", "owl", "elk"], ["elk", "fox", "owl"]:
        extended = model
        for name in order:
            extended = add_classes(extended, {name: NEW[name]}, method=method)
        places = [5 + extended.added_classes.index(name) for name in NEW]
        rows.append((extended[-1].weight[places], extended[-1].bias[places]))
    assert_close(*rows, atol=0, rtol=0)


def test_one_call_equals_several_even_through_a_state_dict():
    model, rebuilt = small(), small()
    rebuilt[-1] = nn.Linear(32, 6)
    rebuilt.load_state_dict(add_classes(model, {"fox": IMAGES[0]}).state_dict())
    rest = add_classes(rebuilt, {name: NEW[name] for name in ("owl", "elk")}, original=5)
    assert_close(rest.state_dict(), add_classes(model, NEW).state_dict(), atol=0, rtol=0)


def test_files_and_pil_images_get_a_timm_models_own_preprocessing(project):
    model, image = timm.create_model("test_resnet"), Image.fromarray(pictures()[0][0])
    image.save("fox.png")
    ready = timm.data.create_transform(**timm.data.resolve_model_data_config(model))(image)
    rows = add_classes(model, {"a": ready, "b": "fox.png", "c": [image], "d": project.glob("*.png")}).fc.weight[-4:]
    assert torch.equal(rows, rows[:1].expand(4, -1))


def test_a_file_is_turned_upright_if_its_tags_can_be_read(project):
    model, image = timm.create_model("test_resnet"), Image.fromarray(pictures()[0][0])
    (exif := Image.Exif())[0x0112] = 3
    image.rotate(180).save("turned.png", exif=exif)
    image.save("odd.png", exif=b"Exif\x00\x00not a directory")
    rows = add_classes(model, {"a": image, "b": "turned.png", "c": "odd.png"}).fc.weight[-3:]
    assert torch.equal(rows, rows[:1].expand(3, -1))


@pytest.mark.parametrize("name", ["test_resnet", "test_efficientnet", "mobilenetv3_small_050", "ghostnet_050"])
def test_a_model_without_its_head_is_refused_even_in_a_wrapper(name):
    model = timm.create_model(name, num_classes=0)
    model(IMAGES)  # Untrained norms do nothing, and a ResNet then ends just as SqueezeNet does.
    for given in model, nn.Sequential(model):
        with pytest.raises(FsbenchError, match="no classifier head"):
            add_classes(given, NEW)


def test_a_model_may_end_in_a_softmax():
    assert add_classes(nn.Sequential(small(), nn.LogSoftmax(1)), NEW)(IMAGES).shape == (6, 8)


def test_a_named_layer_serves_a_model_with_other_outputs():
    class Pair(nn.Sequential):
        def forward(self, images):
            return super().forward(images), None

    with pytest.raises(FsbenchError, match="name its last `layer`"):
        add_classes(Pair(small()), NEW)
    assert add_classes(Pair(small()), NEW, layer="0.5")(IMAGES)[0].shape == (6, 8)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": small()[:-1]}, "no classifier head"),
        ({"model": add_classes(small(), {"owl": IMAGES})}, "'owl' was added before"),
        ({"model": "resnet18"}, "Give a torch module"),
        ({"images": [IMAGES]}, "must be a dict"),
        ({"images": {"fox": []}}, "class 'fox': it has no images"),
        ({"images": {"fox": "fox.png"}}, "Give the `transform`"),
        ({"images": {"fox": "absent.png"}, "transform": str}, "not a readable image"),
        ({"images": {"fox": Image.new("L", (8, 8))}, "transform": str}, "float tensor"),
        ({"images": {"fox": [IMAGES[0], IMAGES[0, :, :9]]}}, "Resize them"),
        ({"images": {"fox": IMAGES / 0}}, "NaN"),
        ({"method": "imprinting"}, "'cosine': False"),
        ({"method": {"name": "done", "normalize": True}}, "`normalize`"),
        ({"method": "protonet"}, "makes no rows"),
        ({"layer": "fc"}, "no linear layer 'fc'"),
        ({"original": 6}, "has 5 outputs"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(FsbenchError, match=message):
        add_classes(**{"model": small(), "images": NEW} | arguments)
