"""Wheeler and Narendra's feedback, for agents whose rewards differ in scale, and with totals that may fade.

In their rule, the totals ρ and η last for life. While the other automata learn, the average reward rises, so an action
that is now seldom taken keeps the low average of the early days. It then loses, even if it has become the better one.
"""

from dataclasses import dataclass

import numpy as np

from abm import Stream, Struct, constructible, rule
from abm.learners import Learner, Offered, WheelerNarendra

constructible(WheelerNarendra)


@dataclass
class Averages(Struct):
    """It is called as `EachTick` is, with the reward since the agent's last choice."""

    shared: WheelerNarendra  # the last decisions and the totals of all agents
    lowest: np.ndarray  # [agent]: each scales β by its own rewards
    highest: np.ndarray
    earned: np.ndarray  # [agent]
    forgetting: float  # the share of an action's totals that fades when it is taken. At 0, this is the published rule.

    @rule
    def arrive(
        self,
        learner: Learner,
        agent: int,
        slot: int,
        own_slot: int,
        offered: Offered,
        reward: float,
        now: int,
        stream: Stream,
    ) -> None:
        self.earned[agent] += reward
        own = WheelerNarendra((self.lowest[agent], self.highest[agent]), self.shared.last, self.shared.totals)
        own.arrive(learner, agent, slot, own_slot, offered, self.earned[agent], now, stream)

    @rule
    def chose(self, agent: int, slot: int, own_slot: int, action: int, reward: float, now: int) -> None:
        totals = self.shared.totals[slot, action]
        totals.reward *= 1 - self.forgetting
        totals.time *= 1 - self.forgetting
        self.shared.chose(agent, slot, own_slot, action, self.earned[agent], now)
