"""Writes docs/reference.md from the built-in plugins' own source. With --check, it only compares."""

import inspect
import sys
from collections.abc import Iterator
from pathlib import Path

from fsbench.boards.markdown import LEFT, grid
from fsbench.boards.text import markdown
from fsbench.registry.docs import parameter_docs
from fsbench.registry.index import KINDS, providers

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
FLAGS = {"transductive": "Transductive.", "needs_training": "It needs its own training."}
Parameters = dict[str, tuple[str, str]]


def prose(text: str) -> str:
    """Docstrings mark code with backticks, and are plain text otherwise."""
    parts = f" {text} ".split("`")
    escaped = (" " * p[:1].isspace() + markdown(p) + " " * p[-1:].isspace() for p in parts[::2])
    code = [f"`{' '.join(part.split())}`".replace("|", r"\|") for part in parts[1::2]]
    return "".join(a + b for a, b in zip(escaped, [*code, ""], strict=True)).strip()


def table(parameters: Parameters) -> str:
    lines = ([f"`{name}`", prose(f"`{declared}`"), prose(text)] for name, (declared, text) in parameters.items())
    return grid([("Parameter", LEFT), ("Type and default", LEFT), ("Meaning", LEFT)], lines) if parameters else ""


def section(kind: str) -> Iterator[str]:
    plugins = {each.name: each.load() for each in providers(kind) if each.package.startswith("fsbench ")}
    own = {name: parameter_docs(plugin) for name, plugin in sorted(plugins.items())}
    # What most plugins of a kind have alike is shown once, and again only where one differs.
    items = [item for parameters in own.values() for item in parameters.items()]
    shared = {key: doc for key, doc in items if 2 * items.count((key, doc)) > len(own)}
    shared = {key: doc for key, doc in shared.items() if all(key in parameters for parameters in own.values())}
    yield f"## {kind.capitalize()}s"
    yield " · ".join(f"[{name}](#{kind}-{name})" for name in own)
    yield from ("All of them take:", table(shared)) if shared else ()
    for name, parameters in own.items():
        plugin = plugins[name]
        yield f'### <a id="{kind}-{name}"></a>`{name}`'
        yield from map(prose, inspect.cleandoc(plugin.__doc__ or "").split("\n\n"))
        yield " ".join(words for flag, words in FLAGS.items() if getattr(plugin, flag, False))
        yield f"*{markdown(plugin.citation)}*" * bool(plugin.citation)
        yield table({key: doc for key, doc in parameters.items() if shared.get(key) != doc})


def page() -> str:
    start = [
        "<!-- Made by scripts/reference.py. Edit the plugins' docstrings, and run it again. -->",
        "# Reference",
        "Every built-in plugin and its parameters. `fsbench show NAME` prints the same for any installed plugin.",
    ]
    return "\n\n".join(filter(None, [*start, *(block for kind in KINDS for block in section(kind))])) + "\n"


if __name__ == "__main__":
    if "--check" not in sys.argv:
        PAGE.write_text(page(), encoding="utf-8")
    elif PAGE.read_text(encoding="utf-8") != page():
        sys.exit("docs/reference.md is out of date. Run `python scripts/reference.py`.")
