"""What a model reports, as the numbers and text that a table's columns can hold."""

import dataclasses
import decimal
import json
import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import mesa
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
from mesa.discrete_space import Cell

type Entry = bool | int | float | str | None
type Row = dict[str, Entry]

MOST_COLUMNS = 32  # that one value is spread over. A longer list is stored as JSON.


def row_of(values: Mapping[Any, Any]) -> Row:
    """A cell, or a short list or dict of numbers, gets a column for each number: `cell[0]` and `cell[1]`."""
    row: Row = {}
    for name, value in values.items():
        if not isinstance(value := _simple(value), list | dict):
            row[str(name)] = value
            continue
        spread = _spread(str(name), value)
        if len(spread) > MOST_COLUMNS or any(isinstance(entry, str) for entry in spread.values()):
            spread = {str(name): json.dumps(value, ensure_ascii=False)}
        row |= spread
    return row


def table_of(rows: Sequence[Row], keys: Sequence[str] | None = None) -> pa.Table:
    """With `keys`, the other columns are measurements, whose numbers are floats even where they are whole."""
    names = dict.fromkeys([*(keys or ()), *(name for row in rows for name in row)])
    return pa.table({name: _column([row.get(name) for row in rows], not keys or name in keys) for name in names})


def table_of_frame(frame: pd.DataFrame) -> pa.Table:
    if not any(map(pd.api.types.is_object_dtype, frame.dtypes)):
        return pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    if frame.empty:
        return pa.table({str(name): pa.nulls(0) for name in frame})
    return table_of([row_of(row) for row in frame.to_dict("records")])


def _simple(value: Any) -> Any:
    """An entry, or lists and dicts of entries."""
    match value:
        case float():
            return None if value != value else float(value)
        case None | bool():
            return value
        case int():
            return int(value)
        case np.generic() | np.ndarray():
            return _simple(float(value) if isinstance(value, np.floating) else value.tolist())
        case numbers.Real() | decimal.Decimal():
            return _simple(float(value))
        case str() | bytes():
            return str(value)
        case Cell():
            return _simple(value.coordinate)
        case mesa.Agent():
            return _simple(value.unique_id)
        case nx.Graph():
            return _simple({"nodes": list(value.nodes(data=True)), "edges": list(value.edges(data=True))})
        case Mapping() | pd.Series() | pd.DataFrame():
            return {str(_simple(key)): _simple(item) for key, item in value.items()}
        case set() | frozenset():
            return sorted(map(_simple, value), key=lambda item: (0, item) if type(item) is int else (1, str(item)))
        case type():
            return value.__name__
        case _ if value is pd.NA or value is pd.NaT:
            return None
        case _ if dataclasses.is_dataclass(value):
            return {field.name: _simple(getattr(value, field.name)) for field in dataclasses.fields(value)}
        case Sequence():
            return [_simple(item) for item in value]
    has_text = type(value).__repr__ is not object.__repr__ or type(value).__str__ is not object.__str__
    return str(value) if has_text else type(value).__name__  # not its address, which no other run repeats


def _spread(name: str, value: Any) -> Row:
    if not isinstance(value, list | dict):
        return {name: value}
    items: Iterable[tuple[Any, Any]] = value.items() if isinstance(value, dict) else enumerate(value)
    entries = {column: entry for key, item in items for column, entry in _spread(f"{name}[{key}]", item).items()}
    return entries or {name: None}


def _column(entries: list[Any], keep_whole: bool) -> pa.Array:
    kinds = set(map(type, entries)) - {type(None)}
    if keep_whole and (kinds <= {bool} or (kinds == {int} and all(abs(entry or 0) < 2**63 for entry in entries))):
        return pa.array(entries)
    floats = pa.array(
        [None if entry is None or type(entry) is str else float(entry) for entry in entries], pa.float64()
    )
    if str not in kinds:
        return floats
    spelt = floats.cast(pa.string()).to_pylist()  # as the store spells them when it widens a column
    return pa.array([entry if type(entry) is str else text for entry, text in zip(entries, spelt, strict=True)])
