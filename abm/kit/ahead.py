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
from abm.spaces.grid import GridPlaces

HUGE = 2**17  # cells
LEAD = 6  # turns between one step and the next


def fetching(places: Any, per_cell: tuple[str, ...]) -> Any:
    """A rule of (state, turn), or `nothing` where it would only cost time."""
    return _fetching(per_cell) if isinstance(places, GridPlaces) and len(places) >= HUGE else nothing


@functools.cache
def _fetching(per_cell: tuple[str, ...]) -> Any:
    fetch_values = in_turn(*map(_fetching_value, per_cell))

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
def _row_in(population: Any, turn: int) -> int:
    return integer(population.order[np.uint64(min(turn, len(population.order) - 1))])
