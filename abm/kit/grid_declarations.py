"""What a GridModel and its agents declare: kinds, and values for each cell and each agent."""

import dataclasses
import numbers
from typing import Any

import numpy as np

from abm.engine import mistakes
from abm.errors import InputError
from abm.kit import residents
from abm.kit.population_model import Mortal, row_value
from abm.params import declared

AGENTS_OWN = ("model", "row", "unique_id", "pos")


@dataclasses.dataclass
class _Declared:
    name: str = dataclasses.field(init=False)

    def __set_name__(self, _: type, name: str) -> None:
        self.name = name


@dataclasses.dataclass
class Kind(_Declared):
    agent_class: type["GridAgent"]

    def __get__(self, model: Any, _: type) -> Any:
        return self if model is None else int(model.state.residents.totals[getattr(model.state, self.name).kind])

    def __set__(self, model: Any, _: Any) -> None:
        raise InputError(f"{mistakes.caller()}: {self.name} counts the agents. To make more, call self.add")


@dataclasses.dataclass
class PerCell(_Declared):
    initial: float
    shown: bool

    def __get__(self, model: Any, _: type) -> Any:
        if model is None:
            return self
        values = getattr(model.state, self.name)
        return int(np.count_nonzero(values)) if values.dtype == bool else values.sum().item()

    def __set__(self, model: Any, _: Any) -> None:
        raise InputError(f"{mistakes.caller()}: to set the cells' values, write self.state.{self.name}[:] = ...")


@dataclasses.dataclass
class PerAgent(_Declared):
    initial: float
    shown: bool

    @property
    def is_flag(self) -> bool:
        return isinstance(self.initial, bool | np.bool_)

    def __get__(self, agent: Any, _: type) -> Any:
        return self if agent is None else row_value("agents", self.name).fget(agent)

    def __set__(self, agent: Any, value: Any) -> None:
        row_value("agents", self.name).fset(agent, value)


@dataclasses.dataclass
class Summary:
    """The metric of a shown per_agent value: how many have a flag, or the mean of a number."""

    field: PerAgent

    def __get__(self, model: Any, _: type) -> Any:
        if model is None:
            return self
        values = model.state.agents[self.field.name][model.rows_with(self.field.name)]
        if self.field.is_flag:
            return int(np.count_nonzero(values))
        return float(values.mean()) if len(values) else None


def kind(agent_class: type["GridAgent"]) -> Any:
    """Declares a kind of agent, on a model. `model.NAME` counts them, and rules find them through `state.NAME`."""
    if not (isinstance(agent_class, type) and issubclass(agent_class, GridAgent)):
        raise InputError(f"abm.kind takes a subclass of abm.GridAgent, not {agent_class!r}")
    return Kind(agent_class)


def per_cell(initial: float, *, shown: bool = False) -> Any:
    """Declares `state.NAME[cell]`, on a model. `model.NAME` is the sum; if `shown`, it is drawn and measured."""
    return PerCell(_number(initial), shown)


def per_agent(initial: float, *, shown: bool = False) -> Any:
    """Declares `state.agents[row].NAME`, on an agent class. `initial` also gives the type: 0.0, 0 or False.

    If `shown`, a flag is drawn and counted as the metric NAME, and a number's mean is the metric mean_NAME.
    """
    return PerAgent(_number(initial), shown)


class GridAgent(Mortal):
    """A subclass names its `rule`, and declares what each agent holds with `per_agent`."""

    death_rule = residents.die
    born = row_value("agents", "born", writable=False)

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        for name in declared(cls, PerAgent).keys() & {*dir(GridAgent), *AGENTS_OWN}:
            raise InputError(f"{cls.__name__} cannot declare {name}: every agent has that already. Rename it")
        for name in {name for base in cls.__bases__ for name in declared(base, PerAgent)} - {*declared(cls, PerAgent)}:
            raise InputError(f"{cls.__name__}.{name} hides a value that rules use. Write {name} = abm.per_agent(...)")

    def go_to(self, place: int) -> None:
        self.require_alive()
        self.model.call(residents.move, self.model.state, self.row, place)


def _number(value: Any) -> Any:
    if not isinstance(value, numbers.Real | np.bool_):
        raise InputError(f"a declared value starts as a number, which gives its type: 0.0, 0 or False. Not {value!r}")
    return value
