"""Edge lists: a row per link, with commas, semicolons, tabs, bars or spaces between the columns."""

import logging
import re
import unicodedata
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.formats.network import Network
from abm.formats.table import NUMBER, SEPARATORS, Row, columns_of, top_rows, with_points
from abm.formats.text import folded

END_NAMES = [
    ("source", "target"),
    ("from", "to"),
    ("origin", "destination"),
    ("source", "destination"),
    ("start", "end"),
    ("src", "dst"),
    ("u", "v"),
    ("tail", "head"),
    ("node1", "node2"),
    ("fromnode", "tonode"),
    ("initnode", "termnode"),
]


def parse(lines: list[str], path: Path, directed: bool) -> Network:
    separator, header_line, names, (source, target) = _layout(lines, path)
    numbers, columns = columns_of(lines, separator, [folded(name) for name in names], header_line, path)
    # An accent may be stored as part of its letter or after it, even within one file.
    ends, spellings = pd.factorize(np.array([columns[source], columns[target]], object).T.ravel())
    same, nodes = pd.factorize(np.array([unicodedata.normalize("NFC", name) for name in spellings], object))
    ends = same[ends].astype(np.int32).reshape(-1, 2)
    if len(loose := np.flatnonzero((nodes == "")[ends].any(axis=1))):
        raise InputError(f"{path}, line {numbers[loose[0]]}: a link needs a node at each end. Is the row truncated?")
    _check_spelling(nodes, path)

    attributes = {name: columns[index] for index, name in enumerate(names) if name and index not in (source, target)}
    # Gephi marks each link's direction in a column called Type.
    kinds = [kind.lower() for name in attributes if folded(name) == "type" for kind in attributes[name]]
    if directed := directed or "directed" in kinds:
        two_way = [link for link, kind in enumerate(kinds) if kind == "undirected"]
        ends = np.concatenate([ends, ends[two_way, ::-1]])
        numbers += [numbers[link] for link in two_way]
        attributes = {name: cells + [cells[link] for link in two_way] for name, cells in attributes.items()}
    faults = {}
    for name, cells in attributes.items():
        try:
            attributes[name] = with_points(cells, numbers, separator, path)
        except InputError as error:
            faults[name] = error
    return Network({node: {} for node in nodes}, ends, attributes, directed, lines=numbers, faults=faults)


def _layout(lines: list[str], path: Path) -> tuple[str, int, list[str], tuple[int, int]]:
    """The separator, the header's line (0 if there is none), the columns' names, and which two are the ends."""
    tops = {separator: top_rows(lines, separator) for separator in SEPARATORS}
    for separator, rows in tops.items():
        pairs = END_NAMES
        for number, cells in rows:
            if _holds_numbers(cells):  # a title, or else the links have begun, and one may well join nodes u and v
                pairs = END_NAMES[:2]
            elif ends := _familiar_ends(cells, separator, pairs):
                return separator, number, cells, ends
    doubts = []
    for separator, rows in tops.items():
        if len(wide := [row for row in rows if len(row[1]) > 1]) * 2 > len(rows):
            if columns := _columns_by_position(wide):
                return separator, *columns, (0, 1)
            doubts.append(f"{path}, line {wide[0][0]}: cannot tell which columns are which")
    fault = doubts[0] if doubts else f"{path} is not an edge list"
    raise InputError(f"{fault}. It needs a header such as source,target,weight and a row per link.")


def _holds_numbers(cells: list[str]) -> bool:
    return len(cells) in (2, 3) and bool(NUMBER.fullmatch(cells[-1]))


def _familiar_ends(cells: list[str], separator: str, pairs: list[tuple[str, str]]) -> tuple[int, int] | None:
    plain = [re.sub(r"[\W_]|id$", "", cell.lower()) for cell in cells]
    for source, target in pairs:
        # Split at spaces, a title such as "Roads from A to B" would pass for a header.
        if source in plain and target in plain and (separator != " " or plain[:2] == [source, target]):
            return plain.index(source), plain.index(target)
    return None


def _columns_by_position(rows: list[Row]) -> tuple[int, list[str]] | None:
    """With no familiar names, only two layouts are beyond doubt: two numbered ends, or two ends and a number."""
    (number, first), rest = rows[0], [cells for _, cells in rows[1:]]
    if (
        _holds_numbers(first)
        and (len(first) == 3 or NUMBER.fullmatch(first[0]))
        and all(len(cells) <= 3 for cells in rest)
    ):
        return number - 1, ["source", "target", "weight"][: max(len(cells) for _, cells in rows)]
    names_ends = all(first) and not any(NUMBER.fullmatch(cell) for cell in first)
    names_ends &= not {"id", "index", "weight"} & {cell.lower() for cell in first[:2]}
    if len(first) == 3 and names_ends and rest and all(map(_holds_numbers, rest)):
        return number, first
    return None


def _check_spelling(nodes: Collection[str], path: Path) -> None:
    """A table with gaps often comes back with 2.0 for 2. But 1.1 and 1.10 may be two nodes, so do not guess."""
    first = {folded(name): name for name in list(nodes)[::-1]}
    for name in nodes:
        if name.endswith(".0") and name[:-2].isdecimal() and name[:-2] in first:
            raise InputError(f"{path} has both a node {name[:-2]} and a node {name}. Spell each node in one way.")
    if len(first) < len(nodes):
        name = next(name for name in nodes if first[folded(name)] != name)
        logging.getLogger("abm").warning(
            f"{path} has both a node {first[folded(name)]!r} and a node {name!r}. If they are one, spell it in one way."
        )
