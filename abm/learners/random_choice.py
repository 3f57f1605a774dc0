"""The pure-chance automaton of Narendra and Thathachar (1989): the baseline that a learner has to beat."""

from abm.engine.rules import rule
from abm.engine.streams import Stream
from abm.engine.table import Row
from abm.learners.base import Learner
from abm.learners.outcome import Offered, Outcome


class RandomChoice(Learner):
    """Chooses at random and learns nothing: the control."""

    takes = "step"  # the cheaper feedback to keep
    packable = True

    @rule
    def preferences(self, slot: int, offered: Offered) -> Row:
        alike = self.scratch.row(slot)
        for j in range(len(alike)):
            alike[j] = 1.0
        return alike

    @rule
    def learn(self, slot: int, action: int, outcome: Outcome, stream: Stream) -> None:
        pass
