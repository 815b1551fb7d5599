"""Where each public name lives. Cache keys use this too, to follow a plugin into just the code that it calls."""

import ast
from pathlib import Path

# Type checkers need the names as imports, so those are the one list of them.
EXPORTS = {
    alias.name: str(node.module)
    for node in ast.walk(ast.parse(Path(__file__).with_name("__init__.py").read_bytes()))
    if isinstance(node, ast.ImportFrom)
    for alias in node.names
    if alias.asname
}
