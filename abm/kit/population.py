"""Births and deaths, for rules: which rows are in use, by whom, and in what order they take their turns.

A row is only storage. Turns and random picks go through `order`, so the rows that agents get never change a run.
The rules here take a state with `stream`, `place` and `population`.
"""

from typing import Any

import numpy as np

from abm.engine.rules import rule
from abm.engine.streams import below
from abm.engine.struct import Struct
from abm.errors import InputError
from abm.spaces.places import NOWHERE


class Population(Struct):
    """The founders have the first rows, and the ids from 1 up."""

    def __init__(self, founders: int) -> None:
        self.id = np.arange(1, founders + 1)  # [row]: its occupant, or the last one. Rows are reused, ids never.
        self.order = np.arange(founders, dtype=np.uint32)  # every row: first those in use, in turn order, then the free
        self.size = np.array([founders])  # [0]: the rows in use. Within a tick, that includes its newborn and its dead.
        self.last_id = np.array([founders])


@rule
def birth(state: Any, place: int) -> int:
    """The row of a new agent, which acts from the next tick. It may hold a dead agent's values: set them all."""
    population = state.population
    if population.size[0] == len(population.order):
        raise InputError("more agents were born in one tick than the model's births_per_agent allows")
    row = population.order[population.size[0]]
    population.size[0] += 1
    population.last_id[0] += 1
    population.id[row] = population.last_id[0]
    state.place[row] = place
    return row


@rule
def death(state: Any, row: int) -> None:
    """The agent takes no more turns. Its row is not reused before the next tick."""
    state.place[row] = NOWHERE


@rule
def is_alive(state: Any, row: int, agent_id: int) -> bool:
    """To remember an agent beyond this tick, keep both its row and its id, and ask this before using the row."""
    return (state.population.id[row] == agent_id) & (state.place[row] > NOWHERE)


@rule
def free_rows_of_dead(state: Any) -> None:
    order, living = state.population.order, 0
    for turn in range(state.population.size[0]):
        if state.place[order[turn]] > NOWHERE:
            order[living], order[turn] = order[turn], order[living]
            living += 1
    state.population.size[0] = living


@rule
def shuffle_turns(state: Any) -> None:
    """Fisher and Yates: every order is equally likely."""
    order = state.population.order
    for turn in range(1, state.population.size[0]):
        other = below(turn + 1, state.stream)
        order[turn], order[other] = order[other], order[turn]
