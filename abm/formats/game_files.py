"""Games in Gambit's .nfg format (gambitproject.readthedocs.io), in CSV and in TOML."""

import math
import re
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError, suggest
from abm.formats.experiment_file import read_toml
from abm.formats.game_table import GameTable
from abm.formats.layout import read_table
from abm.formats.table import NUMBER, TOTAL, Table, as_number
from abm.formats.text import read_lines, suffix_of, unread

_TOKEN = re.compile(r'"(?:\\.|[^"\\])*+"?|[{}]|[^\s{}",]+', re.DOTALL)


def read_game(path: Path) -> GameTable:
    suffix = suffix_of(path)
    parts = _toml(path) if suffix == ".toml" else _nfg(path) if suffix == ".nfg" else _csv(path)
    try:
        return GameTable.of(*parts)
    except InputError as error:
        raise InputError(f"{path}: {error.reason}") from error


def game_of(frame: pd.DataFrame) -> GameTable:
    """The index and the columns name the actions. A cell is a common payoff, or a pair."""
    return GameTable.of(*_matrix(Table.of(frame.rename_axis(index=[None] * frame.index.nlevels))))


def _toml(path: Path) -> tuple:
    given, keys = read_toml(path), ("payoffs", "actions", "spread")
    for key in given.keys() - {*keys, "name"}:
        raise InputError(f"{path}: unknown key {key!r}. {suggest(key, keys)}")
    actions = given.get("actions", [])
    if "payoffs" not in given or not (isinstance(actions, list) and all(isinstance(own, list) for own in actions)):
        raise InputError(f"{path} needs payoffs, and may name the actions with a list for each player")
    return tuple(given.get(key) for key in keys)


def _nfg(path: Path) -> tuple:
    """After the title come the players, their strategies, and either all payoffs or a list of outcomes to index."""
    items = _nested("\n".join(read_lines(path)), path)
    try:
        if [word.upper() for word in items[:2]] != ["NFG", "1"]:
            raise ValueError("it does not begin with NFG 1")
        players, strategies, *body = (item for item in items[3:] if isinstance(item, list) or not item.startswith('"'))
        counts = [len(own) if isinstance(own, list) else int(own) for own in strategies]
        if len(counts) != len(players) or min(counts) < 1:
            raise ValueError("each player needs one strategy or more")
        if isinstance(body[0], list):
            outcomes = [[0.0] * len(players), *([_number(word) for word in outcome[1:]] for outcome in body[0])]
            if any(len(outcome) != len(players) for outcome in outcomes) or min(map(int, body[1:]), default=0) < 0:
                raise ValueError("an outcome needs a payoff for each player, and a number from 0 up")
            values = [payoff for index in body[1:] for payoff in outcomes[int(index)]]
        else:
            values = [_number(word) for word in body]
        if len(values) != (expected := math.prod(counts) * len(players)):
            raise ValueError(f"it has {len(values)} payoffs, and should have {expected}")
        payoffs = np.moveaxis(
            np.reshape(values, [len(players), *counts], order="F"), 0, -1
        )  # player 0's varies fastest
        names = [
            [name.strip('"') for name in own] if isinstance(own, list) else range(1, int(own) + 1) for own in strategies
        ]
    except (ValueError, IndexError, TypeError, AttributeError, ArithmeticError) as error:
        raise InputError(f"{path} is truncated or is not a Gambit .nfg file: {error}") from error
    return payoffs, names


def _nested(text: str, path: Path) -> list:
    open_lists: list[list] = [[]]
    for token in _TOKEN.findall(text):
        if token == "{":
            open_lists[-1].append(inner := [])  # type: ignore[var-annotated]
            open_lists.append(inner)
        elif token == "}" and len(open_lists) > 1:
            open_lists.pop()
        else:
            open_lists[-1].append(token)
    if len(open_lists) > 1:
        raise InputError(f"{path} is truncated: a {{ is never closed")
    return open_lists[0]


def _number(word: str) -> float:
    return float(Fraction(word)) if re.fullmatch(r"[-+]?\d+/\d+", word) else float(word)


