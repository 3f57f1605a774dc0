"""Which rows are in use, by whom, where they stand, and in what order they take their turns.

A row is only storage. Turns go through `order`, so the rows that agents happen to get never change a run.
"""

from typing import Any

import numpy as np

from abm.engine.checks import checked, checking, integer
from abm.engine.log import lengthened
from abm.engine.rules import guarded_rule, rule
from abm.engine.streams import Stream, after, fraction, words_of
from abm.engine.struct import Struct
from abm.engine.values import Values
from abm.errors import InputError
from abm.spaces.hops import NO_SUCH_CELL
from abm.spaces.places import NOWHERE, Places

NOBODY = NOWHERE  # the row of no agent: like the place of a dead one, it is out of range in any array
NO_SUCH_AGENT = "there is no such agent. In an empty cell, pick gives NOBODY"


class Population(Struct):
    """A rule loops over the rows of the living with `for row in state.population`."""

    def __init__(self, record_type: np.dtype, places: Places, kinds: int, residents: Any) -> None:
        self.records = np.zeros(0, record_type)  # [row]: the declared values
        self.place = np.zeros(0, np.int32)  # [row]
        self.id = np.zeros(0, np.int64)  # [row]: its occupant's, or the last one's. Rows are reused, ids never.
        self.kind = np.zeros(0, np.uint8)  # [row]
        self.order = np.zeros(0, np.uint32)  # every row: first those in use, in the order of turns, and then the free
        self.spare = np.zeros(0, np.uint32)  # scratch, for sorting that
        self.totals = np.zeros(kinds, np.int64)  # [kind]: the living
        self.closed = places.closed
        self.residents = residents
        # `size` counts the rows in use: within a tick, those of its newborn and its dead too.
        self.counts = Values(size=0, last_id=0, deaths=0, turns=0, in_tick=0, stopped=0, link_changes=0)

    @property
    def living_rows(self) -> np.ndarray:
        rows = self.order[: self.counts.size]
        return rows[self.place[rows] >= 0] if self.counts.deaths else rows.copy()

    def lengthen(self, rows: int) -> None:
        held, used = len(self.order), self.id.nonzero()[0].max(initial=-1) + 1  # the rest cost no memory yet
        for name in ("records", "place", "id", "kind"):  # one at a time, so that only one is ever held twice
            setattr(self, name, lengthened(getattr(self, name)[:used], rows))
        self.place[used:] = NOWHERE
        self.order = np.concatenate([self.order, np.arange(held, rows, dtype=np.uint32)])
        self.spare = np.zeros(rows * (len(self.totals) > 1), np.uint32)
        self.residents.lengthen(rows)

    def admit(self, kind: int, cells: np.ndarray) -> np.ndarray:
        """The rows of new agents, for whom there is room."""
        counts, count = self.counts, len(cells)
        rows = self.order[counts.size : counts.size + count].astype(np.intp)
        self.id[rows] = np.arange(counts.last_id + 1, counts.last_id + 1 + count)
        self.kind[rows], self.place[rows] = kind, cells
        counts.size, counts.last_id = counts.size + count, counts.last_id + count
        self.totals[kind] += count
        self.residents.forget(kind)
        return rows

    @rule
    def total(self) -> int:
        return self.counts.size - self.counts.deaths

    @rule
    def _first(self) -> tuple[int, int]:
        return 0, self.counts.size  # those born during the loop are left out

    @rule
    def _following(self, cursor: tuple[int, int]) -> tuple[int, tuple[int, int]] | None:
        for turn in range(cursor[0], cursor[1]):
            row = integer(self.order[np.uint64(turn)])
            if self.place[row] >= 0:
                return row, (turn + 1, cursor[1])
        return None

    @rule
    def move(self, row: int, cell: int) -> None:
        row, cell = checked(row, len(self.place), NO_SUCH_AGENT), checked(cell, len(self.closed), NO_SUCH_CELL)
        if checking() and self.place[row] < 0:
            raise IndexError("an agent that has died cannot move")
        if checking() and self.closed[cell]:
            raise IndexError("an agent cannot stand in a wall")
        if cell != self.place[row]:
            self.residents.require_room(self, cell)
        self.residents.moved(row, integer(self.kind[np.uint64(row)]), integer(self.place[row]), cell)
        self.place[row] = cell

    @rule
    def arrive(self, kind: int, cell: int) -> int:
        """The row of a newborn, which still holds the values of its last occupant."""
        counts = self.counts
        if counts.size >= len(self.order):
            raise InputError("more agents were born in one tick than the model's births_per_agent allows")
        self.residents.require_room(self, cell)
        row = integer(self.order[np.uint64(counts.size)])
        counts.size += 1
        counts.last_id += 1
        self.totals[kind] += 1
        self.id[row], self.kind[row], self.place[row] = counts.last_id, kind, cell
        self.residents.moved(row, kind, integer(NOWHERE), cell)
        return row

    @rule
    def depart(self, row: int) -> None:
        """The row is not reused before the next tick."""
        kind = integer(self.kind[row])
        self.residents.moved(row, kind, integer(self.place[row]), integer(NOWHERE))
        self.place[row] = NOWHERE
        self.totals[kind] -= 1
        self.counts.deaths += 1

    @rule
    def free_rows_of_dead(self) -> None:
        if self.counts.deaths:
            order, living = self.order, np.uint64(0)
            for turn in range(self.counts.size):  # with no branch, which the processor could not predict
                row = order[turn]
                order[turn], order[living] = order[living], row
                living += np.uint64(self.place[row] >= 0)
            self.counts.size, self.counts.deaths = living, 0

    @guarded_rule
    def shuffle(self, stream: Stream) -> None:
        """Fisher and Yates: every order is equally likely."""
        order, words = self.order, words_of(stream)
        for turn in range(1, self._size_within(order)):
            word, words = after(words)
            other = np.uint64(int(fraction(word) * (turn + 1)))
            order[turn], order[other] = order[other], order[turn]
        stream[0], stream[1], stream[2], stream[3] = words

    @guarded_rule
    def sort_by_kind(self) -> None:
        """Within a kind, the order stays as it was."""
        order, done, size = self.order, np.uint64(0), min(self._size_within(self.order), self._size_within(self.spare))
        for kind in range(len(self.totals) - 1):
            later = np.uint64(0)
            for turn in range(done, np.uint64(size)):
                order[done] = self.spare[later] = row = order[turn]
                is_later = np.uint64(self._kind_of(row) != kind)
                done, later = done + np.uint64(1) - is_later, later + is_later
            for index in range(later):
                order[done + index] = self.spare[index]

    @rule
    def _size_within(self, rows: np.ndarray) -> int:
        return checked(self.counts.size, len(rows) + 1, "the count of the rows in use has been overwritten")

    @rule
    def _kind_of(self, row: Any) -> Any:
        return self.kind[row]
