"""One trial of the automaton in its environment. These rules also run in lanes."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from abm import Row, Stream, Struct, normal, rule, uniform
from abm.engine.lanes import as_index, where
from abm.engine.maths import exp, larger, smaller
from abm.learners import EVERY_ACTION, TERMINAL, choice_in_range, outcome_of


class State(NamedTuple):
    clock: np.ndarray
    stream: Stream
    place: np.ndarray  # [0], which plays no part
    environment: Any  # Arms or Hill
    learner: Any
    action: np.ndarray  # [0]
    penalised: np.ndarray  # [0]: the sum of 1 − reward
    observed: np.ndarray  # that sum, and then what the environment adds


@dataclass
class Arms(Struct):
    """A few actions, each with its chance of failure. A way of changing that is not in use has a rate of 0."""

    penalties: Any
    at_rest: np.ndarray
    period: int
    drift: float
    wear: float
    continuous: bool

    @rule
    def choose(self, learner: Any, stream: Stream) -> int:
        return choice_in_range(learner, 0, EVERY_ACTION, stream)

    @rule
    def respond(self, learner: Any, taken: float, tick: int, stream: Stream) -> float:
        penalties, action, luck = Row(self.penalties, 0, len(self.at_rest)), as_index(taken), uniform(stream)
        penalty = penalties[action]
        reward = (luck >= penalty) * 1.0
        if self.continuous:  # evenly spread about the mean, as widely as 0 and 1 allow
            reward = 1 - penalty + (2 * luck - 1) * smaller(penalty, 1 - penalty)
        learner.learn(0, action, outcome_of(reward, (0.0, 1.0), TERMINAL, EVERY_ACTION), stream)
        self.change(penalties, action, tick + 1, stream)
        return reward

    @rule
    def change(self, penalties: Row, action: int, tick: int, stream: Stream) -> None:
        if self.period > 0 and tick % self.period == 0:
            for j in range(len(penalties)):
                penalties[j] = self.at_rest[(j - tick // self.period) % len(penalties)]
        for j in range(len(penalties) if self.drift > 0 else 0):
            moved = penalties[j] + self.drift * (2 * uniform(stream) - 1)
            penalties[j] = smaller(larger(moved, -moved), 2 - moved)  # it bounces off 0 and 1
        for j in range(len(penalties) if self.wear > 0 else 0):
            penalties[j] += self.wear * (where(action == j, 1.0, self.at_rest[j]) - penalties[j])

    @rule
    def observe(self, learner: Any, observed: Any) -> None:
        count, merits = len(self.at_rest), learner.merits(0, EVERY_ACTION)
        for j in range(count):
            observed[1 + j], observed[1 + count + j] = self.penalties[j], merits[j]
        chances = learner.probabilities(0, EVERY_ACTION)
        for j in range(count):
            observed[1 + 2 * count + j] = chances[j]


@dataclass
class Hill(Struct):
    """Any real number is an action. The mean reward is a bell curve of height 1."""

    peak: float
    width: float
    noise: float

    @rule
    def choose(self, learner: Any, stream: Stream) -> float:
        return learner.propose(0, stream)

    @rule
    def respond(self, learner: Any, taken: float, tick: int, stream: Stream) -> float:
        reward = self.sample(taken, stream)
        learner.compare(0, taken, reward, self.sample(learner.mean[0], stream))
        return reward

    @rule
    def sample(self, action: float, stream: Stream) -> float:
        distance = (action - self.peak) / self.width
        return exp(-0.5 * distance * distance) + self.noise * normal(stream)

    @rule
    def observe(self, learner: Any, observed: Any) -> None:
        observed[1], observed[2] = learner.mean[0], larger(learner.deviation[0], learner.least_deviation)


@rule
def step_automaton(state: State, row: int) -> None:
    state.action[0] = state.environment.choose(state.learner, state.stream)


@rule
def end_tick(state: State) -> None:
    state.penalised[0] += 1 - state.environment.respond(state.learner, state.action[0], state.clock[0], state.stream)
    state.learner.end_tick()


@rule
def observe(state: State) -> None:
    state.observed[0] = state.penalised[0]
    state.environment.observe(state.learner, state.observed)
