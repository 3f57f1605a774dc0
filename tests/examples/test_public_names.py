"""import-linter holds models/ to the public names. The examples are no package, so they are read here."""

import ast
import fnmatch
import json
import pkgutil
import tomllib

import pytest


@pytest.fixture
def private_imports(root):
    contracts = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"]["contracts"]
    (contract,) = (each for each in contracts if each["name"] == "Models use public names only")
    allowed = {line.split(" -> ")[1] for line in contract["ignored_imports"]}

    def is_private(module):
        patterns = (pattern + ending for pattern in contract["forbidden_modules"] for ending in ("", ".*"))
        return module not in allowed and any(fnmatch.fnmatchcase(module, pattern) for pattern in patterns)

    def imported(node):
        if isinstance(node, ast.Import):
            return [alias.name for alias in node.names]
        if isinstance(node, ast.ImportFrom):
            inside = {found.name for found in pkgutil.iter_modules([root.joinpath(*(node.module or "").split("."))])}
            return [f"{node.module}.{alias.name}" if alias.name in inside else node.module for alias in node.names]
        return []

    return lambda source: [name for node in ast.walk(ast.parse(source)) for name in imported(node) if is_private(name)]


def test_the_examples_import_public_names_only(root, private_imports):
    sources = {file.name: file.read_text("utf-8") for file in root.glob("examples/*.py")}
    for file in root.glob("examples/*.ipynb"):
        cells = json.loads(file.read_text("utf-8"))["cells"]
        sources[file.name] = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    assert len(sources) > 5
    assert {name: found for name, source in sources.items() if (found := private_imports(source))} == {}


def test_a_private_import_is_seen_however_it_is_written(private_imports):
    private = ["import abm.kit.model", "from abm import kit", "from abm.learners import policy"]
    private += ["from abm.learners.base import Learner", "from abm.engine import rules"]
    public = ["from abm.learners import Learner", "from abm.engine import lanes", "from abm.engine.maths import exp"]
    assert [line for line in private + public if private_imports(line)] == private
