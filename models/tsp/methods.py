"""The three ways to choose a move and to learn from tours.

The pheromone rules follow Dorigo and Stützle, Ant Colony Optimization (2004), chapter 3, with α = 1. Lengths are
measured in nearest-neighbour tours, so that the unit of distance does not matter.
"""

import math
from dataclasses import dataclass

import numpy as np

from abm import Struct, rule, uniform
from abm.learners import EVERY_ACTION, TERMINAL, checked_choice, outcome_of
from abm.models.tsp.distances import Atlas
from abm.models.tsp.local_search import signed
from abm.models.tsp.params import TspParams
from abm.models.tsp.rules import State, copy, forget_taught_tour, reinforce

TOUCHING = 0.01  # of a typical move, added to each distance so that cities in one spot are not infinitely close
SHORTEST = 1e-30  # likewise for a tour of no length
FAINTEST = 1e-290  # below this, rounding could put the mark beyond the end of the wheel
LOCAL_EVAPORATION = 0.1  # ACS's ξ


@dataclass
class Method(Struct):
    closeness: np.ndarray  # [city, action]: the heuristic η^β
    weight: np.ndarray  # [city, action]: what `spin` goes by
    wheel: np.ndarray  # [action]: scratch

    @rule
    def spin(self, state: State, city: int) -> int:
        """An unvisited neighbour, with a chance in proportion to its weight; or -1 if there is none."""
        total = 0.0
        for action in range(len(self.wheel)):
            total += self.weight[city, action] * state.unvisited[state.atlas.neighbour[city, action]]
            self.wheel[action] = total
        if not total > FAINTEST:
            return -1
        mark, action = uniform(state.stream) * total, 0
        while self.wheel[action] <= mark:
            action += 1
        return action


@dataclass
class Automata(Method):
    """A learner in each city. The tick's shortest tour earns its moves 1, and the longest earns its moves 0."""

    scouting: float  # the chance that a move goes by closeness alone

    @rule
    def choose(self, state: State, city: int) -> int:
        if uniform(state.stream) < self.scouting:
            return self.spin(state, city)
        offered, total = self.wheel, 0.0
        for action in range(len(offered)):
            offered[action] = self.closeness[city, action] * state.unvisited[state.atlas.neighbour[city, action]]
            total += offered[action]
        return checked_choice(state.learner, signed(city), offered, state.stream) if total > 0 else -1

    @rule
    def learn(self, state: State, best: int, worst: int) -> None:
        for row, reward in ((worst, 0.0), (best, 1.0)):
            if reward or state.lengths[worst] > state.lengths[best]:
                reinforce(state, state.tours[row], reward)
        state.learner.end_tick()

    @rule
    def reinforce(self, state: State, city: int, action: int, reward: float) -> None:
        outcome = outcome_of(reward, (0.0, 1.0), TERMINAL, EVERY_ACTION)
        state.learner.learn(signed(city), action, outcome, state.stream)


@dataclass
class Trails(Method):
    trail: np.ndarray  # [city, action]: τ
    evaporation: float  # ρ
    unit: float  # the length of a nearest-neighbour tour

    @rule
    def quality(self, length: float) -> float:
        return 1 / max(length / self.unit, SHORTEST)

    @rule
    def set_trail(self, city: int, action: int, trail: float) -> None:
        self.trail[city, action], self.weight[city, action] = trail, trail * self.closeness[city, action]


EPOCH = np.dtype(
    [("age", "i8"), ("stale", "i8"), ("length", "f8")]
)  # ticks in all and since its best tour; that length


