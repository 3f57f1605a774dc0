"""TNTP road networks (github.com/bstabler/TransportationNetworks)."""

import logging
import math
import re
from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from abm.errors import InputError
from abm.formats.network import Network, ends_among
from abm.formats.text import read_lines

COLUMNS = ("capacity", "length", "free_flow_time", "b", "power", "speed", "toll", "link_type")  # after the two ends
NUMBER = r"(?:\d++\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_TAG = re.compile(rf"\s*<([^>]*)>\s*({NUMBER})?")
_ORIGIN = re.compile(r"\s*Origin\s*(\d{1,18})", re.IGNORECASE)
_ENTRY = re.compile(rf"(?<![^\s;])(\d{{1,18}})\s*:\s*({NUMBER})(?![^\s;])")


class Demand(NamedTuple):
    origin: int
    destination: int
    trips: float
    line: int


def read(path: Path) -> Network:
    """Read X_net.tntp, with the coordinates in X_node.tntp if that lies beside it."""
    lines = read_lines(path)
    metadata, body = _metadata(lines)
    if (declared := metadata.get("NUMBER OF LINKS")) is None:
        raise InputError(f"{path} has no <NUMBER OF LINKS>. It is truncated, or is not the X_net.tntp file.")
    numbers, ends, columns = _links(lines, body, path)
    if len(numbers) != declared:
        raise InputError(f"{path} declares {declared:.0f} links but has {len(numbers)}. Is it truncated?")

    ids = sorted(set(ends))
    nodes: dict[Hashable, Mapping[str, Any]] = {node: {} for node in ids}
    zones = frozenset(node for node in ids if node < (metadata.get("FIRST THRU NODE") or 0))
    network = Network(nodes, ends_among(ids, ends), columns, True, "free_flow_time", zones, lines=numbers)
    node_file = path.with_name(re.sub(r"_net(?=\.tntp$)", "_node", path.name, flags=re.IGNORECASE))
    if node_file != path and node_file.is_file():
        network.files.append(node_file)
        for _, fields in _rows(read_lines(node_file)):
            if len(fields) >= 3 and _is_id(fields[0]) and int(fields[0]) in nodes:
                nodes[int(fields[0])] = {"longitude": fields[1], "latitude": fields[2]}
    return network


def read_trips(path: Path) -> list[Demand]:
    """Read X_trips.tntp: after each line `Origin 1` come its entries, such as `2 : 100.0;`."""
    lines = read_lines(path)
    (metadata, body), demands, origin = _metadata(lines), [], None
    for number, line in enumerate(lines[body:], body + 1):
        text = line.partition("~")[0]
        if found := _ORIGIN.match(text):
            origin, text = int(found[1]), text[found.end() :]
        entries, rest = _ENTRY.findall(text), _ENTRY.sub("", text).replace(";", " ").strip()
        if rest or (entries and origin is None) or any(float(trips) > 1e30 for _, trips in entries):
            raise InputError(
                f"{path}, line {number}: cannot read {(rest or text.strip())[:40]!r}. A trips file has a line such as "
                "`Origin 1`, then entries such as `2 : 100.0;`, with no negative number."
            )
        demands += [Demand(origin or 0, int(zone), float(trips), number) for zone, trips in entries]
    zones = metadata.get("NUMBER OF ZONES", math.inf)
    for demand in demands:
        if demand.trips and (zone := max(demand.origin, demand.destination)) > zones:
            raise InputError(f"{path}, line {demand.line}: unknown zone {zone}. <NUMBER OF ZONES> is {zones:.0f}.")
    total = sum(demand.trips for demand in demands)
    if not math.isclose(total, declared := metadata.get("TOTAL OD FLOW", total), rel_tol=1e-3):
        logging.getLogger("abm").warning(f"{path} declares {declared:g} trips but lists {total:g}. Is it truncated?")
    return demands


def _metadata(lines: list[str]) -> tuple[dict[str, float], int]:
    """The numbers that follow <TAGS>, and the line of the last tag."""
    tags = list(map(_TAG.match, lines))
    metadata = {" ".join(tag[1].upper().split()): float(tag[2]) for tag in tags if tag and tag[2]}
    return metadata, max((number for number, tag in enumerate(tags, 1) if tag), default=0)


def _rows(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    split = (line.partition("~")[0].replace(";", " ").split() for line in lines)
    return ((number, fields) for number, fields in enumerate(split, 1) if fields)


def _is_id(field: str) -> bool:
    return field.isdecimal() and len(field) <= 18


def _links(lines: list[str], body: int, path: Path) -> tuple[list[int], list[int], dict[str, list[str]]]:
    """Their lines, their ends, and the columns that the first link has."""
    numbers, ends, cells, width = [], [], [], 0
    for number, fields in _rows(lines):
        if number > body:
            width = width or max(min(len(fields) - 2, len(COLUMNS)), 3)
            if len(fields) < 2 + width or not (_is_id(fields[0]) and _is_id(fields[1])):
                raise InputError(
                    f"{path}, line {number}: the row is truncated or is not a link. "
                    f"A link is two node numbers, then {', '.join(COLUMNS)}."
                )
            numbers.append(number)
            ends += [int(fields[0]), int(fields[1])]
            cells += fields[2 : 2 + width]
    return numbers, ends, {name: cells[index::width] for index, name in enumerate(COLUMNS[:width])}
