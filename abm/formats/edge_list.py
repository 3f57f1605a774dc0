"""Edge lists: a row per link, with commas, semicolons, tabs, bars or spaces between the columns."""

import csv
import re
from pathlib import Path

from abm.engine.errors import InputError
from abm.formats.network import Link, Network
from abm.formats.table import NUMBER, SEPARATORS, Row, rows_of, use_decimal_points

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
    if len({name.lower() for name in names if name}) < sum(map(bool, names)):
        raise InputError(f"{path}, line {header_line}: two columns have the same name")
    for number, cells in rows:
        if len(cells) > len(names):
            raise InputError(
                f"{path}, line {number}: {len(cells)} values for {len(names)} columns. Is a separator extra?"
            )
        cells += [""] * (len(names) - len(cells))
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
    return Network({end: {} for link in links for end in (link.source, link.target)}, links, directed)


def _layout(lines: list[str], path: Path) -> tuple[str, int, list[str], tuple[int, int]]:
    """The separator, the header's line (0 if there is none), the columns' names, and which two are the ends."""
    top = lines[:200]
    for separator in SEPARATORS:
        for number, cells in rows_of(top, separator):
            plain = [re.sub(r"[\W_]|id$", "", cell.lower()) for cell in cells]
            for source, target in END_NAMES:
                # Split at spaces, a title such as "Roads from A to B" would pass for a header.
                if source in plain and target in plain and (separator != " " or plain[:2] == [source, target]):
                    return separator, number, cells, (plain.index(source), plain.index(target))
    for separator in SEPARATORS:
        rows = [row for row in rows_of(top, separator) if len(row[1]) > 1]
        if len(rows) * 2 > sum(1 for _ in rows_of(top, separator)):
            return separator, *_layout_by_position(rows, path), (0, 1)
    raise InputError(f"{path} is not an edge list. It needs a header such as source,target,weight and a row per link.")


def _layout_by_position(rows: list[Row], path: Path) -> tuple[int, list[str]]:
    """The ends have no familiar names, so they are the first two columns. Is the first row a header, or a link?"""
    number, first = rows[0]
    numeric = [bool(NUMBER.fullmatch(cell)) for cell in first]
    if len(first) <= 3 and numeric[-1]:
        return number - 1, ["source", "target", "weight"][: max(len(cells) for _, cells in rows)]
    names_nodes = any(end in cells[:2] for end in first[:2] for _, cells in rows[1:])
    ends_then_numbers = len(first) == len(rows[-1][1]) > 2 and NUMBER.fullmatch(rows[-1][1][-1])
    if ends_then_numbers and not any(numeric) and not names_nodes and "weight" not in map(str.lower, first[:2]):
        return number, first
    raise InputError(
        f"{path}, line {number}: cannot tell which columns are which. Put a header such as source,target,weight on top."
    )
