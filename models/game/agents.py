"""The player, as a Mesa agent."""

import operator

from abm import Agent, InputError
from abm.models.game import rules


class Player(Agent):
    """In each step it chooses an action. It is paid, and learns, once all have chosen."""

    rule = rules.step_player

    @property
    def action(self) -> int:
        """Its latest action, counted from 0. Set it in `step` to play by a rule of your own."""
        return int(self.model.state.action[self.row])

    @action.setter
    def action(self, action: int) -> None:
        if not 0 <= operator.index(action) < (count := self.model.table.shape[self.row]):
            raise InputError(f"this player's actions run from 0 to {count - 1}, not {action}")
        self.model.state.action[self.row] = action

    @property
    def earned(self) -> float:
        return float(self.model.state.earned[self.row])

    @property
    def probabilities(self) -> list[float]:
        return self.model.probabilities()[self.row].tolist()
