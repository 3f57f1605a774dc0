"""Tables in text, as people and spreadsheets save them."""

import contextlib
import csv
import itertools
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from abm.errors import InputError
from abm.memory import require_memory

type Row = tuple[int, list[str]]  # with its line number

SEPARATORS = ";\t,| "  # commas come late, because they also turn up in numbers and names
NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def rows_of(lines: list[str], separator: str) -> Iterator[Row]:
    """The rows that hold anything. As in NetworkX and R, a line that starts with # is a comment."""
    reader: Any = csv.reader(
        (f"{line}\n" for line in itertools.chain(lines, [""])), delimiter=separator, skipinitialspace=True
    )
    number, last = 1, len(lines)
    for row in reader:
        cells = list(map(str.strip, row))
        while cells and not cells[-1]:
            cells.pop()
        if number > last:
            return
        if reader.line_num > last:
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


def columns_of(
    lines: list[str], separator: str, names: list[str], header_line: int, path: Path
) -> tuple[list[int], list[list[str]]]:
    """Below the header: the line of each row, and the cells of each column. Long tables are far quicker so."""
    numbers, cells = [], []
    rows = itertools.dropwhile(lambda row: row[0] <= header_line, rows_of(lines, separator))
    try:
        for number, row in _filled(rows, len(lines), names, header_line, path):
            numbers.append(number)
            cells += row
    except csv.Error as error:
        raise InputError(f"{path} is truncated or is not a table: {error}") from error
    for number, line in enumerate(lines[header_line:], header_line + 1):
        if line[:1] == "#" and line[1:2].isalnum() and line.count(separator) == len(names) - 1:
            advice = "If it is a row, put its first cell in quotation marks."
            logging.getLogger("abm").warning(f"{path}, line {number} begins with # and is skipped. {advice}")
            break
    return numbers, [cells[index :: len(names)] for index in range(len(names))]


def _filled(rows: Iterable[Row], most: int, names: list[str], header_line: int, path: Path) -> Iterator[Row]:
    if len({name for name in names if name}) < sum(map(bool, names)):
        raise InputError(f"{path}, line {header_line}: two columns have the same name")
    require_memory(16 * most * (width := len(names)), f"{path}, with {width:,} columns,")
    for number, cells in rows:
        if len(cells) > width:
            raise InputError(f"{path}, line {number}: {len(cells)} values for {width} columns. Is one extra?")
        cells += [""] * (width - len(cells))
        yield number, cells


def with_points(cells: list[str], lines: Sequence[int], separator: str, path: Path, small: bool = False) -> list[str]:
    """The cells, with 1,5 as 1.5 and − as -. Marks that could be read in two ways are refused.

    Between semicolons the decimal mark is most likely a comma, and elsewhere a point. The other one counts only if
    some number shows that it does not mark thousands, or if all are known to be `small`.
    """
    whole = "".join(cells)
    if "−" in whole:
        cells = [plain if NUMBER.fullmatch(plain := cell.replace("−", "-")) else cell for cell in cells]
    if "," not in whole and separator != ";":
        return cells
    commas, points = ([cell for cell in cells if mark in cell and NUMBER.fullmatch(cell)] for mark in ",.")
    if (unusual := points if separator == ";" else commas) and commas and points:
        doubt = f"some numbers have a comma and some a point: {commas[0]} and {points[0]}. Use one decimal mark"
    elif unusual and not small and all(map(THOUSANDS.fullmatch, unusual)):
        units, rest = re.split("[.,]", unusual[0])
        decimal = f"{units}{',' if separator == ';' else '.'}{rest}"
        doubt = f"{unusual[0]} could be {units}{rest} or {decimal}. Write one of those"
    else:
        changed = {cell: cell.replace(",", ".") for cell in commas}
        return [changed.get(cell, cell) for cell in cells]
    raise InputError(f"{path}, line {lines[cells.index(unusual[0])]}: {doubt}, with no marks between thousands.")


def inert(cell: Any) -> Any:
    """For writing: a spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_formula and not NUMBER.fullmatch(cell) else cell
