"""Q-learning: Watkins and Dayan, Q-learning (Machine Learning 8, 1992).

    Q[s, a] += rate·(reward + discount·max Q[s', ·] − Q[s, a])

The maximum is over the actions offered in s', and is 0 where nothing follows.
"""

import math

from pydantic import Field

from abm.engine.lanes import where
from abm.engine.maths import exp, larger
from abm.engine.rules import rule
from abm.engine.streams import Stream
from abm.engine.table import Row
from abm.learners.base import Learner, per_action, per_bank
from abm.learners.outcome import TERMINAL, Offered, Outcome

COLDEST = 1e-100  # cooling stops here, short of dividing by zero


@rule
def best_value(values: Row, offered: Offered) -> float:
    """The highest value of an offered action, or 0 if none is offered."""
    best = -math.inf
    for j in range(len(values)):
        best = larger(where(offered[j] > 0, values[j], -math.inf), best)
    return where(best > -math.inf, best, 0.0)


@rule
def boltzmann(values: Row, offered: Offered, temperature: float, preferences: Row) -> None:
    best, coldness = best_value(values, offered), 1 / temperature
    for j in range(len(values)):
        preferences[j] = exp((values[j] - best) * coldness)


@rule
def epsilon_greedy(values: Row, offered: Offered, epsilon: float, preferences: Row) -> None:
    """The best offered actions share 1 − epsilon, and all offered actions share epsilon."""
    best, on_offer, tied = best_value(values, offered), 0.0, 0.0
    for j in range(len(values)):
        on_offer += offered[j]
        tied += where(values[j] == best, offered[j], 0.0)
    for j in range(len(values)):
        preferences[j] = epsilon * tied + where(values[j] == best, (1 - epsilon) * on_offer, 0.0)


class QLearning(Learner):
    """Q-learning: learns each action's discounted value; explores epsilon-greedily, or by Boltzmann's rule."""

    rate: float = Field(0.1, gt=0, le=1, description="How far one step moves a value.")
    discount: float = Field(0.9, ge=0, le=1, description="The worth of a reward one step later.")
    initial: float = Field(0.0, description="The value that every action starts with, in the world's units of reward.")
    epsilon: float = Field(
        0.1, ge=0, le=1, description="The chance of a random action. Not used if there is a temperature."
    )
    temperature: float = Field(
        0.0,
        ge=0,
        description="Above 0, choose by Boltzmann's rule, from this temperature on, in the units of reward.",
    )
    cooling: float = Field(
        1.0,
        gt=0,
        le=1,
        description="Each tick, the temperature keeps this share of its distance from the final temperature.",
    )
    final_temperature: float = Field(0.0, ge=0, description="Where cooling ends.")

    takes = "step"
    packable = True
    q = per_action("initial")
    temperature_now = per_bank("temperature")

    @rule
    def preferences(self, slot: int, offered: Offered) -> Row:
        preferences = self.scratch.row(slot)
        if self.temperature > 0:
            boltzmann(self.q.row(slot), offered, larger(self.temperature_now[0], COLDEST), preferences)
        else:
            epsilon_greedy(self.q.row(slot), offered, self.epsilon, preferences)
        return preferences

    @rule
    def learn(self, slot: int, action: int, outcome: Outcome, stream: Stream) -> None:
        target = outcome.reward
        if outcome.next_slot != TERMINAL:
            target += self.discount * best_value(self.q.row(outcome.next_slot), outcome.next_offered)
        value = self.q[slot, action]
        self.q[slot, action] = value + self.rate * (target - value)

    @rule
    def end_tick(self) -> None:
        cooled = self.final_temperature + (self.temperature_now[0] - self.final_temperature) * self.cooling
        self.temperature_now[0] = larger(cooled, COLDEST)
