"""One tick of the ad hoc network: every node moves, and then all are paid 1 if the source and the sink are linked."""

from typing import Any, NamedTuple

import numpy as np

from abm.engine.prefetch import prefetch
from abm.engine.rules import rule
from abm.engine.streams import Stream, below, uniform
from abm.learners.base import Learner
from abm.learners.outcome import EVERY_ACTION
from abm.learners.policy import checked_choice
from abm.models.adhoc.radio import Radio, is_linked
from abm.spaces.places import NOWHERE

MOVES = [(0, 0), (0, -1), (0, 1), (-1, 0), (1, 0)]  # stay, up, down, left, right; a cell offers those that fit
WINDOW = 1000  # the ticks that the link rate looks back over
AHEAD = 4  # nodes; see look_ahead


class State(NamedTuple):
    clock: np.ndarray
    stream: Stream
    place: np.ndarray  # [node]
    first_move: np.ndarray  # [cell]: action a takes a node to destination[first_move[cell] + a]
    destination: np.ndarray
    slip: float
    radio: Radio
    earned: np.ndarray  # [0]: the ticks so far with a link, which is all that each node has been paid
    recent: np.ndarray  # [tick % WINDOW]: whether that tick had a link
    learner: Learner
    feedback: Any


@rule
def step_node(state: State, node: int) -> None:
    slot, earned, now = observe(state, node), state.earned[0], state.clock[0] + 1
    state.feedback.arrive(state.learner, node, slot, earned, now, state.stream)
    action = checked_choice(state.learner, slot, EVERY_ACTION, state.stream)
    state.feedback.chose(node, slot, action, earned, now)
    move(state, node, action)
    look_ahead(state, node)


@rule
def observe(state: State, node: int) -> int:
    """A node sees its own cell and nothing else, and has an automaton of its own there."""
    return node * (len(state.first_move) - 1) + state.place[node]


@rule
def move(state: State, node: int, action: int) -> None:
    cell = state.place[node]
    if state.slip > 0 and uniform(state.stream) < state.slip:
        moves = state.first_move[cell + 1] - state.first_move[cell] - 1
        action = 1 + below(moves, state.stream) if moves else 0
    state.place[node] = state.destination[state.first_move[cell] + action]


@rule
def end_tick(state: State) -> None:
    linked = is_linked(state.radio, state.place)
    state.earned[0] += linked
    state.recent[state.clock[0] % WINDOW] = linked
    state.learner.end_tick()


@rule
def look_ahead(state: State, node: int) -> None:
    """For speed alone: many nodes' automata outgrow the processor's cache, so fetch them before their turn."""
    if node + 2 * AHEAD < len(state.place):
        prefetch(state.learner.scratch, observe(state, node + 2 * AHEAD))  # where its rows start
        if state.place[node + AHEAD] != NOWHERE:
            prefetch(state.learner, observe(state, node + AHEAD))
            prefetch(state.feedback, observe(state, node + AHEAD))
