"""The metrics that come from declarations, which the compiled loop can measure in any tick."""

import functools
from typing import Any

import numpy as np

from abm.engine.rules import rule
from abm.engine.struct import Struct
from abm.engine.values import attribute
from abm.kit.composing import in_turn
from abm.kit.layout import Layout


class Series(Struct):
    """Rows that the loop fills in, at the `first` tick and then after `every` more."""

    def __init__(self, rows: int, metrics: int, first: int = -1, every: int = 0) -> None:
        self.rows, self.filled = np.empty((rows, metrics)), np.zeros(1, np.int64)
        self.first, self.every = first, every

    def as_lists(self, layout: Layout, names: tuple[str, ...]) -> dict[str, list]:
        """As the model's own attributes give them: counts are whole, and a mean of no one is None."""
        count = self.filled.item()
        lists: dict[str, list] = {"tick": list(range(self.first, self.first + count * self.every, self.every))}
        for column, name in enumerate(names):
            lists[name] = self.rows[:count, column].astype(sort := layout.metric_types[name]).tolist()
            if sort is float and name in layout.summaries:
                lists[name] = [None if value != value else value for value in lists[name]]
        return lists


def is_declared(layout: Layout, names: tuple[str, ...]) -> bool:
    return bool(names) and {*names} <= {*layout.metric_names} - layout.links.keys()


def measuring(layout: Layout, names: tuple[str, ...]) -> Any:
    """A rule of (state, row) that puts these metrics in the row, with NaN where there is none."""
    return in_turn(*(_measure(layout, name, column) for column, name in enumerate(names)))


def _measure(layout: Layout, name: str, column: int) -> Any:
    if name in layout.kinds:
        return _count(layout.kinds.index(name), column)
    if value := layout.summaries.get(name):
        return _summary(value.name, layout.kinds_with(value.name), value.is_flag, column)
    return _of_cells(name, column) if name in layout.cells else _of_model(name, column)


@functools.cache
def _count(kind: int, column: int) -> Any:
    @rule
    def count(state: Any, row: np.ndarray) -> None:
        row[column] = state.population.totals[kind]

    return count


@functools.cache
def _summary(name: str, kinds: int, is_flag: bool, column: int) -> Any:
    @rule
    def summary(state: Any, row: np.ndarray) -> None:
        population, added, count = state.population, 0, 0
        for agent in population:
            if kinds >> population.kind[agent] & 1:
                added, count = added + population.records[agent][name], count + 1
        row[column] = added / count

    @rule
    def tally(state: Any, row: np.ndarray) -> None:
        """A count is the same in any order, and that of the rows is the quickest, unless most are spare."""
        population, count = state.population, 0
        by_row = len(population.place) <= 4 * population.counts.size
        for index in range(len(population.place) if by_row else population.counts.size):
            agent = np.uint64(index) if by_row else np.uint64(population.order[index])
            is_counted = (population.place[agent] >= 0) & (kinds >> population.kind[agent] & 1)
            count += is_counted & population.records[agent][name]
        row[column] = count

    return tally if is_flag else summary


@functools.cache
def _of_cells(name: str, column: int) -> Any:
    @rule
    def of_cells(state: Any, row: np.ndarray) -> None:
        added = 0
        for value in attribute(state, name):
            added += value
        row[column] = added

    return of_cells


@functools.cache
def _of_model(name: str, column: int) -> Any:
    @rule
    def of_model(state: Any, row: np.ndarray) -> None:
        row[column] = state._values[name]

    return of_model
