"""No learner chases an action that it cannot take."""

import numpy as np
import pytest

from abm.learners import Automata
from abm.registry import registered

ROUND = "0,1,0;0,0,1;1,0,0"
SAME = "1,0,0;0,1,0;0,0,1"
LEARNERS = {name: name for name, entry in registered("learner").items() if not entry.load()().needs()}
LEARNERS |= {
    "matrices": {"name": "matrices", "on_success": SAME, "on_failure": ROUND, "output": SAME},
    "esrl": "esrl(search=60, trial=20, phases=6)",
    "discrete pursuit": "pursuit(resolution=20)",
    "lenient": "lenient(cooling=0.95)",
}
PLAYS = 1000


def share_of_the_good_action(learner, order, masked_from, seed):
    """The actions pay 0, −0.1 and −0.9, in that `order`, and the first of those is masked."""
    best, good, _ = order
    automata, rewards, mask = Automata(learner, 3, rng=seed, reward_range=(-1, 0)), np.zeros(3), np.ones(3)
    rewards[list(order)], mask[best], taken = (0, -0.1, -0.9), 0, []
    for play in range(masked_from + PLAYS):
        taken.append(action := automata.choose(0, mask if play >= masked_from else None))
        automata.learn(0, action, rewards[action])
        automata.end_tick()
    return np.mean(np.array(taken[-PLAYS // 2 :]) == good)


@pytest.mark.parametrize("masked_from", [0, 500])
@pytest.mark.parametrize("name", LEARNERS)
def test_a_learner_finds_the_better_of_the_actions_that_are_left(name, masked_from):
    orders = [(0, 1, 2), (0, 2, 1), (1, 0, 2), (2, 1, 0)]
    shares = [share_of_the_good_action(LEARNERS[name], order, masked_from, seed) for seed, order in enumerate(orders)]
    assert (np.mean(shares) > 0.65) == (name != "random"), shares
