"""Tan's ways to pool what is learned: averaging policies, and replaying another's episode."""

import numpy as np

from abm import NOWHERE, rule
from abm.learners import EVERY_ACTION, Learner, outcome_of
from abm.models.hunt.ground import DOWN, LEFT, RIGHT, UP, offset, random_cell, random_step
from abm.models.hunt.params import HuntParams
from abm.models.hunt.senses import in_sight, sighting, slot_of
from abm.models.hunt.state import CAPTURE_REWARD, LONGEST_EPISODE, REWARD_RANGE, STEP_REWARD, Sharing, State


def new_sharing(params: HuntParams, bank: Learner, modules: int) -> Sharing:
    episodes = params.share in ("episodes", "expert")
    shape = params.hunters, LONGEST_EPISODE * episodes
    tables = tuple(vars(bank)[name].values for name, memory in bank.memories().items() if memory.per == "action")
    return Sharing(
        one_policy=params.share == "policy",
        averaging_period=params.averaging_period * (params.share == "averages"),
        tables=tables or (np.zeros(0),),  # a rule cannot loop over an empty tuple
        episodes=episodes,
        expert=params.share == "expert",
        seen=np.zeros((*shape, modules), np.int32),
        done=np.zeros(shape, np.int64),
        steps=np.zeros(params.hunters, np.int64),
    )


@rule
def average_policies(state: State) -> None:
    hunters = len(state.place)
    for table in state.sharing.tables:
        each = len(table) // hunters
        for entry in range(each):
            total, present = 0.0, 0
            for hunter in range(hunters):
                if state.place[hunter] != NOWHERE:
                    total, present = total + table[hunter * each + entry], present + 1
            for hunter in range(hunters if present else 0):
                table[hunter * each + entry] = total / present


@rule
def remember(state: State, hunter: int, action: int) -> None:
    """Add the hunter's view and its action to its episode."""
    sharing = state.sharing
    step = sharing.steps[hunter] % LONGEST_EPISODE
    for module in range(state.views.shape[1]):
        sharing.seen[hunter, step, module] = state.views[hunter, module]
    sharing.done[hunter, step] = action
    sharing.steps[hunter] += 1


@rule
def tell_episode(state: State, captor: int) -> None:
    """The others replay the captor's trial, from its start. An expert's takes its place, and all replay that."""
    sharing = state.sharing
    if sharing.expert:
        watch_expert(state, captor)
    for hunter in range(len(state.place)):
        if hunter != captor or sharing.expert:
            for module in range(state.views.shape[1]):
                replay(state, captor, hunter, module)
    sharing.steps[captor] = 0


@rule
def replay(state: State, captor: int, hunter: int, module: int) -> None:
    sharing, steps = state.sharing, state.sharing.steps[captor]
    for step in range(max(steps - LONGEST_EPISODE, 0), steps):
        now, then, last = step % LONGEST_EPISODE, (step + 1) % LONGEST_EPISODE, step + 1 == steps
        slot = slot_of(state, hunter, module, sharing.seen[captor, now, module])
        following = state.views[captor, module] if last else sharing.seen[captor, then, module]
        reward, next_slot = CAPTURE_REWARD if last else STEP_REWARD, slot_of(state, hunter, module, following)
        outcome = outcome_of(reward, REWARD_RANGE, next_slot, EVERY_ACTION)
        state.learner.learn(slot, sharing.done[captor, now], outcome, state.stream)


@rule
def watch_expert(state: State, hunter: int) -> None:
    """Write over a hunter's episode with an expert's, who takes a shortest way to a prey of its own."""
    ground, stream, own_view = state.ground, state.stream, state.views[hunter, 0]
    expert, prey = random_cell(ground, stream), random_cell(ground, stream)
    state.sharing.steps[hunter] = 0
    while expert != prey:
        dx, dy = offset(ground, expert, prey)
        action = (LEFT if dx < 0 else RIGHT) if abs(dx) > abs(dy) else (UP if dy < 0 else DOWN)
        seen = prey if in_sight(state, expert, prey, state.senses.depth) else NOWHERE
        state.views[hunter, 0] = sighting(state, expert, seen)
        remember(state, hunter, action)
        expert = ground.destination[expert, action]
        if expert != prey:
            prey = random_step(ground, prey, stream)
    state.views[hunter, 0] = own_view
