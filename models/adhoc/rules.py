"""One tick of the ad hoc network: every node moves, and then all are paid 1 if the source and the sink are linked."""

from typing import Any

import numpy as np

import abm
from abm.models.adhoc.radio import is_linked

MOVES = [(0, 0), (0, -1), (0, 1), (-1, 0), (1, 0)]  # stay, up, down, left, right; a cell offers those that fit
WINDOW = 1000  # the ticks that the link rate looks back over
AHEAD = 4  # nodes; see look_ahead


@abm.rule
def step_node(state: Any, node: int) -> None:
    cell, earned = observe(state, node), state.earned
    abm.review(state, node, cell, earned)
    action = abm.choose(state, node, cell)
    abm.commit(state, node, cell, action, earned)
    move(state, node, cell, action)
    look_ahead(state, node)


@abm.rule
def observe(state: Any, node: int) -> int:
    """A node sees its own cell and nothing else, and has an automaton of its own there."""
    return state.place[node]


@abm.rule
def move(state: Any, node: int, cell: int, action: int) -> None:
    links = state.neighbours
    if state.params.slip > 0 and abm.uniform(state.stream) < state.params.slip:
        moves = links.size(cell) - 1
        action = 1 + abm.below(moves, state.stream) if moves else 0
    abm.move(state, node, links.values[np.uint64(links.start[cell] + action)])


@abm.rule
def end_tick(state: Any) -> None:
    linked = is_linked(state.radio, state.place, state.agents)
    state.earned += linked
    state.recent[state.clock[0] % WINDOW] = linked


@abm.rule
def look_ahead(state: Any, node: int) -> None:
    """For speed alone: many nodes' automata outgrow the processor's cache, so fetch them before their turn."""
    if node + 2 * AHEAD < len(state.place):
        abm.fetch_mind(state, node + 2 * AHEAD, max(observe(state, node + 2 * AHEAD), 0), False)
        abm.fetch_mind(state, node + AHEAD, max(observe(state, node + AHEAD), 0), True)
