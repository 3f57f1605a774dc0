"""The base agent: a Mesa agent that views one row of its model's arrays."""

import functools
from collections.abc import Callable
from typing import Any, ClassVar

from mesa.discrete_space import Cell, CellAgent

from abm.errors import InputError
from abm.kit import actions, bridge
from abm.kit.composing import nothing, stages_of
from abm.kit.declarations import PerAgent
from abm.kit.state import State
from abm.params import declared
from abm.spaces.places import NOWHERE

AGENTS_OWN = ("model", "row", "unique_id", "pos")


class computed:
    """A property that a subclass may replace by an attribute of its own."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function, self.__doc__ = function, function.__doc__

    def __get__(self, owner: Any, _: type) -> Any:
        return self if owner is None else self.function(owner)


def _as_turn(step: Callable[..., Any]) -> Callable[..., Any]:
    """Lets the model see each `step`, so that a tick passes when the agents are stepped by hand, as in Mesa."""

    @functools.wraps(step)
    def turn(agent: "Agent", *arguments: Any, **keywords: Any) -> Any:
        return agent.model._schedule.take_turn(agent, functools.partial(step, agent, *arguments, **keywords))

    turn.is_turn = True  # type: ignore[attr-defined]
    return turn


class Agent(CellAgent):
    """A subclass names its `rule`, and declares what each agent holds with `per_agent` and `gene`.

    To act in Python instead, override `step`. The model then calls it for every agent in every tick.
    """

    rule: ClassVar[Any] = nothing  # one agent's tick, as rule(state, row); or a tuple of them, as stages
    birth_rule: ClassVar[Any] = nothing  # (state, child, parents), once it has inherited
    death_rule: ClassVar[Any] = nothing  # (state, row), while it still lives
    situation_rule: ClassVar[Any] = None  # (state, row): what it sees, for `choose`
    mask_rule: ClassVar[Any] = None  # (state, row, situation): a number for each action, of which 0 bars it

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        for name in declared(cls, PerAgent).keys() & {*dir(Agent), *AGENTS_OWN}:
            raise InputError(f"{cls.__name__} cannot declare {name}: every agent has that already. Rename it")
        for name in {name for base in cls.__bases__ for name in declared(base, PerAgent)} - {*declared(cls, PerAgent)}:
            raise InputError(f"{cls.__name__}.{name} hides a value that rules use. Write {name} = abm.per_agent(...)")
        if not hasattr(cls.step, "is_turn"):
            cls.step = _as_turn(cls.step)  # type: ignore[method-assign]

    def __init__(self, model: Any, cell: Cell | None = None, **values: Any) -> None:
        """Made by hand, it is added to the model: in a random cell unless one is given, and with these values."""
        self.row: int = model._views.row_for(self, cell, values)
        super().__init__(model)
        self.follow_row()

    @_as_turn
    def step(self) -> None:
        if self.place >= 0:
            self.model.call(self.stages()[0], self.model.state, self.row)
            self.follow_row()

    @classmethod
    def first_values(cls, model: Any, count: int) -> dict[str, Any]:
        """Values for agents that are added without them, drawn from `model.rng`."""
        return {}

    @classmethod
    def stages(cls) -> tuple[Any, ...]:
        return stages_of(cls.rule)

    @property
    def place(self) -> int:
        """The number of the place where it stands, or NOWHERE. Unlike `cell`, this does not make Mesa's cells."""
        state = self.model.state
        if not isinstance(state, State):
            return place if (place := int(state.place[self.row])) >= 0 else NOWHERE
        return int(state.population.place[self.row]) if state.population.id[self.row] == self.unique_id else NOWHERE

    @computed
    def alive(self) -> bool:
        return self.place >= 0

    @computed
    def born(self) -> int | None:
        """The tick of its birth: 0 for a founder."""
        state = self.model.state
        return None if self.place < 0 else int(state.agents["born"][self.row]) if isinstance(state, State) else 0

    @property
    def cell(self) -> Cell | None:
        return None if self.place < 0 else self.model.grid[self.model.places.coordinate(self.place)]

    @cell.setter
    def cell(self, cell: Cell | None) -> None:
        if cell is None:
            self.leave()
        elif self not in self.model.agents:
            raise InputError(f"agent {self.unique_id} has been removed, and cannot be put in a cell")
        elif self.model.places.closed[place := self.model.places.place(cell.coordinate)]:
            raise InputError(f"an agent cannot stand in {cell.coordinate}, which is a wall or closed")
        else:
            self.go_to(place)
        self.follow_row()

    def go_to(self, place: int) -> None:
        """What assigning to `cell` does to the arrays."""
        if isinstance(state := self.model.state, State):
            self.require_alive()
            self.model.call(actions.move, state, self.row, int(place))
        else:
            state.place[self.row] = place

    def leave(self) -> None:
        """What `remove`, or assigning None to `cell`, does to the arrays."""
        if self.place >= 0:
            self.model._schedule.remove(self.row)

    def require_alive(self) -> None:
        if self.place < 0:
            raise InputError(f"agent {self.unique_id} has died, and cannot be changed")

    def follow_row(self) -> None:
        """Keep `cell.agents` true after a rule has moved this agent."""
        if self.model.has_cells:
            bridge.seat(self, self.cell)
