import networkx as nx
import numpy as np
import pytest

from abm.learners import Automata, Pheromone
from abm.models import Ants


def test_late_evaporation_equals_evaporation_in_every_tick():
    automata, trail = Automata(Pheromone(evaporation=0.05, baseline=0.3), [3, 3], rng=1), np.zeros((2, 3))
    draw = np.random.default_rng(1)
    for _ in range(200):
        if draw.random() < 0.3:
            slot, action, reward = draw.integers(2), draw.integers(3), draw.random()
            automata.learn(slot, action, reward)
            trail[slot, action] += reward
        automata.end_tick()
        trail *= 0.95
        assert automata.probabilities(1) == pytest.approx((trail[1] + 0.3) / (trail[1] + 0.3).sum())


@pytest.mark.exhaustive
def test_the_shorter_branch_of_a_double_bridge_wins():
    model = Ants(network=nx.cycle_graph(9), nest=0, food=3, learner="pheromone", rng=1)
    model.run(20_000)
    assert model.policy(0)[1] > 0.9
