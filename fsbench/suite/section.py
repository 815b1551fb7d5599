"""The base of the models that a suite file is checked against."""

from typing import Any

from pydantic import BaseModel, ConfigDict, field_validator

from fsbench.parameters import check_parameter


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @field_validator("*", mode="wrap")
    @classmethod
    def _check(cls, given: Any, validate: Any) -> Any:
        return check_parameter(given, validate)
