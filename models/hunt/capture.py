"""When a prey is caught, and what follows."""

from typing import Any

import abm
from abm import NOWHERE, rule
from abm.models.hunt.constants import CAPTURE_REWARD, STEP_REWARD
from abm.models.hunt.ground import DOWN, LEFT, RIGHT, UP, offset, random_cell

ALL_SIDES = 0b1111
SIDE_MEMORY = 0.995  # the weight that earlier captures keep at each new one


@rule
def capture(state: Any) -> bool:
    """Whether any prey is caught. Marks the captors."""
    caught = False
    for prey in state.prey:
        if is_caught(state, prey):
            caught = True
            for hunter in range(len(state.place)):
                if holds(state, state.place[hunter], prey):
                    state.agents[hunter].captor = True
                    if state.params.surround:
                        _note_side(state.agents[hunter], side_of(state, state.place[hunter], prey))
    return caught


@rule
def is_caught(state: Any, prey: int) -> bool:
    holders, closed = 0, 0
    for hunter in range(len(state.place)):
        cell = state.place[hunter]
        if holds(state, cell, prey):
            holders, closed = holders + 1, closed | 1 << side_of(state, cell, prey)
    return closed == ALL_SIDES if state.params.surround else holders >= 1 + state.params.joint


@rule
def holds(state: Any, cell: int, prey: int) -> bool:
    """Whether a hunter in this cell counts toward catching the prey."""
    if cell == NOWHERE or not (state.params.joint or state.params.surround):
        return cell == prey
    dx, dy = offset(state.ground, prey, cell)
    return abs(dx) + abs(dy) == 1 if state.params.surround else max(abs(dx), abs(dy)) <= 1


@rule
def side_of(state: Any, cell: int, prey: int) -> int:
    dx, dy = offset(state.ground, prey, cell)
    return LEFT if dx < 0 else RIGHT if dx > 0 else UP if dy < 0 else DOWN


@rule
def pay(state: Any, caught: bool) -> None:
    for hunter in range(len(state.place)):
        me = state.agents[hunter]
        rewarded = caught if state.params.reward == "global" else me.captor
        me.earned += CAPTURE_REWARD if rewarded else STEP_REWARD


@rule
def begin_trial(state: Any) -> None:
    """The captors start anew at random. The prey and the other hunters carry on from where they are."""
    if is_training(state):
        state.capture_tick[(state.captures + 1) % len(state.capture_tick)] = abm.now(state)
    state.captures += 1
    for hunter in range(len(state.place)):
        me = state.agents[hunter]
        me.capture_place = state.place[hunter] if me.captor else NOWHERE
        if me.captor:
            abm.move(state, hunter, random_cell(state.ground, state.stream))
        else:
            me.episode_length = 0


@rule
def is_training(state: Any) -> bool:
    return state.params.trials == 0 or state.captures < state.params.trials


@rule
def _note_side(me: Any, side: int) -> None:
    """The favourite is judged beforehand. In hindsight, a few captures would make any hunter look like a specialist."""
    rivals = 0
    for each in range(len(me.sides)):
        rivals += each != side and me.sides[each] >= me.sides[side]
    me.own_side = SIDE_MEMORY * me.own_side + (rivals == 0)
    for each in range(len(me.sides)):
        me.sides[each] = SIDE_MEMORY * me.sides[each] + (each == side)
