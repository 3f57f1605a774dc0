"""One tick of the hunt: the hunters look and choose, they move at once, and then the prey move.

Tan, Multi-Agent Reinforcement Learning: Independent vs. Cooperative Agents (ICML 1993). Ono and Fukumoto, Multi-agent
Reinforcement Learning: A Modular Approach (ICMAS 1996).
"""

from typing import Any

import numpy as np

import abm
from abm import Row, below, rule
from abm.models.hunt.capture import begin_trial, capture, is_training, pay
from abm.models.hunt.constants import NO_ACTION, SITUATIONS
from abm.models.hunt.ground import random_step, step_from
from abm.models.hunt.senses import observe, situation_of
from abm.models.hunt.sharing import average_policies, remember, shares_episodes, tell_episode


@rule
def step_hunter(state: Any, hunter: int) -> None:
    me, learning = state.agents[hunter], is_training(state)
    turn = abm.now(state) * len(state.place) + hunter
    observe(state, hunter)
    for module in range(state.views.shape[1]):
        view = state.views[hunter, module]
        state.recent_views[turn % SITUATIONS, module] = view
        if learning:
            abm.review(state, hunter, situation_of(state, module, view), me.earned, module)
    if learning and shares_episodes(state) and me.captor:
        tell_episode(state, hunter)

    if learning and state.params.partners != "modules":
        me.action = abm.choose(state, hunter, state.views[hunter, 0])
    else:
        me.action = greedy_action(state, hunter)


@rule
def greedy_action(state: Any, hunter: int) -> int:
    """The action of the greatest mass. Ties are broken at random."""
    mass, best, tied = masses(state, hunter, state.views, hunter), 0, 1
    for action in range(1, len(mass)):
        if mass[action] >= mass[best]:
            tied = tied + 1 if mass[action] == mass[best] else 1
            if tied == 1 or below(tied, state.stream) == 0:
                best = action
    return best


@rule
def masses(state: Any, hunter: int, views: np.ndarray, row: int) -> Row:
    """Each action's value to a hunter that has the views in this row, summed over its modules. In scratch space."""
    mass = Row(state.scratch, 0, len(state.scratch))
    for module in range(views.shape[1]):
        merits = abm.merits(state, hunter, situation_of(state, module, views[row, module]))
        for action in range(len(mass)):
            mass[action] = merits[action] + (mass[action] if module else 0.0)
    return mass


@rule
def end_tick(state: Any) -> None:
    """The hunters move here, and not in a second stage, so that they still do when a subclass names its own `rule`."""
    params = state.params
    for hunter in range(len(state.place)):
        me = state.agents[hunter]
        if me.action != NO_ACTION and state.place[hunter] != abm.NOWHERE:
            act(state, hunter, me.action)
        me.action, me.captor = NO_ACTION, False
    caught = capture(state)
    if not caught:
        for prey in range(len(state.prey)):
            there = random_step(state.ground, state.prey[prey], state.stream)
            if not is_blocked(state, there, state.place):
                state.prey[prey] = there
        caught = not (params.joint or params.surround) and capture(state)  # it may have walked into a hunter
    for scout in range(len(state.scouts)):
        state.scouts[scout] = random_step(state.ground, state.scouts[scout], state.stream)

    pay(state, caught)
    if is_training(state):
        abm.tick_minds(state)
        if params.share == "averages" and abm.now(state) % params.averaging_period == 0:
            average_policies(state)
    if caught:
        begin_trial(state)


@rule
def act(state: Any, hunter: int, action: int) -> None:
    """Every module takes the action as its own choice, and will learn from it when the hunter next looks."""
    for module in range(state.views.shape[1]):
        situation = situation_of(state, module, state.views[hunter, module])
        abm.commit(state, hunter, situation, action, state.agents[hunter].earned, module)
    if shares_episodes(state):
        remember(state, hunter, action)
    there = step_from(state.ground, state.place[hunter], action)
    if not is_blocked(state, there, state.prey):
        abm.move(state, hunter, there)


@rule
def is_blocked(state: Any, cell: int, opponents: Any) -> bool:
    """Where the prey must be surrounded, hunters and prey cannot step on each other."""
    blocked = False
    for opponent in range(len(opponents) * state.params.surround):
        blocked |= opponents[opponent] == cell
    return blocked
