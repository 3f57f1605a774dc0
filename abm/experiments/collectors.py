"""Reads what a plain Mesa model's DataCollectors hold. It calls no reporter, since that could change the run."""

import itertools
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import mesa
import pandas as pd

DEEPEST = 3  # as in model.statistics.collectors["wolves"]
_KINDS = ("model_vars", "_agent_records", "_agenttype_records")  # Mesa's public tables of agents copy all history

type AgentValues = dict[tuple[int, float, Any], dict[str, Any]]  # by tick, Mesa's time and the agent's id


class Collectors:
    """A model's collectors, by where it keeps them, and the tick in which each last collected."""

    def __init__(self, model: mesa.Model) -> None:
        self.model = model
        self.found: dict[str, mesa.DataCollector] = {}
        self._counts: dict[tuple[str, str], tuple[int, int]] = {}  # of rows and of calls, by collector and kind
        self._latest: dict[tuple[str, str], tuple[int, int]] = {}  # the tick of the newest rows, and the first of them

    def notice(self, tick: int, thorough: bool = False) -> bool:
        """Date the rows that have come since the last call. Are there any?"""
        self._search(DEEPEST if thorough or not self.found else 1)
        any_new = False
        for (name, collector), kind in itertools.product(self.found.items(), _KINDS):
            held, key = getattr(collector, kind), (name, kind)
            count = max(map(len, held.values()), default=0) if kind == "model_vars" else len(held)
            before, now = self._counts.get(key, (0, 0)), (count, len(collector._collection_steps))
            if now != before:
                seen = before[0] if count > before[0] else max(count - 1, 0)  # a model may drop its old rows
                then, first = self._latest.get(key, (None, seen))
                self._latest[key] = tick, min(first, seen) if then == tick else seen
                self._counts[key], any_new = now, True
        return any_new

    def collect(self) -> None:
        for collector in self.found.values():
            collector.collect(self.model)

    def last_row(self) -> dict[str, Any]:
        return {heading: values[-1] if values else None for heading, (_, values) in self._each("model_vars").items()}

    def tables(self) -> dict[str, pd.DataFrame]:
        return {heading: pd.DataFrame(table, dtype=object) for heading, (_, table) in self._each("tables").items()}

    def agent_variables(self) -> list[str]:
        by_type = [names for collector in self.found.values() for names in collector.agenttype_reporters.values()]
        return list(dict.fromkeys(itertools.chain(self._each("agent_reporters"), *by_type)))

    def take_rows(self) -> list[tuple[int, dict[str, Any]]]:
        """With its tick, each row from a collector's latest tick, unless it was taken before."""
        rows: dict[tuple[int, int], dict[str, Any]] = {}
        latest = {name: self._latest.pop((name, "model_vars"), None) for name in self.found}
        for heading, (name, values) in self._each("model_vars").items():
            if newest := latest[name]:
                tick, first = newest
                for index, value in enumerate(values[first:]):
                    rows.setdefault((tick, index), {})[heading] = value
        return [(tick, rows[tick, index]) for tick, index in sorted(rows)]

    def take_agents(self) -> AgentValues:
        """Likewise for the agent and agent-type variables."""
        rows: AgentValues = {}

        def add(tick: int, records: list[tuple], variables: Any, owner: str) -> None:
            for time, agent, *values in records:
                row = rows.setdefault((tick, time, agent), {})
                for variable, value in zip(variables, values, strict=True):
                    row[f"{owner}.{variable}" if variable in row else variable] = value

        for name, collector in self.found.items():
            for tick, records in self._take_records(name, "_agent_records"):
                add(tick, records, collector.agent_reporters, name)
        for name, collector in self.found.items():
            for tick, by_type in self._take_records(name, "_agenttype_records"):
                for kind, records in by_type.items():
                    add(tick, records, collector.agenttype_reporters[kind], kind.__name__)
                    for time, agent, *_ in records:
                        rows[tick, time, agent].setdefault("agent_class", kind.__name__)
        return rows

    def _take_records(self, name: str, kind: str) -> list[tuple[int, Any]]:
        by_time = getattr(self.found[name], kind)
        tick, first = self._latest.pop((name, kind), (0, len(by_time)))
        newest = itertools.islice(reversed(by_time.values()), max(len(by_time) - first, 0))
        return [(tick, records) for records in newest][::-1]

    def _each(self, attribute: str) -> dict[Any, tuple[str, Any]]:
        """The collectors' variables or tables, with their owners. The second of one name gets its owner's in front."""
        entries: dict[Any, tuple[str, Any]] = {}
        for name, collector in self.found.items():
            for key, value in getattr(collector, attribute).items():
                entries[f"{name}.{key}" if key in entries else key] = name, value
        return entries

    def _search(self, depth: int) -> None:
        attributes = {"datacollector": getattr(self.model, "datacollector", None)} | vars(self.model)
        for name, collector in _collectors_in(attributes, depth):
            if not any(collector is known for known in self.found.values()):
                self.found[name] = collector
                for kind in _KINDS:  # it may have replaced another
                    self._counts.pop((name, kind), None)
                    self._latest.pop((name, kind), None)


def _collectors_in(holder: Any, depth: int) -> Iterator[tuple[str, mesa.DataCollector]]:
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if isinstance(value, mesa.DataCollector):
            yield str(key), value
        elif depth > 1 and not isinstance(value, (int, float, mesa.Model, mesa.Agent, type, ModuleType)):
            inner = value if isinstance(value, dict | list | tuple) else getattr(value, "__dict__", ())
            yield from ((f"{key}.{name}", collector) for name, collector in _collectors_in(inner, depth - 1))
