"""What the backbones that come from a model library share."""

import difflib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import field
from typing import Any, ClassVar

from pydantic import PositiveInt

from fsbench import FsbenchError
from fsbench_plugins.backbones.adjustable import AdjustableBackbone


class LibraryBackbone(AdjustableBackbone):
    """The library is imported inside functions only: that takes seconds, which a cached run shouldn't pay."""

    library: ClassVar[str]
    reserved_options: ClassVar[dict[str, str]]
    """Options of the library that would go past the cache's key or the preprocessing, and what to set instead."""

    model: str
    """The library's name for the model, with a dot and the name of its weights for other than the default ones."""
    pretrained: bool = True
    """Download the library's weights, unless `weights` is given. With false, training starts from random ones."""
    options: dict[str, Any] = field(default_factory=dict)
    """Keywords for the library's constructor."""
    classes: tuple[str, ...] | PositiveInt | None = None
    """For class addition with your own `weights`: the names of their classifier's classes, or just how many."""

    def __post_init__(self) -> None:
        for option in self.options.keys() & self.reserved_options.keys():
            raise ValueError(f"`{option}` can't be among the `options`. Set `{self.reserved_options[option]}` instead")

    @property
    def downloads(self) -> bool:
        return self.pretrained and not self.weights

    def library_data(self) -> tuple[str, ...]:
        """What the library's weights were trained on."""
        raise NotImplementedError

    def library_classes(self) -> Sequence[str]:
        """The classes of the library's classifier. Empty if its weights have none."""
        raise NotImplementedError

    def class_names(self) -> Sequence[str]:
        if isinstance(self.classes, int):
            return [str(number) for number in range(self.classes)]
        return self.classes or self.library_classes()

    def trained_outputs(self) -> int:
        """How many scores the classifier has, or 0 if it would be a random one."""
        return len(self.class_names() if self.weights else self.library_classes() if self.downloads else ())

    def pretraining(self) -> tuple[str, ...]:
        # A checkpoint for a model that is named with its weights was probably tuned from them, unless the user says.
        starts_from_them = self.pretrained and "." in self.model and self.pretrained_on is None
        inherited = self.library_data() if self.downloads or starts_from_them else ()
        return tuple(dict.fromkeys([*inherited, *super().pretraining()]))

    def unknown_model(self, known: Collection[str]) -> FsbenchError:
        by_lower = {name.lower(): name for name in known}
        close = difflib.get_close_matches(self.model.lower().rpartition("/")[2], by_lower, n=3)
        names = " or ".join(f"'{by_lower[name]}'" for name in close)
        remedy = f"Did you mean {names}?" if close else f"Choose one from {self.library}'s `list_models()`."
        return FsbenchError(f"{self.library} has no model '{self.model}'. {remedy}")

    @contextmanager
    def building(self) -> Iterator[None]:
        """Explain what goes wrong inside the library."""
        try:
            yield
        except Exception as error:
            cause = f"{type(error).__name__}: {error}".splitlines()[0].rstrip(".")
            remedy = "Check `size` and `options`."
            if self.downloads and not isinstance(error, TypeError | AssertionError):
                remedy = "Its weights must be downloaded: check the connection, or give a copy of them as `weights`."
            raise FsbenchError(f"{self.library} can't build '{self.model}' ({cause}). {remedy}") from error
