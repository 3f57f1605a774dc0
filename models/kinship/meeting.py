"""Who meets whom: remembered relatives and strangers when well mixed, and neighbours on the grid."""

from typing import Any

from numpy import intp

from abm.engine.places import NOWHERE
from abm.engine.population import is_alive
from abm.engine.rules import rule
from abm.engine.streams import below, uniform
from abm.models.kinship.altruism import royalty
from abm.models.kinship.state import State

NO_ONE = -1  # in place of a row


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
        crowd = 0
        for link in range(state.first_nearby[cell], state.first_nearby[cell + 1]):
            crowd += first[state.nearby[link] + 1] - first[state.nearby[link]]
        state.crowd[cell] = crowd


@rule
def cells_nearby(state: State, cell: int) -> int:
    """A neighbourhood is a cell and the eight around it, or fewer at an edge."""
    return state.first_nearby[cell + 1] - state.first_nearby[cell]


@rule
def find_neighbour(state: State, row: int) -> int:
    """Anyone in the neighbourhood, all equally likely. It is no one if that is the seeker, or has died today."""
    cell, first = state.place[row], state.first_resident
    pick, found = below(state.crowd[cell], state.stream), -1
    for link in range(state.first_nearby[cell], state.first_nearby[cell + 1]):
        start, end = first[state.nearby[link]], first[state.nearby[link] + 1]
        found = start + pick if 0 <= pick < end - start else found
        pick -= end - start
    other = state.residents[found] if found >= 0 else row
    return other if other != row and state.place[other] != NOWHERE else NO_ONE


@rule
def find_company(state: State, row: int) -> int:
    """Whom it meets, and might help."""
    if not state.params.spatial and uniform(state.stream) < state.params.relative_chance:
        return _relative(state, row, below(_known(state, row), state.stream))
    return find_neighbour(state, row)


@rule
def introduce(state: State, child: int, mother: int, father: int) -> None:
    """A newborn and its close relatives learn of each other: those whom its parents remember, and its parents."""
    parents: Any = intp(mother), intp(father)  # Numba loops only over a tuple of one type
    for parent in parents:
        for memory in range(_known(state, parent)):
            other = _relative(state, parent, memory)
            if other == NO_ONE or other in parents or _remembers(state, child, other):
                continue
            if royalty(state.individuals[child], state.individuals[other], state.params) > 0:
                _remember(state, child, other)
                _remember(state, other, child)
    for parent in parents:
        _remember(state, child, parent)
        _remember(state, parent, child)


@rule
def _known(state: State, row: int) -> int:
    return min(state.individuals[row].relatives_met, state.params.remembered)


@rule
def _relative(state: State, row: int, memory: int) -> int:
    relative = state.relatives[row, memory]
    return relative.row if memory < _known(state, row) and is_alive(state, relative.row, relative.id) else NO_ONE


@rule
def _remembers(state: State, row: int, other: int) -> bool:
    found = False
    for memory in range(_known(state, row)):
        found |= state.relatives[row, memory].id == state.individuals[other].id
    return found


@rule
def _remember(state: State, row: int, other: int) -> None:
    oldest = state.relatives[row, state.individuals[row].relatives_met % state.params.remembered]
    oldest.row, oldest.id = other, state.individuals[other].id
    state.individuals[row].relatives_met += 1
