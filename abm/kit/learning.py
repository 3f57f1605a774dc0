"""How rules make agents choose and learn. None of these names a learner, so a model works with any."""

from typing import Any

import numpy as np

from abm.engine.rules import rule
from abm.engine.streams import Stream
from abm.engine.table import Row
from abm.learners.outcome import TERMINAL


@rule
def choose(state: Any, row: int, situation: int | None = None, stream: Stream | None = None) -> int:
    """The action, counting from 0, that the agent takes in this situation, or else in that of its `situation_rule`."""
    seen = state._senses.situation(state, row) if situation is None else situation
    return state.minds.choose(state, row, seen, state.stream if stream is None else stream)


@rule
def learn(state: Any, row: int, situation: int, action: int, reward: float, next_situation: int = TERMINAL) -> None:
    """Tell the agent what came of its action. Q-learning also wants to know what follows, if anything does."""
    state.minds.learn(state, row, situation, action, reward * 1.0, next_situation)


@rule
def teach(state: Any, teacher: int, pupil: int) -> None:
    """Replace all that the pupil has learned by a copy of what the teacher has."""
    state.minds.teach(state, teacher, pupil)


@rule
def average_minds(state: Any, row: int) -> None:
    """Give all the living of this agent's kind the mean of what they have learned."""
    state.minds.average(state, row)


@rule
def tick_minds(state: Any) -> None:
    """Let a tick pass for the learners, in which temperatures fall and pheromone evaporates.

    This follows the model's `end_tick`, unless the model says `ticks_minds = False` and calls it when it sees fit.
    """
    state.minds.end_tick()


@rule
def chances(state: Any, row: int, situation: int) -> Row:
    """The agent's chance of each action. The row holds until any agent's mind is used again."""
    return state.minds.chances(state, row, situation)


@rule
def merits(state: Any, row: int, situation: int) -> Row:
    """A row that is highest for the action that the agent would take if it stopped exploring."""
    return state.minds.merits(state, row, situation)


@rule
def fetch_mind(state: Any, row: int, situation: int, is_next: bool) -> None:
    """For speed alone: has the processor load an automaton before its use. Call it early, and then with `is_next`."""
    state.minds.fetch(state, row, situation, is_next)


# With `feedback = Continuing()`. `earned` is all the reward that the agent has had so far.


@rule
def review(state: Any, row: int, situation: int, earned: float, module: int = 0) -> None:
    """On reaching a situation, the agent learns from what it has earned since an earlier choice."""
    state.minds.review(state, row, situation, earned * 1.0, module)


@rule
def commit(state: Any, row: int, situation: int, action: int, earned: float, module: int = 0) -> None:
    """The agent takes this action, and a later `review` will judge it."""
    state.minds.commit(state, row, situation, action, earned * 1.0, module)


# With `feedback = Episodic(...)`. A world makes both reports, and each learner uses the one that it needs.


@rule
def report_move(state: Any, row: int, situation: int, action: int, cost: float, next_situation: int) -> None:
    """A move, as it is made. At the goal, the next situation is TERMINAL."""
    state.minds.report_move(state, row, situation, action, cost * 1.0, next_situation)


@rule
def report_route(state: Any, row: int, situation: int, action: int, cost_to_go: float) -> None:
    """Each move of a finished route, with the cost from there to the goal."""
    state.minds.report_route(state, row, situation, action, cost_to_go * 1.0)


# For Python.


@rule
def forget_all(state: Any, rows: np.ndarray) -> None:
    for row in rows:
        state.minds.forget(state, row)


@rule
def list_chances(state: Any, row: int, situations: np.ndarray, found: np.ndarray) -> int:
    """End to end. It returns how many there are."""
    count = 0
    for situation in situations:
        for chance in state.minds.chances(state, row, situation):
            found[count] = chance
            count += 1
    return count


@rule
def observe_all(state: Any, rows: np.ndarray, situations: np.ndarray, masks: np.ndarray) -> None:
    for index, row in enumerate(rows):
        situations[index] = situation = state._senses.situation(state, row)
        offered = state._senses.mask(state, row, situation)
        for action in range(len(state.minds.chances(state, row, situation))):
            masks[index, action] = offered[action] > 0
