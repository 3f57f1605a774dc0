"""What a model and its agents declare: kinds, and values for each agent, cell and link, and for the whole model.

A value's `initial` also gives its type: 0.0, 0 or False, or a NumPy number such as np.int8(0) to save memory.
"""

import dataclasses
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from abm.engine import mistakes
from abm.engine.rules import Caller
from abm.errors import InputError, suggest

type Setting = float | str | Callable[[Any], float]  # a number, the name of an option, or a function of the model

MIND_SETTINGS = ("learner", "situations", "actions", "reward_range", "shared", "feedback")


@dataclasses.dataclass(eq=False)
class Declared:
    name: str = dataclasses.field(init=False)

    def __set_name__(self, _: type, name: str) -> None:
        self.name = name


@dataclasses.dataclass(eq=False)
class Kind(Declared):
    agent_class: Any
    mind: dict[str, Any]

    def __get__(self, model: Any, _: type) -> Any:
        return self if model is None else int(model.state.population.totals[model.declarations.kinds.index(self.name)])

    def __set__(self, model: Any, _: Any) -> None:
        raise InputError(f"{mistakes.caller()}: {self.name} counts the agents. To make more, call self.add")


@dataclasses.dataclass(eq=False)
class Value(Declared):
    initial: Any
    shown: bool

    @property
    def dtype(self) -> np.dtype:
        return np.asarray(self.initial).dtype

    @property
    def is_flag(self) -> bool:
        return self.dtype == bool


class PerModel(Value):
    def __get__(self, model: Any, _: type) -> Any:
        return self if model is None else getattr(model.state, self.name)

    def __set__(self, model: Any, value: Any) -> None:
        setattr(model.state, self.name, value)


@dataclasses.dataclass(eq=False)
class PerCell(Value):
    spread: Setting = 0
    fade: Setting = 0

    def __get__(self, model: Any, _: type) -> Any:
        return self if model is None else total(getattr(model.state, self.name))

    def __set__(self, model: Any, _: Any) -> None:
        raise InputError(f"{mistakes.caller()}: to set the cells' values, write self.state.{self.name}[:] = ...")


@dataclasses.dataclass(eq=False)
class PerLink(Value):
    attribute: str | None = None

    def __get__(self, model: Any, _: type) -> Any:
        return self if model is None else total(model.places.by_link(getattr(model.state, self.name)))

    def __set__(self, model: Any, _: Any) -> None:
        raise InputError(f"{mistakes.caller()}: to set the links' values, write self.state.{self.name}.values[:] = ...")


@dataclasses.dataclass(eq=False)
class PerAgent(Value):
    setting: str | None = None

    def column(self, state: Any) -> np.ndarray:
        return state.agents[self.name]

    def __get__(self, agent: Any, _: type) -> Any:
        if agent is None:
            return self
        return self.column(agent.model.state)[agent.row].tolist() if agent.place >= 0 else None

    def __set__(self, agent: Any, value: Any) -> None:
        agent.require_alive()
        fill(self.column(agent.model.state)[agent.row : agent.row + 1], value, self.name)
        if self.dtype.kind in "iu" and agent.model._schedule.call.trusting:  # a rule may use it as an index
            agent.model._schedule.call = Caller()


@dataclasses.dataclass(eq=False, kw_only=True)
class PerAgentArray(PerAgent):
    length: Setting
    stored_as: Callable[[Any], Any] | None

    def column(self, state: Any) -> np.ndarray:
        return getattr(state, self.name)


@dataclasses.dataclass(eq=False, kw_only=True)
class Gene(PerAgent):
    low: Setting
    high: Setting
    mutation: Setting
    spread: Setting


def kind(agent_class: type, **mind: Any) -> Any:
    """Declares a kind of agent, on a model. `model.NAME` counts them, and rules find them through `state.NAME`.

    The keywords give the kind a mind of its own, in which they replace the model's `learner`, `situations`, `actions`,
    `reward_range`, `shared` or `feedback`. Each may be a function of the model.
    """
    if not (isinstance(agent_class, type) and hasattr(agent_class, "birth_rule")):
        raise InputError(f"abm.kind takes a subclass of abm.Agent, not {agent_class!r}")
    for name in mind.keys() - set(MIND_SETTINGS):
        raise InputError(f"abm.kind has no setting {name!r}. {suggest(name, MIND_SETTINGS)}")
    return Kind(agent_class, mind)


