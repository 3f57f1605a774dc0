"""The errand of every ant: one nest, one food, and links of fixed cost. The walk itself is in walking/rules.py."""

from typing import Any

import abm
from abm.models.walking import rules as walk
from abm.models.walking.rules import step_ant as step_ant


@abm.rule
def nest_and_food(state: Any, row: int) -> tuple[int, int]:
    return state.ends


@abm.rule
def slot(state: Any, row: int, place: int) -> int:
    return place


@abm.rule
def link_cost(state: Any, row: int, link: int) -> float:
    return state.cost.values[link]


@abm.rule
def ask_automaton(state: Any, row: int, place: int) -> int:
    return abm.choose(state, row, place)


@abm.rule
def set_out(state: Any, row: int) -> None:
    """These ants take nothing from one trip to the next."""


@abm.rule
def note_best_route(state: Any, row: int, hops: int, cost: float) -> None:
    """For the metrics. No ant reads it."""
    if cost < state.least_cost:
        state.least_cost, state.best_hops = cost, hops
        for hop in range(hops):
            state.best_route[hop] = state.route_links[hop]


@abm.rule
def hatch(state: Any, child: int, parents: tuple[int, int]) -> None:
    """If a subclass lets ants breed, the child sets out from the nest with no marks."""
    state.agents[child].trip = 0
    walk.start_trip(state, child)
