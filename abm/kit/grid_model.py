"""A model that is declared, not built: kinds of agent that move, breed and die on a grid."""

import functools
import numbers
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field

from abm.engine import mistakes
from abm.engine.log import lengthened
from abm.engine.rules import rule
from abm.engine.streams import new_stream
from abm.engine.struct import Struct
from abm.engine.table import Table
from abm.errors import InputError, suggest
from abm.kit import grid_picture, residents
from abm.kit.agent import Agent
from abm.kit.grid_declarations import GridAgent, Kind, PerAgent, PerCell, Summary
from abm.kit.population import Population
from abm.kit.population_model import PopulationModel
from abm.memory import require_memory
from abm.params import Params, declared
from abm.scene import Details, Scene
from abm.spaces.places import GridPlaces

SIDES = [(0, -1), (-1, 0), (1, 0), (0, 1)]
CORNERS = [(-1, -1), (1, -1), (-1, 1), (1, 1)]
BYTES_PER_CELL = 150  # for the grid itself, while it is built
MOST_CELLS = 2**31 - 1
MODELS_OWN = ("params", "state", "places", "seed", "rng", "random", "time", "steps", "running", "call")


class GridParams(Params):
    width: int = Field(20, ge=1, description="The number of cells across.")
    height: int = Field(20, ge=1, description="The number of cells down.")


class Fields(Struct):
    """Like a NamedTuple whose names are not known until a model is made."""

    def __init__(self, **fields: Any) -> None:
        vars(self).update(fields)

    def __setattr__(self, name: str, value: Any) -> None:
        if vars(self).get(name) is not value:  # as it is after +=
            raise mistakes.replacing(name, vars(self).get(name))

    def _asdict(self) -> dict[str, Any]:
        return dict(vars(self))

    def _replace(self, **fields: Any) -> Self:
        return type(self)(**vars(self) | fields)


