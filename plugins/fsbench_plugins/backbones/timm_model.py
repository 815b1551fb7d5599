import math
import re
from collections.abc import Sequence
from typing import Any, ClassVar

from torch import Tensor, nn

from fsbench import FsbenchError, Preprocessing
from fsbench_plugins.backbones.library import LibraryBackbone
from fsbench_plugins.backbones.timm_tags import data_of
from fsbench_plugins.backbones.tokens import as_maps

SIDES: dict[str, Any] = {"center": "shorter", "border": "longer", "squash": "both"}
IMAGE_TEXT = re.compile("clip|_pe_")


class TimmModel(LibraryBackbone):
    """Any model of timm, such as `resnet18.a1_in1k`, with its own preprocessing and its classifier set aside."""

    citation = "Wightman. PyTorch Image Models. 2019."
    library = "timm"
    reserved_options: ClassVar[dict[str, str]] = {
        "img_size": "size",
        "in_chans": "channels",
        "pretrained": "pretrained",
        "checkpoint_path": "weights",
        "pretrained_cfg": "weights",
        "pretrained_cfg_overlay": "weights",
    }

    def check(self) -> None:
        if self.downloads and not self._config().has_weights:
            raise FsbenchError(f"timm has no weights for '{self.model}'. Give `weights`, or set `pretrained: false`.")
        self.preprocessing(Preprocessing())

    def preprocessing(self, usual: Preprocessing) -> Preprocessing:
        config = self._config()
        _, height, width = config.input_size
        if height != width and not self.size:
            raise FsbenchError(f"'{self.model}' takes {height}×{width} images, and ours are square. Set `size`.")
        size = self.size or height
        own = Preprocessing(
            size=size,
            resize=math.floor(size / config.crop_pct),
            side=SIDES[config.crop_mode],
            interpolation=config.interpolation,
            mean=tuple(config.mean),
            std=tuple(config.std),
        )
        return self.adjusted(own)

    def build(self, preprocessing: Preprocessing) -> nn.Module:
        return self._created(preprocessing, {"num_classes": 0} | self.options)

    def build_classifier(self, preprocessing: Preprocessing) -> nn.Module | None:
        outputs = self.trained_outputs()
        return self._created(preprocessing, self.options | {"num_classes": outputs}) if outputs else None

    def adapt_weights(self, tensors: dict[str, Tensor], module: nn.Module) -> dict[str, Tensor]:
        """With `size` set, resample a transformer's positions to it, as timm does for the weights it downloads."""
        from timm.layers import resample_abs_pos_embed

        model: Any = module.module
        grid = getattr(getattr(model, "patch_embed", None), "grid_size", None)
        own = getattr(model, "pos_embed", None)
        if not self.size or not grid or not isinstance(own, Tensor) or own.ndim != 3:
            return tensors
        prefix_tokens = own.shape[1] - math.prod(grid)
        return tensors | {
            name: resample_abs_pos_embed(tensor, list(grid), num_prefix_tokens=prefix_tokens)
            for name, tensor in tensors.items()
            if name.rpartition(".")[2] == "pos_embed" and tensor.ndim == 3 and as_maps(tensor, prefix_tokens).ndim == 4
        }

    def library_data(self) -> tuple[str, ...]:
        return data_of(self._config().tag or "")

    def library_classes(self) -> Sequence[str]:
        from timm.data import ImageNetInfo, infer_imagenet_subset

        config = self._config()
        if subset := infer_imagenet_subset(config.to_dict()):
            return ImageNetInfo(subset).label_names()
        if IMAGE_TEXT.search(self.model):  # Its last layer projects into the texts' space, and knows no classes.
            return []
        return config.label_names or [str(number) for number in range(config.num_classes)]

    def _created(self, preprocessing: Preprocessing, options: dict[str, Any]) -> nn.Module:
        import timm

        options["in_chans"] = preprocessing.channels
        if self._config().fixed_input_size and self.size:
            options["img_size"] = self.size
        with self.building():
            return Features(timm.create_model(self.model, pretrained=self.downloads, **options))

    def _config(self) -> Any:
        import timm

        is_known = self.model in (known := [*timm.list_pretrained(), *timm.list_models()])
        if not is_known and self.model not in timm.list_models(include_tags=True):
            raise self.unknown_model(known)
        return timm.get_pretrained_cfg(self.model) or timm.models.PretrainedCfg()


class Features(nn.Module):
    """A timm model that offers its maps too."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.module: Any = model  # Checkpoints are matched without this name, as they are without DataParallel's.

    def forward(self, images: Tensor) -> Tensor:
        return self.module(images)

    def feature_maps(self, images: Tensor) -> Tensor:
        features, channels = self.module.forward_features(images), self.module.num_features
        if not isinstance(features, Tensor):
            return self(images)
        if features.ndim == 4:
            is_channels_last = getattr(self.module, "output_fmt", "") == "NHWC" or features.shape[1] != channels
            return features.permute(0, 3, 1, 2) if is_channels_last and features.shape[3] == channels else features
        return as_maps(features, getattr(self.module, "num_prefix_tokens", 0))
