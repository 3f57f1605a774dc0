"""All that one model class and its agent classes declare, gathered and checked once."""

import functools
from typing import Any

import numpy as np

from abm.engine import mistakes
from abm.errors import InputError
from abm.kit.agent import Agent
from abm.kit.declarations import Gene, Kind, PerAgent, PerAgentArray, PerCell, PerLink, PerModel, Value
from abm.params import declared


class Layout:
    """A model that declares no `kind` has one without a name, of its `agent_class`."""

    def __init__(self, model_class: Any, given: type[Agent] | None) -> None:
        self._made_from = model_class, given
        kinds = declared(model_class, Kind)
        self.kinds = list(kinds)
        self.minds = [kind.mind for kind in kinds.values()] or [{}]
        self._declared_classes = [kind.agent_class for kind in kinds.values()] or [model_class.agent_class]
        self.agent_classes = self._with_stand_in(given)
        self.cells, self.links = declared(model_class, PerCell), declared(model_class, PerLink)
        self.model_values = declared(model_class, PerModel)
        self.values_by_kind = [declared(cls, PerAgent) for cls in self.agent_classes]
        self.agent_values = self._merged_values()
        self.arrays = {name: value for name, value in self.agent_values.items() if isinstance(value, PerAgentArray)}
        self.genes = [
            (kind, gene) for kind, cls in enumerate(self.agent_classes) for gene in declared(cls, Gene).values()
        ]
        shown = [value for values in self.values_by_kind for value in values.values() if value.shown]
        self.summaries = {value.name if value.is_flag else f"mean_{value.name}": value for value in shown}
        of_model = [name for name, value in declared(model_class, Value).items() if value.shown]
        self.metric_names = tuple(dict.fromkeys([*self.kinds, *of_model, *self.summaries]))
        self.flowing = [value for value in self.cells.values() if value.spread or value.fade]
        self.has_agents = bool(kinds) or model_class.agent_class is not Agent
        sorts = {"b": bool, "f": float}
        self.metric_types: dict[str, type] = dict.fromkeys(self.kinds, int)
        self.metric_types |= {name: sorts.get(value.dtype.kind, int) for name, value in self.model_values.items()}
        self.metric_types |= {name: float if value.dtype.kind == "f" else int for name, value in self.cells.items()}
        self.metric_types |= {name: int if value.is_flag else float for name, value in self.summaries.items()}

    def __reduce__(self) -> tuple:
        return layout_of, self._made_from

    @property
    def declares_anything(self) -> bool:
        return any([self.kinds, self.cells, self.links, self.model_values, self.agent_values])

    @functools.cached_property
    def record_type(self) -> np.dtype:
        """One record serves all kinds, so that a rule can read any agent's values. It is packed widest first."""
        values = [value for name, value in self.agent_values.items() if name not in self.arrays]
        fields = [("born", np.dtype(np.int64), ())] + [
            (each.name, each.dtype, np.shape(each.initial)) for each in values
        ]
        return np.dtype(sorted(fields, key=lambda field: -field[1].itemsize), align=True)

    def kinds_with(self, name: str) -> int:
        """A bit for each kind, set if it declares this value."""
        return sum(1 << kind for kind, values in enumerate(self.values_by_kind) if name in values)

    def kind_of(self, agent_class: Any) -> int:
        """That of the class, or else of the one kind that descends from it, as in a subclass of the model."""
        for known in (self.agent_classes, self._declared_classes):
            if agent_class in known:
                return known.index(agent_class)
        if len(heirs := [kind for kind, cls in enumerate(self.agent_classes) if agent_class in cls.__mro__]) != 1:
            raise self._no_kind(agent_class)
        return heirs[0]

    def _with_stand_in(self, given: Any) -> tuple[type[Agent], ...]:
        """An `agent_class` that was given stands in for the kind that it is a subclass of."""
        classes = list(self._declared_classes)
        if len(set(classes)) < len(classes):
            raise mistakes.in_class(self._made_from[0], "needs an agent class of its own for each kind")
        if given is not None:
            if not (bases := [base for base in getattr(given, "__mro__", ()) if base in classes]):
                names = " or ".join(cls.__name__ for cls in classes)
                raise InputError(f"must be a subclass of {names}", "agent_class")
            classes[classes.index(bases[0])] = given
        return tuple(classes)

    def _merged_values(self) -> dict[str, PerAgent]:
        merged: dict[str, PerAgent] = {}
        for cls, values in zip(self.agent_classes, self.values_by_kind, strict=True):
            for name, value in values.items():
                if _form(value) != (elsewhere := _form(merged.setdefault(name, value))):
                    raise mistakes.in_class(cls, f"declares {name} as {_form(value)}, but it is {elsewhere} elsewhere")
        return merged

    def _no_kind(self, agent_class: Any) -> InputError:
        names = ", ".join(cls.__name__ for cls in self.agent_classes)
        return InputError(f"{getattr(agent_class, '__name__', agent_class)!r} is none of the model's kinds: {names}")


def _form(value: PerAgent) -> str:
    if isinstance(value, PerAgentArray):
        return f"an array of {value.dtype}"
    return f"{len(value.initial)} of {value.dtype}" if isinstance(value.initial, tuple) else str(value.dtype)


def layout_of(model_class: Any, agent_class: Any) -> Layout:
    return _remembered(model_class, agent_class)


_remembered = functools.cache(Layout)
