"""From measured runs to the rows of a results folder's tables."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from abm.experiments.design import Design, stored
from abm.experiments.measure import Measured, heading
from abm.experiments.record import text_of
from abm.experiments.store import conformed, widest
from abm.experiments.values import table_of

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


def tables_of(results: Mapping[int, Measured]) -> Tables:
    """Each row has the position of its run, until `identified` puts that run's settings in its place."""
    finals = table_of(
        [{POSITION: int(at), "ticks": run.ticks} | run.metrics for at, run in results.items()], [POSITION]
    )
    runs = finals.set_column(1, "ticks", finals["ticks"].cast(pa.int64()))
    runs = runs.append_column("error", pa.array([run.error for run in results.values()]))
    others = [
        {name: placed(table, at) for name, table in run.tables.items() if len(table)} for at, run in results.items()
    ]
    return joined([{"runs": runs}, *others])


def placed(table: pa.Table, position: int) -> pa.Table:
    return table.add_column(0, POSITION, pa.array(np.full(len(table), position, np.int64)))


def tables_of_pack(positions: np.ndarray, stops: Sequence[int], found: list[dict], keep_series: bool) -> Tables:
    """The same tables, from each metric's values for many runs at each of the ticks in `stops`."""

    def at(index: int, time: str) -> pa.Table:
        metrics = {
            heading(name): pa.array(values.astype(float), from_pandas=True) for name, values in found[index].items()
        }
        return pa.table({POSITION: positions, time: np.full(len(positions), stops[index]), **metrics})

    tables = {"runs": at(-1, "ticks").append_column("error", pa.nulls(len(positions)))}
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
    own = {f"{name}_metric" if name in identity else name: table[name] for name in table.column_names[1:]}
    return pa.table(identity | own)
