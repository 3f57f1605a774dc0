"""Agent-based models of agents that learn and evolve: Mesa models that run at compiled speed."""

import importlib
import pathlib
import sys
from typing import Any

import lazy_loader

# In a checkout, which Python prefers to an install when started there, models/ and visualization/ lie one folder up.
if not (_here := pathlib.Path(__file__).parent).joinpath("models").is_dir():
    __path__.append(str(_here.parent))

# The names are in __init__.pyi. They load on first use, so that `abm --help` imports neither Mesa nor Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def load_ipython_extension(shell: Any) -> None:
    """Have a notebook display a model as a still picture. Naming the class imports nothing."""
    shell.display_formatter.formatters["image/png"].for_type(
        "abm.kit.model.Model", lambda model: importlib.import_module("abm.visualization.figure").still(model)
    )


if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    load_ipython_extension(_shell)
