"""Where ants walk: a map or a network, what each link costs, and what is closed."""

import functools
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import ndimage

from abm import GridPlaces, InputError, NetworkPlaces, Places, as_cell, blame, require_memory, row_starts, suggest
from abm.formats.grid_map import read_map
from abm.formats.network import WITH_TOLLS, Network
from abm.formats.text import folded

EIGHT_MOVES = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)]
BYTES_PER_CELL = 8 * 60  # for its eight links, while they are built


@dataclass
class Terrain:
    places: Places
    cost: np.ndarray  # [link]
    weight: str  # what the cost measures
    directed: bool
    no_through: np.ndarray  # [place]: routes may start or end here, but not pass
    closed_links: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        self.closed_links = np.zeros(len(self.cost), bool)

    def find(self, name: Any) -> int:
        raise NotImplementedError

    def describe(self, place: int) -> str:
        raise NotImplementedError

    def find_link(self, source: Any, target: Any) -> list[int]:
        """The numbers of the links from one to the other, and of those back unless the network is directed."""
        a, b = self.find(source), self.find(target)
        pairs, places = [(a, b)] if self.directed else [(a, b), (b, a)], self.places
        links = [link for start, end in pairs for link in places.links_from(start) if places.target[link] == end]
        if not links:
            raise InputError(f"there is no link from {self.describe(a)} to {self.describe(b)}")
        return links

    def open_links(self, nest: int | None = None) -> np.ndarray:
        """Those that an ant from this nest may take."""
        source = self.places.source
        return self.unclosed_links() & ~(self.no_through[source] & (source != nest))

    def unclosed_links(self) -> np.ndarray:
        return ~self.closed_links & self.clear_of_walls()

    def clear_of_walls(self) -> np.ndarray:
        """[link]: whether no closed place is in its way."""
        return ~(self.places.closed[self.places.source] | self.places.closed[self.places.target])

    def attribute(self, name: str) -> np.ndarray:
        """[link]: something that an objective can weigh."""
        raise NotImplementedError

    @functools.cached_property
    def time(self) -> np.ndarray:
        """[link]: the part of the cost that traffic slows, which is all but the tolls."""
        return self.cost


class MapPlaces(GridPlaces):
    """Rules see it as they see a network, so that the walk is compiled once for both."""

    geometry = Places.geometry


@dataclass
class MapTerrain(Terrain):
    """Walls are cells that start closed, so they can be opened too."""

    places: GridPlaces
    marks: dict[str, tuple[int, int]]

    @classmethod
    def read(cls, given: Any, weight: str | None) -> "MapTerrain":
        if (weight := (weight or "distance").lower()) not in ("distance", "hops"):
            raise InputError(f"a map's moves cost their distance, or hops, not {weight!r}", "weight")
        is_open, marks = read_map(given)
        require_memory(BYTES_PER_CELL * is_open.size, f"a map of {is_open.size:,} cells")
        grid = MapPlaces(**vars(GridPlaces.joined_by(EIGHT_MOVES, np.ones_like(is_open))))
        grid.closed[:] = ~is_open.ravel()
        step = grid.xy(grid.target) - grid.xy(grid.source)
        cost = np.hypot(*step.T) if weight == "distance" else np.ones(len(step))
        return cls(grid, cost, weight, False, np.zeros(is_open.size, bool), marks)

    def find(self, name: Any) -> int:
        return self.places.place(as_cell(name))

    def describe(self, place: int) -> str:
        return "{},{}".format(*self.places.coordinate(place))

    def attribute(self, name: str) -> np.ndarray:
        """Ants are safest beside a wall, so a move's risk is its length times the distance from one."""
        grid = self.places
        if name.lower() not in (known := ("length", "distance", "hops", "risk")):
            raise InputError(f"a map's moves have no attribute {name!r}. {suggest(name, known)}")
        length = np.hypot(*(grid.xy(grid.target) - grid.xy(grid.source)).T)
        if name.lower() != "risk":
            return np.ones(len(length)) if name.lower() == "hops" else length
        floor = np.pad(~self.places.closed.reshape(grid.height, grid.width), 1)
        return length * ndimage.distance_transform_edt(floor)[1:-1, 1:-1].ravel()[grid.target]

    def clear_of_walls(self) -> np.ndarray:
        """A diagonal move cuts no corner: both cells beside it must be open too."""
        source, target = self.places.source, self.places.target
        across = target % self.places.width - source % self.places.width
        return super().clear_of_walls() & ~(self.places.closed[source + across] | self.places.closed[target - across])


@dataclass
class NetworkTerrain(Terrain):
    places: NetworkPlaces
    labels: list[str]
    network: Network
    given_as: np.ndarray  # [link]: its index in network.ends

    @classmethod
    def of(cls, network: Network, weight: str | None, parallel: bool = False) -> "NetworkTerrain":
        """Of parallel links only the cheapest is kept, unless `parallel`."""
        if ((ends := network.ends)[:, 0] == ends[:, 1]).all():
            raise InputError("the network has no links between different nodes")
        with blame("weight"):
            weight, cost = network.weights(weight)
        if not network.directed:
            ends, cost = np.concatenate([ends, ends[:, ::-1]]), np.tile(cost, 2)
        # Sorted so, the cheapest of parallel links comes first. Loops lead nowhere.
        order = np.lexsort((cost, ends[:, 0].astype(np.int64) * len(network.nodes) + ends[:, 1]))
        ends, cost = ends[order], cost[order]
        kept = (parallel | np.diff(ends, axis=0, prepend=-1).any(axis=1)) & (ends[:, 0] != ends[:, 1])
        nodes = list(network.nodes)
        places = NetworkPlaces(
            row_starts(np.bincount(ends[kept, 0], minlength=len(nodes))),
            ends[kept, 1],
            nodes,
            positions=network.positions(),
        )
        return cls(
            places=places,
            cost=cost[kept],
            weight=weight,
            directed=network.directed,
            no_through=np.array([node in network.zones for node in nodes]),
            labels=network.labels(),
            network=network,
            given_as=order[kept] % len(network.ends),
        )

    def attribute(self, name: str) -> np.ndarray:
        return self.network.weights(name)[1][self.given_as]

    @functools.cached_property
    def time(self) -> np.ndarray:
        tolled = self.weight == WITH_TOLLS and self.network.factors
        return self.network.time()[self.given_as] if tolled else self.cost

    def find(self, name: Any) -> int:
        """By id, else by label, else by either as it might also be spelled."""
        text = str(name).strip()
        ids = [str(node) for node in self.places.nodes]
        if (exact := next((place for place, node in enumerate(self.places.nodes) if node == name), None)) is not None:
            return exact
        for fold, wanted in ((str.strip, text), (folded, folded(text))):
            for names in (ids, self.labels):
                found = [place for place, other in enumerate(names) if fold(other) == wanted]
                if len(found) == 1:
                    return found[0]
                if found:
                    listed = ", ".join(ids[place] for place in found[:8]) + ", ..." * (len(found) > 8)
                    raise InputError(f"{len(found)} nodes have the label {text!r}. Give one of their ids: {listed}")
        raise InputError(f"unknown node {text!r}: no node has that id or label. {suggest(text, self.labels)}")

    def describe(self, place: int) -> str:
        node, label = str(self.places.nodes[place]), self.labels[place]
        return node if label == node else f"{node} ({label})"
