"""One play: every player chooses, and then each is paid and learns. These rules also run in lanes."""

from typing import Any, NamedTuple

import numpy as np

from abm import Stream, normal, rule, uniform
from abm.engine.lanes import as_index, look_up, where
from abm.engine.maths import larger, smaller
from abm.learners import EVERY_ACTION, TERMINAL, choice_in_range, outcome_of


class State(NamedTuple):
    clock: np.ndarray
    stream: Stream
    place: np.ndarray  # [player]: its seat, which plays no part
    # The game. A joint action is numbered with the last player's action varying fastest.
    payoffs: np.ndarray  # [player, joint action]: the mean. One row serves if all get the same.
    spread: np.ndarray | None  # likewise: a coin adds or subtracts this
    noise: float
    reward_range: tuple[float, float]
    # The play. A slot of the learner is a player.
    learner: Any
    action: np.ndarray  # [player]
    earned: np.ndarray  # [player]
    rounds: int  # the plays that are kept until the players hear of them: the delay, and this one
    past_action: np.ndarray  # [tick % rounds × players + player]
    past_reward: np.ndarray
    observed: np.ndarray  # what each player has earned, then each one's merits, then each one's probabilities


@rule
def step_player(state: State, player: int) -> None:
    state.action[player] = choice_in_range(state.learner, player, EVERY_ACTION, state.stream)


@rule
def end_tick(state: State) -> None:
    players, tick = len(state.place), state.clock[0]
    pay(state, tick % state.rounds * players if state.rounds > 1 else 0)
    if tick + 1 >= state.rounds:
        teach(state, (tick + 1) % state.rounds * players if state.rounds > 1 else 0)
        state.learner.end_tick()


@rule
def pay(state: State, kept_at: int) -> None:
    joint = 0
    for player in range(len(state.place)):
        joint = joint * state.learner.actions(player) + as_index(state.action[player])
    toss = coin(state.spread, state.stream)  # one for all, so that common payoffs stay common
    mean = look_up(state.payoffs[0], joint)
    for player in range(len(state.place)):
        if 0 < player < len(state.payoffs):
            mean = look_up(state.payoffs[player], joint)
        reward = mean + swing(state.spread, player, joint, toss)
        if state.noise > 0:
            reward += state.noise * normal(state.stream)
        state.earned[player] += reward
        state.past_action[kept_at + player], state.past_reward[kept_at + player] = state.action[player], reward


@rule
def coin(spread: np.ndarray | None, stream: Stream) -> float:
    return 0.0 if spread is None else where(uniform(stream) < 0.5, 1.0, -1.0)


@rule
def swing(spread: np.ndarray | None, player: int, joint: int, toss: float) -> float:
    return 0.0 if spread is None else toss * look_up(spread[player], joint)


@rule
def teach(state: State, kept_at: int) -> None:
    players, (low, high) = len(state.place), state.reward_range
    for player in range(players):
        action, reward = as_index(state.past_action[kept_at + player]), state.past_reward[kept_at + player]
        others, their_reward = 0 * action, 0 * reward  # the compiler drops these if the learner never looks
        for other in range(players):
            if other != player:
                others = others * state.learner.actions(other) + as_index(state.past_action[kept_at + other])
                their_reward += state.past_reward[kept_at + other] / (players - 1)
        if state.noise > 0:  # an automaton cannot take a reward beyond the range, which only one in 30,000 is
            reward = smaller(larger(reward, low), high)
        outcome = outcome_of(reward, state.reward_range, TERMINAL, EVERY_ACTION, others, their_reward)
        state.learner.learn(player, action, outcome, state.stream)


@rule
def observe(state: State) -> None:
    players, entries = len(state.place), 0
    for player in range(players):
        state.observed[player] = state.earned[player]
        entries += state.learner.actions(player)
    at = players
    for player in range(players):
        merits = state.learner.merits(player, EVERY_ACTION)
        for j in range(len(merits)):
            state.observed[at + j] = merits[j]
        chances = state.learner.probabilities(player, EVERY_ACTION)
        for j in range(len(chances)):
            state.observed[entries + at + j] = chances[j]
        at += len(chances)