@dataclass
class MaxMin(Trails):
    """MAX-MIN Ant System: all trails evaporate, one good tour adds 1/L, and trails stay between two bounds."""

    lowest_share: float  # τmin / τmax
    epoch: np.ndarray  # [0]: the time since the trails were last reset
    epoch_tour: np.ndarray  # the best in that time

    @rule
    def choose(self, state: State, city: int) -> int:
        return self.spin(state, city)

    @rule
    def learn(self, state: State, best: int, worst: int) -> None:
        epoch, tour, length = self.epoch[0], state.tours[best], state.lengths[best]
        epoch.age, epoch.stale = epoch.age + 1, epoch.stale + 1
        if length < epoch.length:
            epoch.length, epoch.stale = length, 0
            copy(tour, self.epoch_tour)
        highest = self.quality(state.best_length[0]) / self.evaporation
        if epoch.stale * self.evaporation > 50:  # the trails have long settled, and nothing better comes of them
            epoch.age, epoch.stale, epoch.length = 0, 0, math.inf
            self.evaporate(0.0, highest)
            forget_taught_tour(state)
            return
        # The epoch's best tour takes the place of the tick's ever more often.
        age = epoch.age if state.search.depth else 0
        period = 25 if age < 25 else 5 if age < 75 else 3 if age < 125 else 2 if age < 250 else 1
        if period == 1 and epoch.stale > 50:
            tour, length = state.best_tour, state.best_length[0]
        elif epoch.age % period == 0:
            tour, length = self.epoch_tour, epoch.length
        self.evaporate(1 - self.evaporation, highest * self.lowest_share)
        reinforce(state, tour, self.quality(length))

    @rule
    def evaporate(self, kept: float, lowest: float) -> None:
        for city in range(len(self.trail)):
            for action in range(len(self.wheel)):
                self.set_trail(city, action, max(self.trail[city, action] * kept, lowest))

    @rule
    def reinforce(self, state: State, city: int, action: int, quality: float) -> None:
        highest = self.quality(state.best_length[0]) / self.evaporation
        self.set_trail(city, action, min(self.trail[city, action] + quality, highest))


@dataclass
class ColonySystem(Trails):
    """Ant Colony System: moves are mostly greedy and wear their trail down, and only the best tour adds to it."""

    greed: float  # q0

    @rule
    def choose(self, state: State, city: int) -> int:
        action = self.heaviest(state, city) if uniform(state.stream) < self.greed else self.spin(state, city)
        if action >= 0:
            other, initial = state.atlas.neighbour[city, action], 1 / len(self.trail)
            self.move_toward(city, action, initial, LOCAL_EVAPORATION)
            back = state.atlas.action(other, city) if state.atlas.symmetric else -1
            if back >= 0:
                self.move_toward(other, back, initial, LOCAL_EVAPORATION)
        return action

    @rule
    def heaviest(self, state: State, city: int) -> int:
        heaviest, most = -1, 0.0
        for action in range(len(self.wheel)):
            weight = self.weight[city, action] * state.unvisited[state.atlas.neighbour[city, action]]
            if weight > most:
                heaviest, most = action, weight
        return heaviest

    @rule
    def learn(self, state: State, best: int, worst: int) -> None:
        reinforce(state, state.best_tour, self.quality(state.best_length[0]))

    @rule
    def reinforce(self, state: State, city: int, action: int, quality: float) -> None:
        self.move_toward(city, action, quality, self.evaporation)

    @rule
    def move_toward(self, city: int, action: int, goal: float, share: float) -> None:
        self.set_trail(city, action, (1 - share) * self.trail[city, action] + share * goal)


def method_for(params: TspParams, atlas: Atlas) -> Method:
    (count, actions), searches = atlas.neighbour.shape, params.local_search != "none"
    unit = _nearest_neighbour_length(atlas, np.zeros(count, bool)) or 1.0
    linked = atlas.distance_to[atlas.distance_to < atlas.missing_link]
    touching = TOUCHING * unit / count if unit < atlas.missing_link else TOUCHING * linked.mean()
    distance = atlas.distance_to + max(touching, FAINTEST)
    closeness, wheel = np.maximum((distance[:, :1] / distance) ** params.beta, 1e-100), np.zeros(actions)
    if params.method == "automata":
        return Automata(closeness, closeness, wheel, params.scouting / count)
    assert params.evaporation is not None
    initial = 1 / count if params.method == "acs" else 1 / params.evaporation
    trails = closeness, closeness * initial, wheel, np.full(closeness.shape, initial), params.evaporation, unit
    if params.method == "acs":
        return ColonySystem(*trails, 0.98 if searches else 0.9)
    each_move = 0.05 ** (1 / count)  # so that a settled colony repeats its best tour one time in twenty
    lowest_share = 1 / (2 * count) if searches else min((1 - each_move) / (each_move * max(actions // 2, 1)), 1.0)
    return MaxMin(*trails, lowest_share, np.array([(0, 0, math.inf)], EPOCH), np.zeros(count, np.uint32))


@rule
def _nearest_neighbour_length(atlas: Atlas, visited: np.ndarray) -> float:
    city, length = 0, 0.0
    for _ in range(len(visited) - 1):
        visited[city], nearest, least = True, 0, math.inf
        for other in atlas.neighbour[city]:
            if not visited[other]:
                nearest, least = other, atlas.distance(city, other)
                break
        for other in range(len(visited) if least == math.inf else 0):
            if not visited[other] and atlas.distance(city, other) < least:
                nearest, least = other, atlas.distance(city, other)
        city, length = nearest, length + least
    return length + atlas.distance(city, 0)
