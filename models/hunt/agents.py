"""The hunter: what it holds, and what is recorded of it."""

from typing import Any

import numpy as np

import abm
from abm.models.hunt import rules, senses
from abm.models.hunt.constants import LONGEST_EPISODE, NO_ACTION
from abm.models.hunt.ground import moves_on


def _steps_kept(model: Any) -> int:
    return LONGEST_EPISODE * (model.params.share in ("episodes", "expert"))


class Hunter(abm.Agent):
    """In each step it looks, learns from its last move, and chooses the next. All move when the tick ends."""

    rule = rules.step_hunter
    situation_rule = senses.first_view

    views = abm.per_agent_array(0, lambda model: model.modules)  # what each module saw when it last looked
    action = abm.per_agent(NO_ACTION)  # chosen, and not yet carried out
    captor = abm.per_agent(False)  # whether it had a part in a capture in the last tick
    earned = abm.per_agent(0.0)  # all its reward so far

    # Its episode in this trial, if episodes are shared. A step is kept at step % LONGEST_EPISODE.
    episode_length = abm.per_agent(0)
    episode_actions = abm.per_agent_array(np.int8(0), _steps_kept)
    episode_views = abm.per_agent_array(np.int32(0), lambda model: _steps_kept(model) * model.modules)

    # For the metrics and the picture.
    capture_place = abm.per_agent(abm.NOWHERE)  # where it stood at the last capture, if it had a part
    sides = abm.per_agent((0.0,) * 4)  # how often it has lately closed each side of a surrounded prey
    own_side = abm.per_agent(0.0)  # how often that side was already its favourite

    @property
    def move(self) -> tuple[int, int] | None:
        """The (dx, dy) that it has chosen in this tick. Set it after `super().step()`, and it learns from yours."""
        return None if self.action in (None, NO_ACTION) else self._moves()[self.action]

    @move.setter
    def move(self, move: tuple[int, int]) -> None:
        if move not in (moves := self._moves()):
            raise abm.InputError(f"a hunter's move is one of {moves}, not {move}")
        self.action = moves.index(move)

    def _moves(self) -> list[tuple[int, int]]:
        return [(dx, dy) for dx, dy in moves_on(self.model.params.surround).tolist()]
