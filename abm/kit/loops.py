"""The compiled tick: its opening, the agents' turns in each stage, and its close."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numba import literal_unroll

from abm.engine.checks import integer
from abm.engine.log import Log
from abm.engine.prefetch import prefetch_row
from abm.engine.rules import rule
from abm.kit.composing import in_turn, nothing

AHEAD = 4  # turns. A large population outgrows the processor's cache, so each agent is fetched before its turn.


class Tick(NamedTuple):
    """`run` passes many ticks. When agents step in Python, `open` and `close` go around their first stage."""

    open: Any
    close: Any
    run: Any


@functools.cache
def own_tick(step: Any, end_tick: Any) -> Tick:
    """For a state of one's own, whose agents act in the order of their rows."""

    @rule
    def close(state: Any) -> None:
        end_tick(state)
        state.clock[0] += 1

    @rule
    def run(state: Any, ticks: int) -> None:
        for _ in range(ticks):
            for row in range(len(state.place)):
                if state.place[row] >= 0:
                    step(state, row)
            close(state)

    return Tick(nothing, close, run)


@functools.cache
def declared_tick(
    begin_tick: Any, stages: tuple, end_tick: Any, measure: Any, fetch: Any, shuffled: bool, has_kinds: bool
) -> Tick:
    """Those alive at the start of a tick take part in it, for as long as they live."""
    first_stage = _turns(stages[0], fetch, shuffled)
    later_stages = in_turn(*(_turns(stage, fetch, shuffled) for stage in stages[1:]))
    measures = measure is not nothing
    shuffle, sort = _shuffle if shuffled else nothing, _sort if has_kinds else nothing

    @rule
    def open(state: Any) -> None:
        population = state.population
        population.free_rows_of_dead()  # those removed since the last tick
        population.residents.drop_unless_kept(population)
        shuffle(population, state.stream)
        sort(population)
        population.counts.turns, population.counts.in_tick = population.counts.size, 1
        begin_tick(state)

    @rule
    def close(state: Any, arrays: tuple) -> None:
        later_stages(state, arrays)
        end_tick(state)
        state.population.free_rows_of_dead()
        state.population.counts.in_tick = 0
        state.clock[0] += 1

    @rule
    def run(
        state: Any, arrays: tuple, logs: tuple[Log, ...] | None, agents: tuple[int, int], series: Any, ticks: int
    ) -> None:
        """Rules cannot allocate, so this stops short of a tick that might not fit.

        `agents` gives the fewest with which the run goes on, and the most for whom there is room.
        """
        counts = state.population.counts
        for _ in range(ticks):
            if (
                not agents[0] <= counts.size - counts.deaths <= agents[1]
                or counts.stopped
                or not _have_room(logs, counts.size)
            ):
                return
            open(state)
            first_stage(state, arrays)
            close(state, arrays)
            if measures and state.clock[0] == series.first + series.filled[0] * series.every:
                measure(state, series.rows[series.filled[0]])
                series.filled[0] += 1

    return Tick(open, close, run)


@functools.cache
def _turns(step: Any, fetch: Any, shuffled: bool) -> Any:
    @rule
    def turns(state: Any, arrays: tuple) -> None:
        order, place, count = state.population.order, state.population.place, state.population.counts.turns
        for turn in range(count):
            if shuffled:
                prefetch_row(arrays, order[np.uint64(min(turn + AHEAD, count - 1))])
            fetch(state, turn)
            row = integer(order[np.uint64(turn)])
            if place[row] >= 0:
                step(state, row)

    return turns


@rule
def _shuffle(population: Any, stream: Any) -> None:
    population.shuffle(stream)


@rule
def _sort(population: Any) -> None:
    population.sort_by_kind()


@rule
def _have_room(logs: tuple[Log, ...] | None, agents: int) -> bool:
    room = True
    if logs is not None:
        for log in literal_unroll(logs):
            room &= log.has_room(agents)
    return room
