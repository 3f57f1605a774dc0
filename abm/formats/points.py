"""Cities in a table: a row for each, with x and y or latitude and longitude, or a matrix of distances."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from abm.errors import InputError
from abm.formats.cities import LARGEST, Cities
from abm.formats.layout import is_number, read_table
from abm.formats.table import Table
from abm.formats.text import bare, folded

AXES = [("x", "y", "z"), ("x", "y"), ("latitude", "longitude"), ("lat", "lon"), ("lat", "lng"), ("lat", "long")]
LABELS = ("name", "city", "stop", "label")
NO_LINK = ("-", "\N{EN DASH}", "—", "∞")
KM_PER_UNIT = {"km": 1.0, "m": 0.001, "cm": 1e-5, "mm": 1e-6, "mi": 1.609344, "miles": 1.609344, "ft": 0.0003048}


def parse(lines: list[str], path: Path) -> Cities:
    def is_value(cell: str, separator: str) -> bool:
        return is_number(cell, separator) or cell.lower() == "inf"

    return cities_of(read_table(lines, path, lambda cells, _: bool(_axes(cells)), is_value, may_be_square=True))


def cities_of(table: Table) -> Cities:
    """Points if the header names their axes, else distances if the table is square, else points in nameless columns."""
    if (axes := _axes(table.header)) and table.header != table.row_names:  # cities may be called x and y
        return _points(table, axes)
    square = table.as_square()
    if square and (len(table) > 2 or (square[0] and square[1].has_no_diagonal())):
        if (table.header and square[0]) or square[1].has_no_diagonal() or (len(table) > 3 and not table.separator):
            return _distances(*square)
        raise InputError(
            f"{table.place()}: these could be distances or points. "
            "Put 0 on the diagonal of distances, or give points a header such as name,x,y."
        )
    if not table.header and len(table.columns) in ((2,) if table.separator else (2, 3)):
        table.header = list("xyz"[: len(table.columns)])
        return _points(table, tuple(table.header))
    raise InputError(
        f"{table.source} is not a TSPLIB file, a table of points or a square matrix of distances. "
        "Above points, put a header such as name,x,y. "
        "A matrix needs 0 on its diagonal, and the same names for its rows and its columns."
    )


def _axes(header: list[Any]) -> tuple[str, ...] | None:
    return next((axes for axes in AXES if set(axes) <= set(map(_axis, header))), None)


def _axis(name: Any) -> str:
    """`x` for X_COORD, and `lat` for stop_lat."""
    return re.sub("coord.*", "", bare(re.sub(r"^\w+ (?=(lat|lon|lng|long|latitude|longitude)\b)", "", folded(name))))


def _points(table: Table, axes: tuple[str, ...]) -> Cities:
    names = list(map(_axis, table.header))
    table.require_distinct([name for name in names if name in axes])
    labels = _labels(table, [column for name, column in zip(names, table.columns, strict=True) if name not in axes])
    for column in [*table.columns[:1], *filter(None, [labels])]:
        table.refuse_summary(column, "a city")
    on_globe, columns = axes[0] != "x", [names.index(axis) for axis in axes]
    points = table.numbers([table.columns[column] for column in columns], "coordinate", small=on_globe)
    if len(bad := np.argwhere(~(np.abs(points) <= LARGEST))):
        fault = "is missing" if np.isnan(points[*bad[0]]) else f"is not finite, or lies beyond {LARGEST:g}"
        raise InputError(f"{table.place(bad[0, 0])}: a coordinate {fault}. Write numbers like 1234.5.")
    units = [_unit(table.header[column]) for column in columns]
    if on_globe:
        points = np.where([unit.startswith("rad") for unit in units], np.degrees(points), points)
    elif all(re.match("°|deg|lon|lat", unit) for unit in units) and len(units) == 2:
        on_globe, points = True, points if units[0].startswith("lat") else points[:, ::-1]
    elif len(stated := set(units) & KM_PER_UNIT.keys()) > 1:  # all are put in the first one's unit
        first = next(unit for unit in units if unit in stated)
        points = points * [KM_PER_UNIT.get(unit, KM_PER_UNIT[first]) / KM_PER_UNIT[first] for unit in units]
    if on_globe and len(off := np.flatnonzero((np.abs(points) > [90, 360]).any(axis=1))):
        raise InputError(f"{table.place(off[0])}: that is not a latitude and a longitude in degrees")
    return Cities("KM" if on_globe else "EXACT", points, labels=labels)


def _unit(name: Any) -> str:
    return "".join(re.findall(r"[(\[]([^()\[\]]*)[)\]]", folded(name))[:1]).strip()


def _labels(table: Table, others: list[list[Any]]) -> list[str] | None:
    """A column that is called so, else the first whose cells are all different words, else the ids."""
    if (named := table.find(*LABELS)) is not None and any(table.columns[named]):
        return list(map(str, table.columns[named]))
    columns = [list(map(str, cells)) for cells in filter(None, [table.row_names, *others])]
    ids = [] if (at := table.find("id")) is None else [list(map(str, table.columns[at]))]
    words = (cells for cells in columns if len({*cells}) == len(cells) and not is_number(cells[0], ""))
    return next(words, next(iter(ids), None))


def _distances(names: list[Any] | None, table: Table) -> Cities:
    """A triangle that is all empty mirrors the other. In Python, NaN is a missing link too."""
    for row, cells in enumerate(table.columns):
        cells[:] = ["inf" if str(cell) in NO_LINK else cell for cell in cells]
        cells[row] = "0"
    matrix = table.numbers(table.columns, "distance")
    below = np.tri(len(matrix), k=-1, dtype=bool)
    if np.isnan(matrix[below]).all() or np.isnan(matrix.T[below]).all():
        matrix = np.fmin(matrix, matrix.T)
    if table.separator and len(gaps := np.argwhere(np.isnan(matrix))):
        raise InputError(f"{table.place(gaps[0, 0])}: a distance is missing. Write inf where there is no link.")
    labels = list(map(str, names)) if names else None
    return Cities("EXPLICIT", matrix=np.where(np.isnan(matrix), np.inf, matrix), labels=labels)
