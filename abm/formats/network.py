"""A network as plain data, whatever it was read from."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from abm.engine.errors import InputError, suggest

EARTH_RADIUS_KM = 6371.0


class Link(NamedTuple):
    source: Hashable
    target: Hashable
    attributes: Mapping[str, Any]
    line: int | None = None


@dataclass
class Network:
    nodes: dict[Hashable, Mapping[str, Any]]  # each with its attributes
    links: list[Link]  # as given: they may repeat
    directed: bool
    usual_weight: str = "weight"
    zones: frozenset[Hashable] = frozenset()  # routes may start or end at these, but not pass through
    files: list[Path] = field(default_factory=list)

    @classmethod
    def from_networkx(cls, graph: nx.Graph) -> "Network":
        links = [Link(source, target, attributes) for source, target, attributes in graph.edges(data=True)]
        return cls(dict(graph.nodes(data=True)), links, graph.is_directed())

    def labels(self) -> list[str]:
        """Each node's label, or its id if it has none."""
        labels = (_first(attributes, "label", "name") for attributes in self.nodes.values())
        return [str(node if label is None else label) for node, label in zip(self.nodes, labels, strict=True)]

    def degrees_on_earth(self) -> np.ndarray:
        """[node, (longitude, latitude)], NaN where unknown."""
        pairs = [
            (_first(node, "longitude", "lon", "lng"), _first(node, "latitude", "lat")) for node in self.nodes.values()
        ]
        return np.array([[_number(value) for value in pair] for pair in pairs])

    def positions(self) -> np.ndarray:
        """[node, xy] to draw at, NaN where unknown."""
        degrees = self.degrees_on_earth()
        if np.isfinite(degrees).all(axis=1).any():
            if np.nanmax(np.abs(degrees[:, 1])) <= 90:  # SNDlib also puts screen positions in these fields
                degrees[:, 0] *= math.cos(math.radians(np.nanmean(degrees[:, 1])))
            return degrees
        return np.array([_position(attributes) for attributes in self.nodes.values()])

    def weights(self, wanted: str | None) -> tuple[str, np.ndarray]:
        """The name of the weight that counts, and its value on each link."""
        known = {str(name): name for link in self.links for name in link.attributes}
        name = wanted or self.usual_weight
        attribute = name if name in known else next((key for key in known if key.lower() == name.lower()), None)
        if attribute is not None:
            return attribute, np.array([self._weight(link, known[attribute]) for link in self.links])
        if wanted is None or name.lower() == "hops":
            return "hops", np.ones(len(self.links))
        if name.lower() == "km":
            return "km", self._kilometres()
        raise InputError(f"the links have no attribute {name!r}. {suggest(name, ['hops', 'km', *known])}")

    def ends(self) -> np.ndarray:
        """[link, (source, target)], as positions in `nodes`."""
        number = {node: index for index, node in enumerate(self.nodes)}
        return np.array([(number[link.source], number[link.target]) for link in self.links], np.int32)

    def _weight(self, link: Link, attribute: str) -> float:
        given = link.attributes.get(attribute)
        if 0 <= (weight := _number(given)) <= 1e200:  # so that no route's sum overflows
            return weight
        if given is None or given == "":
            fault = f"is missing its {attribute}. Give every link one, or choose another weight, such as hops."
        elif weight < 0:
            fault = f"has a negative {attribute}, {given}. Costs must be 0 or more."
        else:
            fault = f"has the {attribute} {given!r}, which is not a finite number. Write numbers like 1234.5."
        place = "".join(f"{file}{f', line {link.line}' if link.line else ''}: " for file in self.files[:1])
        raise InputError(f"{place}the link from {link.source} to {link.target} {fault}")

    def _kilometres(self) -> np.ndarray:
        degrees, ends = self.degrees_on_earth(), self.ends()
        linked = np.unique(ends)
        if len(lost := linked[~(np.abs(degrees[linked]) <= [360, 90]).all(axis=1)]):
            nodes = list(self.nodes)
            raise InputError(
                f"km needs a longitude and a latitude, which are missing or out of range for {len(lost)} of the nodes: "
                f"{', '.join(str(nodes[index]) for index in lost[:5])}{', ...' * (len(lost) > 5)}. "
                "Add them, or use hops."
            )
        (lon_a, lat_a), (lon_b, lat_b) = np.radians(degrees[ends]).transpose(1, 2, 0)
        haversine = np.sin((lat_b - lat_a) / 2) ** 2 + np.cos(lat_a) * np.cos(lat_b) * np.sin((lon_b - lon_a) / 2) ** 2
        return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(haversine.clip(0, 1)))


def _first(attributes: Mapping[str, Any], *names: str) -> Any:
    """The value under the first of `names` that is there, in any letter case."""
    lowered = {str(key).lower(): value for key, value in attributes.items()}
    return next((lowered[name] for name in names if name in lowered), None)


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _position(attributes: Mapping[str, Any]) -> list[float]:
    pair, graphics = attributes.get("pos"), attributes.get("graphics")  # where NetworkX and GML put it
    if not (isinstance(pair, list | tuple | np.ndarray) and len(pair) >= 2):
        holder = graphics if isinstance(graphics, Mapping) else attributes
        pair = _first(holder, "x"), _first(holder, "y")
    return [_number(pair[0]), _number(pair[1])]
