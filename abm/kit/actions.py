"""What a rule can do to agents and to the run: move, breed, die and stop."""

import math
from typing import Any

from abm.engine.checks import checked, checking, integer
from abm.engine.rules import rule
from abm.kit.population import NO_SUCH_AGENT
from abm.spaces.hops import NO_SUCH_CELL


@rule
def move(state: Any, row: int, cell: Any) -> None:
    """To a cell, or in continuous space to a point (x, y)."""
    state.place[row] = cell


@rule
def spawn(state: Any, row: int, partner: int | None = None, cell: int | None = None) -> int:
    """The row of a newborn copy of the agent, in the same place unless a cell is given. It acts from the next tick.

    Each gene comes from the agent or from its partner. Then the kind's `birth_rule` runs.
    """
    population = state.population
    mother = checked(row, len(population.place), NO_SUCH_AGENT)
    father = mother if partner is None else checked(partner, len(population.place), NO_SUCH_AGENT)
    if checking() and (population.place[mother] < 0 or population.place[father] < 0):
        raise IndexError("an agent that has died cannot spawn")
    home = integer(population.place[mother]) if cell is None else checked(cell, len(population.closed), NO_SUCH_CELL)
    if cell is not None and population.closed[home]:
        raise IndexError("an agent cannot stand in a wall")
    child = population.arrive(integer(population.kind[mother]), home)
    population.residents.born(population, child, mother)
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
def forward(state: Any, row: int, distance: float) -> None:
    """In continuous space: along the agent's heading, which is the vector (dx, dy)."""
    me, (x, y) = state.agents[row], state.place[row]
    state.place[row] = x + distance * me.dx, y + distance * me.dy


@rule
def turn(state: Any, row: int, angle: float) -> None:
    """By an angle in radians, from the x axis toward the y axis."""
    me, cosine, sine = state.agents[row], math.cos(angle), math.sin(angle)
    me.dx, me.dy = cosine * me.dx - sine * me.dy, sine * me.dx + cosine * me.dy
