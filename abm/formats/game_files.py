"""Games in Gambit's .nfg format (gambitproject.readthedocs.io), in CSV and in TOML."""

import csv
import math
import re
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from abm.errors import InputError, suggest
from abm.formats.experiment_file import read_toml
from abm.formats.game_table import GameTable
from abm.formats.table import NUMBER, SEPARATORS, Row, rows_of, top_rows, with_points
from abm.formats.text import read_lines

_TOKEN = re.compile(r'"(?:\\.|[^"\\])*+"?|[{}]|[^\s{}",]+', re.DOTALL)


def read_game(path: Path) -> GameTable:
    suffix = path.suffix.lower()
    parts = _toml(path) if suffix == ".toml" else _nfg(path) if suffix == ".nfg" else _csv(path)
    try:
        return GameTable.of(*parts)
    except InputError as error:
        raise InputError(f"{path}: {error.reason}") from error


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

    def cells_read(separator: str) -> int:
        return sum(_cell(cell, separator) is not None for _, cells in top_rows(lines, separator) for cell in cells)

    separator = next((one for one in ";\t" if any(one in line for line in lines) and cells_read(one)), None)
    separator = separator or max(SEPARATORS.lstrip(";\t"), key=lambda one: cells_read(one) if one != " " else 0.5)
    try:
        rows = list(rows_of(lines, separator))
    except csv.Error as error:
        raise InputError(f"{path} is not a table: {error}") from error
    # Above the payoffs may stand a title, and a header: one that has no payoff in it, or an empty corner.
    holds_payoffs = [bool(cells[0]) and any(_cell(cell, separator) for cell in cells) for _, cells in rows]
    if not any(holds_payoffs):
        raise InputError(f"{path} holds no payoffs. Write a cell as 3 for both players, or as (3, 1).")
    first = holds_payoffs.index(True)
    header, body = rows[first - 1][1] if first else [], rows[first:]
    named = _cell(body[0][1][0], separator) is None or (len(header) == len(body[0][1]) and not header[0])
    payoffs: list[list[Any]] = []
    for number, cells in body:
        payoffs.append([_cell(cell, separator) for cell in cells[named:]])
        if None in payoffs[-1] or not payoffs[-1] or len(cells) != len(body[0][1]):
            raise InputError(
                f"{path}, line {number}: a row needs {len(payoffs[0])} payoffs, each written as 3 or (3, 1)"
            )
    if separator == ";":  # only to refuse doubtful marks
        lines_of_cells = [number for number, cells in body for _ in cells[named:]]
        with_points([cell for _, cells in body for cell in cells[named:]], lines_of_cells, separator, path)
    _check_doubts(header, [cells[named:] for _, cells in body], named, path)
    if named:
        _check_rows(header, body, np.array(payoffs), path)
    columns = header[-len(payoffs[0]) :] if len(header) >= len(payoffs[0]) else range(len(payoffs[0]))
    return payoffs, [[cells[0] for _, cells in body] if named else range(len(body)), columns]


def _check_doubts(header: list[str], rows: list[list[str]], named: bool, path: Path) -> None:
    """Refuse tables that could as well be another game."""
    numbers = [cell for row in rows for cell in row if NUMBER.fullmatch(cell)]
    if len(header) > 1 and len(header) not in (len(rows[0]), len(rows[0]) + named):
        doubt = f"the header names {sum(map(bool, header))} columns, but the rows hold {len(rows[0])} payoffs"
    elif len(numbers) > 1 and all(re.fullmatch(r"-?\d+,-?\d+", cell) for row in rows for cell in row):
        doubt = f"{numbers[0]} could be one number or two"
    elif len(rows[0]) == 1 and not named and not NUMBER.fullmatch(rows[0][0]) and "(" not in rows[0][0]:
        doubt = f"{rows[0][0]} could be two columns or a pair"
    elif {"row", "col"} <= {name.lower()[:3] for name in header[:2]}:
        doubt = "it lists joint actions, and must be a matrix"
    else:
        return
    raise InputError(f"{path}: {doubt}. Part the cells with commas, and write them as 3, 1.5 or (3, 1).")


def _check_rows(header: list[str], body: list[Row], payoffs: np.ndarray, path: Path) -> None:
    """Refuse a first or last row that is no action."""
    (top, (first, *_)), (bottom, (last, *_)) = body[0], body[-1]
    numbered = [bool(NUMBER.fullmatch(cells[0])) for _, cells in body]
    if len(header) < 2 and len(body) > 1 and not numbered[0] and all(numbered[1:]):
        raise InputError(
            f"{path}, line {top}: {first!r} could begin a header or an action. Leave a header's corner empty."
        )
    if re.search(r"\b(total|sum)", last, re.IGNORECASE) and np.allclose(payoffs[:-1].sum(axis=0), payoffs[-1]):
        raise InputError(f"{path}, line {bottom}: {last!r} looks like a summary, not an action. Remove that row.")


def _cell(text: str, separator: str) -> tuple[float, float] | None:
    """Without brackets or a space, 1,5 is one and a half between semicolons, and elsewhere could be either."""
    if NUMBER.fullmatch(text):
        return None if "," in text and separator != ";" else (float(text.replace(",", ".")),) * 2
    if "\xa0" in text or "\u202f" in text:  # these mark thousands
        return None
    parts = re.split(r"\s*;\s*|,?\s+" if re.search(r"[\s;]", text.strip("() ")) else ",", text.strip("() "))
    if len(parts) == 2 and all(map(NUMBER.fullmatch, parts)):
        first, second = (float(part.replace(",", ".")) for part in parts)
        return first, second
    return None
