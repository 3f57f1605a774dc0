"""Tan's ways to pool what is learned: averaging policies, and replaying another's episode."""

from typing import Any

import abm
from abm import NOWHERE, rule
from abm.models.hunt.constants import CAPTURE_REWARD, LONGEST_EPISODE, STEP_REWARD
from abm.models.hunt.ground import DOWN, LEFT, RIGHT, UP, offset, random_cell, random_step, step_from
from abm.models.hunt.senses import in_sight, sighting, situation_of


@rule
def average_policies(state: Any) -> None:
    abm.average_minds(state, 0)  # all the hunters are of the first one's kind


@rule
def shares_episodes(state: Any) -> bool:
    return state.episode_actions.shape[1] > 0


@rule
def remember(state: Any, hunter: int, action: int) -> None:
    """Add the hunter's view and its action to its episode."""
    me, modules = state.agents[hunter], state.views.shape[1]
    step = me.episode_length % LONGEST_EPISODE
    for module in range(modules):
        state.episode_views[hunter, step * modules + module] = state.views[hunter, module]
    state.episode_actions[hunter, step] = action
    me.episode_length += 1


@rule
def tell_episode(state: Any, captor: int) -> None:
    """The others replay the captor's trial, from its start. An expert's takes its place, and all replay that."""
    from_expert = state.params.share == "expert"
    if from_expert:
        watch_expert(state, captor)
    for hunter in state.population:
        if hunter != captor or from_expert:
            for module in range(state.views.shape[1]):
                replay(state, captor, hunter, module)
    state.agents[captor].episode_length = 0


@rule
def replay(state: Any, captor: int, hunter: int, module: int) -> None:
    steps, modules = state.agents[captor].episode_length, state.views.shape[1]
    for step in range(max(steps - LONGEST_EPISODE, 0), steps):
        now, then, last = step % LONGEST_EPISODE, (step + 1) % LONGEST_EPISODE, step + 1 == steps
        situation = situation_of(state, module, state.episode_views[captor, now * modules + module])
        following = state.views[captor, module] if last else state.episode_views[captor, then * modules + module]
        action, reward = state.episode_actions[captor, now], CAPTURE_REWARD if last else STEP_REWARD
        abm.learn(state, hunter, situation, action, reward, situation_of(state, module, following))


@rule
def watch_expert(state: Any, hunter: int) -> None:
    """Write over a hunter's episode with an expert's, who takes a shortest way to a prey of its own."""
    ground, stream, own_view = state.ground, state.stream, state.views[hunter, 0]
    expert, prey = random_cell(ground, stream), random_cell(ground, stream)
    state.agents[hunter].episode_length = 0
    while expert != prey:
        dx, dy = offset(ground, expert, prey)
        action = (LEFT if dx < 0 else RIGHT) if abs(dx) > abs(dy) else (UP if dy < 0 else DOWN)
        seen = prey if in_sight(state, expert, prey, state.params.depth) else NOWHERE
        state.views[hunter, 0] = sighting(state, expert, seen)
        remember(state, hunter, action)
        expert = step_from(ground, expert, action)
        if expert != prey:
            prey = random_step(ground, prey, stream)
    state.views[hunter, 0] = own_view
