"""How a rule looks around, with the same words in each space. A place is a cell, a node's number, or a point."""

from collections.abc import Callable
from typing import Any

import numpy as np

from abm.engine.checks import checked, integer
from abm.engine.rules import rule
from abm.engine.streams import below, next_word
from abm.spaces.hops import NO_SUCH_CELL
from abm.spaces.nearby import NearbyCells
from abm.spaces.places import NOWHERE

TRIES = 100  # at random, before the search for an empty cell goes through them all


@rule
def random_neighbour(state: Any, cell: int) -> int:
    """One of the cells around, all equally likely. A cell with none around is its own neighbour."""
    cell = checked(cell, len(state.population.closed), NO_SUCH_CELL)
    around = state.neighbours.row(cell)
    return integer(around[below(len(around), state.stream)]) if len(around) else cell


@rule
def best_neighbour(state: Any, cell: int, score: Callable[[Any, int], float]) -> int:
    """The cell around for which the rule `score(state, cell)` is highest. A tie is settled at random."""
    cell = checked(cell, len(state.population.closed), NO_SUCH_CELL)
    around = state.neighbours.row(cell)
    best, best_score, best_luck = cell, -np.inf, np.uint64(0)
    for index in range(len(around)):
        other = integer(around[index])
        value, luck = score(state, other) * 1.0, next_word(state.stream)
        wins = (value > best_score) | ((value == best_score) & (luck >= best_luck))  # no branch to mispredict
        best, best_score, best_luck = (other, value, luck) if wins else (best, best_score, best_luck)
    return best


@rule
def cells_near(state: Any, cell: int, radius: int) -> Any:
    """For a loop over the other open cells within the radius."""
    return NearbyCells(state._space, state.population.closed, integer(cell), radius)


@rule
def crowd(state: Any, cell: int) -> int:
    """How many agents of all kinds are in the cell."""
    return state.population.residents.crowd(state.population, cell)


@rule
def random_empty_cell(state: Any) -> int:
    """One that is open and holds no one, all equally likely. If there is none, NOWHERE."""
    cells, chosen, seen = len(state.population.closed), NOWHERE, 0
    for attempt in range(TRIES + cells):
        cell = below(cells, state.stream) if attempt < TRIES else attempt - TRIES
        if not (crowd(state, cell) | state.population.closed[cell]):
            if attempt < TRIES:
                return cell
            seen += 1
            chosen = chosen if below(seen, state.stream) else cell
    return chosen


@rule
def xy(state: Any, cell: int) -> tuple[int, int]:
    return state._space.xy(cell)


@rule
def cell_at(state: Any, x: int, y: int) -> int:
    """Off the grid that is NOWHERE, but a torus wraps round."""
    return state._space.cell_at(x, y)


@rule
def offset(state: Any, start: Any, end: Any) -> Any:
    """(dx, dy) from one place to another. On a torus, the shorter way."""
    return state._space.offset(start, end)


@rule
def distance(state: Any, start: Any, end: Any) -> Any:
    """The fewest moves, or FAR if there is no way. In continuous space, the straight line."""
    return state._space.distance(start, end)


@rule
def step_toward(state: Any, cell: int, goal: int) -> int:
    """The next cell on a shortest way, or this one if it is the goal or there is no way. Ties are settled at random."""
    best, least, tied = integer(cell), state._space.distance(cell, goal), 0
    for other in state.neighbours.row(cell):
        left = state._space.distance(integer(other), goal)
        if left < least or (left == least and tied):
            tied = tied + 1 if left == least else 1
            best, least = best if below(tied, state.stream) else integer(other), left
    return best
