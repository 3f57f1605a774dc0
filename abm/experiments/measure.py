"""One run, recorded: the same for `abm run` and for each row of a sweep."""

import contextlib
import operator
import random
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import mesa
import numpy as np
import pyarrow as pa

from abm.errors import InputError
from abm.experiments.collectors import AgentValues
from abm.experiments.mesa_adapter import MesaAdapter
from abm.experiments.store import table_name
from abm.experiments.values import Row, row_of, table_of, table_of_frame

RESERVED = ("case", "run", "seed", "rng", "tick", "ticks", "agent", "error")
MOST_ROWS_AT_ONCE = 100_000

type Reporters = dict[str, Callable[[Any], Any]]


class Plan(NamedTuple):
    """How long a run is, and what is kept of it."""

    ticks: int | None = None
    every: int | list[int] | None = None  # the spacing of the ticks in the series, or a list of them
    agents: bool | Sequence[str] = False
    collect_final: bool = False

    def stops_before(self, end: int) -> Sequence[int]:
        """The ticks of the series but its last."""
        if isinstance(self.every, int):
            return range(0, end, self.every)
        return sorted(tick for tick in {0, *self.every} if tick < end) if self.every else ()


@dataclass
class Measured:
    ticks: int | None = None
    metrics: Row = field(default_factory=dict)
    tables: dict[str, pa.Table] = field(default_factory=dict)  # the series, the agents, and the model's own
    error: str | None = None
    flags: list[str] = field(default_factory=list)  # the metrics that were truth values, which are stored as 1 and 0


def recording_of(model: Any, plan: Plan) -> "Recording":
    return (MesaRecording if isinstance(model, MesaAdapter) else Recording)(model, plan)


