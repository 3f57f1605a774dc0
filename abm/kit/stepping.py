"""Mesa's steps: how many ticks each takes, and the row of data that follows it."""

import math
from typing import Any

import mesa
import numpy as np

from abm.errors import InputError
from abm.kit import bridge

LONG_STEP = 30_000  # agent-ticks: enough to hide what a Mesa step costs
MOST_STEPS = 100_000  # that the compiled loop takes in one go


class Stepping:
    """`overridden` names those of `step`, `run`, `advance` and `metrics` that the model's class has replaced."""

    def __init__(self, model: Any, overridden: set[str]) -> None:
        self.model, self.overridden = model, overridden
        self._length: int | None = None  # of the step that `run` is taking
        self._collector: Any = None

    def begin(self) -> None:
        model = self.model
        model.datacollector = self._collector = mesa.DataCollector(
            {name: name for name in ("tick", *model.metric_names)}
        )
        model.datacollector.collect(model)

    def counts_steps(self) -> bool:
        """Whether a user's code would notice if steps were longer."""
        return "step" in self.overridden or bridge.has_events(self.model)

    def can_measure(self, ticks: int) -> bool:
        """Whether the compiled loop can keep these ticks' metrics: if all are declared, and no change is planned."""
        model = self.model
        is_free = model._schedule.waiting is None and model._timetable.next_tick > model.tick + ticks
        return bool(model._schedule.measured) and is_free

    def series(self, rows: int, every: int) -> dict[str, list] | None:
        """As `fast_forward`, with the metrics after each `every`. If the loop cannot keep them, nothing happens."""
        is_plain = not (self.model.ticks_per_step or "run" in self.overridden or self.counts_steps())
        return self.model._schedule.measure(rows, every) if is_plain and self.can_measure(rows * every) else None

    def step_and_time(self) -> None:
        """`model.step()`. Mesa's list of events costs a small model more than its tick, so it is used only if seen."""
        if self._can_skip(ticks := self._length or self.model.ticks_per_step or 1):
            bridge.skip_steps(self.model, 1)
            self._measure_step(ticks)
        else:
            bridge.step_by_events(self.model)

    def step(self) -> None:
        model, ticks = self.model, self._length or self.model.ticks_per_step or 1
        if self._has_own_collector() and self.can_measure(ticks):
            self._measure_step(ticks)
        else:
            model.advance(ticks)
            model.datacollector.collect(model)

    def whole_step(self) -> None:
        """The class's `step`. If that steps the agents itself, as in Mesa, this ends the tick and collects."""
        model = self.model
        if "step" not in self.overridden:
            return self.step()
        model._schedule.by_hand = False
        tick, rows = model.tick, bridge.rows_collected(model.datacollector)
        type(model).step(model)
        if model.tick == tick:
            model._schedule.finish_tick()
        if model.tick == tick and model.running and not model.interrupted:
            name = type(model).__name__
            raise InputError(f"{name}.step must call super().step() or its agents' step, to make ticks pass")
        if model._schedule.by_hand and bridge.rows_collected(model.datacollector) == rows:
            model.datacollector.collect(model)
        return None

    def run(self, ticks: int) -> None:
        model, end = self.model, self.model.tick + ticks
        long_step = model.ticks_per_step or self._long_step(ticks)
        try:
            while model.running and not model.interrupted and (left := end - model.tick) > 0:
                length = min(model.ticks_per_step or (1 if self.counts_steps() else long_step), left)
                if (steps := min(left // length, MOST_STEPS)) > 1 and self._can_skip(steps * length):
                    self._take_steps_in_loop(steps, length)
                else:
                    self._length = length
                    model.step()
        finally:
            self._length = None

    def _long_step(self, ticks: int) -> int:
        return 10 ** math.ceil(math.log10(max(LONG_STEP / self.model.work_per_tick(), ticks / 1000, 1)))

    def _has_own_collector(self) -> bool:
        collector = self.model.datacollector
        return collector is self._collector and bridge.collects_only(collector, 1 + len(self.model.metric_names))

    def _can_skip(self, ticks: int) -> bool:
        is_unseen = self._has_own_collector() and not self.counts_steps() and not bridge.is_watched(self.model)
        return is_unseen and self.can_measure(ticks)

    def _measure_step(self, ticks: int) -> None:
        model = self.model
        if (measured := model._schedule.measure(1, ticks))["tick"]:
            bridge.add_rows(model.datacollector, measured, [model.time])
        else:  # the run has ended
            model.datacollector.collect(model)

    def _take_steps_in_loop(self, steps: int, length: int) -> None:
        """What that many Mesa steps would do, with none taken."""
        model, began = self.model, self.model.tick
        measured = model._schedule.measure(steps, length)
        time = bridge.skip_steps(model, taken := len(measured["tick"]))
        bridge.add_rows(model.datacollector, measured, (time + np.arange(1, taken + 1)).tolist())
        if (model.tick - began) % length:  # the run ended within a step
            bridge.skip_steps(model, 1)
            model.datacollector.collect(model)
