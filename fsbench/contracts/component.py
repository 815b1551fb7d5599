"""The base of every plugin: a class whose annotated attributes are its parameters."""

import dataclasses
import inspect
import re
from typing import Any, ClassVar, dataclass_transform

import pydantic

from fsbench.parameters import check_parameter

CONFIG = pydantic.ConfigDict(
    extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True, coerce_numbers_to_str=True, defer_build=True
)


@dataclass_transform(kw_only_default=True)
class Component:
    """Subclasses become pydantic dataclasses, so their parameters are typed, checked and set by keyword.

    `__post_init__` is the place for checks across parameters: raise ValueError there.
    """

    kind: ClassVar[str]
    citation: ClassVar[str] = ""
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        if "__init__" in vars(cls):
            raise TypeError(f"{cls.__name__} defines __init__. Declare parameters as attributes: `steps: int = 10`.")
        # `normalize = True` in a subclass should set a new default, which dataclasses would ignore.
        inherited = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
        overridden = {field.name: field.type for field in inherited if field.name in vars(cls)}
        cls.__annotations__ = overridden | inspect.get_annotations(cls)
        pydantic.dataclasses.dataclass(cls, kw_only=True, eq=False, config=CONFIG)

    @pydantic.field_validator("*", mode="wrap")
    @classmethod
    def _check(cls, given: Any, validate: Any) -> Any:
        return check_parameter(given, validate)


def parameters(component: Component) -> dict[str, Any]:
    """The values of a component's parameters."""
    return {field.name: getattr(component, field.name) for field in dataclasses.fields(component) if field.init}


def kind_of(component: type[Component]) -> str:
    """Method, backbone and so on, as its contract says, since a plugin may have a parameter `kind`."""
    return next((vars(base)["kind"] for base in reversed(component.__mro__) if "kind" in vars(base)), "")


def default_name(component: type[Component]) -> str:
    """The name of a class that has no entry point: its `name` attribute, or `NearestMean` as `nearest-mean`."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", component.__name__)
    return vars(component).get("name") or words.lower().replace("_", "-")


def overrides(component: Component, base: type, step: str) -> bool:
    """Whether a component has its own version of one of `base`'s optional steps."""
    return getattr(type(component), step) is not getattr(base, step)
