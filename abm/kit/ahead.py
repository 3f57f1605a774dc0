"""On a huge grid, nearly all that a turn reads lies outside the processor's cache. So it is fetched some turns ahead.

Each step needs what the step before has fetched: an agent's row, then the cells around it, then the agents in those.
No result depends on any of this.
"""

import functools
from typing import Any

import numpy as np

from abm.engine.checks import integer
from abm.engine.prefetch import prefetch_row
from abm.engine.rules import rule
from abm.engine.values import attribute
from abm.kit.composing import in_turn, nothing
from abm.spaces.grid import GridPlaces, OpenGrid
from abm.spaces.residents import HUGE

LEAD = 6  # turns between one step and the next


def fetching(places: Any, per_cell: tuple[str, ...]) -> Any:
    """A rule of (state, turn), or `nothing` where it would only cost time."""
    is_huge = isinstance(places, GridPlaces) and len(places) >= HUGE
    return _fetching(per_cell, isinstance(places, OpenGrid)) if is_huge else nothing


@functools.cache
def _fetching(per_cell: tuple[str, ...], is_open: bool) -> Any:
    fetch_values, fetch_sort = in_turn(*map(_fetching_value, per_cell)), _fetch_sort if is_open else nothing

    @rule
    def fetch(state: Any, turn: int) -> None:
        population, grid = state.population, state._space
        of_rows, newborn = (population.place, population.records, population.kind), population.counts.size + LEAD
        prefetch_row(of_rows, _row_in(population, turn + 3 * LEAD))
        prefetch_row(of_rows, _row_in(population, newborn))
        prefetch_row(population.id, _row_in(population, newborn))
        cell = integer(population.place[_row_in(population, turn + 2 * LEAD)])
        if cell >= 0:
            for near in (cell - grid.width, cell, cell + grid.width):
                fetch_values(state, near)
                prefetch_row(population.closed, near)
            fetch_sort(state, cell)
            population.residents.fetch_cells(grid, cell)
        population.residents.fetch_agents(population, grid, integer(population.place[_row_in(population, turn + LEAD)]))

    return fetch


@functools.cache
def _fetching_value(name: str) -> Any:
    @rule
    def fetch_value(state: Any, cell: int) -> None:
        prefetch_row(attribute(state, name), cell)

    return fetch_value


@rule
def _fetch_sort(state: Any, cell: int) -> None:
    prefetch_row(state.neighbours.sorts, cell)


@rule
def _row_in(population: Any, turn: int) -> int:
    return integer(population.order[np.uint64(min(turn, len(population.order) - 1))])
