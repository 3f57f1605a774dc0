"""The pheromone rule of Ant System: Dorigo, Maniezzo and Colorni (IEEE Trans. Systems, Man and Cybernetics B 26, 1996).

    τ[s, ·] ← (1 − evaporation)·τ[s, ·]      in every tick
    τ[s, a] += β                              when action a earns β

An action's chance is proportional to τ + baseline. The baseline stands for the paper's initial trail, but it does not
evaporate, so that no action is ever ruled out.
"""

import math

from pydantic import Field

from abm.engine.maths import exp, larger
from abm.engine.rules import rule
from abm.engine.streams import Stream
from abm.engine.table import Row
from abm.learners.base import Learner, per_action, per_bank, per_slot
from abm.learners.linear import FLOOR
from abm.learners.outcome import Offered, Outcome


class Pheromone(Learner):
    """The classic pheromone trail: actions gain in proportion to their reward, and all trails evaporate with time."""

    evaporation: float = Field(0.001, ge=0, lt=1, description="The share of every trail that is lost in a tick.")
    baseline: float = Field(
        0.01, ge=0, le=1e100, description="The pull of an action with no trail. A full reward lays 1."
    )

    packable = True
    graded = True  # see Episodic in feedback.py
    # Evaporating every trail in every tick would cost far more than the ants do, so a slot catches up when it is used.
    trail = per_action()
    faded = per_bank()  # minus the logarithm of what is left of a trail laid at the start
    faded_when_laid = per_slot()

    @rule
    def preferences(self, slot: int, offered: Offered) -> Row:
        trail, preferences, left = self.trail.row(slot), self.scratch.row(slot), self.share_left(slot)
        for j in range(len(trail)):
            preferences[j] = trail[j] * left + self.baseline
        return preferences

    @rule
    def learn(self, slot: int, action: int, outcome: Outcome, stream: Stream) -> None:
        trail, left = self.trail.row(slot), self.share_left(slot)
        for j in range(len(trail)):
            trail[j] = larger(trail[j] * left, FLOOR)
        trail[action] += outcome.beta
        self.faded_when_laid[slot] = self.faded[0]

    @rule
    def end_tick(self) -> None:
        self.faded[0] -= math.log1p(-self.evaporation)

    @rule
    def share_left(self, slot: int) -> float:
        return exp(self.faded_when_laid[slot] - self.faded[0])