class GridModel(PopulationModel):
    """A subclass declares its `kind`s and `per_cell` values, and adds the first agents in `populate`.

    In a tick the kinds act in the order of their declaration, and the agents of each in a new random order.
    """

    params_class: ClassVar[type[Params]] = GridParams
    agent_class = GridAgent
    row_arrays = ("agents",)
    metric_names: ClassVar[tuple[str, ...]] = ()
    torus: ClassVar[bool] = False  # whether opposite edges join
    diagonal: ClassVar[bool] = False  # whether a cell has eight neighbours, or four
    places: GridPlaces

    def __init_subclass__(cls, **keywords: Any) -> None:
        """The metrics are the kinds and the shown values, and then any that `metric_names` adds."""
        super().__init_subclass__(**keywords)
        mistakes.require_tuple(cls, "metric_names")
        for name in (declared(cls, Kind) | declared(cls, PerCell)).keys() & {*dir(GridModel), *MODELS_OWN}:
            raise InputError(f"{cls.__name__} cannot declare {name}: every model has that already. Rename it")
        summaries = {name if field.is_flag else f"mean_{name}": field for name, field in _shown_of_agents(cls).items()}
        for name, field in summaries.items():
            if name in MODELS_OWN or not isinstance(getattr(cls, name, Summary(field)), Summary):
                raise InputError(f"{cls.__name__} has a {name} already, so it cannot show {field.name}. Rename one")
            setattr(cls, name, Summary(field))
        cls.metric_names = tuple(dict.fromkeys([*declared(cls, Kind), *_shown(cls), *summaries, *cls.metric_names]))

    def populate(self) -> None:
        """Call `add`, and set the cells' values in `self.state`. Draw from `self.rng`."""
        raise mistakes.in_class(type(self), "needs a method populate(self), which adds the first agents")

    def extra_state(self) -> dict[str, Any]:
        """Further arrays, numbers or logs that rules see in the state, by name."""
        return {}

    def add(self, agent_class: type[GridAgent], count: int = 1, *, cells: Any = None, **values: Any) -> None:
        """New agents, in random cells unless those are given. Each value is one number, or one for each agent."""
        with mistakes.blaming_caller():
            number = self._kind_number(agent_class)
            if not isinstance(count, numbers.Integral) or count < 0:
                raise InputError(f"the number of agents must be a whole number of at least 0, not {count!r}")
            fields = declared(self.agent_classes[number], PerAgent)
            for name in values.keys() - fields.keys():
                raise InputError(f"{agent_class.__name__} has no per_agent value {name!r}. {suggest(name, fields)}")
            size = int(self.state.population.size[0]) + int(count)
            self._make_rows(size, size * (1 + self.births_per_agent))
            newcomers = np.zeros(count, self.state.agents.dtype)
            newcomers["born"] = self.tick
            for name, field in fields.items():
                _fill(newcomers[name], values.get(name, field.initial), name)
            rows = np.zeros(count, np.int64)
            _fill(rows, self.rng.integers(len(self.places), size=count) if cells is None else cells, "cells")
            if ((rows < 0) | (rows >= len(self.places))).any():
                raise InputError(f"cells are numbered from 0 to {len(self.places) - 1}")
        state = self.state  # only the part that every model has, so that this is compiled once for all
        self.call(
            _admit, Fields(population=state.population, place=state.place, residents=state.residents), number, rows
        )
        state.agents[rows] = newcomers
        if count and size == count:  # there were none, which ends a run
            self.running = True
        if self._views is not None:
            for row in rows.tolist():
                self._views[row] = self._new_agent(row)

    def rows_with(self, name: str) -> np.ndarray:
        """The rows of the living agents whose kinds declare this per_agent value."""
        rows, has_it = self.living_rows, np.array([name in declared(cls, PerAgent) for cls in self.agent_classes])
        return rows[has_it[self.state.residents.entries["kind"][rows]]]

    def build(self) -> Fields:
        cls, params = type(self), self.params
        kinds, layers = declared(cls, Kind), declared(cls, PerCell)
        self._require_grid(8 * (len(kinds) + len(layers)))
        steps, usable = SIDES + CORNERS * self.diagonal, np.ones((params.height, params.width), bool)
        self.places = GridPlaces.joined_by(steps, usable, torus=self.torus)
        fields = self._built_in_state()
        herds = {name: residents.Herd(fields["residents"], number) for number, name in enumerate(kinds)}
        cells = {name: np.full(len(self.places), layer.initial) for name, layer in layers.items()}
        for own in (herds, cells, self.extra_state()):
            for name in own.keys() & fields.keys():
                raise mistakes.in_class(cls, f"cannot declare {name}: its state has that already. Rename it")
            fields |= own
        self.state = Fields(**fields)
        with mistakes.refusing_unseeded_draws("self.rng", cls.populate):
            self.populate()
        return self.state

    def _built_in_state(self) -> dict[str, Any]:
        return {
            "clock": np.zeros(1, np.int64),
            "stream": new_stream(self.seed),
            "population": Population(0),
            "place": np.zeros(0, np.int64),
            "agents": np.zeros(0, self._record_type()),
            "residents": residents.Residents(len(self.places), len(self.agent_classes)),
            "neighbours": Table(self.places.target, self.places.start),
            "params": Fields(**{name: value for name, value in self.params if _suits_rules(value)}),
        }

    def scene(self) -> Scene:
        flags = [name for name, field in _shown_of_agents(type(self)).items() if field.is_flag]
        return grid_picture.scene(self, list(declared(type(self), Kind)), _shown(type(self)), flags)

    def pick(self, point: np.ndarray, near: float) -> int | None:
        return grid_picture.pick(self, point)

    def details(self, picked: int) -> Details:
        values = (list(declared(cls, PerAgent)) for cls in self.agent_classes)
        kinds = dict(zip(declared(type(self), Kind), values, strict=True))
        return grid_picture.details(self, picked, kinds, list(declared(type(self), PerCell)))

    @functools.cached_property
    def agent_classes(self) -> tuple[type[Agent], ...]:
        """An `agent_class` that was given stands in for the kind that it is a subclass of."""
        classes = [kind.agent_class for kind in declared(type(self), Kind).values()]
        if not classes:
            raise mistakes.in_class(type(self), "has no agents. Declare a kind in it, as in sheep = abm.kind(Sheep)")
        if len(set(classes)) < len(classes):
            raise mistakes.in_class(type(self), "needs an agent class of its own for each kind")
        if self.agent_class is not GridAgent:
            if not (bases := [base for base in self.agent_class.__mro__ if base in classes]):
                raise _no_kind(self.agent_class, classes, "agent_class")
            classes[classes.index(bases[0])] = self.agent_class
        return tuple(classes)

    def _kind_number(self, agent_class: Any) -> int:
        """That of the class, or else of the one kind that descends from it, as in a subclass of the model."""
        classes = self.agent_classes
        for known in (classes, [kind.agent_class for kind in declared(type(self), Kind).values()]):
            if agent_class in known:
                return known.index(agent_class)
        if len(heirs := [number for number, cls in enumerate(classes) if agent_class in cls.__mro__]) != 1:
            raise _no_kind(agent_class, classes)
        return heirs[0]

    def _class_of(self, row: int) -> type[Agent]:
        return self.agent_classes[self.state.residents.entries[row]["kind"]]

    def _rules(self) -> tuple[Any, Any, Any]:
        return _rules(type(self).begin_tick, tuple(cls.rule for cls in self.agent_classes), type(self).end_tick)

    def _make_rows(self, size: int, needed: int) -> None:
        super()._make_rows(size, needed)
        index, held = self.state.residents, len(self.state.residents.entries)
        if held < len(self.state.place):
            index.entries = lengthened(index.entries, len(self.state.place))
            index.entries["cell"][held:] = residents.GONE

    def _record_type(self) -> np.dtype:
        """One record serves all kinds, so that a rule can read any agent's values."""
        types = {"born": np.dtype(np.int64)}
        for cls in self.agent_classes:
            for name, field in declared(cls, PerAgent).items():
                if types.setdefault(name, dtype := np.asarray(field.initial).dtype) != dtype:
                    raise mistakes.in_class(cls, f"declares {name} as {dtype}, but it is {types[name]} elsewhere")
        return np.dtype(list(types.items()), align=True)

    def _require_grid(self, bytes_per_cell: int) -> None:
        if not isinstance(self.params, GridParams):
            raise mistakes.in_class(self.params_class, "must be a subclass of abm.GridParams")
        for side in ("width", "height"):  # a subclass that gives them new defaults loses their ranges
            if getattr(self.params, side) < 1:
                raise InputError(f"must be at least 1, not {getattr(self.params, side)}", side)
        if (cells := self.params.width * self.params.height) > MOST_CELLS:
            raise InputError(f"a grid has at most {MOST_CELLS:,} cells, not {cells:,}", "width")
        require_memory(cells * (BYTES_PER_CELL + bytes_per_cell), f"a grid of {cells:,} cells", "width")