def _csv(path: Path) -> tuple:
    """Two players: a row for each action of the first. A cell is a common payoff, or a pair such as (2, 1)."""
    lines = [re.sub(r"(?<!\")(\([^()\"]*\))", r'"\1"', line.replace("−", "-")) for line in read_lines(path)]
    if any(re.match(r"\s*EFG\s+2\b", line) for line in lines[:5]):
        raise unread(path, "a Gambit game in extensive form", "Export it from Gambit as .nfg")
    return _matrix(read_table(lines, path, is_value=lambda cell, separator: _cell(cell, separator) is not None))


def _matrix(table: Table) -> tuple:
    header, columns, row_names = table.header, table.columns, table.row_names
    if not any(_cell(cell, table.separator) for cells in columns for cell in cells):
        raise InputError(f"{table.source} holds no payoffs. Write a cell as 3 for both players, or as (3, 1).")
    if {"row", "col"} <= {str(name).lower()[:3] for name in header[:2]}:
        raise InputError(
            f"{table.source} lists joint actions, and must be a matrix: a row for each action of one player"
        )
    if row_names is None and _is_name(columns[0][0], table.separator):
        header, row_names, columns = header[1:], columns[0], columns[1:]
        _check_row_names(table, row_names)
    if header and TOTAL.fullmatch(str(header[-1])):
        raise InputError(f"{table.place()}: {header[-1]!r} looks like a summary, not an action. Remove that column.")
    if row_names:
        table.refuse_summary(row_names, "an action")
    rows = list(zip(*columns, strict=True))
    payoffs = [[_cell(cell, table.separator) for cell in row] for row in rows]
    for number, own in enumerate(payoffs):
        if None in own:
            cell = rows[number][own.index(None)]
            fault = f"{cell!r} is not a payoff" if str(cell) else f"a row needs {len(own)} payoffs"
            raise InputError(f"{table.place(number)}: {fault}. Write each as 3, 1.5 or (3, 1).")
    if table.separator:
        _check_doubts(table, columns, named=bool(header or row_names))
    return payoffs, [row_names or range(len(table)), header or range(len(columns))]


def _is_name(cell: Any, separator: str) -> bool:
    """Unlike a faulty payoff: an empty cell, nan, or a spreadsheet's error."""
    return isinstance(cell, str) and not (_cell(cell, separator) or re.fullmatch(r"(?i)|#.*|nan|n/a|-?inf", cell))


def _check_row_names(table: Table, names: list[Any]) -> None:
    if len(names) > 1 and all(_cell(name, table.separator) for name in names[1:]):
        raise InputError(
            f"{table.place(0)}: {names[0]!r} could begin a header, name an action or be a faulty payoff. "
            "If the actions' names are numbers, leave the header's corner empty."
        )


def _check_doubts(table: Table, columns: list[list[str]], named: bool) -> None:
    """Refuse tables that could as well be another game."""
    cells = [cell for column in columns for cell in column]
    if table.separator == ";":
        table.with_points(columns)  # only to refuse doubtful marks
    if (
        len(cells) > 1
        and all(re.fullmatch(r"-?\d+,-?\d+", cell) for cell in cells)
        and any(map(NUMBER.fullmatch, cells))
    ):
        doubt = f"{cells[0]} could be one number or two"
    elif table.separator == " " and len(columns) == 2 and not named and NUMBER.fullmatch(cells[0]):
        doubt = f"{columns[0][0]} {columns[1][0]} could be two columns or a pair"
    else:
        return
    raise InputError(f"{table.source}: {doubt}. Part the cells with commas, and write them as 3, 1.5 or (3, 1).")


def _cell(text: Any, separator: str) -> tuple[float, float] | None:
    """Without brackets or a space, 1,5 is one and a half between semicolons, and elsewhere could be either."""
    if not isinstance(text, str):
        pair = [as_number(payoff) for payoff in (text if np.iterable(text) else [text, text])]
        return (pair[0], pair[1]) if len(pair) == 2 else None
    if NUMBER.fullmatch(text):
        return None if "," in text and separator != ";" else (float(text.replace(",", ".")),) * 2
    if "\xa0" in text or "\u202f" in text:  # these mark thousands
        return None
    parts = re.split(r"\s*;\s*|,?\s+" if re.search(r"[\s;]", text.strip("() ")) else ",", text.strip("() "))
    if len(parts) == 2 and all(map(NUMBER.fullmatch, parts)):
        first, second = (float(part.replace(",", ".")) for part in parts)
        return first, second
    return None
