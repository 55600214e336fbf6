"""import-linter checks the layers, so no import of ours may hide from it in a string."""

import ast
import re

import pytest

from tests.support.servers import ROOT

IMPORTERS = {"import_module", "__import__", "resolve_name", "import_string"}
OUR_MODULE = re.compile(r"modelblame(_service|_worker)?\.[\w.:]*")


def hidden_imports(source):
    """The strings that name our modules, if the source can import by name."""
    nodes = list(ast.walk(ast.parse(source)))
    names = {getattr(node, field, None) for node in nodes for field in ("id", "attr", "name")}
    if not IMPORTERS & names:
        return []
    texts = (str(node.value) for node in nodes if isinstance(node, ast.Constant))
    return [text for text in texts if OUR_MODULE.fullmatch(text)]


@pytest.mark.parametrize(
    ("source", "found"),
    [
        ("importlib.import_module('modelblame.client')", ["modelblame.client"]),
        ("__import__(f'modelblame_worker.{name}')", ["modelblame_worker."]),
        ("import_module('lightgbm')", []),
    ],
)
def test_an_import_by_name_is_found(source, found):
    assert hidden_imports(source) == found


@pytest.mark.parametrize("root", ["library", "service", "worker"])
def test_no_module_imports_one_of_ours_by_name(root):
    found = {file: hidden_imports(file.read_text()) for file in (ROOT / root).rglob("*.py")}
    assert not {file: names for file, names in found.items() if names}
