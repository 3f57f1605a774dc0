"""Who makes the ticks pass: the compiled loop, or Python when agents have a `step` or are stepped by hand."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from abm.engine.rules import Caller
from abm.kit import actions, ahead, cells, learning, loops, measures
from abm.kit.agent import Agent
from abm.kit.composing import by_kind, in_turn, nothing, stages_of
from abm.kit.declarations import setting_of
from abm.kit.storage import Storage
from abm.spaces.places import NOWHERE

LONGEST_CALL = 500_000  # agent-ticks: few enough that Ctrl-C is answered at once
_NO_SERIES = measures.Series(0, 0)


class Schedule:
    """For a state of one's own."""

    measured: Any = ()  # the model's metrics, if the compiled loop can measure them all

    def __init__(self, model: Any) -> None:
        self.model, self.call = model, Caller(trusting=True)
        self.waiting: set[int] | None = None  # while a tick is open: the rows that have yet to take their turn
        self.by_hand = False  # whether a tick has been opened by an agent's step
        self._is_in_turn = False

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_tick"}  # rules do not pickle

    @property
    def tick(self) -> loops.Tick:
        if "_tick" not in vars(self):
            self._tick = self._make_tick()
        return self._tick

    def run(self, ticks: int) -> None:
        model, end = self.model, self.model.tick + ticks
        try:
            if not ticks:
                self._run_compiled(0)
            while (left := end - model.tick) > 0 and not model.interrupted and self._goes_on():
                if self.waiting is not None or self.overrides("step"):
                    self._run_agents_steps()
                else:
                    self._run_compiled(1 if left == 1 else min(left, self._ticks_at_once()))
        finally:
            model._views.follow()
        self._note_the_end()

    def take_turn(self, agent: Agent, step: Callable[[], Any]) -> Any:
        """A turn by hand opens a tick if none is open, and the last agent's turn closes it."""
        if self._is_in_turn:
            return step()
        if self.waiting is None:
            if agent.place < 0:
                return None
            self.model._timetable.make_due(is_beginning=True)
            self._open()
            self.by_hand = True
        result = self._give_turn(agent, step)
        if not self.waiting:
            self.finish_tick()
        return result

    def finish_tick(self) -> None:
        """Close a tick that was opened by hand. Those who have had no turn sit it out."""
        if self.waiting is not None:
            self._close()
            self._note_the_end()
            self.model._timetable.make_due(is_beginning=False)

    def remove(self, row: int) -> None:
        place = self.model.state.place
        place[row] = max(NOWHERE, np.iinfo(place.dtype).min)

    def overrides(self, method: str) -> bool:
        return any(getattr(cls, method) is not getattr(Agent, method) for cls in self.model.declarations.agent_classes)

    def _run_agents_steps(self) -> None:
        if self.waiting is None:
            self._open()
        agents = self.model._views.make_agents()
        for row in self._rows_in_turn():
            if (agent := agents.get(row)) is not None:  # one that has died in this tick may be gone already
                self._give_turn(agent, agent.step)
        self._close()

    def _give_turn(self, agent: Agent, step: Callable[[], Any]) -> Any:
        self._is_in_turn = True
        try:
            return step() if agent.place >= 0 else None
        finally:
            self._is_in_turn = False
            if self.waiting is not None:
                self.waiting.discard(agent.row)
            self._after_turn(agent)

    def _open(self) -> None:
        self.model._views.make_agents()
        self.waiting = set(self._rows_in_turn())

    def _close(self) -> None:
        self.waiting = None
        self.model.call(self.tick.close, self.model.state, *self._arguments_of_close())
        self.model._views.follow()

    def _make_tick(self) -> loops.Tick:
        return loops.own_tick(self.model.declarations.agent_classes[0].rule, type(self.model).end_tick)

    def _run_compiled(self, ticks: int) -> None:
        self.call(self.tick.run, self.model.state, ticks)

    def _ticks_at_once(self) -> int:
        return max(LONGEST_CALL // self.model.work_per_tick(), 1)

    def _rows_in_turn(self) -> list[int]:
        return np.flatnonzero(self.model.state.place >= 0).tolist()

    def _arguments_of_close(self) -> tuple:
        return ()

    def _goes_on(self) -> bool:
        return True

    def _after_turn(self, agent: Agent) -> None:
        pass

    def _note_the_end(self) -> None:
        pass


class DeclaredSchedule(Schedule):
    """Kinds act in the order of their declaration. The run ends if all have died, or if a rule stops it."""

    def __init__(self, model: Any, storage: Storage) -> None:
        super().__init__(model)
        self.storage, self._series = storage, _NO_SERIES

    def remove(self, row: int) -> None:
        self.storage.make_room()  # for what its death_rule may log or spawn
        self.model.call(actions.die, self.model.state, row)
        if self.waiting is not None:
            self.waiting.discard(row)

    def _make_tick(self) -> loops.Tick:
        model, layout = type(self.model), self.model.declarations
        stages = itertools.zip_longest(*(cls.stages() for cls in layout.agent_classes), fillvalue=nothing)
        cell_stages = () if model.cell_rule is nothing else stages_of(model.cell_rule)
        tick_minds = (
            learning.tick_minds if self.storage.minds and setting_of(self.model, "ticks_minds", True) else nothing
        )
        return loops.declared_tick(
            model.begin_tick,
            tuple(by_kind(*stage) for stage in stages),
            in_turn(cells.cells_tick(layout, cell_stages), model.end_tick, tick_minds),
            measures.measuring(layout, self.measured),
            nothing if self.storage.is_fixed else ahead.fetching(self.model.places, tuple(layout.cells)),
            shuffled=bool(setting_of(self.model, "shuffled", not self.storage.is_fixed)),
            has_kinds=len(layout.agent_classes) > 1,
        )

    @functools.cached_property
    def measured(self) -> tuple[str, ...]:
        model = self.model
        needs_python = self.overrides("step") or self._must_see_births()
        is_replaced = needs_python or model._steps.overridden & {"advance", "metrics"}
        is_declared = measures.is_declared(model.declarations, model.metric_names)
        return model.metric_names if is_declared and not is_replaced else ()

    def measure(self, rows: int, every: int) -> dict[str, list]:
        """Pass `rows` times `every` ticks, and keep the metrics after each `every`. There are fewer if the run ends."""
        model, first = self.model, self.model.tick + every
        self._series = series = measures.Series(rows, len(self.measured), first, every)
        try:
            self.run(rows * every)
        finally:
            self._series = _NO_SERIES
        return series.as_lists(model.declarations, self.measured)

    def _run_compiled(self, ticks: int) -> None:
        storage, state = self.storage, self.model.state
        storage.make_room()
        agents = int(self.model.declarations.has_agents), len(state.population.order) // (1 + storage.births_per_agent)
        logs, series = tuple(storage.logs.values()) or None, self._series
        self.call(self.tick.run, state, storage.row_arrays(), logs, agents, series, ticks)
        if self._must_see_births():
            self.model._views.follow()

    def _must_see_births(self) -> bool:
        """A user's __init__ must see each agent in the tick of its birth."""
        return bool(self.storage.births_per_agent) and self.overrides("__init__")

    def _ticks_at_once(self) -> int:
        return 1 if self._must_see_births() else super()._ticks_at_once()

    def _open(self) -> None:
        self.storage.make_room()
        self.model._views.make_agents()
        self.model._views.follow()  # before the rows of the dead are freed
        self.model.call(self.tick.open, self.model.state)
        super()._open()

    def _rows_in_turn(self) -> list[int]:
        population = self.model.state.population
        return population.order[: population.counts.turns].tolist()

    def _arguments_of_close(self) -> tuple:
        return (self.storage.row_arrays(),)

    def _goes_on(self) -> bool:
        population = self.model.state.population
        return self.waiting is not None or (
            not population.counts.stopped
            and (any(population.totals.tolist()) or not self.model.declarations.has_agents)
        )

    def _after_turn(self, agent: Agent) -> None:
        if agent.place < 0 and agent in self.model.agents:
            agent.remove()

    def _note_the_end(self) -> None:
        if not self._goes_on():
            self.model.running, self.model.state.population.counts.stopped = False, 0
