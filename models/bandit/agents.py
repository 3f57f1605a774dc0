"""The automaton, as a Mesa agent."""

import math

from abm import Agent, InputError
from abm.models.bandit import rules


class Automaton(Agent):
    """In each step it chooses an action. The environment then responds, and it learns."""

    rule = rules.step_automaton

    @property
    def action(self) -> float:
        """Its latest action: counted from 0, or any real number for cala. Set it in `step` to choose for yourself."""
        action = float(self.model.state.action[0])
        return action if self.model.is_continuous else int(action)

    @action.setter
    def action(self, action: float) -> None:
        if not (
            math.isfinite(action) if self.model.is_continuous else action in range(len(self.model.params.penalties))
        ):
            raise InputError(f"there is no action {action}")
        self.model.state.action[0] = action
