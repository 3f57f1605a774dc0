"""What rival colonies add to the walk in walking/rules.py: their own automata and objectives, and their traffic."""

from typing import Any

import numpy as np

import abm
from abm import InputError
from abm.models.colonies.roads import add_flow
from abm.models.walking.rules import end_of, link_from, number
from abm.models.walking.rules import step_ant as step_ant


@abm.rule
def nest_and_food(state: Any, row: int) -> tuple[int, int]:
    ant = state.agents[row]
    return number(ant.nest), number(ant.food)


@abm.rule
def slot(state: Any, row: int, place: int) -> int:
    return number(state.agents[row].colony) * len(state.route) + place


@abm.rule
def weighted_cost(state: Any, row: int, link: int) -> float:
    """The link's attributes and its delay, as the objective of the ant's colony weighs them."""
    colony = state.agents[row].colony
    return state.fixed_cost[colony, link] + state.congestion[colony] * state.felt_delay.values[link]


@abm.rule
def ask_automaton(state: Any, row: int, place: int) -> int:
    return abm.choose(state, row, place, stream=state.agents[row].dice)


@abm.rule
def set_out(state: Any, row: int) -> None:
    """An ant has habits: it throws the same numbers as on its last trip, unless it explored then.

    It still takes each link with the automaton's probability, but changes route only as that changes. If all
    threw afresh on every trip, chance alone would keep the flows of a congested city 1% from equilibrium.
    """
    ant = state.agents[row]
    for word in range(len(ant.dice)):
        ant.dice[word] = ant.habit[word] = ant.dice[word] if ant.explored else ant.habit[word]


@abm.rule
def move_load(state: Any, row: int, hops: int, cost: float) -> None:
    """The ant's load moves to the route just walked. Scouts travel light: their detours are not traffic."""
    ant = state.agents[row]
    if len(state.fronts.candidate) > 1:
        offer_to_front(state, row, hops)
    if (ant.hops == 0 or not ant.explored) and is_new_route(state, row, hops):
        drop_route(state, row)
        note_route(state, row, hops, state.loaded_route[row])
        ant.hops = hops
        carry(state, row, ant.load)


@abm.rule
def is_new_route(state: Any, row: int, hops: int) -> bool:
    for hop in range(hops):
        if state.loaded_route[row, hop] != state.exit[row, state.route[hop]]:
            return True
    return state.agents[row].hops != hops


@abm.rule
def note_route(state: Any, row: int, hops: int, actions: np.ndarray) -> None:
    for hop in range(hops):
        actions[hop] = state.exit[row, state.route[hop]]


@abm.rule
def carry(state: Any, row: int, load: float) -> None:
    ant = state.agents[row]
    here = number(ant.nest)
    for action in state.loaded_route[row, : ant.hops]:
        link = link_from(state, here, number(action))
        add_flow(state, ant.colony, link, load)
        here = end_of(state, link)


@abm.rule
def drop_route(state: Any, row: int) -> None:
    carry(state, row, -state.agents[row].load)
    state.agents[row].hops = 0


@abm.rule
def offer_to_front(state: Any, row: int, hops: int) -> None:
    fronts, front = state.fronts, state.agents[row].front
    for attribute in range(len(fronts.candidate)):
        total = 0.0
        for link in state.route_links[:hops]:
            total += fronts.attributes[link, attribute]
        fronts.candidate[attribute] = total
    path = fronts.admit(front)
    if path >= 0:
        note_route(state, row, hops, fronts.actions[front, path])


@abm.rule
def refuse_birth(state: Any, child: int, parents: tuple[int, int]) -> None:
    raise InputError("a colony's trips are shared out among its first ants, so they cannot breed")


@abm.rule
def survey(state: Any, paid: np.ndarray) -> None:
    """Add up what each colony's trips cost it. A route that has been closed is dropped."""
    for row in state.population:
        ant, cost, is_open = state.agents[row], 0.0, True
        here = number(ant.nest)
        for action in state.loaded_route[row, : ant.hops]:
            link = link_from(state, here, number(action))
            is_open &= state.way[slot(state, row, here), number(action)] > 0
            cost += state.errand.cost_rule(state, row, link)
            here = end_of(state, link)
        if is_open:
            paid[ant.colony] += ant.load * cost
        else:
            drop_route(state, row)
