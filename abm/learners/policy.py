"""How worlds consult a bank: checked choices for their rules, and probabilities for their agents and scenes."""

import numpy as np

from abm.engine.lanes import in_any_lane
from abm.engine.rules import Caller, rule
from abm.engine.streams import Stream
from abm.engine.table import Table
from abm.learners.base import Learner
from abm.learners.outcome import Offered


@rule
def choice_in_range(learner: Learner, slot: int, offered: Offered, stream: Stream) -> int:
    """The learner's choice. Worlds check no bounds, and a user's learner can return anything."""
    action = learner.choose(slot, offered, stream)
    if in_any_lane(action < 0) or in_any_lane(action >= learner.actions(slot)):
        raise IndexError("the learner chose an action that was not offered. Are its preferences all finite and >= 0?")
    return action


@rule
def checked_choice(learner: Learner, slot: int, offered: Offered, stream: Stream) -> int:
    """For worlds that mask actions."""
    action = choice_in_range(learner, slot, offered, stream)
    if not offered[action] > 0:
        raise IndexError("the learner chose an action that was masked, and so not offered")
    return action


def chances(call: Caller, bank: Learner, first_slot: int, count: int, offered: np.ndarray | None = None) -> np.ndarray:
    """The probabilities of `count` slots in a row, end to end. `offered` is laid out likewise."""
    start = bank.scratch.start[first_slot : first_slot + count + 1]
    start = start - start[0]
    table = Table(np.ones(start[-1]) if offered is None else np.array(offered, dtype=float), start)
    call(_replace_by_chances, bank, int(first_slot), table)
    return table.values


@rule
def _replace_by_chances(learner: Learner, first_slot: int, table: Table) -> None:
    for index in range(len(table.start) - 1):
        row = table.row(index)
        probabilities = learner.probabilities(first_slot + index, row)
        for j in range(len(row)):
            row[j] = probabilities[j]
