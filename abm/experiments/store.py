"""The results folder: experiment.json, and Parquet parts in runs/, series/ and agents/. See docs/results.md."""

import contextlib
import json
import os
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import filelock
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from abm.errors import InputError
from abm.experiments.record import text_of

FORMAT = 1
TABLES = ("series", "agents", "runs")  # in the order of writing: a part counts once it is in runs/


class Results(NamedTuple):
    runs: pd.DataFrame
    series: pd.DataFrame


def load(folder: str | Path) -> Results:
    """The runs and the time series in a results folder, even while a sweep is still filling it."""
    return Results(load_table(folder, "runs"), load_table(folder, "series"))


def load_table(folder: str | Path, name: str) -> pd.DataFrame:
    """`runs`, `series` or `agents`, in the order of the design, however the work was shared out or interrupted."""
    folder = Path(folder)
    experiment = read_experiment(folder)
    finished = {part.name for part in _parts(folder / "runs")}
    tables = [pq.ParquetFile(part).read() for part in _parts(folder / name) if part.name in finished]
    if not tables:
        return pd.DataFrame()
    schema = widest([table.schema for table in tables])
    frame = pa.concat_tables(conformed(table, schema) for table in tables).to_pandas()
    levels = ({"case": list(experiment["cases"])} if experiment.get("cases") else {}) | experiment["vary"]
    ranks = [_rank(frame[column], values) for column, values in levels.items()]
    return frame.iloc[np.lexsort([frame["run"], *reversed(ranks)])].reset_index(drop=True)


def read_experiment(folder: Path) -> dict[str, Any]:
    try:
        experiment = json.loads((folder / "experiment.json").read_bytes())
        version = experiment["format"]
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{folder} is not a results folder: it has no readable experiment.json") from error
    if version != FORMAT:
        raise InputError(f"{folder} has format {version}, which needs a newer learning-abm. Upgrade it.")
    return experiment


def stored_experiment(folder: Path) -> dict[str, Any] | None:
    """What the folder holds results of, or None if it is free to use. Any other content is refused."""
    with _writing(folder):
        if (folder / "experiment.json").exists():
            return read_experiment(folder)
        if folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
            raise InputError(f"{folder} is not empty. Choose a new folder.", "out")
    return None


class Store:
    """The one writer of a results folder. Whenever it is killed, what is there can be read and resumed."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._lock = folder, filelock.FileLock(folder / ".lock", timeout=0)
        self._schemas: dict[str, pa.Schema] = {}

    def __enter__(self) -> "Store":
        with _writing(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire()
            except filelock.Timeout:
                raise InputError(f"another sweep or run is writing to {self.folder}", "out") from None
        return self

    def __exit__(self, *_: Any) -> None:
        self._lock.release()

    def describe(self, experiment: dict[str, Any]) -> None:
        self.add_file("experiment.json", json.dumps({"format": FORMAT} | experiment, indent=2) + "\n")

    def recover(self) -> tuple[np.ndarray, np.ndarray]:
        """Clear away half-written parts, and failed runs so that they are tried again. Which runs and seeds remain?"""
        runs, seeds, finished = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)], set()
        with _writing(self.folder):
            for part in _parts(self.folder / "runs"):
                table = pq.ParquetFile(part).read()
                if len(kept := table.filter(table["error"].is_null())) < len(table):
                    self._write(part, kept)
                runs.append(kept["run"].to_numpy().copy())
                seeds.append(kept["seed"].to_numpy().copy())
                finished.add(part.name)
            for name in TABLES:
                for path in [*(self.folder / name).glob(".part-*"), *_parts(self.folder / name)]:
                    if path.name not in finished:
                        path.unlink()
                if schemas := [pq.read_schema(part) for part in _parts(self.folder / name)]:
                    self._widen(name, widest(schemas))
        return np.concatenate(runs), np.concatenate(seeds)

    def add(self, position: int, tables: dict[str, pa.Table]) -> None:
        """Parts are named by the position of their first run, so that plain pandas reads them in a fixed order."""
        part = f"part-{position:012}-{uuid.uuid4().hex[:8]}.parquet"
        for name in filter(tables.__contains__, TABLES):
            known = self._schemas.get(name)
            schema = widest([known or tables[name].schema, tables[name].schema])
            if known is None or not schema.equals(known):
                self._widen(name, schema)
            self._write(self.folder / name / part, conformed(tables[name], schema))

    def add_table(self, name: str, frame: pd.DataFrame) -> None:
        self._write(self.folder / f"{name}.parquet", pa.Table.from_pandas(frame, preserve_index=False))

    def add_file(self, name: str, text: str) -> None:
        self._appear(self.folder / name, lambda file: file.write(text.encode()))

    def _widen(self, name: str, schema: pa.Schema) -> None:
        """pandas takes a folder's schema from its first part, so all must have the same."""
        self._schemas[name] = schema
        for part in _parts(self.folder / name):
            if not pq.read_schema(part).equals(schema):
                self._write(part, conformed(pq.ParquetFile(part).read(), schema))

    def _write(self, path: Path, table: pa.Table) -> None:
        self._appear(path, lambda file: pq.write_table(table.replace_schema_metadata(), file))

    def _appear(self, path: Path, write: Callable[[IO[bytes]], Any]) -> None:
        """Readers skip names that start with a dot, so they see the whole file or none."""
        draft = path.with_name(f".{path.name}")
        with _writing(self.folder):
            path.parent.mkdir(exist_ok=True)
            try:
                with draft.open("wb") as file:
                    write(file)
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)


def widest(schemas: list[pa.Schema]) -> pa.Schema:
    """All their columns. Whole numbers widen to floats, and anything to text."""
    kinds: dict[str, set[pa.DataType]] = {}
    for schema in dict.fromkeys(schemas):
        for column in schema:
            kinds.setdefault(column.name, set()).add(column.type)
    if "error" in kinds:
        kinds["error"] = kinds.pop("error")  # stays last
    numeric = {pa.int64(), pa.float64()}
    return pa.schema(
        (name, found.pop() if len(found) == 1 else pa.float64() if found == numeric else pa.string())
        for name, found in kinds.items()
    )


def conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    if table.schema.equals(schema):
        return table
    present = set(table.column_names)
    columns = [table[c.name].cast(c.type) if c.name in present else pa.nulls(len(table), c.type) for c in schema]
    return pa.table(columns, schema=schema)


def _parts(folder: Path) -> list[Path]:
    return sorted(folder.glob("part-*.parquet"))


def _rank(column: pd.Series, values: list) -> np.ndarray:
    rank = {text_of(value): index for index, value in enumerate(values)}
    codes, found = pd.factorize(column, use_na_sentinel=False)
    return np.array([rank.get(text_of(value), len(rank)) for value in found])[codes]


@contextlib.contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot write to {folder}: {error.strerror or error}. What it holds is safe.", "out"
        ) from error
