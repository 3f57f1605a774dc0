"""Tables in text, as people and spreadsheets save them."""

import contextlib
import csv
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from abm.engine.errors import InputError

type Row = tuple[int, list[str]]  # with its line number

SEPARATORS = ";\t,| "  # commas come late, because they also turn up in numbers and names
NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?")


def rows_of(lines: list[str], separator: str) -> Iterator[Row]:
    """The rows that hold anything. As in NetworkX and R, a line that starts with # is a comment."""
    reader: Any = csv.reader((f"{line}\n" for line in [*lines, ""]), delimiter=separator, skipinitialspace=True)
    number = 1
    for row in reader:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if number > len(lines):
            return
        if reader.line_num > len(lines):
            raise csv.Error(f"a quotation mark in line {number} is never closed")
        if cells and not lines[number - 1].lstrip().startswith(("#", "% ")):
            yield number, cells
        number = reader.line_num + 1


def top_rows(lines: list[str], separator: str) -> list[Row]:
    """The first rows, to judge a separator by. With a wrong one, quotation marks need not pair up."""
    rows: list[Row] = []
    with contextlib.suppress(csv.Error):
        for row in itertools.islice(rows_of(lines, separator), 200):
            rows.append(row)
    return rows


def fill_out(rows: list[Row], names: list[str], header_line: int, path: Path) -> None:
    """Give each row a cell for each name."""
    if len({name for name in names if name}) < sum(map(bool, names)):
        raise InputError(f"{path}, line {header_line}: two columns have the same name")
    for number, cells in rows:
        if len(cells) > len(names):
            raise InputError(f"{path}, line {number}: {len(cells)} values for {len(names)} columns. Is one extra?")
        cells += [""] * (len(names) - len(cells))


def use_decimal_points(rows: list[Row], index: int, separator: str) -> None:
    """Read 1,5 as 1.5, unless the comma could as well be marking thousands. Then it is left as text."""
    values = [cells[index] for _, cells in rows]
    with_comma = [value for value in values if "," in value]
    if not all(NUMBER.fullmatch(value) for value in with_comma) or any("." in value for value in values):
        return
    if separator == ";" or not all(re.fullmatch(r"[1-9]\d{0,2},\d{3}", value) for value in with_comma):
        for _, cells in rows:
            cells[index] = cells[index].replace(",", ".")
