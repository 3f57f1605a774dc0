"""One ant's tick: take a link, and on reaching the food, teach the automata along the way."""

import math
from typing import Any, NamedTuple

import numpy as np

from abm.engine.rules import rule
from abm.engine.streams import Stream, uniform
from abm.engine.table import Row, Table
from abm.learners.base import Learner, draw
from abm.learners.outcome import TERMINAL
from abm.learners.policy import checked_choice

ANT = np.dtype(
    [
        ("came_from", "i8"),  # the place it has just left; at the start of a trip, the nest
        ("trip", "i8"),  # marks the places it visits; counts from 1 to LAST_TRIP, and starts over
        ("wandering", "i8"),  # random steps still to take
        ("patience", "f8"),  # steps before it gives up on this trip
        ("last_hops", "i8"),  # the length of its last route
    ]
)
LAST_TRIP = 255  # marks are single bytes, as every ant has one for every place


class State(NamedTuple):
    clock: np.ndarray
    stream: Stream
    # The ground. Action a in a place takes the link start[place] + a.
    start: np.ndarray
    target: np.ndarray  # [link]
    cost: np.ndarray  # [link]
    way: Table  # [place, action]: 1, or 0 if closed or found to be a dead end
    nest: int
    food: int
    one_way: bool
    # The ants.
    place: np.ndarray  # [ant]
    ants: np.ndarray  # [ant], of ANT
    visited: np.ndarray  # [ant, place]: the trip on which it last left that place
    exit: np.ndarray  # [ant, place]: the action by which it did
    scouting: float
    learner: Learner
    feedback: Any
    trips: np.ndarray  # [0]
    best_cost: np.ndarray  # [0]
    onward: np.ndarray  # scratch, [action]
    route: np.ndarray  # scratch, of places


@rule
def step_ant(state: State, row: int) -> None:
    ant, here = state.ants[row], state.place[row]
    offered = Row(state.onward, 0, state.way.size(here))
    ant.patience -= 1
    if not offer_ways_on(state, here, ant.came_from, offered):
        mark_dead_end(state, row)
        start_trip(state, row)
    elif ant.patience < 0:
        start_trip(state, row)
    elif explores(state, row):
        cross(state, row, draw(offered, offered, state.stream))
    else:
        cross(state, row, checked_choice(state.learner, here, offered, state.stream))


@rule
def offer_ways_on(state: State, here: int, came_from: int, offered: Row) -> bool:
    """Offer the open links, but the way back only if there is no other. Is there any?"""
    ways, first, count = state.way.row(here), state.start[here], 0.0
    for j in range(len(ways)):
        offered[j] = ways[j] * (state.target[np.uint64(first + j)] != came_from)
        count += offered[j]
    if count == 0:
        for j in range(len(ways)):
            offered[j] = ways[j]
            count += ways[j]
    return count > 0


@rule
def explores(state: State, row: int) -> bool:
    """An ant moves at random while it scouts, and wherever the automata have led it in a circle."""
    ant = state.ants[row]
    if ant.wandering == 0 and uniform(state.stream) < state.scouting:
        # A walk of at least k steps has chance 1/k: most test the next link, and a few reach another valley.
        ant.wandering = int(min(1 / (1 - uniform(state.stream)), len(state.route)))
    if ant.wandering > 0:
        ant.wandering -= 1
        return True
    return state.visited[row, state.place[row]] == ant.trip


@rule
def cross(state: State, row: int, action: int) -> None:
    ant, here = state.ants[row], state.place[row]
    link = state.start[here] + action
    there = state.target[link]
    state.visited[row, here], state.exit[row, here] = ant.trip, action
    ant.came_from, state.place[row] = here, there
    next_slot = TERMINAL if there == state.food else there
    state.feedback.moved(state.learner, here, action, state.cost[link], next_slot, state.way.row(there), state.stream)
    if there == state.food:
        finish_trip(state, row)
        start_trip(state, row)


@rule
def finish_trip(state: State, row: int) -> None:
    """Following the last exit from each place erases the trip's loops. Each of those places learns its cost to go."""
    ant, here, hops = state.ants[row], state.nest, 0
    state.trips[0] += 1
    while here != state.food:
        if state.visited[row, here] != ant.trip or hops == len(state.route):
            return  # someone carried the ant part of the way, so it knows no route
        state.route[hops] = here
        here = state.target[state.start[here] + state.exit[row, here]]
        hops += 1
    cost_to_go = 0.0
    for index in range(hops - 1, -1, -1):
        here = state.route[index]
        action = int(state.exit[row, here])
        cost_to_go += state.cost[state.start[here] + action]
        state.feedback.finished(state.learner, here, action, cost_to_go, state.stream)
    state.best_cost[0] = min(state.best_cost[0], cost_to_go)
    ant.last_hops = hops


@rule
def start_trip(state: State, row: int) -> None:
    ant = state.ants[row]
    state.place[row], ant.came_from, ant.wandering = state.nest, state.nest, 0
    ant.trip = ant.trip % LAST_TRIP + 1
    if ant.trip == 1:
        for place in range(len(state.route)):
            state.visited[row, place] = 0
    # One-way links can lead into a loop with no way out. Patience is mostly short, but now and then as long as needed.
    ant.patience = 10 * (ant.last_hops + 1) / (1 - uniform(state.stream)) if state.one_way else math.inf


@rule
def mark_dead_end(state: State, row: int) -> None:
    """Bar the link that brought the ant here, for all ants. The marks spread back to the last fork."""
    came_from = state.ants[row].came_from
    if came_from != state.place[row]:
        state.way[came_from, int(state.exit[row, came_from])] = 0.0


@rule
def end_tick(state: State) -> None:
    state.learner.end_tick()


@rule
def follow_policy(state: State) -> int:
    """Put in `route` the links of each automaton's likeliest action. How many lead to the food? 0 if none do."""
    here = state.nest
    for hops in range(len(state.route)):
        if here == state.food:
            return hops
        chances, likeliest = state.learner.probabilities(here, state.way.row(here)), 0
        for j in range(len(chances)):
            if chances[j] > chances[likeliest]:
                likeliest = j
        if len(chances) == 0 or not chances[likeliest] > 0:
            break
        state.route[hops] = state.start[here] + likeliest
        here = state.target[state.route[hops]]
        if hops > 0 and state.route[hops] == state.route[hops // 2]:  # a circle, found as Floyd's tortoise finds it
            break
    return 0
