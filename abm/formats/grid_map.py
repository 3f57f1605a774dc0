"""Maps: Moving AI benchmarks (movingai.com/benchmarks/formats.html), and plain text drawings."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.formats.table import Table
from abm.formats.text import read_lines
from abm.memory import require_memory

MapSource = Path | np.ndarray | pd.DataFrame | list[Any]

OPEN, BLOCKED, MARKS = ". GS0", "#@TOWX1", "NF"


class GridMap(NamedTuple):
    is_open: np.ndarray  # [y, x], from the top left
    marks: dict[str, tuple[int, int]]  # the open cells drawn as N (nest) and F (food), as (x, y)


def read_map(given: Any) -> GridMap:
    """From a file, or from its rows in Python: as text, or as an array in which 1 or True is a wall."""
    path, drawing = (str(given), read_lines(given)) if isinstance(given, Path) else ("the map", _drawing(given))
    lines = list(enumerate(drawing, 1))
    has_header = any(re.match(r"\s*(type|height|width)\s", line + " ", re.IGNORECASE) for _, line in lines[:20])
    rows = _moving_ai_rows(lines, path) if has_header else _drawn_rows(lines, path)
    marks: dict[str, tuple[int, int]] = {}
    for y, (number, row) in enumerate(rows):
        if len(row) != len(rows[0][1]):
            raise InputError(
                f"{path}, line {number}: {len(row)} cells, but the first row has {len(rows[0][1])}. Is it truncated?"
            )
        for mark in re.finditer(f"[{MARKS}]", row, re.IGNORECASE):
            if marks.setdefault(mark[0].upper(), (mark.start(), y)) != (mark.start(), y):
                raise InputError(f"{path}, line {number}: a second {mark[0]}. Mark one nest and one food.")
    cells = np.frombuffer("".join(row for _, row in rows).upper().encode(), np.uint8).reshape(len(rows), -1)
    is_open = ~np.isin(cells, list(BLOCKED.encode()))
    if not is_open.any():
        raise InputError(f"{path} has no open cell")
    return GridMap(is_open, marks)


def _drawing(given: Any) -> list[str]:
    if not isinstance(given, pd.DataFrame) and np.iterable(given) and all(isinstance(row, str) for row in given):
        return list(given)
    kinds = {0: ".", 1: "#", " ": "."} | {kind: kind for kind in OPEN.replace(" ", "") + BLOCKED + MARKS}
    rows = list(zip(*Table.of(given).columns, strict=True))
    for y, row in enumerate(rows):
        if strange := [cell for cell in row if not np.isscalar(cell) or cell not in kinds]:
            raise InputError(
                f"row {y} of the map holds {strange[0]!r}. Write 0 or False for floor, and 1 or True for a wall."
            )
    return ["".join(map(kinds.__getitem__, row)) for row in rows]


def _moving_ai_rows(lines: list[tuple[int, str]], path: str) -> list[tuple[int, str]]:
    body = next((number for number, line in lines if line.strip().lower() == "map"), 0)
    header = "\n".join(line for _, line in lines[:body] if line.strip()).lower()
    size = {name: int(value) for name, value in re.findall(r"(?m)^\s*(height|width)\s+(\d{1,18})\s*$", header)}
    if len(size) < 2 or 0 in size.values():
        raise InputError(f"{path} is truncated, or its header lacks one of the lines `height N`, `width N` and `map`")
    rows = _checked([(number, line.strip()) for number, line in lines[body:] if line.strip()], path)
    if len(rows) != size["height"] or len(rows[0][1]) != size["width"]:
        raise InputError(
            f"{path} declares {size['height']} rows of {size['width']} cells, "
            f"but has {len(rows)} of {len(rows[0][1]) if rows else 0}. Is it truncated?"
        )
    return rows


def _drawn_rows(lines: list[tuple[int, str]], path: str) -> list[tuple[int, str]]:
    drawn = [number for number, line in lines if line.strip()]
    if not drawn:
        raise InputError(f"{path} is empty")
    rows = lines[drawn[0] - 1 : drawn[-1]]
    if any("." in line or "0" in line for _, line in rows):  # the floor is drawn, so what lies between is only layout
        return _checked([(number, cells) for number, line in rows if (cells := _without_layout(line))], path)
    # Spaces are floor, and editors drop those that end a line.
    width = max(len(line.rstrip()) for _, line in rows)
    require_memory(4 * width * len(rows), f"{path}, at {width} by {len(rows)} cells,")
    return _checked([(number, line.rstrip().ljust(width)) for number, line in rows], path)


def _without_layout(line: str) -> str:
    """A spreadsheet or NumPy parts the cells, and may write 1 as 1.0."""
    cells = re.sub(r"[,;]", " ", line).split()
    if len(cells) > 1 and all(re.fullmatch(r"[01]\.0+", cell) for cell in cells):
        return "".join(cell[0] for cell in cells)
    return "".join(cells)


def _checked(rows: list[tuple[int, str]], path: str) -> list[tuple[int, str]]:
    for number, row in rows:
        if strange := re.search(f"[^{OPEN}{BLOCKED}{MARKS}]", row, re.IGNORECASE | re.ASCII):
            raise InputError(
                f"{path}, line {number}: {strange[0]!r} is not a kind of cell. "
                "Draw floor as . and walls as #, with no other text in the file."
            )
    return rows
