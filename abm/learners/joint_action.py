"""Joint-action learners, at the levels of social awareness of Vidal and Durfee (1997).

Claus and Boutilier, The Dynamics of Reinforcement Learning in Cooperative Multiagent Systems (AAAI 1998). It learns
Q[own action, the others' action], and judges an action by its mean over what it expects of the others:

    level 0   nothing: it is an ordinary Q-learner;
    level 1   that they act as often as they have lately (or, with `memory` 1, ever);
    level 2   that the other is a level-1 learner with the same settings, whose values and expectations it tracks.
"""

from pydantic import Field

from abm.engine.maths import larger
from abm.engine.rules import rule
from abm.engine.streams import Stream
from abm.engine.table import Row
from abm.learners.base import per_action, per_joint_action, per_others_action
from abm.learners.linear import FLOOR
from abm.learners.outcome import EVERY_ACTION, Offered, Outcome
from abm.learners.q_learning import QLearning


class JointAction(QLearning):
    """Joint-action learner: sees the others' actions, and learns a value for each combination."""

    level: int = Field(
        1, ge=0, le=2, description="Social awareness: 0 ignores the others, 1 counts their actions, 2 models them."
    )
    memory: float = Field(
        0.99, gt=0, le=1, description="The share of its counts of actions that it keeps at each play. The paper's is 1."
    )

    packable = True
    joint_q = per_joint_action("initial")
    their_plays = per_others_action(1.0)  # each starts at 1, so that it first expects all alike
    # For level 2: what the other knows.
    their_q = per_joint_action("initial")
    own_plays = per_action(1.0)
    expected = per_others_action()  # scratch

    def needs(self) -> set[str]:
        return [set(), {"others"}, {"others", "two players"}][self.level]

    @rule
    def merits(self, slot: int, offered: Offered) -> Row:
        if self.level == 0:
            return self.q.row(slot)
        expected = self.their_plays.row(slot) if self.level == 1 else self.their_preferences(slot)
        row, total = self.scratch.row(slot), 0.0
        for other in range(len(expected)):
            total += expected[other]
        for j in range(len(row)):
            value = 0.0
            for other in range(len(expected)):
                value += expected[other] * self.joint_q[slot, other * len(row) + j]
            row[j] = value / total
        return row

    @rule
    def their_preferences(self, slot: int) -> Row:
        plays, values = self.own_plays.row(slot), self.expected.row(slot)
        for other in range(len(values)):
            value, total = 0.0, 0.0
            for j in range(len(plays)):
                value, total = value + plays[j] * self.their_q[slot, other * len(plays) + j], total + plays[j]
            values[other] = value / total
        return self.explore(values, EVERY_ACTION, values)

    @rule
    def learn(self, slot: int, action: int, outcome: Outcome, stream: Stream) -> None:
        if self.level == 0:
            self.move_value(slot, action, outcome)
            return
        joint = outcome.others * self.actions(slot) + action
        self.joint_q[slot, joint] += self.rate * (outcome.reward - self.joint_q[slot, joint])
        self.count(self.their_plays.row(slot), outcome.others)
        if self.level == 2:
            self.their_q[slot, joint] += self.rate * (outcome.others_reward - self.their_q[slot, joint])
            self.count(self.own_plays.row(slot), action)

    @rule
    def count(self, plays: Row, action: int) -> None:
        for j in range(len(plays)):
            plays[j] = larger(plays[j] * self.memory, FLOOR) + (action == j)
