"""A GridModel whose agents learn, with whichever learner its user names."""

import dataclasses
import functools
import math
import numbers
import operator
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from abm.engine import mistakes
from abm.engine.rules import rule
from abm.kit import grid_picture
from abm.kit.grid_declarations import GridAgent
from abm.kit.grid_model import GridModel, GridParams
from abm.kit.minds import Minds, slot_of
from abm.learners import policy
from abm.learners.option import LearningParams
from abm.memory import require_memory
from abm.params import Params
from abm.scene import Bars, Details

MOST_SHOWN = 6  # situations, in a cell's details


class LearningGridParams(LearningParams, GridParams):
    """`width`, `height` and `learner`."""


class LearningGridModel(GridModel):
    """Each agent has an automaton for each situation, which rules use through `choose` and `learn` in minds.py.

    Any of the four settings here may be a property, to depend on the options.
    """

    params_class: ClassVar[type[Params]] = LearningGridParams
    actions: int = 2
    situations: int = 1  # how many an agent can tell apart
    reward_range: tuple[float, float] = (0.0, 1.0)
    shared: bool = False  # whether all agents use the same automata

    def probabilities(self, agent: GridAgent, situation: int = 0) -> np.ndarray:
        """The agent's chance of taking each action."""
        agent.require_alive()
        return self._chances(agent.row, situation)

    def details(self, picked: int) -> Details:
        """With the policy of the cell's first agent, if that is short enough to list."""
        rows = grid_picture.rows_in(self, picked)[: int(self.situations <= MOST_SHOWN)]
        bars = [
            Bars(
                f"{grid_picture.name_of(self, row)} in situation {situation}",
                [(f"action {action}", chance) for action, chance in enumerate(self._chances(row, situation).tolist())],
            )
            for row in rows
            for situation in range(self.situations)
        ]
        return dataclasses.replace(super().details(picked), bars=bars)

    def _chances(self, row: int, situation: int) -> np.ndarray:
        owner = self.state.minds.owner[row : row + 1]
        before = owner.copy()
        slot = self.call(slot_of, self.state, int(row), operator.index(situation))
        owner[:] = before  # a look is no first use, or watching could change a run
        return policy.chances(self.call, self.state.minds.bank, slot, 1)

    def _built_in_state(self) -> dict[str, Any]:
        if not isinstance(self.params, LearningParams):
            raise mistakes.in_class(self.params_class, "must be a subclass of abm.LearningGridParams")
        for name in ("actions", "situations"):
            if not isinstance(count := getattr(self, name), numbers.Integral) or count < 1:
                raise mistakes.in_class(type(self), f"needs a whole number of at least 1 as its {name}, not {count!r}")
        if np.shape(span := self.reward_range) != (2,) or not -math.inf < span[0] < span[1] < math.inf:
            raise mistakes.in_class(type(self), f"needs (lowest, highest) as its reward_range, not {span!r}")
        return super()._built_in_state() | {"minds": self._new_minds(1)}

    def _new_minds(self, rows: int) -> Minds:
        learner, situations, actions = self.params.learner, int(self.situations), int(self.actions)
        slots, (low, high) = rows * situations, self.reward_range
        require_memory(learner.bank_bytes(slots, slots * actions), f"a bank of {slots:,} automata")
        return Minds(learner, rows, situations, actions, (float(low), float(high)), bool(self.shared))

    def _make_rows(self, size: int, needed: int) -> None:
        super()._make_rows(size, needed)
        if not self.shared and len(self.state.minds.owner) < len(self.state.place):
            minds = self._new_minds(len(self.state.place))
            minds.take_over(self.state.minds)
            self.state = self.state._replace(minds=minds)

    def _rules(self) -> tuple[Any, Any, Any]:
        begin_tick, take_turn, end_tick = super()._rules()
        return begin_tick, take_turn, _and_learners_tick(end_tick)


@functools.cache
def _and_learners_tick(end_tick: Callable[[Any], None]) -> Callable[[Any], None]:
    @rule
    def end(state: Any) -> None:
        end_tick(state)
        state.minds.bank.end_tick()

    return end
