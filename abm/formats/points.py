"""Tables of points: a row per city, with x and y, or latitude and longitude."""

import re
from pathlib import Path

import numpy as np

from abm.errors import InputError
from abm.formats.cities import LARGEST, Cities
from abm.formats.table import NUMBER, SEPARATORS, columns_of, top_rows, with_points

AXES = [("x", "y", "z"), ("x", "y"), ("latitude", "longitude"), ("lat", "lon"), ("lat", "lng"), ("lat", "long")]
LABELS = ("name", "city", "label", "id")


def parse(lines: list[str], path: Path) -> Cities:
    separator, header_line, names, axes = _layout(lines, path)
    numbers, columns = columns_of(lines, separator, [name * (name in axes) for name in names], header_line, path)
    if numbers and re.fullmatch(r"(grand )?(totals?|sum|mean|average):?", last := columns[0][-1], re.IGNORECASE):
        raise InputError(f"{path}, line {numbers[-1]}: {last!r} looks like a summary, not a city. Remove that row.")
    on_globe, cell_lines = axes[0] != "x", numbers * len(axes)
    cells = [cell for axis in axes for cell in columns[names.index(axis)]]
    cells = with_points(cells, cell_lines, separator, path, small=on_globe)
    values = np.array([float(cell) if NUMBER.fullmatch(cell) else np.nan for cell in cells])
    if len(bad := np.flatnonzero(~(np.abs(values) <= LARGEST))):
        fault = f"{cells[bad[0]]!r} is not a usable coordinate" if cells[bad[0]] else "a coordinate is missing"
        raise InputError(f"{path}, line {cell_lines[bad[0]]}: {fault}. Write numbers like 1234.5.")
    points = values.reshape(len(axes), -1).T
    if on_globe and len(off := np.flatnonzero((np.abs(points) > [90, 360]).any(axis=1))):
        raise InputError(f"{path}, line {numbers[off[0]]}: that is not a latitude and a longitude in degrees")
    labels = next((columns[names.index(name)] for name in LABELS if name in names), None)
    return Cities("KM" if on_globe else "EXACT", points, labels=labels)


def _layout(lines: list[str], path: Path) -> tuple[str, int, list[str], tuple[str, ...]]:
    """The separator, the header's line (0 if there is none), the columns' names, and those of the coordinates."""
    tops = {separator: top_rows(lines, separator) for separator in SEPARATORS}
    for separator, rows in tops.items():
        for number, cells in rows:
            if axes := _axes(names := _names(cells)):
                return separator, number, names, axes
    for separator, rows in tops.items():
        for number, cells in rows:
            if len(cells) == 2 and all(NUMBER.fullmatch(cell.replace("−", "-")) for cell in cells):
                # NumPy writes its header as a comment.
                above = _names(lines[number - 2].lstrip("# ").split(separator)) if number > 1 else []
                axes = _axes(above) if len(above) == 2 else None
                return separator, number - 1, above if axes else ["x", "y"], axes or ("x", "y")
            if len(cells) > 1 or re.match(r"[-+−.\d]", cells[0]):  # it is no title
                break
    raise InputError(f"{path} is neither a TSPLIB file nor a table of points. Put a header such as name,x,y on top.")


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"\([^()]*\)|\[[^\[\]]*\]|coord\w*|[\W_]", "", cell.lower()) for cell in cells]


def _axes(names: list[str]) -> tuple[str, ...] | None:
    return next((axes for axes in AXES if set(axes) <= set(names)), None)
