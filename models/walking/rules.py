"""One ant's tick: take a link, and on reaching the food, teach the automata along the way.

A place is a situation, and its outgoing links are its actions. agents.py lists what an ant holds, and the rules in
`state.errand`. model.py lists the rest of the state.
"""

import math
from typing import Any

import numpy as np

import abm

number: Any = np.int64  # arrays hold places and actions in few bytes; rules pass them on as ordinary integers
unsigned: Any = np.uint64  # a quicker index, since it cannot count from the end
LAST_TRIP = 255  # marks are single bytes, as every ant has one for every place


@abm.rule
def step_ant(state: Any, row: int) -> None:
    ant, here = state.agents[row], observe(state, row)
    slot = state.errand.slot_rule(state, row, here)
    ant.patience -= 1
    if state.ways_open[unsigned(slot)] == 0:
        mark_dead_end(state, row, here)
        start_trip(state, row)
    elif ant.patience < 0:
        start_trip(state, row)
    else:
        if explores(state, row, here):
            action, ant.explored = random_way_on(state, slot, here, ant.came_from), True
        else:
            action = state.errand.choice_rule(state, row, here)
        cross(state, row, here, action)


@abm.rule
def observe(state: Any, row: int) -> int:
    return state.place[row]


@abm.rule
def open_ways(state: Any, row: int, place: int) -> abm.Row:
    return state.way.row(state.errand.slot_rule(state, row, place))


@abm.rule
def explores(state: Any, row: int, here: int) -> bool:
    """An ant moves at random while it scouts, and wherever the automata have led it in a circle."""
    ant = state.agents[row]
    if ant.wandering == 0:
        # With many random walks in every trip, no trip would show what the automata's own route costs.
        luck = abm.uniform(state.stream)
        if luck < state.params.scouting and luck < 1 / (ant.last_hops + 1):
            # A walk of at least k steps has chance 1/k: most test the next link, and a few reach another valley.
            ant.wandering = int(min(1 / (1 - abm.uniform(state.stream)), len(state.route)))
    if ant.wandering > 0:
        ant.wandering -= 1
        return True
    return state.visited[row, here] == ant.trip


@abm.rule
def random_way_on(state: Any, slot: int, here: int, came_from: int) -> int:
    """Any open link, but the way back only if there is no other: that gets an ant along a corridor far sooner."""
    refusals = 0  # parallel links may all lead back, so the search for another has to end
    while True:
        action = abm.below(state.way.size(slot), state.stream)
        if state.way[slot, action] > 0:
            if state.neighbours[here, action] != came_from or state.ways_open[slot] == 1 or refusals == 50:
                return action
            refusals += 1


@abm.rule
def link_from(state: Any, place: int, action: int) -> int:
    """The link's number, as in `state.NAME.values[link]` for a per_link value."""
    return state.neighbours.row(place).index(action)


@abm.rule
def end_of(state: Any, link: int) -> int:
    return number(np.uint32(state.neighbours.values[link]))  # the compiler then knows that it is not negative


@abm.rule
def cross(state: Any, row: int, here: int, action: int) -> None:
    ant, link = state.agents[row], link_from(state, here, action)
    there, cost = end_of(state, link), state.errand.cost_rule(state, row, link)
    state.visited[row, here], state.exit[row, here], ant.came_from = ant.trip, action, here
    abm.move(state, row, there)
    arrived = there == state.errand.ends_rule(state, row)[1]
    abm.report_move(state, row, here, action, cost, abm.TERMINAL if arrived else there)
    if arrived:
        finish_trip(state, row)
        start_trip(state, row)


@abm.rule
def finish_trip(state: Any, row: int) -> None:
    """Following the last exit from each place erases the trip's loops. Each of those places learns its cost to go."""
    ant, exits, hops = state.agents[row], state.exit[row], 0
    here, food = state.errand.ends_rule(state, row)
    state.arrivals += 1
    while here != food:
        if state.visited[row, here] != ant.trip or hops == len(state.route):
            return  # someone carried the ant part of the way, so it knows no route
        link = link_from(state, here, number(exits[here]))
        state.route[hops], state.route_links[hops] = here, link
        here = end_of(state, link)
        hops += 1
    cost_to_go = 0.0
    for hop in range(hops - 1, -1, -1):
        place, link = number(state.route[unsigned(hop)]), unsigned(state.route_links[unsigned(hop)])
        cost_to_go += state.errand.cost_rule(state, row, link)
        abm.report_route(state, row, place, number(exits[place]), cost_to_go)
    ant.last_hops = hops
    state.errand.arrival_rule(state, row, hops, cost_to_go)


@abm.rule
def start_trip(state: Any, row: int) -> None:
    ant, nest = state.agents[row], state.errand.ends_rule(state, row)[0]
    state.errand.departure_rule(state, row)
    abm.move(state, row, nest)
    ant.came_from, ant.wandering, ant.explored = nest, 0, False
    ant.trip = ant.trip % LAST_TRIP + 1
    if ant.trip == 1:
        state.visited[row, :] = 0
    # One-way links can lead into a loop with no way out. Patience is mostly short, but now and then as long as needed.
    ant.patience = 10 * (ant.last_hops + 1) / (1 - abm.uniform(state.stream)) if state.one_way else math.inf


@abm.rule
def start_trips(state: Any, rows: np.ndarray, from_nest: bool) -> None:
    """Unless `from_nest`, each stays where it is, as if it had been carried there."""
    for row in rows:
        here = observe(state, row)
        start_trip(state, row)
        if not from_nest:
            abm.move(state, row, here)
            state.agents[row].came_from = here


@abm.rule
def mark_dead_end(state: Any, row: int, here: int) -> None:
    """Bar the link that brought the ant here, for all its colony. The marks spread back to the last fork."""
    came_from = state.agents[row].came_from
    slot, action = state.errand.slot_rule(state, row, came_from), number(state.exit[row, came_from])
    if came_from != here and state.neighbours[came_from, action] == here:  # or else it was carried here
        state.ways_open[slot] -= state.way[slot, action]  # another ant may have marked it already
        state.way[slot, action] = 0.0


@abm.rule
def follow_policy(state: Any, row: int) -> int:
    """Put in `route` the likeliest links from this ant's nest. How many lead to its food? 0 if none do."""
    here, food = state.errand.ends_rule(state, row)
    for hops in range(len(state.route)):
        if here == food:
            return hops
        if state.ways_open[state.errand.slot_rule(state, row, here)] == 0:
            break
        chances, likeliest = abm.chances(state, row, here), 0
        for j in range(len(chances)):
            if chances[j] > chances[likeliest]:
                likeliest = j
        state.route[hops] = link = link_from(state, here, likeliest)
        here = end_of(state, link)
        if hops > 0 and state.route[hops] == state.route[hops // 2]:  # a circle, found by Floyd's method
            break
    return 0
