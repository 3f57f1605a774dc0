"""Who stands where: a linked list of the agents of each kind in each cell, so that a move costs the same in any crowd.

A kind has lists only once a rule asks for them, and keeps them from tick to tick only if its agents move meanwhile.
So sheep that all move before any wolf looks for one pay nothing for moving.
"""

import dataclasses
from typing import Any

import numpy as np

from abm.engine.checks import checked, integer, refuse
from abm.engine.log import lengthened
from abm.engine.prefetch import prefetch_row
from abm.engine.rules import rule
from abm.engine.struct import Struct, constructible
from abm.errors import InputError
from abm.spaces.hops import NO_SUCH_CELL
from abm.spaces.nearby import InCells, InSingleCells, OffsetsInCells, OffsetsInSingleCells

UNLISTED, LISTED, KEPT = 0, 1, 2
HUGE = 2**17  # cells: so many that what a turn needs is worth fetching ahead
FURTHEST_FETCH = 4  # cells. A wider search has enough to do while it waits.
# Lists hold row + 1, and end in 0. Memory that is all zeros costs nothing until it is written.
_HEAD = np.dtype([("first", np.uint32), ("count", np.int32)])
_LINK = np.dtype([("next", np.uint32), ("previous", np.uint32)])


class NoResidents(Struct):
    """For a model with no named kinds, whose rules cannot ask who is in a cell."""

    def lengthen(self, rows: int) -> None:
        pass

    def forget(self, kind: int) -> None:
        pass

    @rule
    def moved(self, row: int, kind: int, origin: int, destination: int) -> None:
        pass

    @rule
    def drop_unless_kept(self, population: Any) -> None:
        pass

    @rule
    def require_room(self, population: Any, cell: int) -> None:
        pass

    @rule
    def fetch_cells(self, grid: Any, cell: int) -> None:
        pass

    @rule
    def fetch_agents(self, population: Any, grid: Any, cell: int) -> None:
        pass

    @rule
    def born(self, population: Any, child: int, mother: int) -> None:
        pass

    @rule
    def crowd(self, population: Any, cell: int) -> int:
        refuse("to ask who is in a cell, declare a kind on the model, as in sheep = abm.kind(Sheep)")
        return 0


