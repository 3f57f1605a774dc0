"""Distances that count links, for rules on a network or among walls."""

from typing import Any

import numpy as np

from abm.engine.checks import checked, integer
from abm.engine.rules import rule
from abm.engine.struct import Struct

NO_SUCH_CELL = "there is no such cell. Cells count from 0, and a dead agent has none"
FAR = 2**31 - 1  # the distance where there is no way
SEARCHES = 8  # that are remembered, so that many agents can head for a few goals at little cost
_SEARCH = np.dtype([("origin", np.int64), ("radius", np.int64), ("reached", np.int64)])  # none if nothing is reached


class Hops(Struct):
    def __init__(self, neighbours: Any, cells: int, is_directed: bool) -> None:
        self.neighbours, self.is_directed = neighbours, is_directed
        self.searches = np.zeros(SEARCHES, _SEARCH)
        self.found = np.zeros((SEARCHES, 2, cells), np.int32)  # the cells in the order reached; and [cell]: hops + 1
        self.oldest = np.zeros(1, np.int64)

    @rule
    def distance(self, start: int, end: int) -> int:
        cells = self.found.shape[2]
        start, end = checked(start, cells, NO_SUCH_CELL), checked(end, cells, NO_SUCH_CELL)
        origin, other = (start, end) if self.is_directed else (end, start)
        hops = integer(self.found[self._search(origin, cells), 1, other])
        return hops - 1 if hops else FAR

    @rule
    def first_strip(self, cell: int, radius: int) -> tuple[int, int, int]:
        """As on a grid, but each strip is one cell."""
        return checked(cell, self.found.shape[2], NO_SUCH_CELL), checked(radius, 2**62, "a radius is at least 0"), 0

    @rule
    def rectangle(self, _cursor: tuple[int, int, int]) -> tuple[int, int, int, int]:
        return 0, 0, 0, 0

    @rule
    def next_strip(self, cursor: tuple[int, int, int]) -> tuple[int, int, tuple[int, int, int]]:
        origin, radius, index = cursor
        if index == 0:
            cell = origin
        elif radius == 1:
            around = self.neighbours.row(origin)
            cell = integer(around[index - 1]) if index <= len(around) else -1
        else:
            search = self._search(origin, radius)
            cell = integer(self.found[search, 0, index]) if index < self.searches[search].reached else -1
        return cell, cell + 1, (origin, radius, index + 1)

    @rule
    def forget(self) -> None:
        for index in range(SEARCHES):
            self.searches[index].radius = -1

    @rule
    def _search(self, origin: int, radius: int) -> int:
        """Breadth first, unless it is remembered."""
        for index in range(SEARCHES):
            search = self.searches[index]
            if search.origin == origin and search.radius == radius and search.reached:
                return index
        index = self.oldest[0] = (self.oldest[0] + 1) % SEARCHES
        search, order, hops = self.searches[index], self.found[index, 0], self.found[index, 1]
        for position in range(search.reached):
            hops[order[position]] = 0
        order[0], hops[origin], reached, done = origin, 1, 1, 0
        while done < reached and hops[order[done]] <= radius:
            for cell in self.neighbours.row(integer(order[done])):
                if not hops[cell]:
                    order[reached], hops[cell] = cell, hops[order[done]] + 1
                    reached += 1
            done += 1
        search.origin, search.radius, search.reached = origin, radius, reached
        return index
