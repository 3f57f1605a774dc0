"""A run as plain data: all that is needed to repeat it, and what it measured."""

import importlib.metadata
import math
from pathlib import Path
from typing import Any

from abm.engine import registry
from abm.engine.model import Model
from abm.engine.params import Params


def record_of(model: Model) -> dict[str, Any]:
    return {
        "model": registry.name_of("model", type(model)),
        "version": importlib.metadata.version("learning-abm"),
        "seed": model.seed,
        "ticks": model.tick,
        "params": options_of(model.params),
        "metrics": {name: _plain(value) for name, value in model.metrics().items()},
    }


def options_of(params: Params) -> dict[str, Any]:
    """Every parameter under its command-line name, such as `nodes`, `learner` and `learner.rate`."""
    options = {}
    for name, value in params:
        if isinstance(value, Params):  # a learner
            options[name] = registry.name_of("learner", type(value))
            options |= {f"{name}.{setting}": _plain(chosen) for setting, chosen in value}
        else:
            options[name] = _plain(value)
    return options


def _plain(value: Any) -> Any:
    match value:
        case float():
            return value if math.isfinite(value) else None
        case None | int() | str():
            return value
        case tuple() | list():
            return [_plain(item) for item in value]
        case Path():
            return value.as_posix()
    return _plain(value.item()) if hasattr(value, "item") else str(value)