def _shown(cls: type) -> list[str]:
    return [name for name, layer in declared(cls, PerCell).items() if layer.shown]


def _shown_of_agents(cls: type) -> dict[str, PerAgent]:
    kinds = declared(cls, Kind).values()
    return {
        name: field for kind in kinds for name, field in declared(kind.agent_class, PerAgent).items() if field.shown
    }


def _no_kind(agent_class: Any, classes: Any, option: str | None = None) -> InputError:
    given, names = getattr(agent_class, "__name__", agent_class), ", ".join(cls.__name__ for cls in classes)
    return InputError(f"{given!r} is none of the model's kinds: {names}", option)


def _suits_rules(value: Any) -> bool:
    return all(isinstance(item, int | float) for item in (value if type(value) is tuple else [value]))


def _fill(column: np.ndarray, values: Any, name: str) -> None:
    try:
        np.copyto(column, values, casting="same_kind")
    except ValueError:
        raise InputError(f"{name} takes one value or {len(column)}, not {np.size(values)}") from None
    except TypeError:
        hint = " For fractions, declare per_agent(0.0)." * (name != "cells")
        raise InputError(f"{name} holds {column.dtype}, not {np.asarray(values).dtype}.{hint}") from None


@rule
def _admit(state: Any, kind: int, cells: np.ndarray) -> None:
    """Replaces each cell by the row of a new agent in it."""
    for index in range(len(cells)):
        cells[index] = residents.arrive(state, kind, cells[index])


@functools.cache
def _rules(begin_tick: Callable[[Any], None], agent_rules: tuple, end_tick: Callable[[Any], None]) -> tuple:
    @rule
    def begin(state: Any) -> None:
        residents.sort_turns_by_kind(state)
        begin_tick(state)

    @rule
    def end(state: Any) -> None:
        end_tick(state)
        residents.check_places(state)

    return begin, _by_kind(agent_rules), end


def _by_kind(agent_rules: tuple) -> Callable[[Any, int], None]:
    """One rule that hands each agent to the rule of its kind."""
    last, number = agent_rules[-1], len(agent_rules) - 1
    earlier = _by_kind(agent_rules[:-1]) if number else last

    @rule
    def take_turn(state: Any, row: int) -> None:
        if number == 0 or state.residents.entries[row].kind == number:
            last(state, residents.as_index(row))
        else:
            earlier(state, residents.as_index(row))

    return take_turn
