"""What plugins say of themselves, read from their source."""

import ast
import dataclasses
import inspect
import textwrap
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from fsbench.registry.index import Provider
from fsbench.registry.modules import locate


def summary(provider: Provider) -> str:
    """The first line of a plugin's docstring. An installed one is not imported for it."""
    source = provider.source
    if isinstance(source, type):
        return (source.__doc__ or "").strip().partition("\n")[0]
    spec = locate(source.module)
    with suppress(OSError, SyntaxError, ValueError):
        for node in ast.parse(Path((spec and spec.origin) or "").read_bytes()).body:
            if isinstance(node, ast.ClassDef | ast.FunctionDef) and node.name == source.attr:
                return (ast.get_docstring(node) or "").partition("\n")[0]
    return ""


def parameter_docs(component: Any) -> dict[str, tuple[str, str]]:
    """For each parameter, its type with its default, and the docstring under it."""
    types: dict[str, str] = {}
    texts: dict[str, str] = {}
    for cls in reversed(component.__mro__):
        with suppress(OSError, TypeError):  # It has no source.
            body = ast.parse(textwrap.dedent(inspect.getsource(cls))).body[0].body  # type: ignore[attr-defined]
            for node, following in pairwise([*body, None]):
                if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
                    types[node.target.id] = ast.unparse(node.annotation)
                    if isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant):
                        texts[node.target.id] = " ".join(str(following.value.value).split())
    docs = {}
    for field in dataclasses.fields(component):
        info = component.__pydantic_fields__[field.name]
        default = "(required)" if info.is_required() else f"= {info.get_default(call_default_factory=True)!r}"
        declared = types.get(field.name) or inspect.formatannotation(field.type)
        docs[field.name] = f"{declared} {default}", texts.get(field.name, "")
    return docs
