"""Who meets whom: remembered relatives and strangers when well mixed, and neighbours on the grid.

A search that finds no one returns the seeker's own row. Where a rule says & or | for `and` or `or`, it spares the
processor a branch that it could not predict.
"""

import numpy as np

from abm.engine.prefetch import prefetch_row
from abm.engine.rules import rule
from abm.engine.streams import below, uniform
from abm.kit.population import is_alive
from abm.models.kinship.altruism import is_parent
from abm.models.kinship.state import State
from abm.spaces.places import NOWHERE, GridPlaces

CACHED_ROWS = 20_000  # about as many as fit in a processor's cache
MOST_FETCHED = 4


def strips_around(grid: GridPlaces) -> np.ndarray:
    """Each cell's neighbourhood, as three ranges of cells: [cell, strip, start or end]. Off the grid, one is empty."""
    x, y = grid.xy(np.arange(len(grid))).T
    columns = np.stack([np.maximum(x - 1, 0), np.minimum(x + 2, grid.width)], axis=-1)
    rows = y[:, None] + np.arange(-1, 2)
    return np.clip(rows[:, :, None] * grid.width + columns[:, None, :], 0, len(grid)).astype(np.uint32)


@rule
def take_census(state: State) -> None:
    """Sort the living by cell, at dawn. All day, meetings and food go by this, so an early turn gains nothing."""
    order, size, first = state.population.order, state.population.size[0], state.first_resident
    for cell in range(len(first)):
        first[cell] = 0
    for turn in range(size):
        first[state.place[order[turn]]] += 1
    for cell in range(1, len(first)):
        first[cell] += first[cell - 1]
    for turn in range(size):  # each cell fills from its end, which leaves `first` at its start
        cell = state.place[order[turn]]
        first[cell] -= 1
        state.residents[first[cell]] = order[turn]
    for cell in range(len(state.crowd)):
        state.crowd[cell] = 0
        for strip in range(3):
            state.crowd[cell] += first[state.strips[cell, strip, 1]] - first[state.strips[cell, strip, 0]]


@rule
def cells_nearby(state: State, cell: int) -> int:
    """A neighbourhood is a cell and the eight around it, or fewer at an edge."""
    return state.first_nearby[cell + 1] - state.first_nearby[cell]


@rule
def find_neighbour(state: State, row: int) -> int:
    """Anyone who lived in the neighbourhood at dawn, all equally likely, unless it has died since."""
    other = _resident_near(state, row) if state.params.spatial else state.residents[below(state.crowd[0], state.stream)]
    return other if state.place[other] != NOWHERE else row


@rule
def find_company(state: State, row: int) -> int:
    """Whom it meets, and might help."""
    if not state.params.spatial and uniform(state.stream) < state.params.relative_chance:
        return _relative(state, row, below(state.individuals[row].memories, state.stream))
    return find_neighbour(state, row)


@rule
def fetch_relatives(state: State, row: int) -> None:
    """For speed alone. In a large population each relative is a wait for memory, and this makes the waits overlap."""
    if len(state.place) > CACHED_ROWS:
        for memory in range(min(state.individuals[row].memories, MOST_FETCHED)):
            other = state.relatives[row, memory].row
            prefetch_row(state.individuals, other)
            prefetch_row(state.population.id, other)
            prefetch_row(state.place, other)


@rule
def introduce(state: State, child: int, parent_row: int) -> None:
    """A newborn gets to know the grandparents and siblings whom this parent remembers."""
    parent = state.individuals[parent_row]
    for memory in range(parent.memories):
        row = _relative(state, parent_row, memory)
        other = state.individuals[row]
        is_close = is_parent(other.id, parent) | is_parent(parent.id, other)
        if is_close and not (is_parent(other.id, state.individuals[child]) | _remembers(state, child, row)):
            acquaint(state, child, row)


@rule
def acquaint(state: State, one: int, other: int) -> None:
    _remember(state, one, other)
    _remember(state, other, one)


@rule
def _resident_near(state: State, row: int) -> int:
    cell, first = state.place[row], state.first_resident
    if state.crowd[cell] == 0:  # the seeker has been moved here since dawn
        return row
    # Count along the strips, and jump over the residents of the cells between them.
    found = first[state.strips[cell, 0, 0]] + below(state.crowd[cell], state.stream)
    for strip in range(2):
        end, next_start = first[state.strips[cell, strip, 1]], first[state.strips[cell, strip + 1, 0]]
        found += (found >= end) * (next_start - end)
    return state.residents[found]


@rule
def _relative(state: State, row: int, memory: int) -> int:
    relative = state.relatives[row, memory]
    found = (memory < state.individuals[row].memories) & is_alive(state, relative.row, relative.id)
    return relative.row if found else row


@rule
def _remembers(state: State, row: int, other: int) -> bool:
    found = False
    for memory in range(state.individuals[row].memories):
        found |= state.relatives[row, memory].id == state.individuals[other].id
    return found


@rule
def _remember(state: State, row: int, other: int) -> None:
    """In place of the oldest memory, once all are in use."""
    me = state.individuals[row]
    memory = state.relatives[row, me.next_memory]
    memory.row, memory.id = other, state.individuals[other].id
    me.memories = max(me.memories, me.next_memory + 1)
    me.next_memory = (me.next_memory + 1) * (me.next_memory + 1 < state.params.remembered)
