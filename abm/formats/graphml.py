"""GraphML (graphml.graphdrawing.org). NetworkX's reader loses nested links, and refuses graphs of mixed direction."""

from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from abm.errors import InputError
from abm.formats.network import BOTH_WAYS, FORWARD, Network
from abm.formats.text import read_bytes, unread

OTHER_XML = {"gexf": "GEXF", "osm": "OpenStreetMap's XML", "net": "a SUMO network"}


def read(path: Path) -> Network:
    root = _root(path)
    keys = {key.get("id"): key for key in root.findall("key")}
    if len(graphs := root.findall("graph")) != 1:
        raise InputError(f"{path} holds {len(graphs)} graphs. Give a file with one.")
    if root.find(".//hyperedge") is not None:
        raise InputError(f"{path} has a hyperedge, which is not supported. A link joins two nodes.")
    for_nodes, for_links = _defaults(keys, "node"), _defaults(keys, "edge")
    nodes: dict[Hashable, Mapping[str, Any]] = {}
    links, ways = [], []
    try:
        for node in root.iter("node"):
            nodes[node.attrib["id"]] = for_nodes | _drawn(node) | _data(node, keys)
        for graph in root.iter("graph"):  # a node may hold a graph of its own
            usually_directed = graph.get("edgedefault", graphs[0].get("edgedefault")) == "directed"
            for edge in graph.findall("edge"):
                links.append((edge.attrib["source"], edge.attrib["target"], for_links | _data(edge, keys)))
                ways.append(FORWARD if _is_true(edge.get("directed", str(usually_directed))) else BOTH_WAYS)
    except KeyError as error:
        raise InputError(f"{path} is not valid GraphML: a node or an edge lacks its {error}") from error
    nodes |= {end: for_nodes for link in links for end in link[:2] if end not in nodes}
    network = Network.from_links(nodes, links, graphs[0].get("edgedefault") == "directed", _data(graphs[0], keys))
    return network.running(np.array(ways))


def _root(path: Path) -> Element:
    try:
        root = ElementTree.fromstring(read_bytes(path).strip())
    except InputError:
        raise
    except (ElementTree.ParseError, LookupError, ValueError) as error:  # the last two are about its encoding
        raise InputError(f"{path} is truncated or is not XML: {error}") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]  # without the namespace
    if root.tag != "graphml":
        raise unread(path, OTHER_XML.get(root.tag, f"XML of the kind <{root.tag}>"), "Save it as GraphML")
    return root


def _defaults(keys: dict[Any, Element], owner: str) -> dict[str, Any]:
    return {
        key.get("attr.name", name): _value(default, key)
        for name, key in keys.items()
        if key.get("for", "all") in (owner, "all") and (default := key.find("default")) is not None
    }


def _data(element: Element, keys: dict[Any, Element]) -> dict[str, Any]:
    values = {}
    for data in element.findall("data"):
        key = keys.get(name := data.get("key", ""), data)
        if not len(data):  # what holds elements is a drawing
            values[key.get("attr.name", name)] = _value(data, key)
    return values


def _value(element: Element, key: Element) -> Any:
    """Numbers stay text until they are used, so that a faulty one matters only then."""
    text = (element.text or "").strip()
    return _is_true(text) if key.get("attr.type") == "boolean" else text or None


def _is_true(text: str) -> bool:
    return text.strip().lower() in ("true", "1")


def _drawn(node: Element) -> dict[str, Any]:
    """The position and the label in yEd's drawing of a node."""
    geometry, label = node.find("data//Geometry"), node.findtext("data//NodeLabel", "").strip()
    position = {} if geometry is None else {"x": geometry.get("x"), "y": geometry.get("y")}
    return position | ({"label": label} if label else {})
