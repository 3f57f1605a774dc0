"""Networks, whose links may come and go."""

import dataclasses
import functools
from collections.abc import Hashable
from typing import Any

import networkx as nx
import numpy as np

from abm.engine.checks import checked, integer
from abm.engine.rules import rule
from abm.engine.table import Table, row_starts
from abm.errors import InputError, suggest
from abm.spaces.hops import NO_SUCH_CELL, Hops
from abm.spaces.node_positions import completed
from abm.spaces.places import Places


@dataclasses.dataclass
class NetworkPlaces(Places):
    nodes: list[Hashable]
    directed: bool = True  # if not, every link is there in both directions
    positions: Any = None  # [place, xy] to draw at, with NaN where unknown

    @functools.cached_property
    def numbers(self) -> dict[Hashable, int]:
        return {node: place for place, node in enumerate(self.nodes)}

    @functools.cached_property
    def points(self) -> np.ndarray:
        """Where to draw each place. They stay put when links change."""
        unknown = np.full((len(self), 2), np.nan)
        return completed(self.source, self.target, unknown if self.positions is None else self.positions)

    def coordinate(self, place: int) -> Hashable:
        return self.nodes[place]

    def place(self, coordinate: Hashable) -> int:
        if coordinate not in self.numbers:
            raise InputError(f"there is no node {coordinate!r}. {suggest(str(coordinate), map(str, self.nodes))}")
        return self.numbers[coordinate]

    def to_networkx(self) -> nx.Graph:
        graph = nx.DiGraph() if self.directed else nx.Graph()
        graph.add_nodes_from(self.nodes)
        graph.add_edges_from((self.nodes[a], self.nodes[b]) for a, b in zip(self.source, self.target, strict=True))
        return graph

    def geometry(self, neighbours: Any) -> Hops:
        return Hops(neighbours, len(self), self.directed)


@dataclasses.dataclass
class Links(Table):
    """A table whose rows have room to grow."""

    sizes: np.ndarray  # [place]

    @rule
    def size(self, place: int) -> int:
        return self.sizes[checked(place, len(self.sizes), NO_SUCH_CELL)]

    @rule
    def position(self, place: int, other: int) -> int:
        """In `values`, of the link to the other place. It is negative if there is none."""
        for index in range(self.size(place)):
            if self[place, index] == other:
                return self.start[place] + index
        return -1

    @rule
    def require_room(self, place: int) -> None:
        if self.start[place] + self.size(place) >= self.start[place + 1]:
            raise InputError("a node has gained more links than the model's spare_links allows")

    @rule
    def append(self, place: int, other: int) -> int:
        self.require_room(place)
        position = self.start[place] + self.size(place)
        self.values[position] = other
        self.sizes[place] += 1
        return position

    @rule
    def shorten(self, place: int, gap: int) -> int:
        """The row's last link fills the gap. This returns where that was."""
        self.sizes[place] -= 1
        last = integer(self.start[place] + self.sizes[place])
        self.values[gap] = self.values[last]
        return last


class ChangingNetwork(NetworkPlaces):
    """Rules change `links`. From Python, `start` and `target` list the links that there are now."""

    def __init__(self, first: NetworkPlaces, spare_links: int) -> None:
        self.nodes, self.directed, self.positions, self.closed = (
            first.nodes,
            first.directed,
            first.positions,
            first.closed,
        )
        room = row_starts(first.degree + spare_links)
        self.links = Links(np.zeros(room[-1], np.int32), room, first.degree.copy())
        self.links.values[self._in_use()] = first.target

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def start(self) -> np.ndarray:  # type: ignore[override]
        return row_starts(self.links.sizes)

    @property
    def target(self) -> np.ndarray:  # type: ignore[override]
        return self.by_link(self.links)

    def neighbours(self) -> Links:
        return self.links

    def on_links(self, initial: Any) -> Links:
        return Links(np.full(len(self.links.values), initial), self.links.start, self.links.sizes)

    def by_link(self, table: Any) -> np.ndarray:
        return table.values[self._in_use()]

    def fill_links(self, table: Any, values: np.ndarray) -> None:
        table.values[self._in_use()] = values

    def _in_use(self) -> np.ndarray:
        start = self.start
        return np.arange(start[-1]) + np.repeat(self.links.start[:-1] - start[:-1], self.links.sizes)
