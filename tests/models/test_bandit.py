import json

import numpy as np
import pytest

import abm
from abm.learners import Learner, per_action
from abm.models import Bandit

C = np.array([0.2, 0.6])


def runs_of(count, stops, **options):
    return Bandit(rng=0, **options).replicates(np.arange(count), stops)


def tsetlin_weights(c, depth):
    return (c**depth - (1 - c) ** depth) / (c**depth * (2 * c - 1))


@pytest.mark.parametrize(
    ("learner", "weights"),
    [
        ("tsetlin(depth=1)", 1 / C),
        ("tsetlin", tsetlin_weights(C, 3)),
        pytest.param("krylov", tsetlin_weights(C / 2, 3), marks=pytest.mark.exhaustive),
        pytest.param("krinsky", C**-3.0, marks=pytest.mark.exhaustive),
        ("matrices", 1 / C),
        ("lrp(rate=0.05)", 1 / C),
    ],
)
def test_simulation_analysis_and_closed_form_agree_on_the_stationary_penalty(learner, weights):
    exact = weights @ C / weights.sum()
    assert Bandit(learner=learner, penalties=C).analysis()["limit_penalty"] == pytest.approx(exact)
    early, late = runs_of(320, [5000, 25_000], learner=learner, penalties=C)
    penalties = (25_000 * late["mean_penalty"] - 5000 * early["mean_penalty"]) / 20_000
    assert penalties.mean() == pytest.approx(exact, abs=4 * penalties.std() / np.sqrt(320))


def test_an_automaton_too_deep_to_simulate_still_gets_its_closed_form():
    found = Bandit(learner="krinsky(depth=100)", penalties=(0.1, 0.2)).analysis()
    assert found["stationary_actions"][1] * 2.0**100 == pytest.approx(1)


@pytest.mark.parametrize(
    ("penalties", "exact"), [((0.2, 0.7), [0.249, 0.114, 0.030, 0]), ((0.4, 0.8), [0.224, 0.090, 0.019, 0])]
)
def test_reward_inaction_converges_wrongly_as_often_as_it_should(penalties, exact):
    for rate, share in zip((0.9, 0.5, 0.3, 0.1), exact, strict=True):
        options = {"learner": f"lri(rate={rate})", "penalties": penalties}
        assert Bandit(**options).analysis()["wrong_convergence"] == pytest.approx(share, abs=0.0005)
        wrong = 1 - runs_of(20_000, [400], **options)[0]["optimal"].mean()
        assert wrong == pytest.approx(share, abs=0.0005 + 4 * np.sqrt(share * (1 - share) / 20_000))


@pytest.mark.parametrize(("peak", "width"), [(2, 1), (-1.5, 0.7)])
def test_cala_finds_a_noisy_functions_maximum(peak, width):
    assert runs_of(160, [20_000], learner="cala", peak=peak, width=width, noise=0.3)[0]["optimal"].mean() > 0.97


@pytest.mark.parametrize("learner", ["pursuit(rate=0.002)", "pursuit(resolution=500)", "pla"])
@pytest.mark.exhaustive
def test_the_best_of_ten_actions_is_found(learner):
    rewards = np.array([0.7, 0.5, 0.3, 0.2, 0.4, 0.5, 0.4, 0.3, 0.5, 0.2])
    assert runs_of(160, [20_000], learner=learner, penalties=1 - rewards)[0]["optimal"].mean() > 0.9


@pytest.mark.parametrize(
    "options",
    [
        {"learner": "cala"},
        {"learner": {"name": "matrices", "on_failure": "0.5,0.5;0.5,0.5", "output": [[0.9, 0.1], [0, 1]]}},
        *({"environment": name, "period": 70, "continuous": True} for name in ("periodic", "drifting", "reactive")),
    ],
)
def test_lanes_give_what_each_run_gives_alone(options):
    (packed,) = runs_of(20, [500], **options)
    alone = Bandit(rng=17, **options)
    alone.run(500)
    assert alone.metrics() == {name: values[17] for name, values in packed.items()}


def test_environments_change_as_described():
    def penalties_after(ticks, **options):
        model = Bandit(rng=1, penalties="0.1,0.5,0.9", **options)
        model.run(ticks)
        return model.state.environment.penalties.tolist()

    assert penalties_after(9, environment="periodic", period=10) == [0.1, 0.5, 0.9]
    assert penalties_after(10, environment="periodic", period=10) == [0.9, 0.1, 0.5]
    assert all(0 <= penalty <= 1 for penalty in penalties_after(5000, environment="drifting", drift=0.5))
    assert penalties_after(5000, environment="reactive", learner="random", wear=0.002) == pytest.approx(
        [1 / 3 + 2 / 3 * rest for rest in (0.1, 0.5, 0.9)], abs=0.04
    )


def test_continuous_rewards_keep_the_mean():
    (found,) = runs_of(2000, [1], penalties=[0.3], continuous=True)
    assert found["mean_penalty"].mean() == pytest.approx(0.3, abs=0.015)
    assert len(np.unique(found["mean_penalty"])) == 2000


@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        ("--learner lri", "ε-optimal"),
        ("--learner lrp", "expedient"),
        ("--learner tsetlin", "ε-optimal"),
        ("--learner tsetlin --penalties 0.6,0.9", "expedient"),
        ("--learner lrp --penalties 0.5,0.5", "not expedient"),
        ("--learner random", "not expedient"),
        ("--learner pla", "expedient"),
    ],
)
def test_verdicts(abm_command, words, verdict):
    found = json.loads(abm_command("analyze", "bandit", *words.split(), "--seed", 1, "--json").out)
    assert found["verdict"] == verdict
    assert found["penalty_at"]["0"] == pytest.approx(found["pure_chance_penalty"])


def test_the_mean_ode_follows_slow_automata():
    predicted = Bandit(learner="lrep(rate=0.002, penalty_ratio=0.2)").analysis()["penalty_at"][1000]
    (found,) = runs_of(320, [1000], learner="lrep(rate=0.002, penalty_ratio=0.2)")
    assert found["expected_penalty"].mean() == pytest.approx(predicted, abs=0.003)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"penalties": "0.2,1.5"}, "less than or equal to 1"),
        ({"learner": "matrices", "penalties": [0, 0, 0]}, "needs 2 actions"),
        ({"learner": "matrices(output=1,0;0,2)"}, "sum to 1"),
        ({"learner": "matrices(output=1)"}, "must be square"),
        ({"learner": "cala", "environment": "drifting"}, "stationary"),
    ],
)
def test_bad_input_is_named(options, cause):
    with pytest.raises(abm.InputError, match=cause):
        Bandit(**options)


class Namesake(Learner):
    """Its tables are named like parts of a model's state."""

    packable = True
    observed, stream, place, start = (per_action(1.0) for _ in range(4))

    @abm.rule
    def preferences(self, slot, offered):
        return self.observed.row(slot)

    @abm.rule
    def learn(self, slot, action, outcome, stream):
        self.start[slot, action] += outcome.beta
        self.place[slot, action] += self.start[slot, action]
        self.stream[slot, action] += self.place[slot, action]
        self.observed[slot, action] += self.stream[slot, action]


def test_a_pack_learns_nothing_from_the_one_before_whatever_its_tables_are_called():
    (second,) = runs_of(32, [50], learner=Namesake)
    (first,) = Bandit(learner=Namesake, rng=0).replicates(np.arange(16, 32), [50])
    assert first["mean_penalty"].tolist() == second["mean_penalty"][16:].tolist()
