"""Edge lists: a row per link, in a file or in Python."""

import logging
import re
import unicodedata
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.formats.layout import read_table
from abm.formats.network import BACKWARD, BOTH_WAYS, FORWARD, Network
from abm.formats.table import NUMBER, Table, as_number
from abm.formats.text import bare, folded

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
    ("anode", "bnode"),
]
YES, NO = ("true", "t", "yes", "y", "1"), ("false", "f", "no", "n", "0")
IS_ONE_WAY = dict.fromkeys(YES, FORWARD) | dict.fromkeys(NO, BOTH_WAYS) | {"-1": BACKWARD}
IS_TWO_WAY = dict.fromkeys(YES, BOTH_WAYS) | dict.fromkeys(NO, FORWARD)
WAYS = dict.fromkeys(["directed", "oneway", "forward"], FORWARD) | {"backward": BACKWARD}
WAYS |= dict.fromkeys(["undirected", "mutual", "twoway", "both", "bidirectional"], BOTH_WAYS)
SIGNS = {"1": FORWARD, "-1": BACKWARD, "0": BOTH_WAYS}
# The columns in which GMNS, OpenStreetMap, Gephi and others state a link's direction, and what their words mean.
DIRECTIONS = {
    "dirflag": SIGNS,
    **dict.fromkeys(["directed", "isdirected", "oneway", "isoneway"], IS_ONE_WAY | WAYS),
    **dict.fromkeys(["undirected", "twoway", "bidirectional"], IS_TWO_WAY),
    **dict.fromkeys(["direction", "dir"], SIGNS | WAYS),
    "type": WAYS,
}
ALSO_FOR_OTHER_THINGS = ("direction", "dir", "type")  # such as north, or motorway


def parse(lines: list[str], path: Path, directed: bool) -> Network:
    # SNAP and KONECT state the direction in a comment.
    stated = any(re.match(r"\s*(#\s*directed\b|%\s*asym\b)", line, re.IGNORECASE) for line in lines[:5])
    return network_of(read_table(lines, path, has_familiar_ends), directed or stated)


def network_of(table: Table, directed: bool) -> Network:
    names, (source, target) = columns_of(table, "source,target,weight")
    table.require_distinct([folded(name) for name in names])
    table.refuse_summary(table.columns[source], "a link")
    nodes, ends = nodes_and_ends(table, source, target)
    attributes = {name: table.columns[at] for at, name in enumerate(names) if name and at not in (source, target)}
    # OSMnx lists a two-way street once for each direction.
    from_osmnx = {"u", "v", "osmid"} <= set(names)
    ways = np.full(len(table), FORWARD if directed or from_osmnx else BOTH_WAYS)
    for name in list(attributes):
        if (stated := _ways(table, name, attributes[name])) is not None:
            del attributes[name]
            ways = ways if from_osmnx else np.where(np.isnan(stated), ways, stated)
    faults = {}
    for name, cells in attributes.items():
        try:
            [attributes[name]] = table.with_points([cells])
        except InputError as error:
            faults[name] = error
    lines = table.lines if table.separator else ()
    network = Network({node: {} for node in nodes}, ends, attributes, directed, lines=lines, faults=faults)
    network.usual_weights += ("length",) * from_osmnx
    return network.running(ways)


def has_familiar_ends(cells: list[str], separator: str) -> bool:
    ends = _familiar_ends(cells)
    # Split at spaces, a title such as "Roads from A to B" would pass for a header.
    return ends is not None and (separator != " " or sorted(ends) == [0, 1] or "_" in cells[ends[0]])


