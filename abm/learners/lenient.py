"""Lenient Q-learning, LMRL2: Wei and Luke, Lenient Learning in Independent-Learner Stochastic Cooperative Games
(JMLR 17, 2016). Each action has a temperature that falls as it is played. While it is hot, disappointments are mostly
ignored.
"""

from pydantic import Field

from abm.engine.lanes import where
from abm.engine.maths import exp, larger
from abm.engine.rules import rule
from abm.engine.streams import Stream, uniform
from abm.engine.table import Row
from abm.learners.base import Learner, per_action
from abm.learners.outcome import TERMINAL, Offered, Outcome
from abm.learners.q_learning import COLDEST, best_value, boltzmann


class Lenient(Learner):
    """Lenient Q-learning (LMRL2): forgives low rewards at first, and learns their average later."""

    rate: float = Field(0.1, gt=0, le=1, description="How far one step moves a value: the paper's alpha.")
    discount: float = Field(0.9, ge=0, le=1, description="The worth of a reward one step later.")
    leniency: float = Field(
        10.0, gt=0, description="The paper's theta. 10 is its value for the stochastic climbing game."
    )
    moderation: float = Field(1.0, gt=0, description="Scales the temperature for choosing: the paper's omega.")
    temperature: float = Field(50.0, gt=0, description="Each action's first temperature.")
    cooling: float = Field(0.995, gt=0, le=1, description="The share of its temperature that a played action keeps.")
    greedy_below: float = Field(2.0, ge=0, description="The mean temperature at which it stops exploring.")
    diffusion: float = Field(
        0.1, ge=0, le=1, description="How much warmth flows back from the next slot: the paper's tau."
    )

    takes = "step"
    packable = True
    q = per_action("lowest")
    heat = per_action("temperature")

    @rule
    def merits(self, slot: int, offered: Offered) -> Row:
        return self.q.row(slot)

    @rule
    def mean_heat(self, slot: int, offered: Offered) -> float:
        """Of the offered actions. A masked one never cools, and would keep the slot exploring for ever."""
        heat, total, count = self.heat.row(slot), 0.0, 0.0
        for j in range(len(heat)):
            total, count = total + where(offered[j] > 0, heat[j], 0.0), count + (offered[j] > 0)
        return total / larger(count, 1.0)

    @rule
    def preferences(self, slot: int, offered: Offered) -> Row:
        heat, preferences = self.mean_heat(slot, offered), self.scratch.row(slot)
        boltzmann(
            self.q.row(slot), offered, where(heat < self.greedy_below, COLDEST, self.moderation * heat), preferences
        )
        return preferences

    @rule
    def learn(self, slot: int, action: int, outcome: Outcome, stream: Stream) -> None:
        value, heat = self.q[slot, action], self.heat[slot, action]
        target, mixed = outcome.reward, heat
        if outcome.next_slot != TERMINAL:
            target += self.discount * best_value(self.q.row(outcome.next_slot), outcome.next_offered)
            mixed += self.diffusion * (self.mean_heat(outcome.next_slot, outcome.next_offered) - heat)
        forgiven = uniform(stream) < exp(-1 / (self.leniency * heat))
        self.q[slot, action] = where((target < value) * forgiven, value, value + self.rate * (target - value))
        self.heat[slot, action] = larger(self.cooling * mixed, COLDEST)
