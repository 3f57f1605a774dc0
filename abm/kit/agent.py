"""The base agent: a Mesa agent that views one row of its model's arrays."""

from collections.abc import Callable
from typing import Any, ClassVar

from mesa.discrete_space import Cell, CellAgent

from abm.engine.rules import rule
from abm.errors import InputError
from abm.spaces.places import NOWHERE


@rule
def idle(state: Any, row: int) -> None:
    pass


class Agent(CellAgent):
    """Override `step` to change what an agent does. The model then calls it for every agent in every tick."""

    rule: ClassVar[Callable[[Any, int], None]] = idle  # one agent's tick, as rule(state, row)

    def __init__(self, model: Any) -> None:
        self.row: int = model.next_row()
        super().__init__(model)
        self.follow_row()

    def step(self) -> None:
        if self.place != NOWHERE:
            self.model.call(type(self).rule, self.model.state, self.row)
            self.follow_row()

    @property
    def place(self) -> int:
        """The number of the place where it stands. Unlike `cell`, this does not make Mesa's cells."""
        return int(self.model.state.place[self.row])

    @property
    def cell(self) -> Cell | None:
        return None if self.place == NOWHERE else self.model.grid[self.model.places.coordinate(self.place)]

    @cell.setter
    def cell(self, cell: Cell | None) -> None:
        if cell is None:
            self.leave()
        elif self not in self.model.agents:
            raise InputError(f"agent {self.unique_id} has been removed, and cannot be put in a cell")
        else:
            self.go_to(self.model.places.place(cell.coordinate))
        self.follow_row()

    def go_to(self, place: int) -> None:
        """What assigning to `cell` does to the arrays."""
        self.model.state.place[self.row] = place

    def leave(self) -> None:
        """What `remove`, or assigning None to `cell`, does to the arrays."""
        self.model.state.place[self.row] = NOWHERE

    def follow_row(self) -> None:
        """Keep `cell.agents` true after a rule has moved this agent."""
        if self.model.has_cells:
            CellAgent.cell.fset(self, self.cell)
