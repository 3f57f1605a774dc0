"""Tables in text, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from typing import Any

type Row = tuple[int, list[str]]  # with its line number

SEPARATORS = ";\t,| "  # commas come late, because they also turn up in numbers and names
NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?")


def rows_of(lines: list[str], separator: str) -> Iterator[Row]:
    reader: Any = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not lines[reader.line_num - 1].lstrip().startswith(("# ", "% ", "#\t")):
            yield reader.line_num, cells


def use_decimal_points(rows: list[Row], index: int, separator: str) -> None:
    """Read 1,5 as 1.5, unless the comma could as well be marking thousands. Then it stays text, and is refused as a number."""
    values = [cells[index] for _, cells in rows]
    with_comma = [value for value in values if "," in value]
    if not all(NUMBER.fullmatch(value) for value in with_comma) or any("." in value for value in values):
        return
    if separator == ";" or not all(re.fullmatch(r"[1-9]\d{0,2},\d{3}", value) for value in with_comma):
        for _, cells in rows:
            cells[index] = cells[index].replace(",", ".")
