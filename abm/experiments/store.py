"""The results folder: experiment.json, with Parquet parts in runs/ and series/. docs/results.md describes it."""

import hashlib
import importlib.metadata
import json
import platform
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from abm.engine.errors import InputError
from abm.engine.model import Model
from abm.experiments.record import record_of

FORMAT = 1
LIBRARIES = ("learning-abm", "mesa", "numba", "numpy", "networkx", "scipy", "pandas", "pyarrow")


class Results(NamedTuple):
    runs: pd.DataFrame
    series: pd.DataFrame


def load(folder: str | Path) -> Results:
    """The runs and the time series in a results folder."""
    folder = Path(folder)
    try:
        version = json.loads((folder / "experiment.json").read_bytes())["format"]
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{folder} is not a results folder: it has no readable experiment.json") from error
    if version != FORMAT:
        raise InputError(f"{folder} has format {version}, which needs a newer learning-abm. Upgrade it.")
    return Results(pd.read_parquet(folder / "runs"), pd.read_parquet(folder / "series"))


def prepare(folder: Path) -> None:
    """Make sure, before a run and not after, that its results can be written and will replace nothing."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise InputError(f"{folder} is not empty. Choose a new folder.")
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write to the folder {folder}: {error.strerror}") from error


def input_hashes(model: Model) -> dict[str, str]:
    return {path.as_posix(): hashlib.sha256(path.read_bytes()).hexdigest() for path in model.input_files}


def save_run(folder: Path, model: Model, inputs: dict[str, str]) -> None:
    """Store one run in a prepared folder. `inputs` are its files' hashes, taken when they were read."""
    record = record_of(model)
    experiment = {
        "format": FORMAT,
        "model": record["model"],
        "settings": record["params"],
        "vary": {},
        "runs": 1,
        "seed": model.seed,
        "ticks": model.tick,
        "every": model.ticks_per_step,
        "inputs": inputs,
        "versions": {"python": platform.python_version()}
        | {name: importlib.metadata.version(name) for name in LIBRARIES},
    }
    identity = [("run", pa.int64()), ("seed", pa.int64())]
    metrics = [(name, pa.float64()) for name in model.metric_names]
    row = {"run": 0, "seed": model.seed, "ticks": model.tick, **record["metrics"], "error": None}
    runs = pa.Table.from_pylist([row], pa.schema([*identity, ("ticks", pa.int64()), *metrics, ("error", pa.string())]))
    collected = model.datacollector.get_model_vars_dataframe().assign(run=0, seed=model.seed)
    series = pa.Table.from_pandas(collected, pa.schema([*identity, ("tick", pa.int64()), *metrics]), False)
    try:
        for name, table in (("series", series), ("runs", runs)):
            (folder / name).mkdir()  # fails if another run has taken the folder since it was prepared
            _appear(folder / name / "part-000000.parquet", pq.write_table, table.replace_schema_metadata())
        _appear(folder / "experiment.json", _write_json, experiment)
    except OSError as error:
        raise InputError(f"cannot write the results to {folder}: {error.strerror or error}") from error


def _write_json(content: Any, path: Path) -> None:
    path.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


def _appear(path: Path, write: Callable[[Any, Path], None], content: Any) -> None:
    """Readers skip names that start with a dot, so they see the whole file or none."""
    draft = path.with_name(f".{path.name}")
    write(content, draft)
    draft.replace(path)
