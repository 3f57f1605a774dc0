"""TNTP road networks (github.com/bstabler/TransportationNetworks)."""

import itertools
import logging
import math
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from abm.errors import InputError
from abm.formats.edge_list import has_familiar_ends
from abm.formats.network import Network, ends_among
from abm.formats.text import bare, read_lines

COLUMNS = ("capacity", "length", "free_flow_time", "b", "power", "speed", "toll", "link_type")  # after the two ends
SPELLINGS = {
    "capacity": "cap",
    "length": "len|dist(ance)?",
    "free_flow_time": "freeflow(travel)?(time)?|f+t+(ime)?|(travel)?time|t0",
    "b": "alpha",
    "power": "beta",
    "speed": "speedlimit",
    "link_type": "type",
}
FACTORS = {"TOLL FACTOR": "toll", "DISTANCE FACTOR": "length"}  # a tag, and the column that it turns into time
KM_PER_UNIT = (1.0, 1.609344, 0.001, 0.0003048)  # lengths come in kilometres, miles, metres or feet
NUMBER = r"(?:\d++\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_TAG = re.compile(rf"\s*<([^>]*)>\s*({NUMBER})?")
_ORIGIN = re.compile(r"\s*Origin\s*(\d{1,18})", re.IGNORECASE)
_ENTRY = re.compile(rf"(?<![^\s;])(\d{{1,18}})\s*:\s*({NUMBER})(?![^\s;])")


class Demand(NamedTuple):
    origin: Hashable
    destination: Hashable
    trips: float
    place: str  # where it is written, for a message


def is_tntp(lines: list[str]) -> bool:
    return any(re.match(r"\s*(<NUMBER OF |Origin\s*\d+\s*($|\d+\s*:))", line, re.IGNORECASE) for line in lines[:100])


def parse(lines: list[str], path: Path) -> Network:
    """Read X_net.tntp, with the coordinates in X_node.tntp if that lies beside it."""
    metadata, body = _metadata(lines)
    if (declared := metadata.get("NUMBER OF LINKS")) is None:
        raise InputError(f"{path} has no <NUMBER OF LINKS>. It is truncated, or is not the X_net.tntp file.")
    numbers, ends, columns = _links(lines, body, path)
    if len(numbers) != declared:
        raise InputError(f"{path} declares {declared:.0f} links but has {len(numbers)}. Is it truncated?")

    ids = sorted(set(ends))
    nodes: dict[Hashable, Mapping[str, Any]] = {node: {} for node in ids}
    zones = frozenset(node for node in ids if node < (metadata.get("FIRST THRU NODE") or 0))
    network = Network(nodes, ends_among(ids, ends), columns, True, ("free_flow_time",), zones, lines=numbers)
    network.factors = cost_factors(lines)
    if node_file := _node_file(path):
        _place_nodes(network, node_file)
    return network


def cost_factors(lines: list[str]) -> dict[str, float]:
    """What a unit of toll and of length costs, in time, as far as the file says."""
    metadata = _metadata(lines)[0]
    return {column: metadata[tag] for tag, column in FACTORS.items() if tag in metadata}


def parse_trips(lines: list[str], path: Path) -> list[Demand]:
    """Read X_trips.tntp: after each line `Origin 1` come its entries, such as `2 : 100.0;`."""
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
        demands += [Demand(origin or 0, int(zone), float(trips), f"{path}, line {number}") for zone, trips in entries]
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


def _links(lines: list[str], body: int, path: Path) -> tuple[list[int], list[int], dict[str, Sequence[Any]]]:
    """Their lines, their ends, and the columns that the first link has."""
    numbers, ends, cells = [], [], []
    names: Sequence[str] = ()
    for number, fields in _rows(lines):
        if number > body:
            names = names or _column_names(lines[: number - 1], len(fields) - 2, path)
            if len(fields) < 2 + len(names) or not (_is_id(fields[0]) and _is_id(fields[1])):
                raise InputError(
                    f"{path}, line {number}: the row is truncated or is not a link. "
                    f"A link is two node numbers, then {', '.join(names)}."
                )
            numbers.append(number)
            ends += [int(fields[0]), int(fields[1])]
            cells += fields[2 : 2 + len(names)]
    return numbers, ends, {name: cells[index :: len(names)] for index, name in enumerate(names)}


