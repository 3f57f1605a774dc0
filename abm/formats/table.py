"""A table as plain data, whether it was read from text or given in Python. `layout` reads the text."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.formats.text import bare, folded

NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|\.\d+)([eE][-+−]?\d+)?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
TOTAL = re.compile(r"(grand |sub-?)?(totals?|sum|summe|gesamt):?", re.IGNORECASE)
PERHAPS_SUMMARY = re.compile(r"\b(totals?|sum|mean|average|avg|all)\b", re.IGNORECASE)


@dataclass
class Table:
    source: str  # for messages: the file's path, or what was given in Python
    header: list[Any]  # the columns' names. Empty if they have none, or only pandas' 0, 1, 2.
    columns: list[list[Any]]  # an empty cell is ""
    lines: Sequence[int]  # [row]: where it stands in the source
    header_line: int = 0
    separator: str = ""  # a table from Python has none
    row_names: list[Any] | None = None  # the index, or the column under an empty corner

    @classmethod
    def of(cls, given: Any) -> "Table":
        """From a DataFrame, an array or a list of rows."""
        source = "the DataFrame" if isinstance(given, pd.DataFrame) else "the array"
        if not isinstance(given, pd.DataFrame):
            array = given if isinstance(given, np.ndarray) else np.array(given, object)
            if array.ndim != (1 if array.dtype.names else 2):
                raise InputError(f"needs rows of equal length, not an array of shape {array.shape}")
            given = pd.DataFrame(array)
        header = [] if list(given.columns) == list(range(given.shape[1])) else list(given.columns)
        if header and all(given.index.names) and not {*given.index.names} & {*header} and not _is_square(given):
            return cls.of(given.reset_index())  # a named index is a column like any other
        columns = [column.astype(object).where(column.notna(), "").tolist() for _, column in given.items()]
        row_names = None if list(given.index) == list(range(len(given))) else list(given.index)
        return cls(source, header, columns, range(len(given)), row_names=row_names)

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int | None = None) -> str:
        """Where a row stands, or else the table's top, for a message."""
        if row is None:
            return f"{self.source}, line {self.header_line or self.lines[0]}" if self.separator else self.source
        return f"{self.source}, {'line' if self.separator else 'row'} {self.lines[row]}"

    def find(self, *names: str) -> int | None:
        """The column under the first of these bare names that the header has."""
        own = list(map(bare, self.header))
        if (name := next((name for name in names if name in own), None)) is None:
            return None
        self.require_distinct([one for one in own if one == name])
        return own.index(name)

    def require_distinct(self, names: list[str]) -> None:
        if len(set(filter(None, names))) < sum(map(bool, names)):
            raise InputError(f"{self.place()}: two columns have the same name")

    def with_points(self, columns: list[list[Any]], small: bool = False) -> list[list[Any]]:
        """The columns, with 1,5 as 1.5 and − as -. Marks that could be read in two ways are refused.

        Between semicolons the decimal mark is most likely a comma, and elsewhere a point. The other one counts only if
        some number shows that it does not mark thousands, or if all are known to be `small`.
        """
        if not self.separator:
            return columns
        if any("−" in "".join(cells) for cells in columns):
            columns = [[c.replace("−", "-") if NUMBER.fullmatch(c) else c for c in cells] for cells in columns]
        if self.separator != ";" and not any("," in "".join(cells) for cells in columns):
            return columns
        every = [cell for cells in columns for cell in cells]
        commas, points = ([cell for cell in every if mark in cell and NUMBER.fullmatch(cell)] for mark in ",.")
        if (unusual := points if self.separator == ";" else commas) and commas and points:
            doubt = f"some numbers have a comma and some a point: {commas[0]} and {points[0]}. Use one decimal mark"
        elif unusual and not small and all(map(THOUSANDS.fullmatch, unusual)):
            units, rest = re.split("[.,]", unusual[0])
            decimal = f"{units}{',' if self.separator == ';' else '.'}{rest}"
            doubt = f"{unusual[0]} could be {units}{rest} or {decimal}. Write one of those"
        else:
            changed = {cell: cell.replace(",", ".") for cell in commas}
            return [[changed.get(cell, cell) for cell in cells] for cells in columns]
        row = every.index(unusual[0]) % len(self)
        raise InputError(f"{self.place(row)}: {doubt}, with no marks between thousands.")

    def numbers(self, columns: list[list[Any]], what: str, small: bool = False) -> np.ndarray:
        """[row, column], with NaN for an empty cell. Any other cell that is no number is refused."""
        columns = self.with_points(columns, small)
        values = np.array([[as_number(cell) for cell in cells] for cells in columns]).reshape(len(columns), -1).T
        for row, column in np.argwhere(np.isnan(values)).tolist():
            if str(cell := columns[column][row]):
                raise InputError(f"{self.place(row)}: {cell!r} is not a usable {what}. Write numbers like 1234.5.")
        return values

    def refuse_summary(self, labels: list[Any], what: str) -> None:
        """Refuse a last row that is called Total, or has a name such as Mean and numbers to match."""
        if len(self) > 1 and (
            TOTAL.fullmatch(last := str(labels[-1]))
            or (PERHAPS_SUMMARY.search(last) and any(map(_ends_in_summary, self.columns)))
        ):
            raise InputError(f"{self.place(-1)}: {last!r} looks like a summary, not {what}. Remove or rename that row.")

    def as_square(self) -> "tuple[list[Any] | None, Table] | None":
        """The names, if any, and the cells of a table that has a row and a column for each of the same things."""
        header, columns, names = self.header, self.columns, self.row_names
        if header and columns:
            self.refuse_summary(names or columns[0], "data")
        if len(columns) == len(self) + 1 and names is None:
            header, columns, names = header[1:], columns[1:], columns[0]
            if not header and not np.isnan([as_number(name) for name in names]).all():
                return None
        if len(columns) != len(self) or not columns:
            return None
        if header and names:
            across, down = list(map(folded, header)), list(map(folded, names))
            if across != down:
                if sorted(across) != sorted(set(down)):
                    return None
                columns = [columns[across.index(name)] for name in down]
        square = Table(self.source, [], columns, self.lines, self.header_line, self.separator)
        if header and not names and not square.has_no_diagonal():  # it may be square by chance
            return None
        return names or header or None, square

    def has_no_diagonal(self) -> bool:
        """Whether it holds only what stands for nothing there: 0, inf, empty cells, or one number throughout."""
        diagonal = {str(cells[row]) for row, cells in enumerate(self.columns)}
        return len(diagonal) == 1 or not any(0 < abs(as_number(cell)) < math.inf for cell in diagonal)


def as_number(cell: Any) -> float:
    """NaN if it is none."""
    try:
        return float(cell)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def inert(cell: Any) -> Any:
    """For writing: a spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_formula and not NUMBER.fullmatch(cell) else cell


def _is_square(frame: pd.DataFrame) -> bool:
    return len(frame) == frame.shape[1] and set(map(str, frame.index)) == set(map(str, frame.columns))


def _ends_in_summary(cells: list[Any]) -> bool:
    *above, last = (as_number(str(cell).replace(",", ".").replace("−", "-")) for cell in cells)
    summaries = sum(above), sum(above) / len(above)
    return len(set(above)) > 1 and any(math.isclose(last, summary, rel_tol=0.005) for summary in summaries)
