"""One tick of the hunt: the hunters look and choose, they move at once, and then the prey move.

Tan, Multi-Agent Reinforcement Learning: Independent vs. Cooperative Agents (ICML 1993). Ono and Fukumoto, Multi-agent
Reinforcement Learning: A Modular Approach (ICMAS 1996).
"""

import numpy as np

from abm import NOWHERE, Row, below, rule
from abm.learners import EVERY_ACTION, choice_in_range
from abm.models.hunt.capture import begin_trial, capture, is_training, pay
from abm.models.hunt.ground import random_step
from abm.models.hunt.senses import observe, slot_of
from abm.models.hunt.sharing import average_policies, remember, tell_episode
from abm.models.hunt.state import NO_ACTION, SITUATIONS, State


@rule
def step_hunter(state: State, hunter: int) -> None:
    modules, earned, now = state.views.shape[1], state.earned[hunter], state.clock[0] + 1
    learning = is_training(state)
    observe(state, hunter)
    for module in range(modules):
        view = state.views[hunter, module]
        state.record.situations[(now * len(state.place) + hunter) % SITUATIONS, module] = view
        if learning:
            slot = slot_of(state, hunter, module, view)
            state.feedback.arrive(
                state.learner, hunter * modules + module, slot, slot, EVERY_ACTION, earned, now, state.stream
            )
    if learning and state.sharing.episodes and state.captor[hunter]:
        tell_episode(state, hunter)

    if learning and not state.modular:
        slot = slot_of(state, hunter, 0, state.views[hunter, 0])
        state.action[hunter] = choice_in_range(state.learner, slot, EVERY_ACTION, state.stream)
    else:
        state.action[hunter] = greedy_action(state, hunter)


@rule
def greedy_action(state: State, hunter: int) -> int:
    """The action of the greatest mass. Ties are broken at random."""
    mass, best, tied = masses(state, hunter, state.views, hunter), 0, 1
    for action in range(1, len(mass)):
        if mass[action] >= mass[best]:
            tied = tied + 1 if mass[action] == mass[best] else 1
            if tied == 1 or below(tied, state.stream) == 0:
                best = action
    return best


@rule
def masses(state: State, hunter: int, views: np.ndarray, row: int) -> Row:
    """Each action's value to a hunter that has the views in this row, summed over its modules. In scratch space."""
    mass = Row(state.scratch, 0, len(state.scratch))
    for module in range(views.shape[1]):
        merits = state.learner.merits(slot_of(state, hunter, module, views[row, module]), EVERY_ACTION)
        for action in range(len(mass)):
            mass[action] = merits[action] + (mass[action] if module else 0.0)
    return mass


@rule
def end_tick(state: State) -> None:
    for hunter in range(len(state.place)):
        if state.action[hunter] != NO_ACTION and state.place[hunter] != NOWHERE:
            act(state, hunter, state.action[hunter])
        state.action[hunter], state.captor[hunter] = NO_ACTION, False
    caught = capture(state)
    if not caught:
        for prey in range(len(state.prey)):
            there = random_step(state.ground, state.prey[prey], state.stream)
            if not is_blocked(state, there, state.place):
                state.prey[prey] = there
        caught = not (state.joint or state.surround) and capture(state)  # it may have walked into a hunter
    for scout in range(len(state.scouts)):
        state.scouts[scout] = random_step(state.ground, state.scouts[scout], state.stream)

    pay(state, caught)
    if is_training(state):
        state.learner.end_tick()
        if state.sharing.averaging_period and (state.clock[0] + 1) % state.sharing.averaging_period == 0:
            average_policies(state)
    if caught:
        begin_trial(state)


@rule
def act(state: State, hunter: int, action: int) -> None:
    """Every module takes the action as its own choice, and will learn from it when the hunter next looks."""
    modules = state.views.shape[1]
    for module in range(modules):
        slot = slot_of(state, hunter, module, state.views[hunter, module])
        state.feedback.chose(hunter * modules + module, slot, slot, action, state.earned[hunter], state.clock[0] + 1)
    if state.sharing.episodes:
        remember(state, hunter, action)
    there = state.ground.destination[state.place[hunter], action]
    if not is_blocked(state, there, state.prey):
        state.place[hunter] = there


@rule
def is_blocked(state: State, cell: int, opponents: np.ndarray) -> bool:
    """Where the prey must be surrounded, hunters and prey cannot step on each other."""
    blocked = False
    for opponent in range(len(opponents) * state.surround):
        blocked |= opponents[opponent] == cell
    return blocked
