"""Checks on a model's class and its agents' classes, whose messages say what to write."""

import inspect
from typing import Any

from abm.engine import mistakes
from abm.errors import InputError, suggest
from abm.kit.agent import Agent
from abm.kit.composing import nothing
from abm.kit.declarations import Declared
from abm.params import declared

MODELS_OWN = (
    "params",
    "state",
    "places",
    "seed",
    "rng",
    "random",
    "time",
    "steps",
    "running",
    "call",
    "declarations",
    "given",
)
AGENTS_RULES = {
    "birth_rule": ("state", "child", "parents"),
    "death_rule": ("state", "row"),
    "situation_rule": ("state", "row"),
    "mask_rule": ("state", "row", "situation"),
}


def check_names(cls: Any, base: type, layout: Any) -> None:
    mistakes.require_tuple(cls, "metric_names")
    for name in declared(cls, Declared).keys() & {*dir(base), *MODELS_OWN}:
        raise InputError(f"{cls.__name__} cannot declare {name}: every model has that already. Rename it")
    for name, value in layout.summaries.items():
        if name in MODELS_OWN or hasattr(cls, name):
            raise InputError(f"{cls.__name__} has a {name} already, so it cannot show {value.name}. Rename one")


def check_rules(model: Any) -> None:
    for name in ("begin_tick", "end_tick"):
        if getattr(type(model), name) is not nothing:
            mistakes.require_rule(type(model), name, ("state",))
    cell_rule = type(model).cell_rule
    for stage in cell_rule if isinstance(cell_rule, tuple) else [None] * (cell_rule is not nothing):
        mistakes.require_rule(type(model), "cell_rule", ("state", "cell"), stage)
    is_of_cells = not model.declarations.has_agents and cell_rule is not nothing
    for cls in () if is_of_cells else model.declarations.agent_classes:
        if cls is Agent:
            fault = "has no agents. Declare a kind in it, as in sheep = abm.kind(Sheep), or name its agent_class"
            raise mistakes.in_class(type(model), fault)
        if cls.rule in (nothing, ()) and cls.step is Agent.step:
            raise mistakes.in_class(cls, "does nothing. Give it rule = an @abm.rule function of (state, row)")
        for stage in cls.rule if isinstance(cls.rule, tuple) else [None]:
            mistakes.require_rule(cls, "rule", ("state", "row"), stage)
        for name, arguments in AGENTS_RULES.items():
            if getattr(cls, name) not in (None, nothing):
                mistakes.require_rule(cls, name, arguments)


def check_own_state(model: Any) -> None:
    if missing := [name for name in ("clock", "place") if not hasattr(model.state, name)]:
        raise mistakes.in_class(type(model), f"must return a state from build(self) that has {' and '.join(missing)}")
    if not hasattr(model, "places"):
        raise mistakes.in_class(type(model), "must set self.places in build(self)")
    if len(model.declarations.agent_classes) > 1:
        raise mistakes.in_class(type(model), "has a state of its own, which has room for one kind only")


def check_metrics(model: Any) -> None:
    cls = type(model)
    for name in {*model.chart.metrics} - {*model.metric_names}:
        raise mistakes.in_class(cls, f"has no metric {name!r} for its chart. {suggest(name, model.metric_names)}")
    for name in model.metric_names:
        if inspect.isfunction(getattr(cls, name, None)):
            raise mistakes.in_class(cls, f"needs @property above its metric {name}")
        if not (hasattr(cls, name) or name in model.declarations.summaries or hasattr(model, name)):
            hint = suggest(name, [*vars(cls), *model.declarations.metric_names])
            raise mistakes.in_class(cls, f"has no property for its metric {name!r}. {hint}")
