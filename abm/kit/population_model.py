"""The base model and agent for populations in which agents are born and die."""

import functools
import math
from collections.abc import Callable
from typing import Any, ClassVar

import mesa
import numpy as np
from numba import literal_unroll

from abm.engine import mistakes
from abm.engine.log import Log, lengthened
from abm.engine.prefetch import prefetch_row
from abm.engine.rules import rule
from abm.errors import InputError
from abm.kit.agent import Agent
from abm.kit.model import LONGEST_CALL, Model, nothing
from abm.kit.population import death, free_rows_of_dead, shuffle_turns
from abm.memory import require_memory
from abm.spaces.places import NOWHERE

HEADROOM = 1.25  # how much more room is made than the next tick needs
AHEAD = 4  # turns; see _fetch_ahead
MOST_ROWS = 2**31 - 1


class Mortal(Agent):
    """Views its row while it lives. After its death it has no cell, and the row may be another's."""

    death_rule: ClassVar[Callable[[Any, int], None]] = death  # what `remove` does, as death_rule(state, row)

    @property
    def alive(self) -> bool:
        return self.place != NOWHERE

    @property
    def place(self) -> int:
        return max(super().place, NOWHERE) if self.model.state.population.id[self.row] == self.unique_id else NOWHERE

    def go_to(self, place: int) -> None:
        self.require_alive()
        super().go_to(place)

    def leave(self) -> None:
        if self.alive:
            self.model.make_room()
            self.model.call(type(self).death_rule, self.model.state, self.row)

    def require_alive(self) -> None:
        if not self.alive:
            raise InputError(f"agent {self.unique_id} has died, and cannot be changed")


def row_value(array: str, field: str | None = None, *, writable: bool = True) -> Any:
    """An attribute of a Mortal: its entry in one of the state's arrays, or in a field of it. None once it has died."""

    def column(agent: Mortal) -> np.ndarray:
        values = getattr(agent.model.state, array)
        return values if field is None else values[field]

    def read(agent: Mortal) -> Any:
        return column(agent)[agent.row].tolist() if agent.alive else None

    def write(agent: Mortal, value: Any) -> None:
        agent.require_alive()
        column(agent)[agent.row] = value

    return property(read, write if writable else None)


