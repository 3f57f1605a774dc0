"""One ant's tick: take a link, and on reaching the food, teach the automata along the way.

`colonies` walks by these rules too. The two differ only in their `errands`: see OneColony for what those answer.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from abm.engine.rules import rule
from abm.engine.streams import Stream, below, uniform
from abm.engine.struct import Struct
from abm.engine.table import Table
from abm.learners.base import Learner
from abm.learners.outcome import TERMINAL
from abm.learners.policy import checked_choice
from abm.spaces.places import NOWHERE

ANT = np.dtype(
    [
        ("came_from", "i8"),  # the place it has just left; at the start of a trip, the nest
        ("trip", "i4"),  # marks the places it visits; counts from 1 to LAST_TRIP, and starts over
        ("explored", "i4"),  # 1 once it has taken a random step on this trip
        ("scouting", "f8"),  # its chance, at each step, of setting off on a random walk
        ("wandering", "i8"),  # random steps still to take
        ("patience", "f8"),  # steps before it gives up on this trip
        ("last_hops", "i8"),  # the length of its last route
    ]
)
number: Any = np.int64  # tables hold places and actions in few bytes; learners get them as ordinary integers
LAST_TRIP = 255  # marks are single bytes, as every ant has one for every place


class State(NamedTuple):
    clock: np.ndarray
    stream: Stream
    # The ground. A place's actions are its outgoing links.
    target: Table  # [place, action]
    one_way: bool
    # Each colony has a slot for each place.
    errands: Any
    way: Table  # [slot, action]: 1, or 0 if closed or found to be a dead end
    ways_open: np.ndarray  # [slot]: the sum of that row
    # The ants.
    place: np.ndarray  # [ant]
    ants: np.ndarray  # [ant], of ANT
    visited: np.ndarray  # [ant, place]: the trip on which it last left that place
    exit: np.ndarray  # [ant, place]: the action by which it did
    scouting: float
    learner: Learner
    feedback: Any
    trips: np.ndarray  # [0]
    route: np.ndarray  # scratch, as long as there are places


@dataclass
class OneColony(Struct):
    """The errand of every ant in `ants`: one nest, one food, and links of fixed cost."""

    nest_place: int
    food_place: int
    link_cost: Table  # [place, action]
    # For the metrics. No ant reads these.
    best_cost: np.ndarray  # [0]
    best_hops: np.ndarray  # [0]
    best_route: np.ndarray  # the numbers of that many links

    @rule
    def nest(self, row: int) -> int:
        return self.nest_place

    @rule
    def food(self, row: int) -> int:
        return self.food_place

    @rule
    def slot(self, row: int, place: int) -> int:
        return place

    @rule
    def cost(self, row: int, place: int, action: int) -> float:
        return self.link_cost[place, action]

    @rule
    def ask_automaton(self, state: State, row: int, slot: int) -> int:
        return checked_choice(state.learner, slot, state.way.row(slot), state.stream)

    @rule
    def set_out(self, state: State, row: int) -> None:
        """The ant is about to start a trip."""

    @rule
    def arrived(self, state: State, row: int, hops: int, cost: float) -> None:
        """The ant has reached its food, by way of the first `hops` places in `state.route`."""
        if cost < self.best_cost[0]:
            self.best_cost[0], self.best_hops[0] = cost, hops
            for index in range(hops):
                self.best_route[index] = state.target.start[state.route[index]] + state.exit[row, state.route[index]]


@rule
def step_ant(state: State, row: int) -> None:
    ant, here = state.ants[row], state.place[row]
    slot = state.errands.slot(row, here)
    ant.patience -= 1
    if state.ways_open[slot] == 0:
        mark_dead_end(state, row, here)
        start_trip(state, row)
    elif ant.patience < 0:
        start_trip(state, row)
    else:
        if explores(state, row, here):
            action, ant.explored = random_way_on(state, slot, here, ant.came_from), 1
        else:
            action = state.errands.ask_automaton(state, row, slot)
        cross(state, row, here, action)


@rule
def explores(state: State, row: int, here: int) -> bool:
    """An ant moves at random while it scouts, and wherever the automata have led it in a circle."""
    ant = state.ants[row]
    if ant.wandering == 0 and uniform(state.stream) < ant.scouting:
        # A walk of at least k steps has chance 1/k: most test the next link, and a few reach another valley.
        ant.wandering = int(min(1 / (1 - uniform(state.stream)), len(state.route)))
    if ant.wandering > 0:
        ant.wandering -= 1
        return True
    return state.visited[row, here] == ant.trip


@rule
def random_way_on(state: State, slot: int, here: int, came_from: int) -> int:
    """Any open link, but the way back only if there is no other: that gets an ant along a corridor far sooner."""
    refusals = 0  # parallel links may all lead back, so the search for another has to end
    while True:
        action = below(state.way.size(slot), state.stream)
        if state.way[slot, action] > 0:
            if state.target[here, action] != came_from or state.ways_open[slot] == 1 or refusals == 50:
                return action
            refusals += 1


@rule
def cross(state: State, row: int, here: int, action: int) -> None:
    ant, errands, there = state.ants[row], state.errands, number(state.target[here, action])
    slot, next_slot, cost = errands.slot(row, here), errands.slot(row, there), errands.cost(row, here, action)
    state.visited[row, here], state.exit[row, here] = ant.trip, action
    ant.came_from, state.place[row] = here, there
    arrived, offered = there == errands.food(row), state.way.row(next_slot)
    state.feedback.moved(state.learner, slot, action, cost, TERMINAL if arrived else next_slot, offered, state.stream)
    if arrived:
        finish_trip(state, row)
        start_trip(state, row)


@rule
def finish_trip(state: State, row: int) -> None:
    """Following the last exit from each place erases the trip's loops. Each of those places learns its cost to go."""
    ant, errands, exits = state.ants[row], state.errands, state.exit[row]
    here, food, hops = errands.nest(row), errands.food(row), 0
    state.trips[0] += 1
    while here != food:
        if state.visited[row, here] != ant.trip or hops == len(state.route):
            return  # someone carried the ant part of the way, so it knows no route
        state.route[hops] = here
        here = state.target[here, exits[here]]
        hops += 1
    cost_to_go = 0.0
    for index in range(hops - 1, -1, -1):
        place, action = number(state.route[index]), number(exits[state.route[index]])
        cost_to_go += errands.cost(row, place, action)
        state.feedback.finished(state.learner, errands.slot(row, place), action, cost_to_go, state.stream)
    ant.last_hops = hops
    errands.arrived(state, row, hops, cost_to_go)


