"""Any learner, for use from plain Python: the same compiled rules, behind checks."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from abm.engine.rules import Caller, rule
from abm.engine.streams import Stream, as_seed, new_stream
from abm.errors import InputError, blame
from abm.learners.base import Learner
from abm.learners.option import check_needs, learner_and_settings
from abm.learners.outcome import TERMINAL, UNSEEN, outcome_of
from abm.learners.policy import chances, checked_choice
from abm.memory import require_memory

type Weights = Sequence[float] | np.ndarray | None


class Automata:
    """One automaton for each slot of your own world: each state, place or agent, as you see fit.

    `actions` is the number of actions of a single slot, or a list with the number for each slot. `rng` is a seed or a
    generator, such as `model.rng`. Learners that take returns need rewards within `reward_range`.
    """

    def __init__(
        self,
        learner: Learner | str,
        actions: int | Sequence[int],
        *,
        rng: int | np.random.Generator | None = None,
        reward_range: tuple[float, float] = (0.0, 1.0),
    ) -> None:
        with blame("learner"):
            kind, settings = learner_and_settings(learner)
        self.learner = kind(**settings)
        check_needs(self.learner, set())
        counts = np.atleast_1d(actions)
        if counts.ndim != 1 or counts.dtype.kind not in "iu" or not counts.size or counts.min() < 1:
            raise InputError("must be a whole number of at least 1, or a list of them", "actions")
        low, high = self.reward_range = float(reward_range[0]), float(reward_range[1])
        if not -math.inf < low <= high < math.inf:
            raise InputError(f"must be finite, with the lowest first, not {reward_range}", "reward_range")
        require_memory(self.learner.bank_bytes(len(counts), sum(counts.tolist())), "this many actions", "actions")
        self.actions: list[int] = counts.tolist()
        self.seed = as_seed(rng)
        self._bank, self._stream, self._call = (
            self.learner.bank(counts, reward_range=self.reward_range),
            new_stream(self.seed),
            Caller(),
        )
        self._every_action = np.ones(counts.max())

    def choose(self, slot: int = 0, offered: Weights = None) -> int:
        """Pick an action. `offered` weights the actions for this call, and 0 masks one."""
        slot = _index(slot, len(self.actions), "slot")
        return self._call(checked_choice, self._bank, slot, self._weights(slot, offered, "offered"), self._stream)

    def learn(
        self, slot: int, action: int, reward: float, next_slot: int | None = None, next_offered: Weights = None
    ) -> None:
        """Tell a slot what came of its action. Q-learning also wants to know what follows, if anything does."""
        slot = _index(slot, len(self.actions), "slot")
        action = _index(action, self.actions[slot], "action")
        low, high = self.reward_range
        if not math.isfinite(reward):
            raise InputError(f"must be finite, not {reward}", "reward")
        if self.learner.takes == "return" and not low <= reward <= high:
            raise InputError(f"{reward} lies outside reward_range, which is {low:g} to {high:g}", "reward")
        following, offered = TERMINAL, self._every_action
        if next_slot is not None:
            following = _index(next_slot, len(self.actions), "next_slot")
            offered = self._weights(following, next_offered, "next_offered")
        self._call(_learn, self._bank, slot, action, float(reward), (low, high), following, offered, self._stream)

    def probabilities(self, slot: int = 0, offered: Weights = None) -> np.ndarray:
        slot = _index(slot, len(self.actions), "slot")
        return chances(self._call, self._bank, slot, 1, self._weights(slot, offered, "offered")[: self.actions[slot]])

    def end_tick(self) -> None:
        """Call once a tick, if the learner changes with time, as a cooling temperature does."""
        self._call(_end_tick, self._bank)

    def values(self, table: str, slot: int = 0) -> np.ndarray:
        """A copy of one slot's row in one of the learner's `per_action` tables, such as "p" or "q"."""
        slot, rows = _index(slot, len(self.actions), "slot"), getattr(self._bank, table)
        return rows.values[rows.start[slot] : rows.start[slot + 1]].copy()

    def _weights(self, slot: int, offered: Weights, name: str) -> np.ndarray:
        if offered is None:
            return self._every_action
        weights = np.array(offered, dtype=float)
        if weights.shape != (self.actions[slot],):
            raise InputError(f"needs a weight for each of slot {slot}'s {self.actions[slot]} actions", name)
        if not (weights.min() >= 0 and 0 < (heaviest := weights.max()) < math.inf):
            raise InputError("weights must be finite and at least 0, and one must be above 0", name)
        return weights / heaviest  # only ratios matter, and extreme scales would underflow


def _index(value: Any, count: int, name: str) -> int:
    if not 0 <= (index := operator.index(value)) < count:
        raise InputError(f"must be from 0 to {count - 1}, not {value}", name)
    return index


@rule
def _learn(
    learner: Learner,
    slot: int,
    action: int,
    reward: float,
    reward_range: tuple[float, float],
    next_slot: int,
    next_offered: np.ndarray,
    stream: Stream,
) -> None:
    learner.learn(slot, action, outcome_of(reward, reward_range, next_slot, next_offered, UNSEEN), stream)


@rule
def _end_tick(learner: Learner) -> None:
    learner.end_tick()
