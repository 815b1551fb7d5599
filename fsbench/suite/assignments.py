"""Parameters that are given on the command line, read as a suite file would read them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from fsbench.errors import FsbenchError
from fsbench.suite.yaml_file import TEXT_KEYS, Reader, scalar


def read_assignments(words: Iterable[str], unnamed: str | None = None) -> dict[str, Any]:
    """From words such as `steps=5` and `sizes=[1, 2]`. A word with no key is the text of the parameter `unnamed`."""
    parameters: dict[str, Any] = {}
    for word in words:
        key, sign, text = word.partition("=")
        if sign and key.isidentifier():
            value = _value(key, text)
        elif unnamed:
            key, value = unnamed, word
        else:
            raise FsbenchError(f"'{word}' is not a parameter. Write PARAMETER=VALUE, such as steps=10.")
        if key in parameters:
            raise FsbenchError(f"`{key}` is given twice. Put quotes around a value that has spaces.")
        parameters[key] = value
    return parameters


def _value(key: str, text: str) -> Any:
    if not text.startswith(("[", "{")):
        return text if key in TEXT_KEYS else scalar(text)
    try:
        node: Any = yaml.compose(text, yaml.SafeLoader)
        return Reader(Path(key)).value(node, (key,))
    except (yaml.YAMLError, RecursionError):
        raise FsbenchError(f"the value of `{key}` is not valid YAML. Check its brackets and quotes.") from None
