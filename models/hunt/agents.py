"""The hunter, as a Mesa agent."""

from abm import Agent, InputError
from abm.models.hunt import rules
from abm.models.hunt.ground import moves_on
from abm.models.hunt.state import NO_ACTION


class Hunter(Agent):
    """In each step it looks, learns from its last move, and chooses the next. All move when the tick ends."""

    rule = rules.step_hunter

    @property
    def move(self) -> tuple[int, int] | None:
        """The (dx, dy) that it has chosen in this tick. Set it after `super().step()`, and it learns from yours."""
        action = self.model.state.action[self.row]
        return None if action == NO_ACTION else self._moves()[action]

    @move.setter
    def move(self, move: tuple[int, int]) -> None:
        if move not in (moves := self._moves()):
            raise InputError(f"a hunter's move is one of {moves}, not {move}")
        self.model.state.action[self.row] = moves.index(move)

    @property
    def earned(self) -> float:
        """All its reward so far."""
        return float(self.model.state.earned[self.row])

    def _moves(self) -> list[tuple[int, int]]:
        return [(dx, dy) for dx, dy in moves_on(self.model.params.surround).tolist()]
