"""From measured runs to the rows of a results folder's tables."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from abm.experiments.design import RESERVED, Design, stored
from abm.experiments.measure import Columns, Measured
from abm.experiments.record import text_of
from abm.experiments.store import conformed, widest

type Tables = dict[str, pa.Table]

POSITION = " position"  # no metric is likely to have this name


def option_columns(design: Design) -> dict[str, pa.Array]:
    """A row per point. A column has the narrowest type that holds its values; a case's unset options are null."""
    columns = {}
    for name in design.columns:
        own = [{"case": point.case} | point.options for point in design.points]
        values = [stored(options[name]) if name in options else None for options in own]
        kinds = {type(value) for value in values if value is not None}
        huge = any(type(value) is int and abs(value) >= 2**53 for value in values)
        if huge or not (kinds == {bool} or kinds <= {int, float}):
            values = [None if value is None else text_of(value) for value in values]
        columns[name] = pa.array(values)
    return columns


def tables_of(positions: Sequence[int], results: Sequence[Measured]) -> Tables:
    """Each row has the `position` of its run, until `identified` puts that run's settings in its place."""
    finals = [{name: [value] for name, value in run.metrics.items()} | {"ticks": [run.ticks]} for run in results]
    errors = pa.array([result.error for result in results], pa.string())
    tables = {"runs": _stacked(positions, finals, ["ticks"]).append_column("error", errors)}
    for name, keys in (("series", ["tick"]), ("agents", ["tick", "agent"])):
        if any(blocks := [getattr(result, name) for result in results]):
            tables[name] = _stacked(positions, blocks, keys)
    return tables


def tables_of_pack(positions: np.ndarray, stops: Sequence[int], found: list[dict], keep_series: bool) -> Tables:
    """The same tables, from each metric's values for many runs at each of the ticks in `stops`."""

    def at(index: int, time: str) -> pa.Table:
        metrics = {
            _heading(name): pa.array(values.astype(float), from_pandas=True) for name, values in found[index].items()
        }
        return pa.table({POSITION: positions, time: np.full(len(positions), stops[index]), **metrics})

    tables = {"runs": at(-1, "ticks").append_column("error", pa.nulls(len(positions), pa.string()))}
    if keep_series:
        tables["series"] = pa.concat_tables(at(index, "tick") for index in range(len(stops)))
    return tables


def joined(blocks: Sequence[Tables]) -> Tables:
    """In the order of their runs."""
    tables = {}
    for name in dict.fromkeys(name for block in blocks for name in block):
        parts = [block[name] for block in blocks if name in block]
        schema = widest([part.schema for part in parts])
        table = pa.concat_tables(conformed(part, schema) for part in parts).combine_chunks()
        tables[name] = table.take(np.argsort(table[POSITION].to_numpy(), kind="stable"))
    return tables


def identified(table: pa.Table, options: dict[str, pa.Array], points: int, seeds: np.ndarray) -> pa.Table:
    """`options` has a row for each point, and `seeds` one for each position."""
    runs, point = np.divmod(positions := table[POSITION].to_numpy(), points)
    identity = {name: column.take(point) for name, column in options.items()} | {"run": runs, "seed": seeds[positions]}
    own = {f"{name}_metric" if name in options else name: table[name] for name in table.column_names[1:]}
    return pa.table(identity | own)


def _heading(metric: Any) -> str:
    return f"{metric}_metric" if metric in RESERVED else str(metric)


def _stacked(positions: Sequence[int], blocks: list[Columns], keys: list[str]) -> pa.Table:
    lengths = [len(block.get(keys[0], ())) for block in blocks]
    columns = {POSITION: pa.array(np.repeat(positions, lengths), pa.int64())}
    for name in dict.fromkeys(itertools.chain(keys, *blocks)):
        cells = [
            cell for block, length in zip(blocks, lengths, strict=True) for cell in block.get(name, [None] * length)
        ]
        columns |= {name: pa.array(cells, pa.int64())} if name in keys else {_heading(name): _measurements(cells)}
    return pa.table(columns)


def _measurements(values: list) -> pa.Array:
    numbers = pa.array([None if isinstance(value, str) else value for value in values], pa.float64())
    if not any(isinstance(value, str) for value in values):
        return numbers
    spelt = numbers.cast(pa.string()).to_pylist()  # as the store spells them when it widens a column
    return pa.array([value if isinstance(value, str) else text for value, text in zip(values, spelt, strict=True)])
