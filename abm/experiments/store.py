"""The results folder: experiment.json, and Parquet parts in a folder for each table. See docs/results.md."""

import contextlib
import json
import os
import re
import uuid
from collections.abc import Callable, Iterable, Iterator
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
UNFINISHED = "part-unfinished.parquet"  # in series/: the rows so far of the runs that are under way, or were stopped


class Results(NamedTuple):
    runs: pd.DataFrame
    series: pd.DataFrame


def load(folder: str | Path) -> Results:
    """The runs and the time series in a results folder, even while a sweep is still filling it."""
    return Results(load_table(folder, "runs"), load_table(folder, "series"))


def load_table(folder: str | Path, name: str) -> pd.DataFrame:
    """`runs`, `series`, `agents` or a table of the model's own, in the order of the design."""
    folder = Path(folder)
    levels = levels_of(read_experiment(folder))
    name = name if name in ("runs", "series", "agents") else table_name(name)
    if (single := folder / f"{name}.parquet").exists():
        return pq.ParquetFile(single).read().to_pandas()
    finished = {part.name for part in _parts(folder / "runs")}  # a part counts once it is in runs/
    tables = [pq.ParquetFile(part).read() for part in _parts(folder / name) if part.name in finished]
    with contextlib.suppress(FileNotFoundError):
        unfinished = pq.ParquetFile(folder / name / UNFINISHED).read()
        done = [run_keys(table, levels) for table in tables]  # its run may have ended just now
        tables.append(_without(unfinished, np.concatenate([np.zeros(0, np.uint64), *done]), levels))
    if not tables:
        return pd.DataFrame()
    schema = widest([table.schema for table in tables])
    table = pa.concat_tables(conformed(table, schema) for table in tables)
    frame = table.to_pandas()
    if name == "runs":  # pandas would make it NaN where there is none, and NaN is true
        frame["error"] = pd.Series(table["error"].to_pylist(), dtype=object)
    ranks = [_rank(frame[column], values) for column, values in levels.items()]
    return frame.iloc[np.lexsort([frame["run"], *reversed(ranks)])].reset_index(drop=True)


def table_name(name: Any) -> str:
    """The name under which a model's own table is stored: a file's name on any system, and none of ours."""
    safe = re.sub(r'[\x00-\x1f/\\:*?"<>|%]|^\.|[. ]$', lambda found: f"%{ord(found[0]):02X}", str(name))
    return f"{safe}_table" if safe.lower() in ("", "runs", "series", "agents", "experiment.json") else safe


def levels_of(experiment: dict[str, Any]) -> dict[str, list]:
    """The values of the columns that tell its settings apart."""
    return ({"case": list(experiment["cases"])} if experiment.get("cases") else {}) | experiment["vary"]


def run_keys(table: pa.Table, factors: Iterable[str]) -> np.ndarray:
    """For each row, a number that stands for its run. Two settings may share a seed."""
    columns = {"run": table["run"].to_numpy(), "seed": table["seed"].to_numpy()}
    for name in factors:
        encoded = table[name].combine_chunks().dictionary_encode("encode")
        spellings = np.array(list(map(str if name == "case" else _spelling, encoded.dictionary.to_pylist())), object)
        columns[name] = pd.util.hash_array(spellings)[encoded.indices.to_numpy()]
    return pd.util.hash_pandas_object(pd.DataFrame(columns), index=False).to_numpy()


def _spelling(value: Any) -> str:
    """The same before and after its column was widened to text."""
    with contextlib.suppress(ValueError):
        return text_of(float(text_of(value)))
    return text_of(value)


def count_runs(folder: Path) -> int:
    """Those that have succeeded."""
    return sum(pq.ParquetFile(part).read(["error"])["error"].null_count for part in _parts(folder / "runs"))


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

    def recover(self, factors: list[str]) -> np.ndarray:
        """Clear away what is half written or has failed, to be tried again. Returns the keys of the other runs."""
        with _writing(self.folder):
            good, failed = [np.zeros(0, np.uint64)], {}
            for part in _parts(self.folder / "runs"):
                runs = pq.ParquetFile(part).read()
                keys, is_good = run_keys(runs, factors), runs["error"].is_null().to_numpy()
                good.append(keys[is_good])
                failed[part.name] = keys[~is_good]
            others = [path for path in self.folder.iterdir() if path.is_dir() and path.name != "runs"]
            for table in [*others, self.folder / "runs"]:  # runs last, so that a kill here leaves the same to do
                for path in [*table.glob(".part-*.parquet"), *_parts(table)]:
                    if path.name not in failed:
                        path.unlink()
                    elif len(failed[path.name]):
                        self._write(path, _without(pq.ParquetFile(path).read(), failed[path.name], factors))
                if schemas := [pq.read_schema(part) for part in _parts(table)]:
                    self._widen(table.name, widest(schemas))
        return np.concatenate(good)

    def add(self, position: int, tables: dict[str, pa.Table]) -> None:
        """Parts are named by the position of their first run, so that plain pandas reads them in a fixed order."""
        part = f"part-{position:012}-{uuid.uuid4().hex[:8]}.parquet"
        for name in sorted(tables, key="runs".__eq__):  # runs last, since that makes the part count
            self._add_part(name, part, tables[name])

    def set_unfinished(self, series: pa.Table | None) -> None:
        if series is not None:
            self._add_part("series", UNFINISHED, series)
        else:
            with _writing(self.folder):
                (self.folder / "series" / UNFINISHED).unlink(missing_ok=True)

    def add_table(self, name: str, table: pa.Table) -> None:
        self._write(self.folder / f"{name}.parquet", table)

    def add_file(self, name: str, text: str) -> None:
        self._appear(self.folder / name, lambda file: file.write(text.encode()))

    def _add_part(self, name: str, part: str, table: pa.Table) -> None:
        known = self._schemas.get(name)
        schema = widest([known or table.schema, table.schema])
        if known is None or not schema.equals(known):
            self._widen(name, schema)
        self._write(self.folder / name / part, conformed(table, schema))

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
    # The columns of one list stay together and in order, whichever run came first.
    rank = {stem: index for index, stem in enumerate(dict.fromkeys(name.partition("[")[0] for name in kinds))}
    names = sorted(kinds, key=lambda name: (name == "error", rank[name.partition("[")[0]], len(name), name))
    return pa.schema((name, _widest_type(kinds[name] - {pa.null()})) for name in names)


def _widest_type(kinds: set[pa.DataType]) -> pa.DataType:
    if len(kinds) < 2:
        return kinds.pop() if kinds else pa.null()
    if all(map(pa.types.is_integer, kinds)):
        return pa.int64()
    return pa.float64() if all(pa.types.is_integer(k) or pa.types.is_floating(k) for k in kinds) else pa.string()


def conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    if table.schema.equals(schema):
        return table
    present = set(table.column_names)
    columns = [
        table[c.name].cast(c.type, safe=False) if c.name in present else pa.nulls(len(table), c.type) for c in schema
    ]
    return pa.table(columns, schema=schema)


def _without(table: pa.Table, keys: np.ndarray, factors: Iterable[str]) -> pa.Table:
    return table.filter(pa.array(~np.isin(run_keys(table, factors), keys)))


def _parts(folder: Path) -> list[Path]:
    return [*sorted(folder.glob(f"part-{'[0-9]' * 12}-????????.parquet")), *folder.glob(UNFINISHED)]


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
