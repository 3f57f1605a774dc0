"""Options and metrics as plain data: what JSON, a table's column or a command line can hold."""

import hashlib
import importlib.metadata
import json
import math
import pickle
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from abm import registry
from abm.kit.model import Model
from abm.params import Params

MOST_LISTED = 10_000  # cells of an array; a larger one goes by a hash


def record_of(model: Any) -> dict[str, Any]:
    """All that is needed to repeat a run, and what it measured."""
    params, changes = _first_options(model)
    return {
        "model": registry.name_of("model", class_of(model)),
        "version": importlib.metadata.version("learning-abm"),
        "seed": model.seed,
        "ticks": model.tick,
        "params": options_of(params),
        **({"changes": list(changes)} if changes else {}),
        "metrics": {name: plain(value) for name, value in model.metrics().items()},
    }


def settings_of_run(model: Any) -> dict[str, Any]:
    """The settled options that a run began with, and its changes if it has any."""
    params, changes = _first_options(model)
    return options_of(params) | ({"changes": list(changes)} if changes else {})


def _first_options(model: Any) -> tuple[Params, tuple[str, ...]]:
    return model.first_options() if isinstance(model, Model) else (model.params, ())


def class_of(model: Any) -> type:
    """For an adapter, that of the plain Mesa model within."""
    return getattr(model, "wrapped_class", type(model))


def options_of(params: Params) -> dict[str, Any]:
    """Every parameter under its command-line name, such as `nodes`, `learner` and `learner.rate`."""
    options = {}
    for name, value in params:
        if isinstance(value, Params):  # a learner
            options[name] = plain(type(value))
            options |= {f"{name}.{setting}": plain(chosen) for setting, chosen in value}
        else:
            options[name] = plain(value)
    return options


def keywords_for(options: Mapping[str, Any]) -> dict[str, Any]:
    """The way back: a model's keywords, with `learner` and `learner.rate` gathered into one."""
    keywords = {name: value for name, value in options.items() if "." not in name}
    for dotted, value in options.items():
        if "." in dotted:
            name, setting = dotted.split(".", 1)
            held = keywords.get(name, {})
            keywords[name] = {**(held if isinstance(held, Mapping) else {"name": held}), setting: value}
    return keywords


def plain(value: Any) -> Any:
    """What JSON cannot hold goes by its name, or else by a hash of its content."""
    match value:
        case np.ndarray() if value.size > MOST_LISTED:
            return _by_content(value, repr(value.tolist()).encode())
        case np.generic() | np.ndarray():
            return plain(value.tolist())
        case float():
            return value if math.isfinite(value) else None
        case None | int() | str():
            return value
        case tuple() | list():
            return [plain(item) for item in value]
        case set() | frozenset():
            return sorted(map(plain, value), key=str)
        case Mapping():
            return {str(key): plain(item) for key, item in value.items()}
        case Path():
            return value.as_posix()
        case Params():
            changed = ", ".join(f"{name}={text_of(getattr(value, name))}" for name in sorted(value.model_fields_set))
            return plain(type(value)) + (f"({changed})" if changed else "")
        case type():
            return registry.name_of("learner", value)
        case nx.Graph():
            with np.printoptions(threshold=sys.maxsize, floatmode="unique"):
                content = repr([value.graph, list(value.nodes(data=True)), list(value.edges(data=True))])
            return _by_content(value, content.encode())
        case _ if sparse.issparse(value):
            entries = sparse.coo_array(value)
            return _by_content(
                value, repr([value.shape, np.array(entries.coords).tolist(), entries.data.tolist()]).encode()
            )
        case pd.DataFrame() | pd.Series():  # pandas prints only the ends of a long table, and labels may repeat
            table = pd.DataFrame(value)
            labels = [(axis.names, axis.tolist()) for axis in table.axes]
            return _by_content(value, repr([labels, table.to_numpy(object).tolist()]).encode())
        case _ if callable(value) and hasattr(value, "__qualname__"):
            return f"{value.__module__}:{value.__qualname__}"
        case _ if hasattr(value, "to_dict"):
            return _by_content(value, repr(value.to_dict()).encode())
    return _by_content(value, pickle.dumps(value)) if " at 0x" in str(value) else str(value)


def text_of(value: Any) -> str:
    """One spelling for each value, so that 5, 5.0 and "5" name the same setting."""
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    match value := plain(value):
        case float() if value.is_integer():
            return str(int(value))
        case str():
            return value
        case list():
            return f"[{','.join(map(text_of, value))}]"
    return json.dumps(value, sort_keys=True)


def _by_content(value: Any, content: bytes) -> str:
    return f"{type(value).__name__}#{hashlib.sha256(content).hexdigest()[:12]}"
