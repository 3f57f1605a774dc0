"""A network as plain data, whatever it was read from."""

import math
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from abm.errors import InputError, suggest
from abm.formats.table import NUMBER, as_number
from abm.formats.text import bare, folded
from abm.memory import require_memory

EARTH_RADIUS_KM = 6371.0
WITH_TOLLS = "generalized_cost"  # TNTP's name for the time, plus what `factors` add to it
FORWARD, BACKWARD, BOTH_WAYS = 1, -1, 0  # the way that a link runs
QUANTITY = re.compile(r"[$€£]? ?\d[\d.,:'\s]*[^\d\s]*")  # as in 25 min, 0:25 or $1,250.00
IDENTIFIER = re.compile(r"(.*\W)?id|(edge|link|arc|osm|f|object)id|key|index|label|name|unnamed: \d+")


class Link(NamedTuple):
    source: Hashable
    target: Hashable


@dataclass
class Network:
    nodes: dict[Hashable, Mapping[str, Any]]  # each with its attributes
    ends: np.ndarray  # [link, (source, target)], as positions in `nodes`. Links are as given: they may repeat.
    attributes: Mapping[str, Sequence[Any]]  # each is [link], with None or "" where it is missing
    directed: bool
    usual_weights: tuple[str, ...] = ("weight",)  # by the format's custom; the first that the links have counts
    zones: frozenset[Hashable] = frozenset()  # routes may start or end at these, but not pass through
    files: list[Path] = field(default_factory=list)
    lines: Sequence[int] = ()  # [link]: where it stands in the file, if that is known
    faults: dict[str, InputError] = field(default_factory=dict)  # of attributes; they matter only if one is used
    factors: dict[str, float] = field(default_factory=dict)  # what a unit of toll or length adds to the usual weight

    @classmethod
    def from_networkx(cls, graph: nx.Graph) -> "Network":
        nodes, links = dict(graph.nodes(data=True)), list(graph.edges(data=True))
        return cls.from_links(nodes, links, graph.is_directed(), graph.graph)

    @classmethod
    def from_links(
        cls, nodes: dict[Hashable, Mapping[str, Any]], links: Sequence[tuple], directed: bool, about: Mapping[str, Any]
    ) -> "Network":
        """A link is (source, target, attributes). `about` is what the graph says of itself."""
        names = dict.fromkeys(name for *_, own in links for name in own)
        require_memory(8 * len(names) * len(links), f"a network whose links have {len(names):,} attributes")
        attributes = {str(name): [own.get(name) for *_, own in links] for name in names}
        if re.search(r"epsg:4326|wgs ?84$|crs84|proj=longlat", str(about.get("crs")), re.IGNORECASE):
            nodes = {node: {"lon": own.get("x"), "lat": own.get("y"), **own} for node, own in nodes.items()}
        network = cls(nodes, ends_among(nodes, (end for link in links for end in link[:2])), attributes, directed)
        if "crs" in about or "osmid" in attributes:  # OSMnx
            network.usual_weights += ("length",)
        elif "Topology Zoo" in str(about.get("Creator")):  # whose only numbers are bandwidths
            network.usual_weights += ("hops",)
        return network

    def running(self, ways: np.ndarray) -> "Network":
        """With each link running its own way. Among one-way links, a two-way link becomes a pair."""
        if not self.directed and (ways == BOTH_WAYS).all():
            return self
        two_way = np.flatnonzero(ways == BOTH_WAYS).tolist()
        ends = np.where((ways == BACKWARD)[:, None], self.ends[:, ::-1], self.ends)

        def extended(values: Sequence[Any]) -> list[Any]:
            return [*values, *(values[link] for link in two_way)] if values else []

        return replace(
            self,
            ends=np.concatenate([ends, ends[two_way, ::-1]]),
            attributes={name: extended(values) for name, values in self.attributes.items()},
            directed=True,
            lines=extended(self.lines),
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
        return np.array([[as_number(value) for value in pair] for pair in pairs])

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
        if not wanted and len(possible := self.possible_weights()) > 1:
            raise InputError(
                f"the links have several numbers: {', '.join(possible[:12])}{', ...' * (len(possible) > 12)}. "
                "Name the one that is their cost, or hops to count the links."
            )
        name = wanted or possible[0]
        if (attribute := self.attribute_called(name)) is not None:
            return attribute, self._values(attribute)
        if folded(name) == folded(WITH_TOLLS):
            return WITH_TOLLS, self.time() + self._tolls()
        if name.lower() == "hops":
            return "hops", np.ones(len(self.ends))
        if name.lower() == "km":
            return "km", self._kilometres()
        raise InputError(f"the links have no attribute {name!r}. {suggest(name, ['hops', 'km', *self.attributes])}")

    def possible_weights(self) -> list[str]:
        """What a link may cost if the user does not say: the format's usual weight, else its numbers, else hops."""
        if any(factor and name in self.attributes for name, factor in self.factors.items()):
            return [WITH_TOLLS]
        for name in self.usual_weights:
            if name == "hops" or self.attribute_called(name):
                return [name]
        texts = {
            name: [text for value in values if value is not None and (text := str(value))]
            for name, values in self.attributes.items()
            if not IDENTIFIER.fullmatch(folded(name))
        }
        # A column with a faulty cell, or with units in its cells, is still the weight: reading it names the fault.
        numeric = [
            name for name, own in texts.items() if 2 * sum(map(bool, map(NUMBER.fullmatch, own))) >= len(own) > 0
        ]
        with_units = (name for name, own in texts.items() if own and all(map(QUANTITY.fullmatch, own)))
        return numeric or list(with_units) or ["hops"]

    def attribute_called(self, name: str) -> str | None:
        """As it is spelled, else in any letter case, else without its unit: `time` finds `Time (min)`."""
        for fold in (str, folded, bare):
            if len(found := [key for key in self.attributes if fold(key) == fold(name)]) == 1:
                return found[0]
        return None

    def time(self) -> np.ndarray:
        """[link]: the part of the generalized cost that traffic slows."""
        return self.weights(self.usual_weights[0])[1]

    def _tolls(self) -> np.ndarray:
        if (largest := max(self.factors.values(), default=0)) > 1e30:
            raise InputError(f"a toll factor or distance factor of {largest:g} is too large")
        charged = [name for name, factor in self.factors.items() if factor and name in self.attributes]
        return sum((self.factors[name] * self._values(name) for name in charged), np.zeros(len(self.ends)))

    def _values(self, attribute: str) -> np.ndarray:
        if attribute in self.faults:
            raise self.faults[attribute]
        values = np.array([as_number(given) for given in self.attributes[attribute]])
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
        if "km" in self.faults:
            raise self.faults["km"]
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


def _position(attributes: Mapping[str, Any]) -> list[float]:
    pair, graphics = attributes.get("pos"), attributes.get("graphics")  # where NetworkX and GML put it
    if not (isinstance(pair, list | tuple | np.ndarray) and len(pair) >= 2):
        holder = graphics if isinstance(graphics, Mapping) else attributes
        pair = _first(holder, "x"), _first(holder, "y")
    return [as_number(pair[0]), as_number(pair[1])]
