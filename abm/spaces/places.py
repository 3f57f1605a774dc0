"""Places and the one-way links between them, as arrays."""

import dataclasses
from typing import Any

import numpy as np

from abm.engine.table import Table
from abm.spaces.hops import Hops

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

    # What rules get.

    def neighbours(self) -> Any:
        """`state.neighbours`"""
        return Table(self.target, self.start)

    def on_links(self, initial: Any) -> Any:
        """A value for each link, read as [place, index]."""
        return Table(np.full(len(self.target), initial), self.start)

    def by_link(self, table: Any) -> np.ndarray:
        """Such values, in the order of `target`."""
        return table.values

    def fill_links(self, table: Any, values: np.ndarray) -> None:
        table.values[:] = values

    def geometry(self, neighbours: Any) -> Any:
        """What knows distances and who is near. By default they count links."""
        return Hops(neighbours, len(self), is_directed=True)
