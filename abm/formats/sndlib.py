"""SNDlib's native text format (sndlib.zib.de). Its links run both ways."""

import re
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

from abm.errors import InputError
from abm.formats.network import Network, ends_among

COLUMNS = ("capacity", "capacity_cost", "routing_cost", "setup_cost")
_NAME = r"([^\s()]+)"
_NODE = re.compile(rf"{_NAME}(?:\s*\(\s*{_NAME}\s+{_NAME}\s*\))?")
_LINK = re.compile(rf"[^\s()]+\s*\(\s*{_NAME}\s+{_NAME}\s*\)([^()]*)(?:\([^()]*\))?")


def is_sndlib(lines: list[str]) -> bool:
    return any(re.match(r"\s*(\?SNDlib|NODES\s*\(\s*$)", line, re.IGNORECASE) for line in lines[:1000])


def parse(lines: list[str], path: Path) -> Network:
    sections = _sections(lines, path)
    nodes: dict[Hashable, Mapping[str, Any]] = {}
    for number, line in sections["NODES"]:
        if not (node := _NODE.fullmatch(line)):
            raise InputError(f"{path}, line {number}: a node is written NAME ( LONGITUDE LATITUDE )")
        nodes[node[1]] = {"longitude": node[2], "latitude": node[3]}
    ends: list[str] = []
    costs: list[str] = []
    for number, line in sections["LINKS"]:
        if not (link := _LINK.fullmatch(line)):
            raise InputError(f"{path}, line {number}: a link is written NAME ( NODE NODE ) and then its costs")
        if unknown := [end for end in (link[1], link[2]) if end not in nodes]:
            raise InputError(f"{path}, line {number}: the node {unknown[0]!r} is not among the NODES")
        ends += link[1], link[2]
        costs += [*link[3].split(), *[""] * len(COLUMNS)][: len(COLUMNS)]
    columns = {name: cells for index, name in enumerate(COLUMNS) if any(cells := costs[index :: len(COLUMNS)])}
    numbers = [number for number, _ in sections["LINKS"]]
    return Network(nodes, ends_among(nodes, ends), columns, False, ("hops",), lines=numbers)


def _sections(lines: list[str], path: Path) -> dict[str, list[tuple[int, str]]]:
    sections: dict[str, list[tuple[int, str]]] = {}
    name, depth = "", 0
    for number, whole in enumerate(lines, 1):
        line = whole.partition("#")[0].strip()
        if depth > 0:
            depth += line.count("(") - line.count(")")
            if line and depth > 0:
                sections[name].append((number, line))
        elif opening := re.fullmatch(r"(\w+)\s*\(", line):
            name, depth = opening[1].upper(), 1
            sections[name] = []
    if depth > 0:
        raise InputError(f"{path} is truncated: its {name} section never closes")
    if missing := [name for name in ("NODES", "LINKS") if name not in sections]:
        raise InputError(f"{path} has no {missing[0]} section. Is it truncated?")
    return sections
