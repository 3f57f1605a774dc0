"""What a learner is told: which actions it may take, and what came of the one it took."""

from typing import Any, NamedTuple

from abm.engine.rules import rule
from abm.engine.struct import Struct

TERMINAL = -1  # as a next slot: nothing follows
UNSEEN = -1  # as the others' actions: the world does not show them

type Offered = Any  # offered[action] weights an action for one call, and 0 masks it. An array, a Row or EVERY_ACTION.


class EveryAction(Struct):
    """Offers all actions alike, at no cost."""

    @rule
    def __getitem__(self, action: int) -> float:
        return 1.0


EVERY_ACTION = EveryAction()


class Outcome(NamedTuple):
    reward: float  # in the world's own units
    beta: float  # the same on a scale from 0 (worst) to 1 (best), as automata need it
    next_slot: int
    next_offered: Offered
    others: int  # the others' joint action, as one index
    others_reward: float  # their mean reward, where their actions are seen


@rule
def outcome_of(
    reward: float,
    reward_range: tuple[float, float],
    next_slot: int,
    next_offered: Offered,
    others: int = UNSEEN,
    others_reward: float = 0.0,
) -> Outcome:
    """The one place where rewards are scaled."""
    low, high = reward_range
    beta = (reward - low) * (1 / (high - low)) if high > low else 1.0
    return Outcome(reward, beta, next_slot, next_offered, others, others_reward)
