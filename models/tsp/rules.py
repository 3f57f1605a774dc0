"""One ant's tick: build a tour and improve it. When all have done so, the method learns from their tours."""

import math
from typing import Any, NamedTuple

import numpy as np

from abm import Stream, below, rule
from abm.learners import Learner
from abm.models.tsp.distances import Atlas
from abm.models.tsp.local_search import LocalSearch, NoSearch, number


class State(NamedTuple):
    clock: np.ndarray
    stream: Stream
    atlas: Atlas
    search: LocalSearch | NoSearch
    # The ants.
    place: np.ndarray  # [ant]: where its next tour starts
    tours: np.ndarray  # [ant, step]
    lengths: np.ndarray  # [ant]: of its tour in this tick; infinite until it has made one
    # What they have learned.
    method: Any  # see methods.py
    learner: Learner  # the automata, which the pheromone methods leave alone
    taught_next: np.ndarray  # [city]: the next on the tour that was last reinforced; at first, the city itself
    taught_previous: np.ndarray
    best_tour: np.ndarray
    best_length: np.ndarray  # [0]
    # For the metrics.
    tour_count: np.ndarray  # [0]
    mean_length: np.ndarray  # [0]
    # Scratch space.
    unvisited: np.ndarray  # [city]: 1 or 0
    index_in_tour: np.ndarray  # [city]


@rule
def step_ant(state: State, row: int) -> None:
    tour = state.tours[row]
    build_tour(state, tour, state.place[row])
    state.search.improve(state.atlas, tour, state.taught_next)
    state.lengths[row] = state.atlas.length(tour)
    state.tour_count[0] += 1
    if state.lengths[row] < state.best_length[0]:
        state.best_length[0] = state.lengths[row]
        copy(tour, state.best_tour)
    state.place[row] = below(len(tour), state.stream)


@rule
def build_tour(state: State, tour: np.ndarray, start: int) -> None:
    """The cities still to visit wait in the rest of `tour`, so that finding the nearest need not look at the others."""
    index_of, city = state.index_in_tour, number(start)
    for other in range(len(tour)):
        tour[other], index_of[other], state.unvisited[other] = other, other, 1.0
    for step in range(len(tour)):
        displaced, index = tour[step], index_of[city]
        tour[index], index_of[displaced] = displaced, index
        tour[step], state.unvisited[city] = city, 0.0
        if step + 1 < len(tour):
            action = state.method.choose(state, city)
            city = state.atlas.neighbour[city, action] if action >= 0 else best_city_left(state, city, tour[step + 1 :])


@rule
def best_city_left(state: State, city: int, left: np.ndarray) -> int:
    """With every neighbour visited, follow the tour that was last reinforced, or else go to the nearest city."""
    if state.unvisited[state.taught_next[city]]:
        return state.taught_next[city]
    if state.atlas.symmetric and state.unvisited[state.taught_previous[city]]:
        return state.taught_previous[city]
    nearest, least = left[0], math.inf
    for other in left:
        distance = state.atlas.distance(city, other)
        if distance < least:
            nearest, least = other, distance
    return nearest


@rule
def end_tick(state: State) -> None:
    best, worst, total, count = 0, -1, 0.0, 0
    for row, length in enumerate(state.lengths):
        if length < math.inf:
            best = row if length < state.lengths[best] else best
            worst = row if worst < 0 or length > state.lengths[worst] else worst
        if length < state.atlas.missing_link:
            total, count = total + length, count + 1
    if worst >= 0:
        state.mean_length[0] = total / count if count else math.inf
        state.method.learn(state, best, worst)
    state.lengths[:] = math.inf


@rule
def reinforce(state: State, tour: np.ndarray, amount: float) -> None:
    """Hand the method each of the tour's moves, in both directions where those are alike."""
    city = tour[-1]
    for following in tour:
        state.taught_next[city], state.taught_previous[following] = following, city
        for a, b in ((city, following), (following, city)):
            action = state.atlas.action(a, b)
            if action >= 0:
                state.method.reinforce(state, a, action, amount)
            if not state.atlas.symmetric:
                break
        city = following


@rule
def forget_taught_tour(state: State) -> None:
    for city in range(len(state.taught_next)):
        state.taught_next[city] = state.taught_previous[city] = city


@rule
def copy(tour: np.ndarray, into: np.ndarray) -> None:
    for step in range(len(tour)):
        into[step] = tour[step]
