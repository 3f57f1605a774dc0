"""Q-learning: Watkins and Dayan, Q-learning (Machine Learning 8, 1992).

    Q[s, a] += rate·(reward + discount·max Q[s', ·] − Q[s, a])

The maximum is over the actions offered in s', and is 0 where nothing follows.
"""

import contextlib
import math
from typing import Any, Self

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
        1.0, gt=0, le=1, description="The share of epsilon, or of the temperature above the final one, kept each tick."
    )
    final_temperature: float = Field(0.0, ge=0, description="Where cooling ends.")

    takes = "step"
    packable = True
    q = per_action("initial")
    warmth = per_bank(1.0)  # cooling ** ticks

    @rule
    def merits(self, slot: int, offered: Offered) -> Row:
        return self.q.row(slot)

    @rule
    def preferences(self, slot: int, offered: Offered) -> Row:
        return self.explore(self.merits(slot, offered), offered, self.scratch.row(slot))

    @rule
    def explore(self, values: Row, offered: Offered, preferences: Row) -> Row:
        """Fill `preferences`, which may be the row of `values` itself."""
        if self.temperature > 0:
            temperature = self.final_temperature + (self.temperature - self.final_temperature) * self.warmth[0]
            boltzmann(values, offered, larger(temperature, COLDEST), preferences)
        else:
            epsilon_greedy(values, offered, self.epsilon * self.warmth[0], preferences)
        return preferences

    @rule
    def target(self, outcome: Outcome) -> float:
        if outcome.next_slot == TERMINAL:
            return outcome.reward
        return outcome.reward + self.discount * best_value(self.q.row(outcome.next_slot), outcome.next_offered)

    @rule
    def learn(self, slot: int, action: int, outcome: Outcome, stream: Stream) -> None:
        self.move_value(slot, action, outcome)

    @rule
    def move_value(self, slot: int, action: int, outcome: Outcome) -> None:
        value = self.q[slot, action]
        self.q[slot, action] = value + self.rate * (self.target(outcome) - value)

    @rule
    def end_tick(self) -> None:
        self.warmth[0] = larger(self.warmth[0] * self.cooling, COLDEST)

    @classmethod
    def with_defaults(cls, defaults: dict[str, Any], settings: dict[str, Any]) -> Self:
        """Whoever sets an epsilon does not want a world's schedule of temperatures in its place."""
        if "epsilon" in settings and "temperature" not in settings and defaults.get("temperature"):
            defaults = {name: value for name, value in defaults.items() if name not in ("temperature", "cooling")}
        with contextlib.suppress(KeyError, TypeError, ValueError):  # nor whoever sets a low temperature to see it rise
            if float(settings["temperature"]) < defaults["final_temperature"]:
                defaults = defaults | {"final_temperature": settings["temperature"]}
        return super().with_defaults(defaults, settings)
