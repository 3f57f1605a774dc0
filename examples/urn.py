"""A learner of your own. Try: abm run ants --learner examples/urn.py:Urn --learner.bonus 2"""

import abm
from abm.learners import Learner, Offered, Outcome, Row, Stream, per_action


class Urn(Learner):
    """Cumulative reinforcement: an action's weight grows with all the reward that it has earned."""

    bonus: float = 1.0  # a setting

    weight = per_action(1.0)  # a table, indexed [slot, action]

    @abm.rule
    def preferences(self, slot: int, offered: Offered) -> Row:
        return self.weight.row(slot)

    @abm.rule
    def learn(self, slot: int, action: int, outcome: Outcome, stream: Stream) -> None:
        self.weight[slot, action] += self.bonus * outcome.beta
