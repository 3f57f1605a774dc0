"""Fixed-structure automata, as in Narendra and Thathachar, Learning Automata: An Introduction (1989), chapter 3.

The state is an action and a depth of conviction, from 1 to `depth`. A penalty at depth 1 switches to the next action.
A reward β between 0 and 1 counts as a success with chance β. The first action is drawn at random. If the world makes it
take another action than its own, it adopts that one on success, and otherwise takes no notice.
"""

from pydantic import Field

from abm.engine.lanes import as_index, where
from abm.engine.maths import smaller
from abm.engine.rules import rule
from abm.engine.streams import Stream, uniform
from abm.engine.table import Row
from abm.learners.base import Learner, only, per_slot
from abm.learners.outcome import Offered, Outcome

UNDECIDED = -1.0


class Tsetlin(Learner):
    """Tsetlin's automaton: a success deepens its conviction by one, and a failure weakens it by one."""

    depth: int = Field(3, ge=1, le=10**6, description="States for each action. 1 is win-stay, lose-shift.")

    packable = True
    current = per_slot(UNDECIDED)
    conviction = per_slot(1.0)

    @rule
    def preferences(self, slot: int, offered: Offered) -> Row:
        return only(as_index(self.current[slot]), self.scratch.row(slot))

    @rule
    def succeeded(self, beta: float, stream: Stream) -> bool:
        return uniform(stream) < beta

    @rule
    def deepened(self, conviction: float) -> float:
        return smaller(conviction + 1, 1.0 * self.depth)

    @rule
    def learn(self, slot: int, action: int, outcome: Outcome, stream: Stream) -> None:
        success, current = self.succeeded(outcome.beta, stream), self.current[slot]
        counts = where(current == UNDECIDED, True, where(current == action, True, success))
        before = where(current == action, self.conviction[slot], 1.0)
        after = where(success, self.deepened(before), before - 1)
        following = where(action + 1 == self.actions(slot), 0, action + 1)
        self.current[slot] = where(counts, where(after > 0, action, following), current)
        self.conviction[slot] = where(counts, where(after > 0, after, 1.0), self.conviction[slot])


class Krinsky(Tsetlin):
    """Krinsky's automaton: as Tsetlin's, but one success restores its full conviction."""

    packable = True

    @rule
    def deepened(self, conviction: float) -> float:
        return 1.0 * self.depth


class Krylov(Tsetlin):
    """Krylov's automaton: as Tsetlin's, but it takes half of its failures for successes."""

    packable = True

    @rule
    def succeeded(self, beta: float, stream: Stream) -> bool:
        return uniform(stream) < (1 + beta) / 2
