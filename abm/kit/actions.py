"""What a rule can do to agents and to the run: move, breed, die, look around and stop."""

from collections.abc import Callable
from typing import Any

import numpy as np

from abm.engine.checks import checked, checking, integer
from abm.engine.rules import rule
from abm.engine.streams import below, next_word
from abm.kit.population import NO_SUCH_AGENT, NO_SUCH_CELL


@rule
def move(state: Any, row: int, cell: int) -> None:
    state.population.move(row, cell)


@rule
def spawn(state: Any, row: int, partner: int | None = None) -> int:
    """The row of a newborn copy of the agent, in the same cell. It acts from the next tick.

    Each gene comes from the agent or from its partner. Then the kind's `birth_rule` runs.
    """
    population = state.population
    mother = checked(row, len(population.place), NO_SUCH_AGENT)
    father = mother if partner is None else checked(partner, len(population.place), NO_SUCH_AGENT)
    if checking() and (population.place[mother] < 0 or population.place[father] < 0):
        raise IndexError("an agent that has died cannot spawn")
    child = population.arrive(integer(population.kind[mother]), integer(population.place[mother]))
    population.records[child] = population.records[mother]
    population.records[child].born = now(state)
    state._kinds.at_birth(state, child, (mother, father))
    return child


@rule
def die(state: Any, row: int) -> None:
    """The kind's `death_rule` runs first. Dying again does nothing."""
    population = state.population
    row = checked(row, len(population.place), NO_SUCH_AGENT)
    if population.place[row] >= 0:
        state._kinds.at_death(state, row)
        population.depart(row)


@rule
def is_alive(state: Any, row: int, agent_id: int) -> bool:
    """To remember an agent beyond this tick, keep its row and `state.population.id[row]`, and ask this before use."""
    population = state.population
    row = checked(row, len(population.place), NO_SUCH_AGENT)
    return (population.id[row] == agent_id) & (population.place[row] >= 0)


@rule
def now(state: Any) -> int:
    """The tick under way, counting from 1. Between ticks, the last one."""
    return state.clock[0] + state.population.counts.in_tick


@rule
def stop(state: Any) -> None:
    """End the run when this tick is over."""
    state.population.counts.stopped = 1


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
