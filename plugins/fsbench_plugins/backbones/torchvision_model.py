from collections.abc import Sequence
from typing import Any, ClassVar

from torch import Tensor, nn

from fsbench import FsbenchError, Preprocessing
from fsbench_plugins.backbones.library import LibraryBackbone
from fsbench_plugins.backbones.tokens import as_maps

# What torchvision sets along with these models' own weights. Copies of the weights, tuned or not, need it too.
INCEPTION = {"transform_input": True, "init_weights": False}
AUXILIARY_HEADS = ("aux1", "aux2", "AuxLogits")


class TorchvisionModel(LibraryBackbone):
    """Any classifier of torchvision, such as `googlenet` or `resnet50.IMAGENET1K_V1`, without its last layer."""

    citation = "TorchVision maintainers and contributors. TorchVision: PyTorch's Computer Vision library. 2016."
    library = "torchvision"
    reserved_options: ClassVar[dict[str, str]] = {"image_size": "size", "weights": "model", "pretrained": "pretrained"}

    def check(self) -> None:
        if self.channels == 1:
            raise FsbenchError("torchvision's models take RGB, and grey images are converted. Remove `channels`.")
        self.preprocessing(Preprocessing())

    def preprocessing(self, usual: Preprocessing) -> Preprocessing:
        preset = self._release().transforms()
        size = self.size or preset.crop_size[0]
        own = Preprocessing(
            size=size,
            resize=size * preset.resize_size[0] // preset.crop_size[0],
            interpolation=preset.interpolation.value,
            mean=tuple(preset.mean),
            std=tuple(preset.std),
        )
        return self.adjusted(own)

    def build(self, preprocessing: Preprocessing) -> nn.Module:
        return Features(self._created(preprocessing, self.options))

    def build_classifier(self, preprocessing: Preprocessing) -> nn.Module | None:
        outputs = self.trained_outputs()
        return self._created(preprocessing, self.options | {"num_classes": outputs}) if outputs else None

    def library_classes(self) -> Sequence[str]:
        from timm.data import ImageNetInfo  # torchvision has only descriptions, two of which are "crane".

        return ImageNetInfo().label_names()

    def _created(self, preprocessing: Preprocessing, given: dict[str, Any]) -> nn.Module:
        """The model with its main classifier alone."""
        from torchvision.models import get_model

        name, release = self.model.partition(".")[0], self._release()
        options: dict[str, Any] = dict(INCEPTION) if name in ("googlenet", "inception_v3") else {}
        if name.startswith("vit_"):
            options["image_size"] = preprocessing.size
        with self.building():
            model = get_model(name, weights=release if self.downloads else None, **options | given)
        if hasattr(model, "aux_logits"):
            model.aux_logits = False
            for head in AUXILIARY_HEADS:
                setattr(model, head, None)
        return model

    def library_data(self) -> tuple[str, ...]:
        return ("instagram", "imagenet-1k") if "SWAG" in self._release().name else ("imagenet-1k",)

    def _release(self) -> Any:
        """The named weights, which carry the preprocessing. Nothing is downloaded yet."""
        from torchvision import models

        releases: dict[str, Any] = {}
        for name in models.list_models(module=models):
            choices = models.get_model_weights(name)
            releases |= {name: choices.DEFAULT} | {f"{name}.{tag}": each for tag, each in choices.__members__.items()}
        if self.model not in releases:
            raise self.unknown_model(releases)
        return releases[self.model]


class Features(nn.Module):
    """A torchvision model without its last layer."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.module: Any = model  # Checkpoints are matched without this name, as they are without DataParallel's.
        last = [name for name, layer in model.named_modules() if isinstance(layer, nn.Linear | nn.Conv2d)][-1]
        model.set_submodule(last, nn.Identity())

    def forward(self, images: Tensor) -> Tensor:
        return self.module(images)

    def feature_maps(self, images: Tensor) -> Tensor:
        """What the model pools: the input of its `avgpool` or, without one, the output of its last stage."""
        seen: list[Tensor] = []
        if hasattr(self.module, "avgpool"):
            watching = self.module.avgpool.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
        else:
            stage = list(self.module.children())[-2]
            stage = stage[-1] if isinstance(stage, nn.ModuleList) else stage
            watching = stage.register_forward_hook(lambda _, inputs, output: seen.append(output))
        with watching:
            self.module(images)
        return as_maps(seen[0], prefix_tokens=1)
