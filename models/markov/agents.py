"""The agent of a Markov game, as a Mesa agent."""

from typing import Any

from abm import NOWHERE, Agent, InputError, suggest
from abm.models.markov import rules


class Decider(Agent):
    """In each step, its automaton for what it sees learns from its last visit and picks an action."""

    rule = rules.step_agent

    @property
    def view(self) -> str:
        """What it sees of the state."""
        return self.model.problem.views[self._slot()]

    @property
    def earned(self) -> float:
        return float(self.model.state.earned[self.row])

    def policy(self, state: Any = None) -> dict[str, float]:
        """The chance of each available action in a state, given by its name; by default in the present one."""
        slot = self._slot(state)
        return dict(zip(self.model.problem.action_names(slot), self.model.chances(slot, 1).tolist(), strict=True))

    def take(self, action: Any) -> None:
        """Call this in a `step` of your own, with an action's name, to play by your own rule."""
        names = self.model.problem.action_names(self._slot())
        if str(action) not in names:
            raise InputError(f"the action {action!r} is not available here. {suggest(str(action), names)}")
        self.model.state.chosen[self.row] = names.index(str(action))

    def go_to(self, place: int) -> None:
        """The agents travel together, so this moves them all, and voids the choices made in the state they leave."""
        state = self.model.state
        state.current[0] = state.place[self.row] = state.place[state.place != NOWHERE] = place
        state.chosen[:] = 0
        self.model.refresh_cells()

    def _slot(self, state: Any = None) -> int:
        places = self.model.places
        if state is not None and str(state) not in places.numbers:
            raise InputError(f"there is no state {state!r}. {suggest(str(state), places.nodes)}")
        place = self.model.state.current[0] if state is None else places.place(str(state))
        return int(self.model.problem.slot[self.row, place])