class PopulationModel(Model):
    """In a tick, those alive at its start act in a new random order. The run ends if all have died.

    The state also holds a `stream` and a `population`. Its arrays start with a row per founder and are replaced by
    longer ones as needed, so read them from `model.state` each time.
    """

    begin_tick: ClassVar[Callable[[Any], None]] = nothing  # precedes the agents' rules, once their order is drawn
    metric_names: ClassVar[tuple[str, ...]] = ("population",)
    row_arrays: ClassVar[tuple[str, ...]] = ()  # the state's arrays with a row per agent, besides `place`
    births_per_agent: ClassVar[int] = 1  # the most in one tick. Room is made beforehand; exceeding it is an error.
    _tick_rules = ("begin_tick", "end_tick")
    _state_needs = ("clock", "place", "stream", "population")

    @property
    def living_rows(self) -> np.ndarray:
        rows = self.state.population.order[: self.state.population.size[0]]
        return rows[self.state.place[rows] > NOWHERE]

    @property
    def population(self) -> int:
        return len(self.living_rows)

    @property
    def extinct(self) -> int:
        """1 if all have died, else 0."""
        return int(not self.population)

    def advance(self, ticks: int) -> None:
        end = self.tick + ticks
        try:
            if not ticks or self._views is not None:
                self._run_compiled(0)  # takes note of agents removed since the last tick
            while self.tick < end and self.state.population.size[0] and not self.interrupted:
                self.make_room()
                if self._agents_override("step"):
                    self._run_agents_steps()
                elif self._agents_override("__init__"):
                    self._run_compiled(1)  # a user's __init__ must see each agent in the tick of its birth
                    self._follow_lives()
                else:
                    self._run_compiled(min(end - self.tick, max(LONGEST_CALL // self._turns_per_tick(), 1)))
        finally:
            self._follow_lives()
        if not self.state.population.size[0]:
            self.running = False

    def make_room(self) -> None:
        """Lengthen the arrays and logs, if they could not hold all that one tick can add."""
        size = int(self.state.population.size[0])
        for name, log in self._logs().items():
            log.make_room(size, name)
        self._make_rows(size, size * (1 + self.births_per_agent))

    def _make_rows(self, size: int, needed: int) -> None:
        population = self.state.population
        if needed <= (rows := len(population.order)):
            return
        longer = int(HEADROOM * needed)
        arrays = (*self._row_arrays().values(), population.id, population.order)
        row_bytes = sum(array.itemsize * math.prod(array.shape[1:]) for array in arrays)
        require_memory(row_bytes * longer, f"a population that has grown to {size:,}")
        if longer > MOST_ROWS:
            raise InputError(f"a population of {size:,} is more than its rows can number")
        used = np.flatnonzero(population.id).max(initial=-1) + 1  # the rest were never written, and cost no memory
        for name in list(self._row_arrays()):  # one at a time, so that only one is ever held twice
            self.state = self.state._replace(**{name: lengthened(getattr(self.state, name)[:used], longer)})
        self.state.place[used:] = NOWHERE
        population.id = lengthened(population.id, longer)
        population.order = np.concatenate([population.order, np.arange(rows, longer, dtype=np.uint32)])

    def _row_arrays(self) -> dict[str, np.ndarray]:
        return {name: getattr(self.state, name) for name in ("place", *self.row_arrays)}

    def _logs(self) -> dict[str, Log]:
        return {name: getattr(self.state, name) for name in self._log_names}

    @functools.cached_property
    def _log_names(self) -> list[str]:
        return [name for name, value in self.state._asdict().items() if isinstance(value, Log)]

    def _check_state(self) -> None:
        super()._check_state()
        mistakes.require_tuple(type(self), "row_arrays")
        for name in ("place", *self.row_arrays):
            if np.shape(getattr(self.state, name, 0))[:1] != self.state.population.order.shape:
                raise mistakes.in_class(type(self), f"must build a state whose {name} has a row for each founder")

    def _rules(self) -> tuple[Any, Any, Any]:
        """What happens before the turns, in each, and after them."""
        return type(self).begin_tick, self.agent_class.rule, type(self).end_tick

    def _run_compiled(self, ticks: int) -> None:
        loop = tick_loop(*self._rules())
        logs = tuple(self._logs().values()) or (_NO_LOG,)
        self._loops(loop, self.state, tuple(self._row_arrays().values()), logs, self.births_per_agent, ticks)

    def _run_agents_steps(self) -> None:
        begin_tick, _, end_tick = self._rules()
        open_tick, close_tick = _tick_ends(begin_tick, end_tick)
        self._make_agents()
        agents: Any = self._views
        turns = self.state.population.size[0]  # those whom begin_tick spawns wait for the next tick
        self.call(open_tick, self.state)
        for row in self.state.population.order[:turns].tolist():
            if agents[row].alive:
                agents[row].step()
            if not agents[row].alive and agents[row] in self.agents:
                agents[row].remove()
        self.call(close_tick, self.state)
        self._follow_lives()

    def _turns_per_tick(self) -> int:
        return max(int(self.state.population.size[0]), 1)

    def register_agent(self, agent: mesa.Agent) -> None:
        super().register_agent(agent)
        population = self.state.population
        if isinstance(agent, Mortal):
            agent.unique_id = int(population.id[agent.row])
        else:  # one of the user's own, which must not share an id with anyone born later
            population.last_id[0] += 1
            agent.unique_id = int(population.last_id[0])

    def _rows_in_use(self) -> list[int]:
        rows = self.living_rows
        return rows[np.argsort(self.state.population.id[rows])].tolist()

    def _follow_lives(self) -> None:
        """Remove the agents of the dead, and make agents for the newborn."""
        if self._views is None:
            return
        for row in [row for row, agent in self._views.items() if agent.place == NOWHERE]:
            if (agent := self._views.pop(row)) in self.agents:
                agent.remove()
        for row in self._rows_in_use():
            if row not in self._views:
                self._views[row] = self._new_agent(row)
        self._follow_rows()


_NO_LOG = Log(np.int8, per_agent=0)  # Numba cannot loop over an empty tuple


@functools.cache
def _tick_ends(begin_tick: Callable[[Any], None], end_tick: Callable[[Any], None]) -> tuple[Any, Any]:
    @rule
    def open_tick(state: Any) -> None:
        shuffle_turns(state)
        begin_tick(state)

    @rule
    def close_tick(state: Any) -> None:
        end_tick(state)
        free_rows_of_dead(state)
        state.clock[0] += 1

    return open_tick, close_tick


@functools.cache
def tick_loop(begin_tick: Callable[[Any], None], step_agent: Any, end_tick: Callable[[Any], None]) -> Any:
    open_tick, close_tick = _tick_ends(begin_tick, end_tick)

    @rule
    def run_ticks(state: Any, arrays: tuple, logs: tuple[Log, ...], births_per_agent: int, ticks: int) -> None:
        """Rules cannot allocate, so this stops short of a tick that might not fit."""
        population = state.population
        free_rows_of_dead(state)
        for _ in range(ticks):
            size = population.size[0]
            if size == 0 or size * (1 + births_per_agent) > len(population.order) or not _have_room(logs, size):
                return
            open_tick(state)
            for turn in range(size):
                _fetch_ahead(arrays, population.order[min(turn + AHEAD, size - 1)])
                if state.place[population.order[turn]] > NOWHERE:
                    step_agent(state, population.order[turn])
            close_tick(state)

    return run_ticks


@rule
def _fetch_ahead(arrays: tuple[np.ndarray, ...], row: int) -> None:
    """For speed alone: a large population outgrows the processor's cache, and its turns are in no order."""
    for array in literal_unroll(arrays):
        prefetch_row(array, row)


@rule
def _have_room(logs: tuple[Log, ...], agents: int) -> bool:
    room = True
    for log in literal_unroll(logs):
        room &= log.has_room(agents)
    return room
