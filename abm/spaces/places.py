"""Places and the one-way links between them, as arrays."""

import dataclasses
import functools
from collections.abc import Hashable, Sequence
from typing import Any

import networkx as nx
import numpy as np

from abm.engine.table import row_starts
from abm.errors import InputError

# Not -1, which as an index would quietly give the last cell. This is out of range in any array.
NOWHERE = -(2**31)  # the place of an agent that has died


@dataclasses.dataclass
class Places:
    """Places are numbered from 0. The links out of place p are numbered from start[p] up to start[p + 1]."""

    start: np.ndarray
    target: np.ndarray  # where each link leads
    closed: Any = dataclasses.field(default=None, kw_only=True)  # [place]: whether it is a wall, where none may stand

    def __post_init__(self) -> None:
        if self.closed is None:
            self.closed = np.zeros(len(self), bool)

    def __len__(self) -> int:
        return len(self.start) - 1

    @property
    def degree(self) -> np.ndarray:
        return np.diff(self.start)

    @property
    def source(self) -> np.ndarray:
        """Where each link begins."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.degree)

    def links_from(self, place: int) -> range:
        return range(self.start[place], self.start[place + 1])

    def link(self, source: int, target: int) -> int | None:
        return next((link for link in self.links_from(source) if self.target[link] == target), None)

    def coordinate(self, place: int) -> Any:
        """What Mesa and the user call this place."""
        raise NotImplementedError

    def place(self, coordinate: Any) -> int:
        raise NotImplementedError


@dataclasses.dataclass
class GridPlaces(Places):
    """Cell (x, y) is place y·width + x. As in map files, y counts rows from the top."""

    width: int
    height: int
    diagonal: bool
    torus: bool = False

    @classmethod
    def joined_by(cls, steps: Sequence[tuple[int, int]], usable: np.ndarray, torus: bool = False) -> "GridPlaces":
        """Link each usable cell, given as [y, x], to the usable cells that lie one of `steps` away."""
        height, width = usable.shape
        numbers = np.where(usable, np.arange(usable.size, dtype=np.int32).reshape(usable.shape), NOWHERE)
        framed = np.pad(numbers, 1, "wrap") if torus else np.pad(numbers, 1, constant_values=NOWHERE)
        targets = np.stack([framed[1 + dy : 1 + dy + height, 1 + dx : 1 + dx + width] for dx, dy in steps], axis=-1)
        exists = (targets != NOWHERE) & usable[..., None]
        if torus:  # on a narrow one, a step may lead where another does, or back to its start
            ends = [(dx % width, dy % height) for dx, dy in steps]
            exists &= [end not in ends[:i] and (any(end) or not any(steps[i])) for i, end in enumerate(ends)]
        diagonal = any(all(step) for step in steps)
        start = row_starts(exists.sum(axis=-1).ravel())
        return cls(start, targets[exists], width, height, diagonal, torus, closed=~usable.ravel())

    def xy(self, places: Any) -> np.ndarray:
        return np.stack([places % self.width, places // self.width], axis=-1)

    def coordinate(self, place: int) -> tuple[int, int]:
        return int(place % self.width), int(place // self.width)

    def place(self, coordinate: tuple[int, int]) -> int:
        x, y = coordinate
        if not (0 <= x < self.width and 0 <= y < self.height):
            raise InputError(f"{x},{y} is off the grid, which runs from 0,0 to {self.width - 1},{self.height - 1}")
        return y * self.width + x


@dataclasses.dataclass
class NetworkPlaces(Places):
    nodes: list[Hashable]

    @functools.cached_property
    def numbers(self) -> dict[Hashable, int]:
        return {node: place for place, node in enumerate(self.nodes)}

    def coordinate(self, place: int) -> Hashable:
        return self.nodes[place]

    def place(self, coordinate: Hashable) -> int:
        return self.numbers[coordinate]

    def to_networkx(self) -> nx.DiGraph:
        graph = nx.DiGraph()
        graph.add_nodes_from(self.nodes)
        graph.add_edges_from((self.nodes[a], self.nodes[b]) for a, b in zip(self.source, self.target, strict=True))
        return graph