def _column_names(above: list[str], count: int, path: Path) -> Sequence[str]:
    """Of the columns after the two ends: as the last ~ header says, or else the standard ones."""
    for number, line in reversed(list(enumerate(above, 1))):
        text = re.sub(r"\([^()]*\)|;", " ", line.partition("~")[2].lower()).strip()
        text = re.sub(r"(?<=\w)[ -](?=(node|flow|limit)\b)|(?<=flow)[ -](?=t)|(?<=travel|..link) (?=t)", "_", text)
        by_tabs, by_spaces = re.split(r"\s*\t\s*", text), text.split()
        header = by_tabs if len(by_tabs) in (count + 2, len(by_spaces)) else by_spaces
        names = tuple(map(_standard_name, header[2:]))
        fits = len(names) == len(set(names)) == count
        if not (names and has_familiar_ends(header[:2], "")) and not (fits and len({*names} & {*COLUMNS}) > 1):
            continue  # it is a comment
        if names == COLUMNS[: len(names)]:
            break
        if not fits:
            raise InputError(
                f"{path}, line {number}: the header's {len(header)} names do not fit the first link's {count + 2} "
                "values. Give each column a name of its own, with tabs between them. Or is the file truncated?"
            )
        return names
    return COLUMNS[: max(count, 3)]


def _standard_name(name: str) -> str:
    standard = (one for one in COLUMNS if re.fullmatch(f"{bare(one)}|{SPELLINGS.get(one, one)}", bare(name)))
    return next(standard, name.replace(" ", "_"))


def _node_file(path: Path) -> Path | None:
    if not (name := re.fullmatch(r"(.*_)net(\.\w+?)(\.gz)?", path.name, re.IGNORECASE)):
        return None
    words = (spell(word) for word in ("node", "nodes") for spell in (str.lower, str.title, str.upper))
    files = (
        path.with_name(name[1] + word + name[2] + packed) for word, packed in itertools.product(words, ("", ".gz"))
    )
    return next(filter(Path.is_file, files), None)


def _place_nodes(network: Network, path: Path) -> None:
    """X and Y are degrees in some files and planar in others, so they count as degrees only if the lengths agree."""
    network.files.append(path)
    rows = [fields for _, fields in _rows(read_lines(path)) if len(fields) >= 3]
    headers = ([re.sub("coord.*|(?<=lon).*|(?<=lat).*", "", bare(name)) for name in fields[1:3]] for fields in rows[:5])
    axes = next((names for names in headers if sorted(names) in (["x", "y"], ["lat", "lon"])), ["x", "y"])
    points = {int(fields[0]): fields[1:3] for fields in rows if _is_id(fields[0]) and int(fields[0]) in network.nodes}
    as_degrees = [{"x": "lon", "y": "lat"}.get(axis, axis) for axis in axes]
    network.nodes |= {node: dict(zip(as_degrees, point, strict=True)) for node, point in points.items()}
    if "x" in axes and not _lengths_fit_degrees(network):
        network.nodes |= {node: dict(zip(axes, point, strict=True)) for node, point in points.items()}
        network.faults["km"] = InputError(
            f"km needs degrees, and the X and Y in {path} do not fit the links' lengths as degrees. "
            "Use length. If they are degrees, head their columns lon and lat."
        )


def _lengths_fit_degrees(network: Network) -> bool:
    """Roads are a little longer than great circles. Planar units that are taken for degrees miss by far more."""
    try:
        direct, length = (network.weights(name)[1].sum() for name in ("km", "length"))
    except InputError:
        return False
    return any(0.3 * unit * length <= direct <= 1.5 * unit * length for unit in KM_PER_UNIT)