def per_model(initial: Any, *, shown: bool = False) -> Any:
    """Declares `state.NAME`, on a model: one number, which rules can assign. If `shown`, it is a metric."""
    return PerModel(_number(initial), shown)


def per_cell(initial: Any, *, shown: bool = False, spread: Setting = 0, fade: Setting = 0) -> Any:
    """Declares `state.NAME[cell]`, on a model. `model.NAME` is the sum; if `shown`, it is drawn and measured.

    In each tick, a cell shares out `spread` of its value among its neighbours, and then `fade` of every value is lost.
    """
    if (spread or fade) and np.asarray(initial).dtype.kind != "f":
        raise InputError("a value that spreads or fades is a fraction: declare per_cell(0.0, ...)")
    return PerCell(_number(initial), shown, spread, fade)


def per_link(initial: Any, *, shown: bool = False, attribute: str | None = None) -> Any:
    """Declares `state.NAME[cell, index]`, on a model, for the link to `state.neighbours[cell, index]`.

    In a NetworkModel, the first links take their values from the network's `attribute`, if one is named.
    """
    return PerLink(_number(initial), shown, attribute)


def per_agent(initial: Any, *, shown: bool = False, setting: str | None = None) -> Any:
    """Declares `state.agents[row].NAME`, on an agent class. A tuple of numbers declares a short vector.

    If `shown`, a flag is drawn and counted as the metric NAME, and a number's mean is the metric mean_NAME.
    `setting` names a setting of the learner, such as "rate", for which each agent uses this value of its own.
    """
    if isinstance(initial, tuple) and initial and not (shown or setting):
        return PerAgent(tuple(map(_number, initial)), shown)
    return PerAgent(_number(initial), shown, setting)


def per_agent_array(initial: Any, length: Setting, *, dtype: Callable[[Any], Any] | None = None) -> Any:
    """Declares `state.NAME[row, index]`, on an agent class: a vector whose length may depend on the options.

    To save memory, so may its type: `dtype` is then a function of the model.
    """
    initial = initial if isinstance(initial, np.void) else _number(initial)
    return PerAgentArray(initial, False, length=length, stored_as=dtype)


def gene(
    low: Setting,
    high: Setting,
    *,
    mutation: Setting = 0.01,
    spread: Setting = 0.1,
    shown: bool = False,
    setting: str | None = None,
) -> Any:
    """Declares a `per_agent` value that children inherit from either parent. Founders draw it evenly from its range.

    With the chance `mutation` it changes at birth. A flag flips, a whole number is drawn anew, and a fraction shifts
    by a normal step whose deviation is `spread` times its range.
    """
    is_fraction = any(not isinstance(end, numbers.Integral | np.bool_) for end in (low, high))
    return Gene(0.0 if is_fraction else low, shown, setting, low=low, high=high, mutation=mutation, spread=spread)


def total(values: np.ndarray) -> Any:
    """Added in order, as the compiled loop does, so that both give the very same number."""
    if values.dtype.kind != "f":
        return int(values.sum())
    return values.cumsum(dtype=float)[-1].item() if len(values) else 0.0


def settled(setting: Setting, model: Any) -> Any:
    if isinstance(setting, str):
        return getattr(model.params, setting)
    return setting(model) if callable(setting) else setting


def setting_of(model: Any, name: str, default: Any) -> Any:
    """A model's own attribute, if it has one. An option or a declaration with that name is something else."""
    found = vars(model).get(name, getattr(type(model), name, default))
    return default if isinstance(found, Declared) else getattr(model, name) if hasattr(found, "__get__") else found


def fill(column: np.ndarray, values: Any, name: str) -> None:
    """`column[:] = values`, unless the column's type would change them."""
    given = np.asarray(values)
    if given.dtype != column.dtype and not np.can_cast(given.dtype, column.dtype):
        is_number = given.dtype.kind in "biuf"
        with np.errstate(invalid="ignore"):
            fits = is_number and (column.dtype.kind == "f" or (given.astype(column.dtype) == given).all())
        if not fits:
            hint = " For fractions, declare per_agent(0.0)." * (given.dtype.kind == "f" and name != "cells")
            raise InputError(f"{name} holds {column.dtype}, and cannot take these values of {given.dtype}.{hint}")
    try:
        column[...] = given
    except ValueError:
        raise InputError(f"{name} takes one value or {len(column)}, not {np.size(values)}") from None


def _number(value: Any) -> Any:
    if not isinstance(value, numbers.Real | np.bool_):
        raise InputError(f"a declared value starts as a number, which gives its type: 0.0, 0 or False. Not {value!r}")
    return value
