"""Parameters as they are shown and stored: JSON values that give away no local path."""

import json
import math
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any

from fsbench.contracts.preprocessing import Preprocessing


def plain(value: Any, folder: Path | None = None) -> Any:
    """`value` as JSON. With a `folder`, a path inside it becomes relative, and any other shrinks to its last part."""
    match value:
        case str() | PurePath() if folder is not None and PurePath(value).is_absolute():
            path, inside = PurePath(value), folder.absolute()
            return path.relative_to(inside).as_posix() if path.is_relative_to(inside) else path.name
        case float() if not math.isfinite(value):
            return str(value)
        case None | bool() | int() | float() | str():
            return value
        case PurePath():
            return value.as_posix()
        case Mapping():
            return {str(key): plain(item, folder) for key, item in value.items()}
        case list() | tuple():
            return [plain(item, folder) for item in value]
        case Preprocessing():
            return plain(vars(value), folder)
    return f"<{type(value).__name__}>"


def spelled_out(name: str, parameters: Mapping[str, Any], folder: Path) -> str:
    """Such as `tim (steps=50)`. Objects that have no spelling are left out."""
    texts = {key: _text(value) for key, value in plain(parameters, folder).items()}
    shown = ", ".join(f"{key}={text}" for key, text in texts.items() if not text.startswith("<"))
    return f"{name} ({shown})" if shown else name


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False).replace('"', "")
