"""Reading YAML with line numbers, YAML 1.2's scalars, no duplicate keys, and limits on its size."""

import re
from pathlib import Path
from typing import Any

import yaml

from fsbench.errors import FsbenchError
from fsbench.suite.place import Keys, Place

MAX_BYTES = 4 * 2**20
MAX_VALUES = 250_000  # with aliases expanded
MAX_DEPTH = 32

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}
INTEGER = re.compile(r"[-+]?(0|[1-9][0-9_]{0,30})(?<!_)")
FLOAT = re.compile(r"[-+]?((\d+\.\d*|\.\d+)([eE][-+]?\d+)?|\d+[eE][-+]?\d+)")
# So that `label: 1.10` stays "1.10".
TEXT_KEYS = {"caveat", "default", "description", "label", "name", "note", "out", "path", "title"}


def read_yaml(file: Path) -> tuple[Any, Place]:
    """The document as plain values, and the place of its root."""
    try:
        with file.open("rb") as stream:
            text = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise FsbenchError(f"can't read {file}: {error.strerror}. Give the path of a suite file.") from error
    if len(text) > MAX_BYTES:
        raise FsbenchError(f"{file} is over {MAX_BYTES // 2**20} MB, the limit for a suite. Split it, or use grids.")
    try:
        _check_depth(file, text)
        root = yaml.compose(text, LOADER)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = ", ".join(filter(None, [error.context, error.problem]))
        # Quoted, so that a tab or a non-breaking space shows.
        found = repr(b"".join(text.splitlines()[line - 1 : line]).decode(errors="replace")[:80])
        raise FsbenchError(
            f"{file}:{line}: this is not valid YAML: {cause}, in {found}. "
            "Check the brackets and quotes, and use plain spaces."
        ) from None
    except yaml.YAMLError:
        raise FsbenchError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    reader = Reader(file)
    return (None if root is None else reader.value(root, ())), Place(file, reader.lines)


def _check_depth(file: Path, text: bytes) -> None:
    # Composing recurses, so this has to come first.
    depth = 0
    for event in yaml.parse(text, LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise FsbenchError(f"{file} nests deeper than {MAX_DEPTH} levels, the limit for a suite. Flatten it.")


class Reader:
    """Turns nodes into values, noting the line of each."""

    def __init__(self, file: Path) -> None:
        self.file, self.count = file, 0
        self.lines: dict[Keys, int] = {}

    def value(self, node: yaml.Node, keys: Keys, merges: int = 0) -> Any:
        self.count += 1
        self.lines.setdefault(keys, node.start_mark.line + 1)
        if self.count > MAX_VALUES or len(keys) + merges > MAX_DEPTH:
            raise FsbenchError(
                f"{self.file} expands past the limits of {MAX_VALUES:,} values and {MAX_DEPTH} levels. "
                "Look for aliases that repeat or contain themselves."
            )
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, keys, merges)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, (*keys, index)) for index, item in enumerate(node.value)]
        assert isinstance(node, yaml.ScalarNode)
        is_text = node.style or (node.value and keys and keys[-1] in TEXT_KEYS)
        return node.value if is_text else scalar(node.value)

    def mapping(self, node: yaml.MappingNode, keys: Keys, merges: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        first_lines: dict[str, int] = {}
        for key_node, value_node in node.value:
            key, line = key_node.value, key_node.start_mark.line + 1
            if not isinstance(key, str):
                raise FsbenchError(f"{self.file}:{line}: a key must be plain text. Look for doubled braces.")
            if key in first_lines:
                raise FsbenchError(
                    f"{self.file}:{line}: duplicate key '{key}', first given on line {first_lines[key]}. Keep one."
                )
            first_lines[key] = self.lines[(*keys, key)] = line
            if key != "<<":
                own[key] = self.value(value_node, (*keys, key))
                continue
            for parent in value_node.value if isinstance(value_node, yaml.SequenceNode) else [value_node]:
                if not isinstance(parent, yaml.MappingNode):
                    raise FsbenchError(f"{self.file}:{line}: `<<` merges keys and values. Give it a mapping's alias.")
                inherited = self.value(parent, keys, merges + 1) | inherited
        return inherited | own


def scalar(text: str) -> Any:
    """`1e-7` is a number, and `no` and `007` are text, until a parameter's type says otherwise."""
    if text.lower() in CONSTANTS:
        return CONSTANTS[text.lower()]
    if INTEGER.fullmatch(text):
        return int(text.replace("_", ""))
    return float(text) if FLOAT.fullmatch(text) else text
