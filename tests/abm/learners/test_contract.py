"""What every registered learner must do."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from abm import InputError, rule
from abm.engine.lanes import LANES, Lanes, where
from abm.engine.streams import new_stream, uniform
from abm.learners import TERMINAL, Automata, Esrl, Pursuit, QLearning, RewardInaction
from abm.learners.outcome import UNSEEN, outcome_of
from abm.registry import registered

LEARNERS = {name: entry.load()() for name, entry in registered("learner").items()}
# Those that need more of a world, or a set number of actions, are held to this in tests/models.
LEARNERS = {name: learner for name, learner in LEARNERS.items() if not learner.needs() and name != "matrices"}
LEARNERS["discrete pursuit"] = Pursuit(resolution=20)
LEARNERS["brief esrl"] = Esrl(search=5, trial=2, phases=3)
LEARNERS["boltzmann"] = QLearning(temperature=2, cooling=0.99, final_temperature=0.05)
LEARNERS["frozen"] = QLearning(temperature=1e-300, cooling=0.1)
every_learner = pytest.mark.parametrize("learner", LEARNERS.values(), ids=LEARNERS)


def test_the_registry_is_not_empty():
    assert {"lri", "lrp", "lrep", "q", "random"} <= LEARNERS.keys()


@every_learner
@given(sizes=st.lists(st.integers(1, 6), min_size=1, max_size=4), seed=st.integers(0, 2**32))
def test_probabilities_sum_to_one_and_masks_hold(learner, sizes, seed):
    draw = np.random.default_rng(seed)
    automata = Automata(learner, sizes, rng=seed, reward_range=(-1e9, 1e9))
    for slot in draw.integers(len(sizes), size=30):
        offered = draw.choice([0, 0, 1, 1e-6, 50], sizes[slot])
        offered[draw.integers(sizes[slot])] = 1
        chances, action = automata.probabilities(slot, offered), automata.choose(slot, offered)
        assert chances.sum() == pytest.approx(1)
        assert (chances >= 0).all()
        assert not chances[offered == 0].any()
        assert offered[action] > 0
        automata.learn(slot, action, draw.choice([-1e9, 0, 1e9]), draw.integers(len(sizes)))
        automata.end_tick()


@every_learner
def test_an_extreme_setting_works_or_is_refused_by_name(learner):
    extremes = {float: (1e308, -1e308, 1e100, -1e100, 5e-324), int: (10**18, 10**30)}
    for name, usual in learner:
        for value in extremes.get(type(usual), ()):
            try:
                automata = Automata(type(learner)(**dict(learner) | {name: value}), 3, rng=0, reward_range=(-9, 9))
            except InputError as error:
                assert error.option == name
                continue
            for play in range(20):
                automata.learn(0, automata.choose(), play % 3 * 9 - 9, 0)
                automata.end_tick()
            assert automata.probabilities().sum() == pytest.approx(1), (name, value)


@every_learner
def test_choices_follow_the_probabilities(learner):
    automata, offered = Automata(learner, 4, rng=1), [1, 3, 0, 2]
    for action in (1, 3):
        automata.learn(0, action, 0.8)
    expected = 5000 * automata.probabilities(0, offered)
    counts = np.bincount([automata.choose(0, offered) for _ in range(5000)], minlength=4)
    possible = expected > 1e-9
    assert counts[possible].sum() == 5000
    assert possible.sum() == 1 or stats.chisquare(counts[possible], expected[possible]).pvalue > 0.001


@every_learner
def test_a_seed_or_a_pickle_repeats_the_choices(learner):
    def play(automata):
        for _ in range(100):
            yield (action := automata.choose())
            automata.learn(0, action, 0.1 * (action == 1), 0)

    first, second = Automata(learner, 3, rng=5), Automata(learner, 3, rng=5)
    assert list(play(first)) == list(play(second))
    copy = pickle.loads(pickle.dumps(first))
    assert list(play(copy)) == list(play(first))


@rule
def play_game(learner, offered, stream, plays, actions):
    """Two players with 3 and 4 actions, one of them masked, and noisy rewards."""
    for play in range(plays):
        a, b = learner.choose(0, offered, stream), learner.choose(1, offered, stream)
        reward = where(a == b, 10.0 - 3 * a, -5.0 + a * b) + uniform(stream)
        learner.learn(0, a, outcome_of(reward, (-5.0, 11.0), 1, offered, UNSEEN), stream)
        learner.learn(1, b, outcome_of(reward, (-5.0, 11.0), TERMINAL, offered, UNSEEN), stream)
        learner.end_tick()
        actions[play] = 4.0 * a + b


@pytest.mark.parametrize("learner", [LEARNERS[name] for name in ("lri", "q", "boltzmann", "frozen", "lenient")])
def test_every_lane_is_identical_to_the_same_run_alone(learner):
    """With masks and next slots. tests/models/test_game.py packs all the learners, without those."""
    offered, plays = np.array([1.0, 0.0, 0.5, 2.0]), 2000
    packed, history = learner.bank([3, 4], packed=True), Lanes(np.zeros((plays, LANES)))
    play_game(packed, offered, Lanes(new_stream(np.arange(LANES))), plays, history)
    assert len({tuple(lane) for lane in history.array.T}) > 1
    for seed in range(LANES):
        alone, actions = learner.bank([3, 4]), np.zeros(plays)
        play_game(alone, offered, new_stream(seed), plays, actions)
        assert np.array_equal(actions, history.array[:, seed])
        for name in learner.memories():
            one, many = (getattr(getattr(bank, name), "values", getattr(bank, name)) for bank in (alone, packed))
            assert np.array_equal(one, many.array[:, seed] if isinstance(many, Lanes) else many)


def test_a_subclass_must_opt_in_to_lanes_again():
    class Mine(RewardInaction):
        pass

    with pytest.raises(InputError, match="one at a time"):
        Mine().bank([2], packed=True)
