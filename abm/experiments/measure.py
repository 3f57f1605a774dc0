"""One run, measured: the same for `abm run` and for each row of a sweep."""

import numbers
import operator
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from abm.errors import InputError
from abm.experiments.record import text_of

type Cell = float | str | None
type Columns = dict[str, list]


@dataclass
class Measured:
    ticks: int | None = None
    metrics: dict[str, Cell] = field(default_factory=dict)
    series: Columns = field(default_factory=dict)
    agents: Columns = field(default_factory=dict)
    error: str | None = None


def measure(
    model: Any,
    ticks: int | None,
    every: int | list[int] | None = None,
    agents: bool | Sequence[str] = False,
    advance: Callable[[int], None] | None = None,
) -> Measured:
    """Run the model. With `every`, also measure at the start and on the way. `advance` makes the ticks pass."""
    ticks = model.default_ticks if ticks is None else ticks
    reporters = agent_reporters(model, agents)
    series: Columns = defaultdict(list)
    agent_columns: Columns = defaultdict(list)

    def note() -> dict[str, Cell]:
        metrics = {name: _cell(value) for name, value in model.metrics().items()}
        if every:
            for name, value in (metrics | {"tick": model.tick}).items():
                series[name].append(value)
        for agent in model.agents if reporters else ():
            row = {name: _cell(report(agent)) for name, report in reporters.items()}
            for name, value in (row | {"tick": model.tick, "agent": agent.unique_id}).items():
                agent_columns[name].append(value)
        return metrics

    ahead = iter(recorded_before(ticks, every)[1:])
    while model.tick < ticks and model.running and not model.interrupted:
        if every:
            note()
        (advance or model.fast_forward)(next(ahead, ticks) - model.tick)
    return Measured(model.tick, note(), dict(series), dict(agent_columns))


def recorded_before(ticks: int, every: int | list[int] | None) -> Sequence[int]:
    """The ticks of a series but its last. `every` is their spacing, or lists them."""
    if isinstance(every, list):
        return sorted(tick for tick in {0, *every} if tick < ticks) if every else ()
    return range(0, ticks, every) if every else ()


def agent_reporters(model: Any, wanted: bool | Sequence[str]) -> dict[str, Callable[[Any], Any]]:
    """True asks for the model's own agent reporters. A name is one of those, or else an attribute of the agents."""
    if not wanted:
        return {}
    source = getattr(model, "datacollector", model)
    own = dict(source.agent_reporters)
    for name in dict.fromkeys(name for reporters in source.agenttype_reporters.values() for name in reporters):
        by_type = {kind: reporters[name] for kind, reporters in source.agenttype_reporters.items() if name in reporters}
        own[name] = lambda agent, by_type=by_type: by_type[type(agent)](agent) if type(agent) in by_type else None
    if wanted is True:
        if not own:
            raise InputError("the model collects no agent variables. Name the agents' attributes to record.", "agents")
        return own
    return {name: own.get(name) or _attribute(model, name) for name in wanted}


def _attribute(model: Any, name: str) -> Callable[[Any], Any]:
    first = name.partition(".")[0]
    if len(model.agents) and not any(hasattr(agent, first) for agent in model.agents):
        raise InputError(f"no agent has a variable {name!r}", "agents")
    return lambda agent: operator.attrgetter(name)(agent) if hasattr(agent, first) else None


def _cell(value: Any) -> Cell:
    if isinstance(value, numbers.Real | np.bool_):
        return None if value != value else float(value)
    return None if value is None else text_of(value)
