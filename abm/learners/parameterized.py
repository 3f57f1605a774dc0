"""Parameterized learning automata: Thathachar and Phansalkar, Learning the Global Maximum with Parameterized Learning
Automata (IEEE Trans. Neural Networks 6, 1995). With p = softmax(u), after action a earns β:

    u[j] += rate·β·([j = a] − p[j]) + rate·h'(u[j]) + √rate·noise·(±1)

h(u) = −(|u| − bound)² beyond the bound, and 0 within it.
"""

import math

from pydantic import Field

from abm.engine.lanes import where
from abm.engine.maths import larger, smaller
from abm.engine.rules import rule
from abm.engine.streams import Stream, uniform
from abm.engine.table import Row
from abm.learners.base import Learner, per_action
from abm.learners.outcome import EVERY_ACTION, Offered, Outcome
from abm.learners.q_learning import boltzmann


class Parameterized(Learner):
    """Parameterized automaton (PLA): climbs the reward's gradient, with noise to escape local optima."""

    rate: float = Field(0.04, gt=0, le=0.5, description="The step size.")
    noise: float = Field(0.1, ge=0, le=100, description="The deviation of the noise.")
    bound: float = Field(3.0, ge=0, description="Parameters beyond plus or minus this are pulled back.")

    packable = True
    u = per_action()

    @rule
    def preferences(self, slot: int, offered: Offered) -> Row:
        preferences = self.scratch.row(slot)
        boltzmann(self.u.row(slot), offered, 1.0, preferences)
        return preferences

    @rule
    def learn(self, slot: int, action: int, outcome: Outcome, stream: Stream) -> None:
        u, p, kick = self.u.row(slot), self.probabilities(slot, EVERY_ACTION), math.sqrt(self.rate) * self.noise
        for j in range(len(u)):
            beyond = u[j] - smaller(larger(u[j], -self.bound), self.bound)
            slope = outcome.beta * ((action == j) - p[j]) - 2 * beyond
            u[j] += self.rate * slope + where(uniform(stream) < 0.5, kick, -kick)