@rule
def start_trip(state: State, row: int) -> None:
    ant, nest = state.ants[row], state.errands.nest(row)
    state.errands.set_out(state, row)
    state.place[row], ant.came_from, ant.wandering, ant.explored = nest, nest, 0, 0
    ant.trip = ant.trip % LAST_TRIP + 1
    if ant.trip == 1:
        state.visited[row, :] = 0
    # With many random walks in every trip, no trip would show what the automata's own route costs.
    ant.scouting = min(state.scouting, 1 / (ant.last_hops + 1))
    # One-way links can lead into a loop with no way out. Patience is mostly short, but now and then as long as needed.
    ant.patience = 10 * (ant.last_hops + 1) / (1 - uniform(state.stream)) if state.one_way else math.inf


@rule
def start_all_trips(state: State) -> None:
    for row in range(len(state.place)):
        if state.place[row] != NOWHERE:
            start_trip(state, row)


@rule
def mark_dead_end(state: State, row: int, here: int) -> None:
    """Bar the link that brought the ant here, for all its colony. The marks spread back to the last fork."""
    came_from = state.ants[row].came_from
    if came_from != here:
        slot, action = state.errands.slot(row, came_from), state.exit[row, came_from]
        state.ways_open[slot] -= state.way[slot, action]  # another ant may have marked it already
        state.way[slot, action] = 0.0


@rule
def end_tick(state: State) -> None:
    state.learner.end_tick()


@rule
def follow_policy(state: State, row: int) -> int:
    """Put in `route` the likeliest links from this ant's nest. How many lead to its food? 0 if none do."""
    here = state.errands.nest(row)
    for hops in range(len(state.route)):
        slot = state.errands.slot(row, here)
        if here == state.errands.food(row):
            return hops
        if state.ways_open[slot] == 0:
            break
        chances, likeliest = state.learner.probabilities(slot, state.way.row(slot)), 0
        for j in range(len(chances)):
            if chances[j] > chances[likeliest]:
                likeliest = j
        state.route[hops] = state.target.start[here] + likeliest
        here = number(state.target[here, likeliest])
        if hops > 0 and state.route[hops] == state.route[hops // 2]:  # a circle, found by Floyd's method
            break
    return 0
