"""Builds the state of a declared model, keeps room in it for what a tick may add, and adds agents to it."""

import math
import numbers
import typing
from typing import Any

import numpy as np

from abm.engine import mistakes
from abm.engine.chosen import Chosen
from abm.engine.log import Log, lengthened
from abm.engine.streams import new_stream
from abm.engine.struct import Bundle
from abm.engine.values import Values
from abm.errors import InputError, suggest
from abm.kit import cells, heredity, learning, placing
from abm.kit.declarations import fill, setting_of, settled
from abm.kit.mind_settings import Minds
from abm.kit.population import Population
from abm.kit.state import AgentsView, KindView, Options, PlaceView, PositionView, State
from abm.learners.option import LearningParams
from abm.memory import require_memory
from abm.params import Params
from abm.spaces.continuous import Bins, Plane
from abm.spaces.network import ChangingNetwork
from abm.spaces.residents import LimitedResidents, NoResidents, Residents, SingleResidents

HEADROOM = 1.25  # how much more room is made than the next tick needs
MOST_ROWS = 2**31 - 1
BYTES_PER_ROW = 30  # the population's own, beside the declared values


class Storage:
    """`own` is the state that a model's `build` has made by hand, if the declarations are to be added to one."""

    def __init__(self, model: Any, own: Any = None) -> None:
        self.model, layout, places = model, model.declarations, model.places
        self.is_fixed = own is not None  # since its other arrays would not grow
        self.births_per_agent = 0 if self.is_fixed else model.births_per_agent
        self.minds = Minds(model) if isinstance(model.params, LearningParams) and own is None else None
        self.logs: dict[str, Log] = {}
        bytes_per_cell = 8 * len(layout.kinds) + sum(value.dtype.itemsize for value in layout.cells.values())
        require_memory(len(places) * bytes_per_cell, f"the values of {len(places):,} cells")
        self.capacity = setting_of(model, "capacity", None)
        population = Population(layout.record_type, places, len(layout.agent_classes), self._new_residents())
        neighbours = places.neighbours()
        shared = {
            "clock": np.zeros(1, np.int64),
            "stream": new_stream(model.seed),
            "place": PositionView() if isinstance(places, Plane) else PlaceView(),
            "neighbours": neighbours,
            "_space": places.geometry(neighbours),
            "params": _options(model.params),
        }
        model.state = State(
            **shared | ({} if own is None else own._asdict()),
            _values=Values(**{name: value.initial for name, value in layout.model_values.items()}),
            _kinds=Bundle.of(_kinds_rules, layout, self.minds is not None, isinstance(places, ChangingNetwork)),
        )
        agents = AgentsView(
            np.array([-1 if name == "born" else layout.kinds_with(name) for name in layout.record_type.names])
        )
        self.extend({"population": population, "agents": agents} | (self.minds.fields() if self.minds else {}))
        self.extend({"_genes": heredity.gene_limits(model)} if layout.genes else {})
        self.extend({name: KindView(np.uint32(kind)) for kind, name in enumerate(layout.kinds)})
        self.extend({name: np.full(len(places), value.initial) for name, value in layout.cells.items()})
        self.extend({name: places.on_links(value.initial) for name, value in layout.links.items()})
        for name, value in layout.links.items():
            if value.attribute:
                fill(values := np.zeros(len(places.target), value.dtype), model.link_attribute(value.attribute), name)
                places.fill_links(getattr(model.state, name), values)
        self.extend({"_flows": cells.flow_rates(model), "_shares": np.zeros(len(places))} if layout.flowing else {})
        self.extend({name: self._empty(value) for name, value in layout.arrays.items()})
        if own is not None:
            self.is_fixed = False
            self.add(0, len(own.place), own.place, {})
            population.place, self.is_fixed = own.place, True

    def _new_residents(self) -> Any:
        places, layout = self.model.places, self.model.declarations
        if isinstance(places, Plane):
            return Bins(places.extent)
        if self.capacity is None:
            return Residents(len(places), len(layout.kinds)) if layout.kinds else NoResidents()
        if not isinstance(self.capacity, numbers.Integral) or self.capacity < 1:
            raise mistakes.in_class(
                type(self.model), f"needs a whole number of at least 1 as its capacity, not {self.capacity!r}"
            )
        if self.capacity == 1:
            return SingleResidents(len(places), len(layout.agent_classes))
        return LimitedResidents(len(places), len(layout.agent_classes), int(self.capacity))

    def extend(self, fields: dict[str, Any]) -> None:
        state = self.model.state
        for name in fields.keys() & {*vars(state), *self.model.declarations.model_values}:
            raise mistakes.in_class(type(self.model), f"cannot declare {name}: its state has that already. Rename it")
        vars(state).update(fields)
        self.logs |= {name: field for name, field in fields.items() if isinstance(field, Log)}

    def take_new_options(self) -> None:
        fields = vars(self.model.state)
        fields["params"] = _options(self.model.params)
        if "_genes" in fields:
            fields["_genes"] = heredity.gene_limits(self.model)
        if "_flows" in fields:
            fields["_flows"] = cells.flow_rates(self.model)

    def row_arrays(self) -> tuple[np.ndarray, ...]:
        state = self.model.state
        return state.population.place, state.agents, *(getattr(state, name) for name in self.model.declarations.arrays)

    def make_room(self, newcomers: int = 0) -> None:
        """Lengthen the arrays and logs, if they could not hold all that one tick can add."""
        state = self.model.state
        size, held = state.population.counts.size + newcomers, len(state.population.order)
        for name, log in self.logs.items():
            log.make_room(size, name)
        if (needed := size * (1 + self.births_per_agent)) <= held:
            return
        rows = int(HEADROOM * needed) if held or self.births_per_agent else needed
        row_bytes = BYTES_PER_ROW + sum(array.itemsize * math.prod(array.shape[1:]) for array in self.row_arrays())
        require_memory(row_bytes * rows, f"a population that has grown to {size:,}")
        if rows > MOST_ROWS:
            raise InputError(f"a population of {size:,} is more than its rows can number")
        if self.minds:  # first, since it may be refused
            self.minds.lengthen(rows)
        for name in self.model.declarations.arrays:
            vars(state)[name] = lengthened(getattr(state, name), rows)
        state.population.lengthen(rows)

    def add(self, kind: int, count: int, where: Any, given: dict[str, Any]) -> np.ndarray:
        model, state = self.model, self.model.state
        if self.is_fixed:
            raise InputError(f"{type(model).__name__} makes its own agents: set how many through its parameters")
        if not isinstance(count, numbers.Integral) or count < 0:
            raise InputError(f"the number of agents must be a whole number of at least 0, not {count!r}")
        values = model.declarations.values_by_kind[kind]
        for name in given.keys() - values.keys():
            who = model.declarations.agent_classes[kind].__name__
            raise InputError(f"{who} has no per_agent value {name!r}. {suggest(name, values)}")
        self.make_room(count := int(count))
        population = state.population
        # The rows are still free, so nothing has changed if a value is refused.
        rows = population.order[population.counts.size : population.counts.size + count].astype(np.intp)
        is_reused = population.id[rows] > 0
        drawn = {
            gene.name: heredity.founders_genes(gene, state._genes[index], count, model.rng)
            for index, (of, gene) in enumerate(model.declarations.genes)
            if of == kind and gene.name not in given
        }
        drawn |= model.declarations.agent_classes[kind].first_values(model, count)
        records = np.zeros(count, state.agents.dtype)
        records["born"] = model.tick + population.counts.in_tick
        for name, value in (values | model.declarations.arrays).items():
            chosen = given.get(name, drawn.get(name, values.get(name, value).initial))
            if name in model.declarations.arrays:
                column, distinct = value.column(state), count if np.ndim(chosen) > 1 else 1
                fill(block := np.empty((distinct, column.shape[1]), column.dtype), chosen, name)
                column[rows] = block
            else:
                fill(records[name], chosen, name)
        if is_continuous := isinstance(model.places, Plane):
            points = placing.points(model, count, where)
        homes = np.zeros(count, np.int64) if is_continuous else placing.cells(model, count, where, self.capacity)
        state.agents.put(rows, records)
        if self.minds:
            self.minds.admit(kind, records)
        population.admit(kind, homes)
        if is_continuous:
            population.residents.spots["x"][rows], population.residents.spots["y"][rows] = points.T
        if self.minds and is_reused.any():
            model.call(learning.forget_all, state, rows[is_reused])
        return rows

    def _empty(self, array: Any) -> np.ndarray:
        if not isinstance(length := settled(array.length, self.model), numbers.Integral) or length < 0:
            raise InputError(f"the length of {array.name} must be a whole number of at least 0, not {length!r}")
        for values in self.model.declarations.values_by_kind:
            if (other := settled(values.get(array.name, array).length, self.model)) != length:
                raise InputError(f"the length of {array.name} is {length} for one kind and {other} for another")
        return np.zeros((0, int(length)), array.stored_as(self.model) if array.stored_as else array.dtype)


def _kinds_rules(layout: Any, has_minds: bool, links_change: bool) -> dict[str, Any]:
    initials = tuple((name, np.asarray(value.initial).item()) for name, value in layout.links.items())
    change_link = cells.link_changer(initials if links_change else None)
    return heredity.life_rules(layout, has_minds) | {"change_link": change_link}


def _options(params: Params) -> Options:
    options: dict[str, Any] = {}
    for name, field in type(params).model_fields.items():
        value = None if name in params.setup_only else getattr(params, name)
        if isinstance(value, str) and typing.get_origin(field.annotation) is typing.Literal:
            choices = typing.get_args(field.annotation)
            options[name] = Chosen(choices.index(value), choices)
        elif _is_numeric(value):
            options[name] = value
    return Options(**options)


def _is_numeric(value: Any) -> bool:
    return all(map(_is_numeric, value)) if type(value) is tuple else isinstance(value, int | float)
