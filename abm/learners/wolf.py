"""WoLF policy hill-climbing: Bowling and Veloso, Multiagent Learning Using a Variable Learning Rate (AI 136, 2002).

It moves a mixed policy toward the offered action of highest Q: slowly while that policy beats its own average over
time ("winning"), and faster while it does not. Each other action gives up at most step / (n − 1).
"""

from pydantic import Field

from abm.engine.lanes import where
from abm.engine.maths import smaller
from abm.engine.rules import rule
from abm.engine.streams import Stream
from abm.engine.table import Row
from abm.learners.base import per_action, per_slot
from abm.learners.masks import RemembersOffer, best_offered
from abm.learners.outcome import Offered, Outcome
from abm.learners.q_learning import QLearning


class Wolf(QLearning, RemembersOffer):
    """WoLF-PHC, "win or learn fast": learns a mixed policy, as games such as matching pennies need."""

    epsilon: float = Field(0.05, ge=0, le=1, description="The chance of a random action. Temperatures play no part.")
    step: float = Field(0.001, gt=0, le=1, description="How far the policy moves while it is winning.")
    losing_ratio: float = Field(4.0, ge=1, description="How many times as far it moves while it is losing.")

    packable = True
    policy = per_action("uniform")
    average = per_action("uniform")
    visits = per_slot()

    @rule
    def merits(self, slot: int, offered: Offered) -> Row:
        return self.policy.row(slot)

    @rule
    def preferences(self, slot: int, offered: Offered) -> Row:
        row, epsilon = self.scratch.row(slot), self.epsilon * self.warmth[0]
        for j in range(len(row)):
            row[j] = (1 - epsilon) * self.policy[slot, j] + epsilon / len(row)
        return row

    @rule
    def learn(self, slot: int, action: int, outcome: Outcome, stream: Stream) -> None:
        self.move_value(slot, action, outcome)
        q, policy, average = self.q.row(slot), self.policy.row(slot), self.average.row(slot)
        self.visits[slot] += 1
        lead = 0.0
        for j in range(len(q)):
            average[j] += (policy[j] - average[j]) / self.visits[slot]
            lead += (policy[j] - average[j]) * q[j]
        step = where(lead > 0, self.step, self.step * self.losing_ratio) / max(len(q) - 1, 1)
        greedy, rest = best_offered(q, self.last_offer.row(slot)), 0.0
        for j in range(len(q)):
            policy[j] -= smaller(policy[j], step)
            rest += where(greedy == j, 0.0, policy[j])
        policy[greedy] = 1 - smaller(rest, 1.0)