class Recording:
    """Runs one of our models, and asks for its metrics at each tick of the series, and at the end."""

    def __init__(self, model: Any, plan: Plan) -> None:
        self.model, self.plan = model, plan
        self.ticks = model.default_ticks if plan.ticks is None else plan.ticks
        self._columns = _declared_columns(model, plan.agents)
        self._reporters = {} if self._columns else self._agent_reporters()
        self._clear()

    def _clear(self) -> None:
        self.series: list[Any] = []  # only ever added to, so another thread may read it
        self._agents: list[Row] = []
        self._agent_tables: list[pa.Table] = []
        self._noted: int | None = None
        self._stops = iter(self.plan.stops_before(self.ticks))
        self._next_stop = next(self._stops, self.ticks)

    @property
    def _mesa_model(self) -> Any:
        return self.model

    @property
    def is_going(self) -> bool:
        return self.model.tick < self.ticks and self.model.running and not self.model.interrupted

    def advance(self, ticks: int) -> None:
        end = min(self.model.tick + ticks, self.ticks)
        while self.is_going and (tick := self.model.tick) < end:
            if tick >= self._next_stop:
                self._note()
                self._next_stop = next((stop for stop in self._stops if stop > tick), self.ticks)
            if not self._pass_measuring(end):
                self._pass(min(end, self._next_stop) - tick)

    def end(self) -> None:
        """Leave the model with its final metrics."""

    def finish(self) -> Measured:
        self.end()
        metrics = self._note()
        own = {table_name(name): table_of_frame(frame) for name, frame in self._tables().items()}
        agents = {"agents": table_of(self._agents, ["tick", "agent"])} if self._agents else {}
        agents |= {"agents": pa.concat_tables(self._agent_tables)} if self._agent_tables else {}
        flags = [heading(name) for name, value in metrics.items() if isinstance(value, bool | np.bool_)]
        return Measured(self.model.tick, _headed(metrics), self.series_table() | agents | own, flags=flags)

    def series_table(self) -> dict[str, pa.Table]:
        return {"series": table_of(self.series, ["tick"])} if self.series else {}

    def _tables(self) -> dict[str, Any]:
        collector = self.model.datacollector  # a subclass may have put its own there
        return {name: collector.get_table_dataframe(name) for name in collector.tables} | self.model.tables()

    def _pass(self, ticks: int) -> None:
        self.model.fast_forward(ticks)

    def _pass_measuring(self, end: int) -> bool:
        """From one tick of the series to a later one, with the rows between kept by the compiled loop, if it can."""
        model, every = self.model, self.plan.every
        if (
            isinstance(model, MesaAdapter)
            or not isinstance(every, int)
            or self.plan.agents
            or self._noted != model.tick
        ):
            return False
        rows = min((min(end, self.ticks - 1) - model.tick) // every, MOST_ROWS_AT_ONCE)
        if rows < 2 or self._further_reporters() or not (measured := model._steps.series(rows, every)):
            return False
        names = ["tick", *map(heading, list(measured)[1:])]
        self.series += [dict(zip(names, row, strict=True)) for row in zip(*measured.values(), strict=True)]
        self._noted = last = self.series[-1]["tick"]
        self._stops = iter(range(last + every, self.ticks, every))
        self._next_stop = next(self._stops, self.ticks)
        return True

    def _further_reporters(self) -> dict[str, Any]:
        """Those of a collector that a subclass has put in, beyond the model's metrics."""
        reporters = self.model.datacollector.model_reporters
        return {name: reporters[name] for name in reporters if name != "tick" and name not in self.model.metric_names}

    def _further_metrics(self) -> dict[str, Any]:
        """As they were last collected, if the model is taking steps. Otherwise nothing collects, so this does."""
        model, collector = self.model, self.model.datacollector
        if not (reporters := self._further_reporters()):
            return {}
        if not (model._steps.counts_steps() and all(collector.model_vars.values())):
            with _generators_kept(model):
                (collector := mesa.DataCollector(reporters)).collect(model)
        return {name: collector.model_vars[name][-1] for name in reporters}

    def _note(self) -> Mapping[Any, Any]:
        metrics, tick = self.model.metrics() | self._further_metrics(), self.model.tick
        if tick != self._noted:
            if self.plan.every:
                self.series.append({"tick": tick} | _headed(metrics))
            if self._columns:
                self._agent_tables.append(_table_of_columns(self.model, self._columns))
            self._keep_agents(self._ask_agents())
        self._noted = tick
        return metrics

    def _ask_agents(self) -> AgentValues:
        if not self._reporters:
            return {}
        asked = self._mesa_model
        reporters, moment = self._reporters.items(), (self.model.tick, asked.time)
        with _generators_kept(asked):  # a property may draw a number
            return {(*moment, a.unique_id): {name: report(a) for name, report in reporters} for a in asked.agents}

    def _keep_agents(self, values: AgentValues) -> None:
        in_order = sorted(values.items(), key=lambda item: item[0][:2])
        self._agents += [row_of({"tick": tick, "agent": agent}) | _headed(row) for (tick, _, agent), row in in_order]

    def _agent_reporters(self) -> Reporters:
        if not self.plan.agents:
            return {}
        collector = self.model.datacollector
        own, typed = dict(collector.agent_reporters), collector.agenttype_reporters
        for name in dict.fromkeys(name for reporters in typed.values() for name in reporters):
            by_type = {kind: reporters[name] for kind, reporters in typed.items() if name in reporters}
            own[name] = lambda agent, by_type=by_type: by_type[type(agent)](agent) if type(agent) in by_type else None
        return {name: own.get(name) or self._attribute(name) for name in self._wanted(list(own))}

    def _wanted(self, collected: list[str]) -> Sequence[str]:
        if not isinstance(self.plan.agents, bool):
            return self.plan.agents
        if self.plan.agents and not collected:
            raise InputError("the model collects no agent variables. Name the agents' attributes to record.", "agents")
        return collected if self.plan.agents else []

    def _attribute(self, name: str) -> Callable[[Any], Any]:
        first, agents = name.partition(".")[0], self.model.agents
        with _generators_kept(self._mesa_model):
            if len(agents) and not any(hasattr(agent, first) for agent in agents):
                raise InputError(f"no agent has a variable {name!r}", "agents")
        return lambda agent: operator.attrgetter(name)(agent) if hasattr(agent, first) else None


class MesaRecording(Recording):
    """Runs a plain Mesa model, and keeps the rows that it collected last before each of those ticks.

    A model that has not collected yet is collected after each step. If it then does collect, those calls may have
    changed the run, which therefore starts again without them.
    """

    _may_collect, _did_collect = True, False
    _failure: Exception | None = None  # of a reporter that was called here

    @property
    def _mesa_model(self) -> Any:
        return self.model.model

    def end(self) -> None:
        collectors = self.model.collectors
        collectors.notice(self.model.tick, thorough=True)
        if self.plan.collect_final:
            collectors.collect()
            collectors.notice(self.model.tick)
        elif self._failure and not self.model.has_collected:
            raise self._failure

    def _tables(self) -> dict[str, Any]:
        return self.model.tables()

    def _pass(self, ticks: int) -> None:
        model = self.model
        for _ in range(ticks):
            if not self.is_going:
                return
            model.step()
            if self._may_collect and not model.has_collected:
                try:
                    model.collectors.collect()
                except Exception as error:  # perhaps the model collects later, when its reporters are ready
                    self._failure = error
                self._did_collect = True
                model.collectors.notice(model.tick)
            if self._did_collect and (model.has_collected or self._failure):
                self._may_collect = self._did_collect = False
                self._clear()
                model.start()
                return

    def _note(self) -> Mapping[Any, Any]:
        collectors, wanted = self.model.collectors, self.plan.agents
        if self.plan.every:
            self.series += [{"tick": tick} | _headed(row) for tick, row in collectors.take_rows()]
        if wanted:
            values = collectors.take_agents()
            if not isinstance(wanted, bool):
                values = {key: kept for key, row in values.items() if (kept := {n: row[n] for n in wanted if n in row})}
            for key, row in self._ask_agents().items() if self.model.tick != self._noted else ():
                values.setdefault(key, {}).update(row)
            self._keep_agents(values)
        self._noted = self.model.tick
        return self.model.metrics()

    def _agent_reporters(self) -> Reporters:
        """Only for the attributes that the model does not collect."""
        model = self.model
        if not model.collectors.found and isinstance(self.plan.agents, bool):
            model.step()  # which may be where it makes one
            if not model.collectors.found:
                raise InputError(
                    f"{model.wrapped_class.__name__} has no DataCollector, so there is nothing to measure. "
                    "Give it one, or sweep it with the agents' attributes to record."
                )
            self._wanted(model.collectors.agent_variables())
            model.start()
            return {}
        collected = model.collectors.agent_variables()
        return {name: self._attribute(name) for name in self._wanted(collected) if name not in collected}


def _declared_columns(model: Any, wanted: bool | Sequence[str]) -> Sequence[str]:
    """The agents' variables, if all can be read straight from the arrays, with no Mesa agent made."""
    if isinstance(model, MesaAdapter) or isinstance(wanted, bool):
        return ()
    collector, values = model.datacollector, model.declarations.agent_values
    is_plain = all(name in values and values[name].column(model.state).ndim == 1 for name in wanted)
    return wanted if is_plain and not (collector.agent_reporters or collector.agenttype_reporters) else ()


def _table_of_columns(model: Any, names: Sequence[str]) -> pa.Table:
    """As `table_of` would make it from the agents: in the order of their ids, with no value where a kind has none."""
    population, rows = model.state.population, model.state.population.living_rows
    rows = rows[np.argsort(population.id[rows])]
    columns = {"tick": np.full(len(rows), model.tick), "agent": population.id[rows]}
    for name in names:
        lacks_it = np.array([name not in own for own in model.declarations.values_by_kind])[population.kind[rows]]
        values = population.records[name][rows].astype(float)
        columns[heading(name)] = pa.array(values, mask=lacks_it | np.isnan(values))
    return pa.table(columns)


def failure_of(error: BaseException, recording: Recording | None) -> Measured:
    """A run that raised: what went wrong and where, and its series until then."""
    frame, text = traceback.extract_tb(error.__traceback__)[-1], f"{type(error).__name__}: {error}"
    place = f"{Path(frame.filename).name}, line {frame.lineno}"
    tables = recording.series_table() if recording else {}
    return Measured(tables=tables, error=text if place in text else f"{text} ({place})")


def heading(metric: Any) -> str:
    return f"{metric}_metric" if metric in RESERVED else str(metric)


def _headed(values: Mapping[Any, Any]) -> Row:
    return row_of({heading(name): value for name, value in values.items()})


@contextlib.contextmanager
def _generators_kept(model: Any) -> Iterator[None]:
    """Put back the state of every generator that the model may draw from. It may have replaced its own."""
    python = [source for source in (random, model.random) if hasattr(source, "getstate")]
    numpy = [np.random.get_bit_generator(), *([model.rng.bit_generator] if hasattr(model.rng, "bit_generator") else [])]
    states = [source.getstate() for source in python], [source.state for source in numpy]
    try:
        yield
    finally:
        for source, state in zip(python, states[0], strict=True):
            source.setstate(state)
        for source, state in zip(numpy, states[1], strict=True):
            source.state = state
