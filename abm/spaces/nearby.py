"""Loops over what is near: cells, and the agents in them."""

import dataclasses
from typing import Any

import numpy as np

from abm.engine.checks import integer, likely
from abm.engine.iteration import ROOM
from abm.engine.rules import guarded_rule, rule
from abm.engine.sieves import WIDTH, sieve_cells
from abm.engine.struct import Struct, constructible
from abm.errors import InputError

type Buffer = tuple[np.ndarray, np.ndarray, np.ndarray]  # rows, dx and dy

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

    A subclass has `_gather(buffer, search)`, which returns how many it has put in the buffer, whether there are more,
    and the search from there on; and `_begin(buffer)`, which returns the same, and need gather no one.
    """

    population: Any
    geometry: Any
    kind: int
    row: int
    radius: Any
    _is_buffered = True

    @rule
    def _first(self: Any, buffer: Buffer) -> tuple:
        count, has_more, search = self._begin(buffer)
        return buffer, 0, count, has_more, search

    @guarded_rule
    def _following(self: Any, cursor: tuple) -> tuple[Any, tuple] | None:
        buffer, done, count, has_more, search = cursor
        if not (likely(done < count) and likely(not self.population.counts.deaths)):
            while not (done < count and self._lives(integer(buffer[0][np.uint64(done)]))):
                if done < count:
                    done += 1
                elif has_more:
                    (count, has_more, search), done = self._gather(buffer, search), 0
                else:
                    return None
        return self._found(buffer, np.uint64(done)), (buffer, done + 1, count, has_more, search)

    @guarded_rule
    def _found(self, buffer: Buffer, index: Any) -> Any:
        return integer(buffer[0][index])

    @rule
    def _lives(self, row: int) -> bool:
        return self.population.place[row] >= 0

    @rule
    def _strips(self) -> tuple:
        strips = self.geometry.first_strip(integer(self.population.place[self.row]), self.radius)
        self.population.residents.begin_search(self.population, self.kind, self.radius)
        return strips


@constructible
@dataclasses.dataclass
class InCells(Gathered):
    @rule
    def _begin(self, _buffer: Buffer) -> tuple[int, bool, tuple]:
        return 0, True, (0, 0, -1, self._strips())

    @guarded_rule
    def _gather(self, buffer: Buffer, search: tuple) -> tuple[int, bool, tuple]:
        """`waiting` is the next row of a cell that holds several, or −1."""
        (cell, end, waiting, strips), residents, count = search, self.population.residents, 0
        heads, links = residents.heads[np.uint64(self.kind)], residents.links
        if waiting >= 0 and not self._is_in(waiting, cell - 1):
            raise InputError(CHANGED_CROWD)
        while count < ROOM:
            if waiting >= 0:
                if waiting >= len(links):
                    raise IndexError("the lists of who is in each cell have been overwritten")
                buffer[0][np.uint64(count)] = waiting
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
                buffer[0][np.uint64(count)] = first
                count += head.count & (first != self.row)
        return count, True, (cell, end, waiting, strips)

    @rule
    def _is_in(self, row: int, cell: int) -> bool:
        return self.population.place[row] == cell


@constructible
@dataclasses.dataclass
class InSingleCells(Gathered):
    """Where a cell holds one agent at most, a strip of cells is read at once."""

    @guarded_rule
    def _begin(self, buffer: Buffer) -> tuple[int, bool, tuple]:
        strips, occupants, count = self._strips(), self.population.residents.heads[np.uint64(self.kind)], 0
        cell, columns, rows, stride = self.geometry.rectangle(strips)
        is_small = (np.uint64(rows - 1) < WIDTH) & (columns <= WIDTH)
        if not likely(
            is_small & (cell >= 0) & (stride >= 0) & (cell + (rows - 1) * stride + columns <= len(occupants))
        ):
            return 0, True, (0, 0, strips)
        for _ in range(rows):
            count = sieve_cells(occupants, cell, columns, self.row, buffer[0], count)
            cell += stride
        return count, False, (0, 0, strips)

    @guarded_rule
    def _gather(self, buffer: Buffer, search: tuple) -> tuple[int, bool, tuple]:
        (cell, end, strips), occupants, count = search, self.population.residents.heads[np.uint64(self.kind)], 0
        while count <= ROOM - WIDTH:
            if cell >= end:
                cell, end, strips = self.geometry.next_strip(strips)
                if cell < 0 or end > len(occupants):
                    return count, False, search
            count = sieve_cells(occupants, cell, end - cell, self.row, buffer[0], count)
            cell += WIDTH
        return count, True, (cell, end, strips)


@rule
def _with_offset(self: Any, buffer: Buffer, index: Any) -> tuple[int, int, int]:
    place, row = self.population.place, integer(buffer[0][index])
    dx, dy = self.geometry.offset(integer(place[self.row]), integer(place[row]))
    return row, dx, dy


@constructible
@dataclasses.dataclass
class OffsetsInCells(InCells):
    _found = _with_offset


@constructible
@dataclasses.dataclass
class OffsetsInSingleCells(InSingleCells):
    _found = _with_offset
