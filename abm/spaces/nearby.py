"""Loops over what is near: cells, and the agents in them."""

import dataclasses
from typing import Any

import numpy as np

from abm.engine.checks import integer
from abm.engine.iteration import ROOM
from abm.engine.rules import guarded_rule, rule
from abm.engine.struct import Struct, constructible
from abm.errors import InputError

CHANGED_CROWD = "a loop over a crowd may move or kill the agent that it has reached, but no later one in the same cell"


@constructible
@dataclasses.dataclass
class NearbyCells(Struct):
    """All within the radius but the cell itself, and but for walls."""

    geometry: Any
    closed: np.ndarray
    cell: int
    radius: int

    @rule
    def _first(self) -> tuple:
        return 0, 0, self.geometry.first_strip(self.cell, self.radius)

    @rule
    def _following(self, cursor: tuple) -> tuple[int, tuple] | None:
        cell, end, strips = cursor
        while cell >= 0:
            if cell == end:
                cell, end, strips = self.geometry.next_strip(strips)
            elif cell == self.cell or self.closed[cell]:
                cell += 1
            else:
                return cell, (cell + 1, end, strips)
        return None


@dataclasses.dataclass
class Gathered(Struct):
    """Agents near one agent. They are gathered first, with no branches, since the processor could predict none.

    A subclass has `_begin()`, which returns a search, `_gather(buffer, search)`, which returns how many it has put in
    the buffer, whether there are more, and the search from there on, and `_found(record)`, which is the loop's item.
    """

    population: Any
    geometry: Any
    kind: int
    row: int
    radius: Any
    _is_buffered = True

    @rule
    def _first(self: Any, buffer: np.ndarray) -> tuple:
        return buffer, 0, 0, True, self._begin()

    @guarded_rule
    def _following(self: Any, cursor: tuple) -> tuple[Any, tuple] | None:
        buffer, done, count, has_more, search = cursor
        while True:
            if done < count:
                record = buffer[np.uint64(done)]
                done += 1
                if not self.population.counts.deaths or self._lives(record.index):
                    return self._found(record), (buffer, done, count, has_more, search)
            elif has_more:
                (count, has_more, search), done = self._gather(buffer, search), 0
            else:
                return None

    @rule
    def _lives(self, row: int) -> bool:
        return self.population.place[row] >= 0


@constructible
@dataclasses.dataclass
class InCells(Gathered):
    @rule
    def _begin(self) -> tuple:
        self.population.residents.require_lists(self.population, self.kind)
        return 0, 0, -1, self.geometry.first_strip(integer(self.population.place[self.row]), self.radius)

    @guarded_rule
    def _gather(self, buffer: np.ndarray, search: tuple) -> tuple[int, bool, tuple]:
        """`waiting` is the next row of a cell that holds several, or −1."""
        (cell, end, waiting, strips), residents, count = search, self.population.residents, 0
        heads, links = residents.heads[np.uint64(self.kind)], residents.links
        if waiting >= 0 and not self._is_in(waiting, cell - 1):
            raise InputError(CHANGED_CROWD)
        while count < ROOM:
            if waiting >= 0:
                if waiting >= len(links):
                    raise IndexError("the lists of who is in each cell have been overwritten")
                buffer[np.uint64(count)].index = waiting
                count += waiting != self.row
                waiting = integer(links[waiting].next) - 1
                continue
            if cell >= end:
                cell, end, strips = self.geometry.next_strip(strips)
                if cell < 0 or end > len(heads):
                    return count, False, search
            stop = min(end, cell + ROOM - count)
            while cell < stop:
                head = heads[np.uint64(cell)]
                first = integer(head.first) - 1
                cell += 1
                if head.count > 1:
                    waiting = first
                    break
                buffer[np.uint64(count)].index = first
                count += head.count & (first != self.row)
        return count, True, (cell, end, waiting, strips)

    @rule
    def _is_in(self, row: int, cell: int) -> bool:
        return self.population.place[row] == cell

    @rule
    def _found(self, record: Any) -> int:
        return record.index


@constructible
@dataclasses.dataclass
class OffsetsInCells(InCells):
    @rule
    def _found(self, record: Any) -> Any:
        place = self.population.place
        dx, dy = self.geometry.offset(integer(place[self.row]), integer(place[record.index]))
        return record.index, dx, dy
