"""Who meets whom: remembered relatives and strangers when well mixed, and neighbours on the grid.

A search that finds no one returns the seeker's own row. Where a rule says & or | for `and` or `or`, it spares the
processor a branch that it could not predict.
"""

from typing import Any

import numpy as np

from abm import GridPlaces, below, is_alive, prefetch_row, rule, uniform
from abm.models.kinship.altruism import is_parent

CACHED_ROWS = 20_000  # about as many as fit in a processor's cache
MOST_FETCHED = 4


def strips_around(grid: GridPlaces) -> np.ndarray:
    """Each cell's neighbourhood, as three ranges of cells: [cell, strip, start or end]. Off the grid, one is empty."""
    x, y = grid.xy(np.arange(len(grid))).T
    columns = np.stack([np.maximum(x - 1, 0), np.minimum(x + 2, grid.width)], axis=-1)
    rows = y[:, None] + np.arange(-1, 2)
    return np.clip(rows[:, :, None] * grid.width + columns[:, None, :], 0, len(grid)).astype(np.uint32)


@rule
def take_census(state: Any) -> None:
    """Sort the living by cell, at dawn. All day, meetings and food go by this, so an early turn gains nothing."""
    first, residents = state.first_resident, state.residents.records
    for cell in range(len(first)):
        first[cell] = 0
    for cell in state.place:
        first[cell] += 1
    for cell in range(1, len(first)):
        first[cell] += first[cell - 1]
    for row in state.population:  # each cell fills from its end, which leaves `first` at its start
        first[state.place[row]] -= 1
        residents[first[state.place[row]]] = row
    for cell in range(len(state.crowd)):
        state.crowd[cell] = 0
        for strip in range(3):
            state.crowd[cell] += first[state.strips[cell, strip, 1]] - first[state.strips[cell, strip, 0]]


@rule
def find_neighbour(state: Any, row: int) -> int:
    """Anyone who lived in the neighbourhood at dawn, all equally likely, unless it has died since."""
    if state.params.spatial:
        other = _resident_near(state, row)
    else:
        other = int(state.residents.records[below(state.crowd[0], state.stream)])
    return other if state.place[other] >= 0 else row


@rule
def find_company(state: Any, row: int) -> int:
    """Whom it meets, and might help."""
    if not state.params.spatial and uniform(state.stream) < state.params.relative_chance:
        return _relative(state, row, below(state.agents[row].memories, state.stream))
    return find_neighbour(state, row)


@rule
def fetch_relatives(state: Any, row: int) -> None:
    """For speed alone. In a large population each relative is a wait for memory, and this makes the waits overlap."""
    if len(state.place) > CACHED_ROWS:
        for memory in range(min(state.agents[row].memories, MOST_FETCHED)):
            other = state.relatives[row, memory].row
            prefetch_row((state.population.records, state.population.id, state.population.place), other)


@rule
def introduce(state: Any, child: int, parent_row: int) -> None:
    """A newborn gets to know the grandparents and siblings whom this parent remembers."""
    parent = state.agents[parent_row]
    for memory in range(parent.memories):
        row = _relative(state, parent_row, memory)
        other = state.agents[row]
        is_close = is_parent(other.id, parent) | is_parent(parent.id, other)
        if is_close and not (is_parent(other.id, state.agents[child]) | _remembers(state, child, row)):
            acquaint(state, child, row)


@rule
def acquaint(state: Any, one: int, other: int) -> None:
    _remember(state, one, other)
    _remember(state, other, one)


@rule
def _resident_near(state: Any, row: int) -> int:
    cell, first = state.place[row], state.first_resident
    if state.crowd[cell] == 0:  # the seeker has been moved here since dawn
        return row
    # Count along the strips, and jump over the residents of the cells between them.
    found = first[state.strips[cell, 0, 0]] + below(state.crowd[cell], state.stream)
    for strip in range(2):
        end, next_start = first[state.strips[cell, strip, 1]], first[state.strips[cell, strip + 1, 0]]
        found += (found >= end) * (next_start - end)
    return int(state.residents.records[found])


@rule
def _relative(state: Any, row: int, memory: int) -> int:
    relative = state.relatives[row, memory]
    found = (memory < state.agents[row].memories) & is_alive(state, relative.row, relative.id)
    return int(relative.row) if found else row


@rule
def _remembers(state: Any, row: int, other: int) -> bool:
    found = False
    for memory in range(state.agents[row].memories):
        found |= state.relatives[row, memory].id == state.agents[other].id
    return found


@rule
def _remember(state: Any, row: int, other: int) -> None:
    """In place of the oldest memory, once all are in use."""
    me = state.agents[row]
    memory = state.relatives[row, me.next_memory]
    memory.row, memory.id = other, state.agents[other].id
    me.memories = max(me.memories, me.next_memory + 1)
    me.next_memory = (me.next_memory + 1) * (me.next_memory + 1 < state.params.remembered)
