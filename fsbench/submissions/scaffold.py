"""Starter files: a plugin package, and a suite."""

from importlib.resources import files
from pathlib import Path
from string import Template

from fsbench.errors import FsbenchError
from fsbench.files import staged
from fsbench.records.manifest import NAME_RULE, is_name
from fsbench.registry.index import providers

TEMPLATES = files(__package__) / "templates"


def names_for(kind: str, name: str) -> dict[str, str]:
    """What the templates call things. The prefix and the suffix keep them clear of keywords and of other modules."""
    package = f"fsbench-{name}"
    title = "".join(word.capitalize() for word in name.split("-")) + kind.capitalize() * (not name.endswith(kind))
    return {"kind": kind, "name": name, "package": package, "module": package.replace("-", "_"), "title": title}


def new_package(kind: str, name: str, folder: Path) -> None:
    if not is_name(name) or name == "plugins":
        raise FsbenchError(f"'{name}' can't name a {kind}. Use {NAME_RULE}, as in `my-{kind}`.")
    for provider in (each for each in providers(kind) if each.name == name):
        raise FsbenchError(f"{provider.package} already has a {kind} '{name}'. Choose another name.")
    if folder.exists():
        raise FsbenchError(f"{folder} exists. Choose another name, or another folder with --to.")
    names = names_for(kind, name)
    contents = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        ".gitignore": "gitignore",
        "benchmarks.yaml": f"{kind}.yaml",
        f"src/{names['module']}/__init__.py": f"{kind}.py",
        "tests/test_contract.py": "test_contract.py",
    }
    with staged(folder) as draft:
        for path, template in contents.items():
            (draft / path).parent.mkdir(parents=True, exist_ok=True)
            (draft / path).write_text(Template(_template(template)).substitute(names), encoding="utf-8")


def new_suite(file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with file.open("x", encoding="utf-8") as stream:
            stream.write(_template("starter.yaml"))
    except FileExistsError:
        raise FsbenchError(f"{file} exists, and is left as it is. Name another file or folder.") from None


def _template(name: str) -> str:
    return (TEMPLATES / f"{name}.in").read_text(encoding="utf-8")
