"""One tick of a Markov game: every agent chooses, and then the joint action moves the state and pays each agent."""

from typing import Any, NamedTuple

import numpy as np

from abm import NOWHERE, Stream, Table, rule, uniform
from abm.engine.lanes import where
from abm.learners import EVERY_ACTION, TERMINAL, Learner, choice_in_range, highest


class State(NamedTuple):
    clock: np.ndarray
    stream: Stream
    # The problem, laid out as in DecisionProblem.
    slot: np.ndarray  # [agent, state]: states that an agent cannot tell apart share an automaton
    terminal: np.ndarray  # [state]
    first_row: np.ndarray  # [state]; a row is a state and a joint action
    first_move: np.ndarray  # [row]
    reached: np.ndarray  # [move]: the chance of the moves before it in its row
    next_state: np.ndarray  # [move]
    reward: np.ndarray  # [move, agent]; one column serves if all get the same
    # The play.
    current: np.ndarray  # [0]: the state
    place: np.ndarray  # [agent]: the state again, since the agents travel together
    chosen: np.ndarray  # [agent]: which of its available actions it takes in this tick
    earned: np.ndarray  # [agent]
    lately: np.ndarray  # [agent]: earned since its last choice. By subtraction, equal rewards would differ in rounding.
    learner: Learner
    feedback: Any


@rule
def step_agent(state: State, agent: int) -> None:
    here, reward, now = state.current[0], state.lately[agent], state.clock[0] + 1
    slot = state.slot[agent, here]
    reached = TERMINAL if state.terminal[here] else slot
    state.feedback.arrive(state.learner, agent, reached, slot, EVERY_ACTION, reward, now, state.stream)
    state.chosen[agent] = choice_in_range(state.learner, slot, EVERY_ACTION, state.stream)
    state.lately[agent] = 0.0
    state.feedback.chose(agent, slot, slot, state.chosen[agent], 0.0, now)


@rule
def end_tick(state: State) -> None:
    here, joint = state.current[0], 0
    for agent in range(len(state.place)):
        joint = joint * state.learner.actions(state.slot[agent, here]) + state.chosen[agent]
    move = draw_move(state, state.first_row[here] + joint)
    state.current[0] = state.next_state[move]
    for agent in range(len(state.place)):
        reward = state.reward[move, min(agent, state.reward.shape[1] - 1)]
        state.earned[agent] += reward
        state.lately[agent] += reward
        state.chosen[agent] = 0  # an agent that makes no choice takes its first action, which every state has
        if state.place[agent] != NOWHERE:
            state.place[agent] = state.next_state[move]
    state.learner.end_tick()


@rule
def draw_move(state: State, row: int) -> int:
    """The roulette wheel, by bisection."""
    move, mark = state.first_move[row], uniform(state.stream)
    left = state.first_move[row + 1] - move
    while left > 1:
        half = left >> 1
        move, left = where(state.reached[move + half] <= mark, move + half, move), left - half
    return move


@rule
def fill_greedy(learner: Learner, policy: Table) -> None:
    """In each slot, the actions of highest merit share all the chance. Always taking the first could flatter it."""
    for slot in range(len(policy.start) - 1):
        merits, row, tied = learner.merits(slot, EVERY_ACTION), policy.row(slot), 0
        best = merits[highest(merits)]
        for j in range(len(row)):
            tied += merits[j] == best
        for j in range(len(row)):
            row[j] = (merits[j] == best) / tied if tied else 1 / len(row)
