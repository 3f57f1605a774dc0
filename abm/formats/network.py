"""A network as plain data, whatever it was read from."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from abm.errors import InputError, suggest
from abm.formats.text import folded
from abm.memory import require_memory

EARTH_RADIUS_KM = 6371.0


class Link(NamedTuple):
    source: Hashable
    target: Hashable


@dataclass
class Network:
    nodes: dict[Hashable, Mapping[str, Any]]  # each with its attributes
    ends: np.ndarray  # [link, (source, target)], as positions in `nodes`. Links are as given: they may repeat.
    attributes: Mapping[str, Sequence[Any]]  # each is [link], with None or "" where it is missing
    directed: bool
    usual_weight: str = "weight"
    zones: frozenset[Hashable] = frozenset()  # routes may start or end at these, but not pass through
    files: list[Path] = field(default_factory=list)
    lines: Sequence[int] = ()  # [link]: where it stands in the file, if that is known
    faults: dict[str, InputError] = field(default_factory=dict)  # of attributes; they matter only if one is used

    @classmethod
    def from_networkx(cls, graph: nx.Graph) -> "Network":
        nodes, links = dict(graph.nodes(data=True)), [attributes for _, _, attributes in graph.edges(data=True)]
        names = dict.fromkeys(name for link in links for name in link)
        require_memory(8 * len(names) * len(links), f"a network whose links have {len(names):,} attributes")
        attributes = {str(name): [link.get(name) for link in links] for name in names}
        return cls(
            nodes, ends_among(nodes, (end for link in graph.edges() for end in link)), attributes, graph.is_directed()
        )

    @property
    def links(self) -> list[Link]:
        nodes = list(self.nodes)
        return [Link(nodes[source], nodes[target]) for source, target in self.ends.tolist()]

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
        if not any(self.nodes.values()):
            return np.full((len(self.nodes), 2), np.nan)
        degrees = _drawable(self.degrees_on_earth())
        if np.isfinite(degrees).any():
            if np.nanmax(np.abs(degrees[:, 1])) <= 90:  # SNDlib also puts screen positions in these fields
                degrees[:, 0] *= math.cos(math.radians(np.nanmean(degrees[:, 1])))
            return degrees
        return _drawable(np.array([_position(attributes) for attributes in self.nodes.values()]))

    def weights(self, wanted: str | None) -> tuple[str, np.ndarray]:
        """The name of the weight that counts, and its value on each link."""
        name, known = wanted or self.usual_weight, self.attributes
        attribute = name if name in known else next((key for key in known if folded(key) == folded(name)), None)
        if attribute is not None:
            return attribute, self._values(attribute)
        if wanted is None or name.lower() == "hops":
            return "hops", np.ones(len(self.ends))
        if name.lower() == "km":
            return "km", self._kilometres()
        raise InputError(f"the links have no attribute {name!r}. {suggest(name, ['hops', 'km', *known])}")

    def _values(self, attribute: str) -> np.ndarray:
        if attribute in self.faults:
            raise self.faults[attribute]
        values = np.array([_number(given) for given in self.attributes[attribute]])
        if (usable := (values >= 0) & (values <= 1e200)).all():  # so that no route's sum overflows
            return values
        given = self.attributes[attribute][link := int(usable.argmin())]
        if given is None or str(given) == "":
            fault = f"is missing its {attribute}. Give every link one, or choose another weight, such as hops."
        elif values[link] < 0:
            fault = f"has a negative {attribute}, {given}. Costs must be 0 or more."
        else:
            fault = f"has the {attribute} {given!r}, which is not a finite number. Write numbers like 1234.5."
        place = "".join(f"{file}{f', line {self.lines[link]}' if self.lines else ''}: " for file in self.files[:1])
        source, target = self.links[link]
        raise InputError(f"{place}the link from {source} to {target} {fault}")

    def _kilometres(self) -> np.ndarray:
        degrees, ends = self.degrees_on_earth(), self.ends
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


def ends_among(nodes: Iterable[Hashable], ends: Iterable[Hashable]) -> np.ndarray:
    """[link, (source, target)], from each link's two nodes in turn."""
    number = {node: index for index, node in enumerate(nodes)}
    return np.fromiter(map(number.__getitem__, ends), np.int32).reshape(-1, 2)


def _drawable(points: np.ndarray) -> np.ndarray:
    return np.where((np.abs(points) <= 1e30).all(axis=1, keepdims=True), points, np.nan)


def _first(attributes: Mapping[str, Any], *names: str) -> Any:
    """The value under the first of `names` that is there, in any letter case."""
    if not attributes:
        return None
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
