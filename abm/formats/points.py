"""Tables of points: a row per city, with x and y, or latitude and longitude."""

import csv
import re
from pathlib import Path

import numpy as np

from abm.engine.errors import InputError
from abm.formats.cities import LARGEST, Cities
from abm.formats.table import NUMBER, SEPARATORS, Row, rows_of, top_rows, use_decimal_points

AXES = [("x", "y", "z"), ("x", "y"), ("latitude", "longitude"), ("lat", "lon"), ("lat", "lng"), ("lat", "long")]
LABELS = ("name", "city", "label", "id")


def parse(lines: list[str], path: Path) -> Cities:
    try:
        separator, header_line, names, axes = _layout(lines, path)
        rows = [row for row in rows_of(lines, separator) if row[0] > header_line]
    except csv.Error as error:
        raise InputError(f"{path} is truncated or is not a table: {error}") from error
    columns = [names.index(axis) for axis in axes]
    for number, cells in rows:
        if not max(columns) < len(cells) <= len(names):
            raise InputError(f"{path}, line {number}: {len(cells)} values for {len(names)} columns")
        if number == rows[-1][0] and re.fullmatch(r"(grand )?(totals?|sum|mean|average):?", cells[0], re.IGNORECASE):
            raise InputError(f"{path}, line {number}: {cells[0]!r} looks like a summary, not a city. Remove that row.")
        cells += [""] * (len(names) - len(cells))
    for column in columns:
        use_decimal_points(rows, column, separator)
    points = np.array([[_coordinate(row, column, path) for column in columns] for row in rows]).reshape(-1, len(axes))
    on_globe = axes[0] != "x"
    if on_globe and len(off := np.flatnonzero((np.abs(points) > [90, 360]).any(axis=1))):
        raise InputError(f"{path}, line {rows[off[0]][0]}: that is not a latitude and a longitude in degrees")
    label = next((names.index(name) for name in LABELS if name in names), None)
    labels = None if label is None else [cells[label] for _, cells in rows]
    return Cities("KM" if on_globe else "EXACT", points, labels=labels)


def _layout(lines: list[str], path: Path) -> tuple[str, int, list[str], tuple[str, ...]]:
    """The separator, the header's line (0 if there is none), the columns' names, and those of the coordinates."""
    tops = {separator: top_rows(lines, separator) for separator in SEPARATORS}
    for separator, rows in tops.items():
        for number, cells in rows:
            names = [re.sub(r"\(.*\)|coord\w*|[\W_]", "", cell.lower()) for cell in cells]
            if axes := next((axes for axes in AXES if set(axes) <= set(names)), None):
                if any(names.count(axis) > 1 for axis in axes):
                    raise InputError(f"{path}, line {number}: two columns have the same name")
                return separator, number, names, axes
    for separator, rows in tops.items():
        if rows and len(rows[0][1]) == 2 and all(map(NUMBER.fullmatch, rows[0][1])):
            return separator, 0, ["x", "y"], ("x", "y")
    raise InputError(f"{path} is neither a TSPLIB file nor a table of points. Put a header such as name,x,y on top.")


def _coordinate(row: Row, column: int, path: Path) -> float:
    text = row[1][column]
    if "," in text or not NUMBER.fullmatch(text) or abs(float(text)) > LARGEST:
        raise InputError(f"{path}, line {row[0]}: {text!r} is not a usable coordinate. Write numbers like 1234.5.")
    return float(text)
