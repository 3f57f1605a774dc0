"""How the agents of a LearningGridModel choose and learn.

Users' rules call these, so each checks the rows, situations, actions and rewards that it is given.
"""

import math
from typing import Any

import numpy as np

from abm.engine.log import lengthened
from abm.engine.rules import rule
from abm.engine.struct import Struct
from abm.errors import InputError
from abm.kit.residents import as_index
from abm.learners.base import Learner
from abm.learners.outcome import EVERY_ACTION, TERMINAL, UNSEEN, outcome_of
from abm.learners.policy import choice_in_range


class Minds(Struct):
    """One bank, in which each row of the population has a slot for each situation. If `shared`, all use row 0's."""

    def __init__(
        self,
        learner: Learner,
        rows: int,
        situations: int,
        actions: int,
        reward_range: tuple[float, float],
        shared: bool,
    ) -> None:
        self.situations, self.shared, self.reward_range = situations, shared, reward_range
        self.needs_range = learner.takes == "return"
        self.bank = learner.bank(np.full(rows * situations, actions), reward_range=reward_range)
        self.memories = _of_slots(self.bank)
        self.blank = _of_slots(learner.bank(np.full(situations, actions), reward_range=reward_range))  # for one row
        self.owner = np.zeros(rows, np.int64)  # [row]: the id of the agent whose memories it holds

    def take_over(self, smaller: "Minds") -> None:
        for name in self.bank.memories():
            held = _array(smaller.bank, name)
            _array(self.bank, name)[: len(held)] = held
        self.owner = lengthened(smaller.owner, len(self.owner))

    @rule
    def overwrite(self, row: int, source: tuple[np.ndarray, ...], source_row: int) -> None:
        for index in range(len(self.memories)):
            size = len(self.blank[index])
            for j in range(size):
                self.memories[index][row * size + j] = source[index][source_row * size + j]


def _array(bank: Learner, name: str) -> np.ndarray:
    memory = getattr(bank, name)
    return getattr(memory, "values", memory)


def _of_slots(bank: Learner) -> tuple[np.ndarray, ...]:
    names = [name for name, memory in bank.memories().items() if memory.per != "bank"]
    return tuple(_array(bank, name) for name in names) or (np.zeros(0),)  # Numba cannot index an empty tuple


@rule
def choose(state: Any, row: int, situation: int) -> int:
    """The action, counting from 0, that the agent takes in this situation."""
    return choice_in_range(state.minds.bank, slot_of(state, row, situation), EVERY_ACTION, state.stream)


@rule
def learn(state: Any, row: int, situation: int, action: int, reward: float, next_situation: int = TERMINAL) -> None:
    """Tell the agent what came of its action. Q-learning also wants to know what follows, if anything does."""
    minds, slot = state.minds, slot_of(state, row, situation)
    low, high = minds.reward_range
    if action < 0 or action >= minds.bank.actions(slot):
        raise IndexError("there is no such action. They count from 0, up to the model's `actions`")
    if not math.isfinite(reward * 1.0) or (minds.needs_range and not low <= reward <= high):
        raise InputError("a reward must be finite, and lie in the model's reward_range")
    next_slot = TERMINAL if next_situation == TERMINAL else slot_of(state, row, next_situation)
    outcome = outcome_of(reward * 1.0, minds.reward_range, next_slot, EVERY_ACTION, UNSEEN)
    minds.bank.learn(slot, as_index(action), outcome, state.stream)


@rule
def teach(state: Any, teacher: int, pupil: int) -> None:
    """Replace all that the pupil has learned by a copy of what the teacher has."""
    source = _mind_of(state, teacher)
    state.minds.overwrite(_mind_of(state, pupil), state.minds.memories, source)


@rule
def slot_of(state: Any, row: int, situation: int) -> int:
    if situation < 0 or situation >= state.minds.situations:
        raise IndexError("there is no such situation. They count from 0, up to the model's `situations`")
    return _mind_of(state, row) * state.minds.situations + situation


@rule
def _mind_of(state: Any, row: int) -> int:
    """Rows are reused, so an agent's first use of its row wipes what the last occupant learned."""
    minds = state.minds
    state.residents.is_listed(row)  # refuses a row that does not exist. The dead may still learn, for the others' sake.
    if minds.shared:
        return 0
    if minds.owner[row] != state.population.id[row]:
        minds.owner[row] = state.population.id[row]
        minds.overwrite(row, minds.blank, 0)
    return as_index(row)
