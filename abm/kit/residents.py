"""Who stands where, for the rules of a GridModel: moving, breeding, dying and looking around.

Users' rules call these, so each checks the rows and cells that it is given.
"""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from abm.engine.rules import rule
from abm.engine.streams import Stream, below, next_word
from abm.engine.struct import Struct
from abm.errors import InputError
from abm.kit.population import birth

# Not -1, which as an index would quietly give the last agent or cell. These are out of range in any array.
NOBODY = GONE = -(2**31)  # the row of no agent, and the place of a dead one
as_index: Any = np.int64  # with one type for all rows and cells, a rule that takes them is compiled once
ENTRY = np.dtype([(name, np.int32) for name in ("kind", "cell", "next", "previous")])


class Residents(Struct):
    """A linked list of the agents of each kind in each cell, so that a move costs the same in any crowd."""

    def __init__(self, cells: int, kinds: int) -> None:
        self.entries = np.zeros(0, ENTRY)  # [row]
        self.first = np.full((cells, kinds), NOBODY, np.int32)
        self.counts = np.zeros((cells, kinds), np.int32)
        self.totals = np.zeros(kinds, np.int64)

    @rule
    def enter(self, row: int, kind: int, cell: int) -> None:
        entry, follower = self.entries[row], self.first[cell, kind]
        entry.kind, entry.cell, entry.next, entry.previous = kind, cell, follower, NOBODY
        if follower != NOBODY:
            self.entries[follower].previous = row
        self.first[cell, kind] = row
        self.counts[cell, kind] += 1
        self.totals[kind] += 1

    @rule
    def leave(self, row: int) -> None:
        entry = self.entries[row]
        if entry.next != NOBODY:
            self.entries[entry.next].previous = entry.previous
        if entry.previous != NOBODY:
            self.entries[entry.previous].next = entry.next
        else:
            self.first[entry.cell, entry.kind] = entry.next
        self.counts[entry.cell, entry.kind] -= 1
        self.totals[entry.kind] -= 1
        entry.cell = GONE

    @rule
    def require_cell(self, cell: int) -> None:
        if cell < 0 or cell >= len(self.counts):
            raise IndexError("there is no such cell. Cells count from 0, and a dead agent has none")

    @rule
    def is_listed(self, row: int) -> bool:
        if row < 0 or row >= len(self.entries):
            raise IndexError("there is no such agent. In an empty cell, pick gives NOBODY")
        return self.entries[row].cell != GONE


@dataclasses.dataclass
class Herd(Struct):
    """The living agents of one kind, as rules see them."""

    residents: Residents
    kind: int

    @rule
    def total(self) -> int:
        return self.residents.totals[self.kind]

    @rule
    def has(self, row: int) -> bool:
        return self.residents.is_listed(row) and self.residents.entries[row].kind == self.kind

    @rule
    def count(self, cell: int) -> int:
        self.residents.require_cell(cell)
        return self.residents.counts[cell, self.kind]

    @rule
    def member(self, cell: int, index: int) -> int:
        """The row of one of those in the cell, counting from the latest to arrive."""
        if index < 0 or index >= self.count(cell):
            raise IndexError("the cell has no such member")
        row = self.residents.first[cell, self.kind]
        for _ in range(index):
            row = self.residents.entries[row].next
        return as_index(row)

    @rule
    def pick(self, cell: int, stream: Stream) -> int:
        """The row of one of those in the cell, all equally likely, or NOBODY."""
        count = self.count(cell)
        return self.member(cell, below(count, stream)) if count else NOBODY


@rule
def move(state: Any, row: int, cell: int) -> None:
    residents = state.residents
    residents.require_cell(cell)
    if not residents.is_listed(row):
        raise IndexError("an agent that has died cannot move")
    residents.leave(row)
    residents.enter(row, as_index(residents.entries[row].kind), cell)
    state.place[row] = cell


@rule
def spawn(state: Any, row: int) -> int:
    """The row of a newborn copy of the agent, in the same cell. It acts from the next tick."""
    if not state.residents.is_listed(row):
        raise IndexError("an agent that has died cannot spawn")
    parent = state.residents.entries[row]
    child = arrive(state, as_index(parent.kind), as_index(parent.cell))
    state.agents[child] = state.agents[row]
    state.agents[child].born = state.clock[0] + 1
    return child


@rule
def die(state: Any, row: int) -> None:
    if state.residents.is_listed(row):
        state.residents.leave(row)
        state.place[row] = GONE


@rule
def random_neighbour(state: Any, cell: int) -> int:
    """One of the cells around, all equally likely. The only cell of a grid is its own neighbour."""
    state.residents.require_cell(cell)
    around = state.neighbours.row(cell)
    return around[below(len(around), state.stream)] if len(around) else cell


@rule
def best_neighbour(state: Any, cell: int, score: Callable[[Any, int], float]) -> int:
    """The cell around for which the rule `score(state, cell)` is highest. A tie is settled at random."""
    state.residents.require_cell(cell)
    around = state.neighbours.row(cell)
    best, best_score, best_luck = cell, -np.inf, np.uint64(0)
    for index in range(len(around)):
        other = as_index(around[index])
        value, luck = score(state, other) * 1.0, next_word(state.stream)
        wins = (value > best_score) | ((value == best_score) & (luck >= best_luck))  # no branch to mispredict
        best, best_score, best_luck = (other, value, luck) if wins else (best, best_score, best_luck)
    return best


@rule
def arrive(state: Any, kind: int, cell: int) -> int:
    row = as_index(birth(state, cell))
    state.residents.enter(row, kind, cell)
    return row


@rule
def sort_turns_by_kind(state: Any) -> None:
    """The swaps depend on kinds alone, so the order within each kind stays as random as it was."""
    order, entries, done = state.population.order, state.residents.entries, 0
    for kind in range(len(state.residents.totals) - 1):
        for turn in range(done, state.population.size[0]):
            row = order[turn]
            order[turn], order[done] = order[done], row
            done += entries[row].kind == kind


@rule
def check_places(state: Any) -> None:
    for turn in range(state.population.size[0]):
        row = state.population.order[turn]
        if state.place[row] != state.residents.entries[row].cell:
            raise InputError("a rule has changed state.place. In a GridModel, use abm.move, abm.spawn and abm.die")