def columns_of(table: Table, example: str) -> tuple[list[str], tuple[int, int]]:
    """The columns' names, and which two are the ends.

    With no familiar names, only two layouts are beyond doubt: two numbered ends, or two ends and a number.
    """
    names, width = list(map(str, table.header)), len(table.columns)
    if ends := _familiar_ends(names):
        return names, ends
    if len(table) and width in (2, 3):
        last = [NUMBER.fullmatch(str(cell)) for cell in table.columns[-1][:200]]
        if not names and (not table.separator or (last[0] and (width == 3 or NUMBER.fullmatch(table.columns[0][0])))):
            if width == len(table) == 3 and not any(as_number(table.columns[at][at]) for at in range(3)):
                raise InputError(f"{table.place()}: this could be a matrix. If it is not, put {example} on top.")
            return example.split(",")[:width], (0, 1)
        ends_are_named = all(names) and not {"id", "index", "weight"} & set(map(bare, names[:2]))
        if len(names) == 3 and ends_are_named and any(last) and not (table.row_names and table.as_square()):
            return names, (0, 1)
    raise InputError(
        f"{table.place()}: cannot tell which columns are which. It needs a header such as {example} and a row for each "
        "pair of nodes."
    )


def nodes_and_ends(table: Table, source: int, target: int) -> tuple[list[Any], np.ndarray]:
    """The nodes in the order of their first mention, and [row, (source, target)] as positions among them."""
    both = pd.Series(
        [end for pair in zip(table.columns[source], table.columns[target], strict=True) for end in pair], dtype=object
    )
    try:
        ends, spellings = pd.factorize(both)
    except TypeError as error:
        raise InputError(f"{table.source}: a node must be a name, a number or a tuple ({error})") from error
    number: dict[Any, int] = {}
    same = np.array([number.setdefault(_node(name), len(number)) for name in spellings], np.int32)
    ends = same[ends].reshape(-1, 2)
    if "" in number:
        row = int((ends == number[""]).any(axis=1).argmax())
        raise InputError(f"{table.place(row)}: a link needs a node at each end. Is the row truncated?")
    _check_spelling([node for node in number if isinstance(node, str)], table.source)
    return list(number), ends


def _node(name: Any) -> Any:
    """An accent may be stored as part of its letter or after it. An array of floats holds node 2 as 2.0."""
    if isinstance(name, str):
        return unicodedata.normalize("NFC", name)
    return int(name) if isinstance(name, float) and name.is_integer() else name


def _familiar_ends(cells: list[str]) -> tuple[int, int] | None:
    names = [bare(cell).removesuffix("id") for cell in cells]
    # A row with a number may well be a link, between nodes called u and v.
    for source, target in END_NAMES[:2] if any(map(NUMBER.fullmatch, cells)) else END_NAMES:
        if source in names and target in names:
            return names.index(source), names.index(target)
    return None


def _ways(table: Table, name: str, cells: list[Any]) -> np.ndarray | None:
    """[link], with NaN where the cell is empty. None if the column does not state directions."""
    if (meanings := DIRECTIONS.get(bare(name))) is None:
        return None
    cells = list(map(str, cells))
    words = {cell: re.sub(r"(?<=[a-z])[ -]|\.0$", "", folded(cell).replace("−", "-")) for cell in set(cells) if cell}
    unknown = {cell for cell, word in words.items() if word not in meanings}
    if bare(name) in ALSO_FOR_OTHER_THINGS:
        if unknown and not WAYS.keys() & words.values():
            return None
    elif unknown:
        row = next(row for row, cell in enumerate(cells) if cell in unknown)
        raise InputError(f"{table.place(row)}: {name} is {cells[row]!r}. Write one of {', '.join(meanings)}.")
    return np.array([meanings.get(words.get(cell, ""), np.nan) for cell in cells])


def _check_spelling(nodes: Collection[str], source: str) -> None:
    """A table with gaps often comes back with 2.0 for 2. But 1.1 and 1.10 may be two nodes, so do not guess."""
    first = {folded(name): name for name in list(nodes)[::-1]}
    for name in nodes:
        if name.endswith(".0") and name[:-2].isdecimal() and name[:-2] in first:
            raise InputError(f"{source} has both a node {name[:-2]} and a node {name}. Spell each node in one way.")
    if len(first) < len(nodes):
        name = next(name for name in nodes if first[folded(name)] != name)
        logging.getLogger("abm").warning(
            f"{source} has both a node {first[folded(name)]!r} and a node {name!r}. "
            "If they are one, spell it in one way."
        )
