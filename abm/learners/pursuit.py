"""Pursuit automata: Thathachar and Sastry, Estimator Algorithms for Learning Automata (1986), and in discrete steps,
Oommen and Lanctôt, Discretized Pursuit Learning Automata (IEEE Trans. SMC 20, 1990).

It keeps each action's mean reward, and moves the probabilities toward the best on offer, whichever action it took. In
place of the papers' first round of samples, every action starts with one imagined reward, by default a success.
"""

from pydantic import Field

from abm.engine.lanes import where
from abm.engine.maths import larger, smaller
from abm.engine.rules import rule
from abm.engine.streams import Stream
from abm.learners.base import per_action
from abm.learners.linear import RewardInaction, reinforce
from abm.learners.masks import RemembersOffer, best_offered
from abm.learners.outcome import Outcome


class Pursuit(RewardInaction, RemembersOffer):
    """Pursuit: moves its probabilities toward the action with the best mean reward so far."""

    rate: float = Field(0.01, gt=0, le=1, description="How far each step moves the probabilities.")
    resolution: int = Field(
        0, ge=0, description="Above 0, move only on reward, in steps of 1 / (actions × resolution)."
    )
    initial: float = Field(1.0, ge=0, le=1, description="The imagined first reward of each action. 1 makes it try all.")

    packable = True
    mean = per_action("initial")
    plays = per_action(1.0)

    @rule
    def learn(self, slot: int, action: int, outcome: Outcome, stream: Stream) -> None:
        plays, mean, p = self.plays[slot, action] + 1, self.mean[slot, action], self.p.row(slot)
        self.plays[slot, action], self.mean[slot, action] = plays, mean + (outcome.beta - mean) / plays
        best = best_offered(self.mean.row(slot), self.last_offer.row(slot))
        if self.resolution == 0:
            reinforce(p, best, self.rate)
            return
        rest = 0.0
        for j in range(len(p)):
            p[j] = larger(p[j] - outcome.beta / (len(p) * self.resolution), 0.0)
            rest += where(best == j, 0.0, p[j])
        p[best] = 1 - smaller(rest, 1.0)
