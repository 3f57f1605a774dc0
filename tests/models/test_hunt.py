import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import abm
from abm import InputError
from abm.models import Hunt
from abm.models.hunt import Hunter
from abm.models.hunt.exact import lone_hunter_steps
from abm.models.hunt.roles import social_entropy
from abm.models.hunt.senses import observe

AT_RANDOM = {"epsilon": 1}  # the same compiled code as the default learner
STAY = (0, 0)


def after(ticks, **options):
    model = Hunt(**{"rng": 1} | options)
    model.run(ticks)
    return model


def put(model, places):
    for hunter, place in zip(model.agents, places, strict=True):
        hunter.go_to(place)


def arranged(hunters, prey, scouts=(), **options):
    model = Hunt(hunters=len(hunters), prey=len(prey), scouts=len(scouts), **{"rng": 1} | options)
    put(model, [model.places.place(cell) for cell in hunters])
    for name, cells in {"prey": prey, "scouts": scouts}.items():
        getattr(model.state, name)[:] = [model.places.place(cell) for cell in cells]
    return model


def scripted(moves):
    class Scripted(Hunter):
        def step(self):
            super().step()
            self.move = moves[self.row]

    return Scripted


def sensed(model, hunter=0, module=0):
    """The offsets in a hunter's view: the prey's, and then its partners'."""
    model.call(observe, model.state, hunter)
    senses, width = model.state.senses, 2 * model.state.senses.extent + 1
    digits = np.unravel_index(model.state.views[hunter, module], [senses.sightings] * (1 + senses.partners))
    return [None if at == width**2 else (at % width - senses.extent, at // width - senses.extent) for at in digits]


def values(model):
    return model.state.minds.bank.q.values.reshape(model.params.hunters, -1)


def test_a_random_hunter_takes_as_long_as_the_markov_chain_says_and_tan_found():
    exact = lone_hunter_steps(math.inf)
    assert after(3_000_000, hunters=1, learner=AT_RANDOM).mean_steps == pytest.approx(exact, rel=0.025)
    assert exact == pytest.approx(123.08, rel=0.05)


@pytest.mark.parametrize(
    ("task", "at_random", "learning"),
    [
        ({"hunters": 1}, 123.08, 25.32),
        ({}, 56.47, 12.21),
        ({"joint": True}, 354.45, 119.17),
        ({"joint": True, "prey": 2}, 224.92, 100.61),
    ],
)
def test_tans_first_table(task, at_random, learning):
    assert after(2_000_000, learner=AT_RANDOM, **task).mean_steps == pytest.approx(at_random, rel=0.15)
    assert after(1_000_000, **task).mean_steps == pytest.approx(learning, rel=0.15)


def test_a_hunter_senses_the_nearest_prey_in_sight():
    assert sensed(arranged([(5, 5)], [(7, 7), (3, 6), (5, 8)], depth=2)) == [(-2, 1)]
    assert sensed(arranged([(5, 5)], [(5, 8)], depth=2)) == [None]
    tied = arranged([(5, 5)], [(4, 5), (6, 5), (5, 6)])
    counts = np.unique([sensed(tied)[0] for _ in range(300)], axis=0, return_counts=True)[1]
    assert len(counts) == 3
    assert stats.chisquare(counts).pvalue > 0.01


def test_reports_count_only_when_a_hunter_sees_nothing():
    assert sensed(arranged([(0, 0)], [(0, 7)], [(2, 5)], depth=2, scout_depth=2)) == [(0, 7)]  # Tan's own example
    assert sensed(arranged([(0, 0)], [(0, 7)], [(2, 5)], depth=2, scout_depth=1)) == [None]
    assert sensed(arranged([(0, 0)], [(0, 7), (2, 2)], [(0, 6)], depth=2)) == [(2, 2)]
    assert sensed(arranged([(0, 0), (9, 8)], [(9, 9)], share="sensation")) == [(9, 9)]
    assert sensed(arranged([(0, 0), (9, 8)], [(9, 9)])) == [None]


def test_partners_are_sensed_in_sight_or_by_report():
    hunters, prey = [(0, 0), (1, 2), (9, 9)], [(1, 0)]
    assert sensed(arranged(hunters, prey, partners="observed", depth=2)) == [(1, 0), (1, 2), None]
    assert sensed(arranged(hunters, prey, partners="modules", share="sensation"), module=1) == [(1, 0), (9, 9)]
    assert sensed(arranged([*hunters, (5, 5)], [(8, 0)], surround=True), module=1) == [(-2, 0), (-1, -1)]


@pytest.mark.parametrize(
    ("hunters", "moves", "options", "paid"),
    [
        ([(4, 5), (0, 0)], [(1, 0), (1, 0)], {}, [1, -0.1]),
        ([(4, 5), (0, 0)], [(1, 0), (1, 0)], {"reward": "global"}, [1, 1]),
        ([(4, 5), (0, 0)], [(1, 0), (1, 0)], {"joint": True}, [-0.1, -0.1]),
        ([(4, 5), (3, 4), (0, 0)], [(1, 0)] * 3, {"joint": True}, [1, 1, -0.1]),
        ([(4, 5), (6, 5), (5, 4), (5, 7)], [(1, 0), STAY, STAY, (0, -1)], {"surround": True}, [1] * 4),
        ([(4, 5), (6, 5), (5, 4), (5, 4)], [STAY] * 4, {"surround": True}, [-0.1] * 4),
    ],
)
def test_who_is_paid_for_a_prey_in_the_middle(hunters, moves, options, paid):
    model = arranged(hunters, [(5, 5)], agent_class=scripted(moves), **options)
    model.step()
    assert model.agents.get("earned") == pytest.approx(paid, abs=1e-7)
    assert model.captures == (1 in paid)


def test_a_prey_is_surrounded_across_the_edges_and_mesas_cells_agree():
    model = arranged([(9, 0), (1, 0), (0, 9), (0, 1)], [(0, 0)], surround=True, agent_class=scripted([STAY] * 4))
    model.step()
    assert model.captures == 1
    assert model.grid[0, 0].connections[-1, 0].coordinate == (9, 0)


def test_specialisation_is_keeping_to_a_side_that_was_already_the_favourite():
    model = Hunt(surround=True, agent_class=scripted([STAY] * 4), rng=1)
    shares = []
    for sides in ([54, 56, 45, 65], [54, 56, 45, 65], [56, 54, 45, 65]):
        put(model, sides)
        model.state.prey[:] = 55
        model.step()
        shares.append(model.specialisation)
    assert shares == pytest.approx([0, 4 / 8, 6 / 12], abs=0.01)


def test_the_first_update_is_q_learnings_and_an_episode_reaches_the_partner():
    for share, partner_learns in (("none", 0), ("episodes", 0.8)):
        model = arranged([(4, 5), (0, 0)], [(5, 5)], share=share, agent_class=scripted([(1, 0), (0, -1)]))
        model.run(2)
        rightward_with_the_prey_on_the_right = (4 * 9 + 5) * 4 + 3
        assert values(model)[:, rightward_with_the_prey_on_the_right].tolist() == [0.8, partner_learns]


def test_averaging_gives_each_hunter_the_mean():
    apart, pooled = after(50), after(50, share="averages", averaging_period=50)
    assert values(apart)[0].tolist() != values(apart)[1].tolist()
    assert values(pooled) == pytest.approx(np.tile(values(apart).mean(axis=0), (2, 1)))


@pytest.mark.parametrize(
    "share", [pytest.param("policy", marks=pytest.mark.exhaustive), "averages", "episodes", "expert"]
)
def test_sharing_speeds_early_learning(share):
    def steps(share):
        return [after(4000, share=share, trials=100, rng=seed).mean_steps for seed in range(40)]

    assert stats.ttest_ind(steps(share), steps("none"), alternative="less").pvalue < 0.01


def test_a_test_follows_training_and_teaches_nothing():
    class Watched(Hunt):
        def step(self):
            super().step()
            self.ticks_of_captures += [self.tick] * (self.captures + 1 - len(self.ticks_of_captures))

    model = Watched(size=4, trials=250, share="episodes", rng=1)
    model.ticks_of_captures = ticks = [0]
    while model.captures < 250:
        model.step()
    learned = values(model).copy()
    assert model.test_steps is None
    model.run(100)
    assert (values(model) == learned).all()
    assert (model.mean_steps, model.recent_steps) == (ticks[250] / 250, (ticks[250] - ticks[50]) / 200)
    assert model.test_steps == 100 / (len(ticks) - 251)


def test_the_learners_clock_stops_with_training():
    model = after(2000, size=4, trials=20, learner={"cooling": 0.999})
    assert model.test_steps is not None
    assert model.state.minds.bank.warmth[0] == pytest.approx(0.999 ** (20 * model.mean_steps))


def test_a_removed_hunter_is_left_out_of_the_average():
    apart, pooled = (after(49, hunters=3, share=share, averaging_period=50) for share in ("none", "averages"))
    for model in (apart, pooled):
        next(iter(model.agents)).remove()
        model.run(1)
    assert values(pooled)[1:] == pytest.approx(np.tile(values(apart)[1:].mean(axis=0), (2, 1)))


def test_all_can_be_observed_before_any_acts_and_the_run_is_left_alone():
    model = arranged([(5, 5), (0, 0)], [(4, 5), (6, 5)], depth=2)
    stream, (_, situations, masks) = model.state.stream.copy(), model.observations()
    assert (model.state.stream == stream).all()
    model.step()
    assert situations.tolist() == model.state.views[:, 0].tolist()
    assert masks.all()


def test_the_reward_can_change_in_mid_run():
    model = arranged([(4, 5), (0, 0)], [(5, 5)], agent_class=scripted([(1, 0), (1, 0)]))
    model.set(reward="global")
    model.step()
    assert model.agents.get("earned") == [1, 1]


@pytest.mark.exhaustive
def test_a_subclass_shows_its_own_values():
    @abm.rule
    def count_kills(state, row):
        me = state.agents[row]
        me.kills += me.captor
        me.blooded = me.kills > 0
        abm.models.hunt.rules.step_hunter(state, row)

    class Counting(Hunter):
        rule = count_kills
        kills = abm.per_agent(0, shown=True)
        blooded = abm.per_agent(False, shown=True)

    model = after(2000, hunters=1, agent_class=Counting)
    kills = model.captures - next(iter(model.agents)).captor
    assert model.mean_kills == model.details(0).facts["kills"] == kills > 0
    assert len(model.scene().layers[-1].points) == model.blooded == 1


def test_modular_hunters_each_take_a_side():
    model = after(1_000_000, surround=True)
    assert model.recent_steps < 50
    assert sorted(model.state.agents["sides"].argmax(axis=1)) == [0, 1, 2, 3]
    assert model.specialisation > 0.95


@pytest.mark.exhaustive
@pytest.mark.parametrize("learner", ["lri", "pheromone"])
def test_automata_learn_with_their_default_settings(learner):
    assert after(5_000_000, learner=learner).recent_steps < 56.47 / 2  # half of what Tan's random hunters take


def test_social_entropy_of_known_teams():
    assert social_entropy(np.array([[0], [1], [1], [1]])) == pytest.approx(0.811, abs=0.001)  # Balch's 1:3 split
    assert social_entropy(np.array([[0, 0, 0, 0], [0, 0, 0, 1]])) == pytest.approx(0.25)
    assert after(5000, share="averages").social_entropy == 0 < after(5000).social_entropy


@given(st.lists(st.integers(0, 3), min_size=1, max_size=12))
def test_social_entropy_of_distinct_castes_is_shannons(castes):
    expected = stats.entropy([len(list(group)) for _, group in itertools.groupby(sorted(castes))], base=2)
    assert social_entropy(np.array(castes)[:, None]) == pytest.approx(expected)


def test_the_scenes_arrows_lead_to_the_prey_and_leave_the_run_alone(snapshot):
    model = after(200_000, hunters=1, learner={"rate": 0.05})
    before, arrows = snapshot(model.state), model.scene().layers[1]
    closer = np.abs(arrows.ends - model.prey).sum(axis=1) < np.abs(arrows.starts - model.prey).sum(axis=1)
    assert closer.mean() > 0.8
    assert sum(share for _, share in model.details(0).bars[0].shares) == pytest.approx(1)
    assert snapshot(model.state) == before


def test_a_hunter_with_no_preference_shows_no_best_move():
    model = Hunt(hunters=1, rng=1)
    assert len(model.scene().layers[1].starts) == 0
    assert model.details(0).facts["best move"] == "no preference"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"joint": True, "surround": True}, "joint: .*Choose one"),
        ({"surround": True, "hunters": 3}, "hunters: .*at least 4"),
        ({"hunters": 1, "share": "policy"}, "share: a lone hunter"),
        ({"hunters": 1, "partners": "modules"}, "partners: a lone hunter"),
        ({"joint": True, "share": "expert"}, "share: the expert hunts alone"),
        ({"learner": "random", "share": "averages"}, "share: .*keeps nothing"),
        ({"learner": "optimistic", "share": "averages"}, "share: .*cannot be averaged"),
        ({"learner": "lri", "share": "episodes"}, "share: an automaton"),
        ({"learner": "lri", "surround": True}, "partners: modules add up"),
        ({"learner": "optimistic", "surround": True}, "partners: modules add up"),
        ({"learner": AT_RANDOM, "surround": True}, "learner.epsilon: plays no part"),
        ({"learner": {"temperature": 1}, "partners": "modules"}, "learner.temperature: plays no part"),
        ({"hunters": 1000, "partners": "observed"}, "partners: .*states to learn"),
        ({"size": 40_000}, "size: .*GB"),
    ],
)
def test_what_cannot_work_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        Hunt(**options)
