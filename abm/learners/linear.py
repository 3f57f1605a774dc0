"""The linear reward-penalty family of learning automata.

Narendra and Thathachar, Learning Automata: An Introduction (1989), in the form for rewards between 0 and 1 given by
Nowé, Verbeeck and Vrancx, Multi-Automata Learning (EWRL 2008). After action a earns β, among n actions:

    p[a] += rate·β·(1 − p[a]) − penalty·(1 − β)·p[a]
    p[j] += −rate·β·p[j] + penalty·(1 − β)·(1/(n − 1) − p[j])     for every other j
"""

from pydantic import Field

from abm.engine.maths import larger
from abm.engine.rules import rule
from abm.engine.streams import Stream
from abm.engine.table import Row
from abm.learners.base import Learner, per_action
from abm.learners.outcome import Offered, Outcome

# Probabilities stop shrinking here. Left alone they become subnormal numbers, which many processors crawl through.
FLOOR = 1e-100


@rule
def reinforce(p: Row, action: int, share: float) -> None:
    """Move this share of all probability to the action."""
    for j in range(len(p)):
        p[j] = larger(p[j] * (1 - share), FLOOR)
    p[action] += share


class RewardInaction(Learner):
    """Linear reward-inaction (L_R-I): success makes an action likelier, and failure changes nothing."""

    rate: float = Field(0.1, gt=0, le=1, description="How far a full reward moves the probabilities.")

    packable = True
    p = per_action("uniform")

    @rule
    def preferences(self, slot: int, offered: Offered) -> Row:
        return self.p.row(slot)

    @rule
    def learn(self, slot: int, action: int, outcome: Outcome, stream: Stream) -> None:
        reinforce(self.p.row(slot), action, self.rate * outcome.beta)


class RewardPenalty(RewardInaction):
    """Linear reward-penalty (L_R-P): failure counts as much as success, so it never settles on one action."""

    penalty_ratio: float = Field(1.0, ge=0, le=1, description="The penalty's step, as a share of the rate.")

    packable = True

    @rule
    def learn(self, slot: int, action: int, outcome: Outcome, stream: Stream) -> None:
        p = self.p.row(slot)
        if len(p) > 1:
            reward, penalty = self.rate * outcome.beta, self.rate * self.penalty_ratio * (1 - outcome.beta)
            kept, taken = 1 - reward - penalty, p[action]
            for j in range(len(p)):
                p[j] = larger(p[j] * kept + penalty / (len(p) - 1), FLOOR)
            p[action] = larger(taken * kept + reward, FLOOR)


class RewardEpsilonPenalty(RewardPenalty):
    """Linear reward-epsilon-penalty (L_R-eP): failure counts a little, so it can leave a choice that has gone bad."""

    penalty_ratio: float = Field(0.01, ge=0, le=1, description="The penalty's step, as a share of the rate.")

    packable = True