class Residents(NoResidents):
    def __init__(self, cells: int, kinds: int) -> None:
        self.heads = np.zeros((kinds, cells), _HEAD)
        self.links = np.zeros(0, _LINK)  # [row]
        self.status = np.full(kinds, UNLISTED, np.uint8)
        self.reach = np.zeros(kinds, np.uint8)  # the radius of the last search for each, up to FURTHEST_FETCH

    def lengthen(self, rows: int) -> None:
        self.links = lengthened(self.links, rows)

    def forget(self, kind: int) -> None:
        if self.status[kind] != UNLISTED:
            self.heads[kind], self.status[kind] = 0, UNLISTED

    @rule
    def moved(self, row: int, kind: int, origin: int, destination: int) -> None:
        """Either may be negative: at a birth, or at a death."""
        if self.status[kind] != UNLISTED:
            if origin >= 0:
                self.leave(row, kind, origin)
            if destination >= 0:
                self.enter(row, kind, destination)
                self.status[kind] = KEPT

    @rule
    def drop_unless_kept(self, population: Any) -> None:
        for kind in range(len(self.status)):
            if self.status[kind] == LISTED:
                self.status[kind] = UNLISTED
                for row in population.order[: population.counts.size]:
                    if population.kind[row] == kind:
                        self.empty(kind, np.uint32(population.place[row]))

    @rule
    def require_lists(self, population: Any, kind: int) -> None:
        if self.status[kind] == UNLISTED:
            self.status[kind] = LISTED
            rows = population.order[: population.counts.size]
            for turn, row in enumerate(rows):
                if self.heads.shape[1] >= HUGE and turn + 32 < len(rows):
                    prefetch_row((population.place, population.kind, self.links), rows[turn + 32])
                    prefetch_row(self.heads[kind], max(population.place[rows[turn + 16]], 0))
                if (population.kind[row] == kind) & (population.place[row] >= 0):
                    self.enter(integer(row), kind, integer(population.place[row]))

    @rule
    def begin_search(self, population: Any, kind: int, radius: int) -> None:
        self.require_lists(population, kind)
        self.reach[kind] = min(radius, FURTHEST_FETCH)

    @rule
    def head(self, population: Any, kind: int, cell: int) -> Any:
        cell = checked(cell, self.heads.shape[1], NO_SUCH_CELL)
        self.require_lists(population, kind)
        return self.heads[kind, cell]

    @rule
    def crowd(self, population: Any, cell: int) -> int:
        """Of all kinds."""
        count = 0
        for kind in range(len(self.status)):
            count += self.head(population, kind, cell).count
        return count

    @rule
    def near(self, population: Any, geometry: Any, kind: int, row: int, radius: int) -> Any:
        return InCells(population, geometry, kind, row, radius)

    @rule
    def offsets(self, population: Any, geometry: Any, kind: int, row: int, radius: int) -> Any:
        return OffsetsInCells(population, geometry, kind, row, radius)

    @rule
    def fetch_cells(self, grid: Any, cell: int) -> None:
        """Have the processor load what a turn in this cell will probably read."""
        for kind in range(len(self.status)):
            if self.status[kind] != UNLISTED:
                reach = max(integer(self.reach[kind]), 1)
                for dy in range(-reach, reach + 1):
                    prefetch_row(self.heads[kind], cell + dy * grid.width - reach)
                    prefetch_row(self.heads[kind], cell + dy * grid.width + reach)

    @rule
    def fetch_agents(self, population: Any, grid: Any, cell: int) -> None:
        for kind in range(len(self.status)):
            reach, heads = integer(self.reach[kind]), self.heads[kind]
            corner = reach * (grid.width + 1)
            if reach and corner <= cell < len(heads) - corner:
                for dy in range(-reach, reach + 1):
                    for dx in range(-reach, reach + 1):
                        prefetch_row(population.records, self.first(heads[np.uint64(cell + dy * grid.width + dx)]) - 1)

    @rule
    def first(self, head: Any) -> int:
        return integer(head.first)

    @rule
    def empty(self, kind: int, cell: Any) -> None:
        head = self.heads[kind, cell]
        head.first = head.count = 0

    @rule
    def enter(self, row: int, kind: int, cell: int) -> None:
        head, link = self.heads[kind, cell], self.links[row]
        link.next, link.previous = head.first, 0
        if head.first:
            self.links[head.first - np.uint32(1)].previous = row + 1
        head.first = row + 1
        head.count += 1

    @rule
    def leave(self, row: int, kind: int, cell: int) -> None:
        head, link = self.heads[kind, cell], self.links[row]
        if link.next:
            self.links[link.next - np.uint32(1)].previous = link.previous
        if link.previous:
            self.links[link.previous - np.uint32(1)].next = link.next
        else:
            head.first = link.next
        head.count -= 1


class LimitedResidents(Residents):
    def __init__(self, cells: int, kinds: int, capacity: int) -> None:
        super().__init__(cells, kinds)
        self.capacity = capacity

    @rule
    def require_room(self, population: Any, cell: int) -> None:
        if self.crowd(population, cell) >= self.capacity:
            raise InputError("the cell is full. Look with abm.crowd(state, cell), or draw abm.random_empty_cell(state)")


@constructible
@dataclasses.dataclass
class _SingleHead(Struct):
    first: Any
    count: int


class SingleResidents(LimitedResidents):
    """With a capacity of 1, a cell's head is only its occupant's row + 1, and every link stays 0."""

    def __init__(self, cells: int, kinds: int) -> None:
        super().__init__(0, kinds, 1)
        self.heads = np.zeros((kinds, cells), np.uint32)

    @rule
    def head(self, population: Any, kind: int, cell: int) -> Any:
        cell = checked(cell, self.heads.shape[1], NO_SUCH_CELL)
        self.require_lists(population, kind)
        return _SingleHead(self.heads[kind, cell], integer(self.heads[kind, cell] != 0))

    @rule
    def near(self, population: Any, geometry: Any, kind: int, row: int, radius: int) -> Any:
        return InSingleCells(population, geometry, kind, row, radius)

    @rule
    def offsets(self, population: Any, geometry: Any, kind: int, row: int, radius: int) -> Any:
        return OffsetsInSingleCells(population, geometry, kind, row, radius)

    @rule
    def first(self, head: Any) -> int:
        return integer(head)

    @rule
    def empty(self, kind: int, cell: Any) -> None:
        self.heads[kind, cell] = 0

    @rule
    def enter(self, row: int, kind: int, cell: int) -> None:
        self.heads[kind, cell] = row + 1

    @rule
    def leave(self, row: int, kind: int, cell: int) -> None:
        self.heads[kind, cell] = 0
