"""The learners against their equations, and against what theory says they do."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from abm.learners import Automata, QLearning, RewardEpsilonPenalty, RewardInaction, RewardPenalty


@pytest.mark.parametrize(
    ("learner", "penalty"),
    [(RewardInaction(rate=0.3), 0), (RewardPenalty(rate=0.3), 0.3), (RewardEpsilonPenalty(rate=0.3), 0.003)],
)
@given(steps=st.lists(st.tuples(st.integers(0, 3), st.floats(0, 1)), max_size=20))
def test_linear_updates_are_the_published_equations(learner, penalty, steps):
    automata, p = Automata(learner, 4, reward_range=(-10, 30)), np.full(4, 0.25)
    for action, beta in steps:
        automata.learn(0, action, -10 + 40 * beta)
        taken = p + 0.3 * beta * (1 - p) - penalty * (1 - beta) * p
        others = p - 0.3 * beta * p + penalty * (1 - beta) * (1 / 3 - p)
        p = np.where(np.arange(4) == action, taken, others)
    assert automata.probabilities() == pytest.approx(p)


def play_bandit(automata, chances, plays, draw):
    for luck in draw.random(plays):
        yield (action := automata.choose())
        automata.learn(0, action, float(luck < chances[action]))


def test_reward_penalty_shares_its_choices_inversely_to_the_penalties():
    actions = list(play_bandit(Automata("lrp", 2, rng=1), (0.8, 0.3), 40_000, np.random.default_rng(2)))
    assert np.mean(actions) == pytest.approx(0.2 / (0.2 + 0.7), abs=0.015)


def test_reward_inaction_converges_wrongly_as_often_as_its_markov_chain_says():
    """Exactly 11.4% at rate 0.5 with reward chances 0.8 and 0.3. Three standard errors are 2.1%."""
    automata, draw, wrong = Automata(RewardInaction(rate=0.5), [2] * 2000, rng=1), np.random.default_rng(2), 0
    for slot in range(2000):
        for luck in draw.random(60):
            action = automata.choose(slot)
            automata.learn(slot, action, float(luck < (0.8, 0.3)[action]))
        wrong += automata.probabilities(slot)[1] > 0.5
    assert wrong / 2000 == pytest.approx(0.114, abs=0.021)


def test_an_action_long_given_up_is_still_taken_when_the_favourite_is_masked():
    automata = Automata(RewardInaction(rate=1), 3, rng=1)
    for _ in range(100):
        automata.learn(0, 0, 1)
    assert automata.probabilities(0, [0, 1, 1]).tolist() == [0, 0.5, 0.5]


def test_q_values_are_those_of_value_iteration():
    draw = np.random.default_rng(1)
    following, reward, exact = draw.integers(5, size=(5, 3)), draw.normal(size=(5, 3)), np.zeros((5, 3))
    for _ in range(200):
        exact = reward + 0.8 * exact.max(axis=1)[following]
    automata = Automata(QLearning(rate=1, discount=0.8, epsilon=1), [3] * 5, rng=1)
    for slot in draw.integers(5, size=8000):
        action = automata.choose(slot)
        automata.learn(slot, action, reward[slot, action], following[slot, action])
    assert np.array([automata.values("q", slot) for slot in range(5)]) == pytest.approx(exact)


def test_q_looks_ahead_only_to_offered_actions():
    automata = Automata(QLearning(rate=1, discount=0.5), [1, 2])
    automata.learn(1, 0, 100)
    automata.learn(1, 1, -8)
    automata.learn(0, 0, 1, next_slot=1, next_offered=[0, 1])
    assert automata.values("q", 0) == [1 + 0.5 * -8]


def test_boltzmann_is_the_softmax_at_the_cooled_temperature():
    automata = Automata(QLearning(rate=1, temperature=9, cooling=0.5, final_temperature=1), 3)
    for action, reward in enumerate([1, -2, 4]):
        automata.learn(0, action, reward)
    automata.end_tick()
    automata.end_tick()
    assert automata.probabilities() == pytest.approx(softmax(np.array([1, -2, 4]) / 3), rel=2e-7)


def test_epsilon_greedy_shares_ties_and_skips_a_masked_best():
    automata = Automata(QLearning(rate=1, epsilon=0.3), 4)
    for action, reward in enumerate([9, 5, 5, 1]):
        automata.learn(0, action, reward)
    assert automata.probabilities(0, [0, 1, 1, 1]) == pytest.approx([0, 0.45, 0.45, 0.1])
