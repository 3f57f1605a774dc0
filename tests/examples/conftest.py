import runpy
from types import SimpleNamespace

import pytest

from abm import registry


@pytest.fixture(scope="session")
def example(root):
    """The model of a file in examples/, by the file's name."""
    return lambda name: registry.load(f"{root / 'examples' / name}.py:{name.title()}")


@pytest.fixture(scope="session")
def bench(root):
    """For `lengths` and `agreement`."""
    return SimpleNamespace(**runpy.run_path(str(root / "benchmarks" / "wolf_sheep.py")))
