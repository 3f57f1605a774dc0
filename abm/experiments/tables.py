"""From measured runs to the rows of a results folder's tables."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from abm.experiments.design import RESERVED, Design, stored
from abm.experiments.measure import Columns, Measured
from abm.experiments.record import text_of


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


def tables_of(options: dict[str, pa.Array], runs: Any, seeds: Any, results: Sequence[Measured]) -> dict[str, pa.Table]:
    """`options`, `runs` and `seeds` have a row for each of the `results`."""
    identity = pa.table(options | {"run": pa.array(runs, pa.int64()), "seed": pa.array(seeds, pa.int64())})
    finals = [
        {name: [value] for name, value in result.metrics.items()} | {"ticks": [result.ticks]} for result in results
    ]
    errors = pa.array([result.error for result in results], pa.string())
    tables = {"runs": _stacked(identity, finals, ["ticks"]).append_column("error", errors)}
    for name, keys in (("series", ["tick"]), ("agents", ["tick", "agent"])):
        if any(blocks := [getattr(result, name) for result in results]):
            tables[name] = _stacked(identity, blocks, keys)
    return tables


def _stacked(identity: pa.Table, blocks: list[Columns], keys: list[str]) -> pa.Table:
    lengths = [len(block.get(keys[0], ())) for block in blocks]
    table = identity.take(np.repeat(np.arange(len(blocks)), lengths))
    for name in dict.fromkeys(itertools.chain(keys, *blocks)):
        values = [
            cell for block, length in zip(blocks, lengths, strict=True) for cell in block.get(name, [None] * length)
        ]
        if name in keys:
            table = table.append_column(name, pa.array(values, pa.int64()))
        else:
            taken = name in RESERVED or name in identity.column_names
            table = table.append_column(f"{name}_metric" if taken else str(name), _measurements(values))
    return table


def _measurements(values: list) -> pa.Array:
    numbers = pa.array([None if isinstance(value, str) else value for value in values], pa.float64())
    if not any(isinstance(value, str) for value in values):
        return numbers
    spelt = numbers.cast(pa.string()).to_pylist()  # as the store spells them when it widens a column
    return pa.array([value if isinstance(value, str) else text for value, text in zip(values, spelt, strict=True)])
