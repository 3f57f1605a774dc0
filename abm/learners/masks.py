"""For learners that move toward their best action, whichever they took. A masked action must not count as the best."""

import math

from abm.engine.lanes import where
from abm.engine.rules import rule
from abm.engine.streams import Stream
from abm.engine.table import Row
from abm.learners.base import Learner, per_action
from abm.learners.outcome import Offered


@rule
def best_offered(row: Row, offered: Offered) -> int:
    """The first of the offered actions with the highest entry."""
    action, best = 0, -math.inf
    for j in range(len(row)):
        value = where(offered[j] > 0, row[j], -math.inf)
        action, best = where(value > best, j, action), where(value > best, value, best)
    return action


@rule
def unless_masked(action: int, row: Row, offered: Offered) -> int:
    """The action, or else the best on offer."""
    is_offered = 0.0
    for j in range(len(row)):  # in lanes, an action cannot index an array
        is_offered += where(action == j, offered[j], 0.0)
    return where(is_offered > 0, action, best_offered(row, offered))


class RemembersOffer(Learner):
    """Keeps what each slot was offered at its last choice, since an outcome does not say."""

    last_offer = per_action(1.0)
    spin = Learner.choose

    @rule
    def choose(self, slot: int, offered: Offered, stream: Stream) -> int:
        last = self.last_offer.row(slot)
        for j in range(len(last)):
            last[j] = offered[j]
        return self.spin(slot, offered, stream)
