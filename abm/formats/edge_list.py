"""Edge lists: a row per link, with commas, semicolons, tabs, bars or spaces between the columns."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from abm.engine.errors import InputError
from abm.formats.network import Link, Network
from abm.formats.table import NUMBER, SEPARATORS, Row, fill_out, rows_of, top_rows, use_decimal_points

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
    try:
        separator, header_line, names, ends = _layout(lines, path)
        rows = [row for row in rows_of(lines, separator) if row[0] > header_line]
    except csv.Error as error:
        raise InputError(f"{path} is truncated or is not a table: {error}") from error
    columns = {name: index for index, name in enumerate(names) if name and index not in ends}
    fill_out(rows, [name.lower() for name in names], header_line, path)
    for number, cells in rows:
        if not (cells[ends[0]] and cells[ends[1]]):
            raise InputError(f"{path}, line {number}: a link needs a node at each end. Is the row truncated?")
    for index in columns.values():
        use_decimal_points(rows, index, separator)

    links = [
        Link(cells[ends[0]], cells[ends[1]], {name: cells[index] for name, index in columns.items()}, number)
        for number, cells in rows
    ]
    # Gephi marks each link's direction in a column called Type.
    kinds = [str(link.attributes.get("Type", link.attributes.get("type"))).lower() for link in links]
    if directed := directed or "directed" in kinds:
        two_way = [link for link, kind in zip(links, kinds, strict=True) if kind == "undirected"]
        links += [link._replace(source=link.target, target=link.source) for link in two_way]
    network = Network({end: {} for link in links for end in (link.source, link.target)}, links, directed)
    _check_spelling(network.nodes, path)
    return network


def _layout(lines: list[str], path: Path) -> tuple[str, int, list[str], tuple[int, int]]:
    """The separator, the header's line (0 if there is none), the columns' names, and which two are the ends."""
    tops = {separator: top_rows(lines, separator) for separator in SEPARATORS}
    for separator, rows in tops.items():
        for number, cells in rows:
            if _holds_numbers(cells):  # the links have begun, and one may well join nodes called u and v
                break
            if ends := _familiar_ends(cells, separator):
                return separator, number, cells, ends
    for separator, rows in tops.items():
        if len(wide := [row for row in rows if len(row[1]) > 1]) * 2 > len(rows):
            return separator, *_columns_by_position(wide, path), (0, 1)
    raise InputError(f"{path} is not an edge list. It needs a header such as source,target,weight and a row per link.")


def _holds_numbers(cells: list[str]) -> bool:
    return len(cells) in (2, 3) and bool(NUMBER.fullmatch(cells[-1]))


def _familiar_ends(cells: list[str], separator: str) -> tuple[int, int] | None:
    plain = [re.sub(r"[\W_]|id$", "", cell.lower()) for cell in cells]
    for source, target in END_NAMES:
        # Split at spaces, a title such as "Roads from A to B" would pass for a header.
        if source in plain and target in plain and (separator != " " or plain[:2] == [source, target]):
            return plain.index(source), plain.index(target)
    return None


def _columns_by_position(rows: list[Row], path: Path) -> tuple[int, list[str]]:
    """With no familiar names, only two layouts are beyond doubt: two numbered ends, or two ends and a number."""
    (number, first), rest = rows[0], [cells for _, cells in rows[1:]]
    if _holds_numbers(first) and all(len(cells) <= 3 for cells in rest):
        return number - 1, ["source", "target", "weight"][: max(len(cells) for _, cells in rows)]
    names_ends = all(first) and not any(NUMBER.fullmatch(cell) for cell in first)
    names_ends &= not {"id", "index", "weight"} & {cell.lower() for cell in first[:2]}
    if len(first) == 3 and names_ends and rest and all(map(_holds_numbers, rest)):
        return number, first
    raise InputError(
        f"{path}, line {number}: cannot tell which columns are which. Put a header such as source,target,weight on top."
    )


def _check_spelling(nodes: Iterable[Any], path: Path) -> None:
    """A table with gaps often comes back with 2.0 for 2. But 1.1 and 1.10 may be two nodes, so do not guess."""
    names = set(nodes)
    for name in sorted(names):
        if name.endswith(".0") and name[:-2].isdecimal() and name[:-2] in names:
            raise InputError(f"{path} has both a node {name[:-2]} and a node {name}. Spell each node in one way.")
