"""Finds the separator, the title, the header and the rows of a table in text, for every format that is a table."""

import contextlib
import csv
import itertools
import logging
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from abm.errors import InputError
from abm.formats.table import NUMBER, Table
from abm.memory import require_memory

SEPARATORS = ";\t|, "  # commas and spaces come late, because they also turn up in numbers and names
TOP = 200  # the rows by which a layout is judged


class Row(NamedTuple):
    line: int
    cells: list[str]


def is_number(cell: str, separator: str) -> bool:
    return bool(NUMBER.fullmatch(cell))


def read_table(
    lines: list[str],
    path: Path,
    familiar: Callable[[list[str], str], int] = lambda cells, separator: 0,
    is_value: Callable[[str, str], bool] = is_number,
    may_be_square: bool = False,
) -> Table:
    """A format says how `familiar` a row is as its header, and whether a cell `is_value`, given the separator.

    The most familiar row is the header. With none, it is a first row that holds no value or has an empty corner.
    """
    tops = {separator: _top_rows(lines, separator) for separator in SEPARATORS}
    rows = [(row, separator) for separator, top in tops.items() for row in top]
    if not rows:
        raise InputError(f"{path} holds no table")
    header, separator = max(rows, key=lambda row: familiar(row[0].cells, row[1]))
    if not familiar(header.cells, separator):
        separator = _separator(tops, is_value)
        header = _header(tops[separator] or [header], lambda cell: is_value(cell, separator))
        if not header.cells and header.line:  # NumPy and SNAP write their headers as comments
            comment = next(_rows([re.sub(r'^[#%\s]+|"', "", lines[header.line - 1])], separator), header)
            header = Row(header.line, comment.cells if familiar(comment.cells, separator) else [])
    table = _below(header, lines, separator, path)
    if table.header[:1] == [""]:
        _, *table.header = table.header
        table.row_names, *table.columns = table.columns
        table.header = [] if _is_numbering(table.header) else table.header
    elif not header.line and separator != " " and _is_numbering([cells[0] for cells in table.columns]):
        table = _without_numbering(table, is_value, may_be_square)
    return table


def _rows(lines: list[str], separator: str) -> Iterator[Row]:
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
        if cells and not _is_comment(lines[number - 1]):
            yield Row(number, cells)
        number = reader.line_num + 1


def _is_comment(line: str) -> bool:
    """A spreadsheet's error, such as #DIV/0!, is a cell: skipping its row would change the table."""
    return line.lstrip().startswith(("#", "% ")) and not re.match(r"\s*#([A-Z/0]+[!?]|N/A\b)", line)


def _top_rows(lines: list[str], separator: str) -> list[Row]:
    """With a wrong separator, quotation marks need not pair up."""
    rows: list[Row] = []
    with contextlib.suppress(csv.Error):
        for row in itertools.islice(_rows(lines, separator), TOP):
            rows.append(row)
    return rows


def _separator(tops: dict[str, list[Row]], is_value: Callable[[str, str], bool]) -> str:
    """The first that splits most rows. But between spaces, commas may all be decimal marks."""
    splitting = [one for one, rows in tops.items() if 2 * sum(len(row.cells) > 1 for row in rows) > len(rows)]
    with_comma = [cell for row in tops[" "] for cell in row.cells if "," in cell]
    if splitting == [",", " "] and all(is_value(cell, " ") and cell[-1] != "," for cell in with_comma):
        return " "
    return next(iter(splitting), ",")


def _header(rows: list[Row], is_value: Callable[[str], bool]) -> Row:
    """Of a table whose names are not familiar. If there is none, a row without cells, just above the first."""

    def is_words(row: Row) -> bool:
        return not row.cells[0] or not any(map(is_value, row.cells))

    for row, below in itertools.pairwise([*rows, rows[-1]]):
        shorter = len(row.cells) < len(below.cells)
        is_title = len(row.cells) == 1 or (shorter and is_words(below))
        if not (is_title and is_words(row) and any(map(str.isalpha, "".join(row.cells)))):
            break
    if not is_words(row):
        return Row(row.line - 1, [])
    # R leaves out the corner above the rows' names.
    lacks_corner = row.cells[0] and len(row.cells) + 1 == len(below.cells) and not is_value(below.cells[0])
    return Row(row.line, ["", *row.cells]) if lacks_corner else row


def _below(header: Row, lines: list[str], separator: str, path: Path) -> Table:
    numbers: list[int] = []
    cells: list[str] = []
    width = len(header.cells)
    try:
        for number, row in itertools.dropwhile(lambda row: row.line <= header.line, _rows(lines, separator)):
            if not numbers:
                width = width or len(row)
                require_memory(16 * len(lines) * width, f"{path}, with {width:,} columns,")
            if len(row) > width:
                raise InputError(
                    f"{path}, line {number}: {len(row)} values for {width} columns. Is one extra? "
                    "A cell that holds the separator needs quotation marks."
                )
            numbers.append(number)
            cells += row + [""] * (width - len(row))
    except csv.Error as error:
        raise InputError(f"{path} is truncated or is not a table: {error}") from error
    for number, line in enumerate(lines[header.line :], header.line + 1):
        if line[:1] == "#" and line[1:2].isalnum() and line.count(separator) == width - 1 and _is_comment(line):
            advice = "If it is a row, put its first cell in quotation marks."
            logging.getLogger("abm").warning(f"{path}, line {number} begins with # and is skipped. {advice}")
            break
    columns = [cells[index::width] for index in range(width)]
    return Table(str(path), header.cells, columns, numbers, header.line if header.cells else 0, separator)


def _is_numbering(cells: list[str]) -> bool:
    return len(cells) > 1 and cells == [str(number) for number in range(len(cells))]


def _without_numbering(table: Table, is_value: Callable[[str, str], bool], may_be_square: bool) -> Table:
    """pandas heads nameless columns 0,1,2, which may as well be data. The rows below can settle it; else we ask."""
    width, below = len(table.columns), [cells[1:] for cells in table.columns]
    square = may_be_square and width > 2
    if len(table) == 1 or (square and len(table) == width):
        return table
    above_names = any(all(cells) and not any(is_value(cell, table.separator) for cell in cells) for cells in below)
    if above_names or (square and len(table) == width + 1):
        return Table(table.source, [], below, table.lines[1:], table.lines[0], table.separator)
    raise InputError(
        f"{table.place()}: {table.separator.join(cells[0] for cells in table.columns)[:20]!r} could be the header that "
        "pandas writes, or data. If it is a header, delete it. If it is data, put a header with names above it."
    )
