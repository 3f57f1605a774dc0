import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from abm.learners import QLearning, RewardInaction
from abm.models import AdHoc
from abm.models.adhoc import Node


def linked_by_networkx(model):
    params = model.params
    points = {params.source, params.sink} | {model.places.coordinate(node.place) for node in model.agents}
    graph = nx.empty_graph(points)
    graph.add_edges_from(
        (a, b) for a, b in itertools.combinations(points, 2) if np.abs(np.subtract(a, b)).max() <= params.reach
    )
    return nx.has_path(graph, params.source, params.sink)


@given(
    nodes=st.integers(1, 40),
    width=st.integers(1, 9),
    height=st.integers(1, 9),
    reach=st.integers(1, 3),
    seed=st.integers(0, 1000),
)
def test_the_reward_is_1_exactly_when_a_chain_of_hops_exists(nodes, width, height, reach, seed):
    source = (seed % width, seed % height)
    model = AdHoc(nodes=nodes, width=width, height=height, reach=reach, source=source, rng=seed)
    for tick in range(12):
        if tick == 6 and nodes > 1:  # with none left, the run would end
            next(iter(model.agents)).remove()
        before = model.earned
        model.step()
        assert model.earned - before == linked_by_networkx(model)


def test_a_chain_of_more_hops_than_a_word_has_bits():
    class Parked(Node):
        def step(self):
            self.cell = self.model.grid[min(self.unique_id, self.model.last_x), 0]

    model = AdHoc(nodes=78, width=80, height=1, agent_class=Parked)
    for model.last_x, earned in ((77, 0), (78, 1)):
        model.step()
        assert model.earned == earned


def test_random_nodes_link_as_often_as_their_stationary_distribution_says():
    """A walk spends time in a cell in proportion to its actions: 5 of 105 in each inner one. Six placements link."""
    model = AdHoc(learner="random", rng=1)
    model.run(3_000_000)
    assert model.earned / model.tick == pytest.approx(6 * (5 / 105) ** 3, rel=0.1)


def test_75_automata_hold_the_link_in_nine_seeds_of_ten():
    rates = []
    for seed in range(40):
        model = AdHoc(rng=seed)
        model.run()
        rates.append(model.metrics()["link_rate"])
    assert (model.tick, model.metrics()["automata"]) == (1_000_000, 75)
    assert np.mean(np.array(rates) > 0.95) >= 0.9


def test_automata_learn_from_wheeler_and_narendras_average():
    """The feedback worked out afresh from the record of where the nodes went and what they were paid."""
    model = AdHoc(nodes=2, width=4, height=2, learner=RewardInaction(rate=0.2), rng=3)
    track, earned = [model.agents.get("cell")], [0.0]
    for _ in range(150):
        model.step()
        track.append(model.agents.get("cell"))
        earned.append(model.earned)
    assert 0 < earned[-1] < 150
    for (index, node), cell in itertools.product(enumerate(model.agents), model.grid.all_cells):
        moves = [(0, 0), *cell.connections]
        p, rho, eta = dict.fromkeys(moves, 1 / len(moves)), dict.fromkeys(moves, 0), dict.fromkeys(moves, 0)
        for then, now in itertools.pairwise(tick for tick in range(150) if track[tick][index] is cell):
            move = tuple(np.subtract(track[then + 1][index].coordinate, cell.coordinate))
            rho[move] += earned[now] - earned[then]
            eta[move] += now - then
            p = {other: p[other] + 0.2 * rho[move] / eta[move] * ((other == move) - p[other]) for other in p}
        assert node.policy(cell.coordinate) == pytest.approx(p)


def test_q_learning_is_paid_each_tick():
    """Always linked, so every value tends to 1 / (1 - discount)."""
    model = AdHoc(width=2, height=2, learner=QLearning(epsilon=1, discount=0.75), rng=1)
    model.run(20_000)
    assert model.state.minds.bank.q.values == pytest.approx(4)


def test_link_rate_looks_back_1000_ticks():
    model = AdHoc(nodes=1, width=3, height=3, learner="random", rng=1)
    assert model.link_rate is None
    model.run(400)
    assert model.link_rate == model.earned / 400
    before = model.earned
    model.run(1000)
    assert model.link_rate == (model.earned - before) / 1000


def test_a_slip_is_a_move_to_a_neighbour():
    model = AdHoc(slip=1, rng=1)
    for _ in range(100):
        before = model.agents.get("cell")
        model.step()
        assert all(node.cell in cell.neighborhood for node, cell in zip(model.agents, before, strict=True))


def test_nodes_keep_out_of_walls(write):
    model = AdHoc(map=write("a.txt", "#...\n.#..\n#..#"), nodes=20, slip=0.3, rng=1)
    assert (model.params.source, model.params.sink, model.automata) == ((1, 0), (2, 2), 20 * 8)
    for _ in range(100):
        model.step()
        assert not {node.cell.coordinate for node in model.agents} & {(0, 0), (1, 1), (0, 2), (3, 2)}


def test_the_worlds_defaults_yield_to_the_users():
    assert AdHoc(learner="q").params.learner.epsilon == 0.01
    assert AdHoc(learner=QLearning(rate=0.5)).params.learner == QLearning(rate=0.5, epsilon=0.01)
    assert AdHoc(learner=QLearning(epsilon=0.1)).params.learner.epsilon == 0.1
