"""Every learner beats `random` in every world that accepts it, with that world's defaults."""

import functools

import numpy as np
import pytest
from scipy import stats

from abm import InputError
from abm.experiments.claims import runs
from abm.registry import registered

MODELS = {name: entry.load() for name, entry in registered("model").items()}
WORLDS = [name for name, model in MODELS.items() if "learner" in model.params_class.model_fields]
MORE, LESS = 1, -1
AIMS = {
    "adhoc": (MORE, "link_rate"),
    "ants": (MORE, "trips"),
    "bandit": (LESS, "mean_penalty"),
    "colonies": (MORE, "trips"),
    "game": (MORE, "mean_payoff"),
    "hunt": (LESS, "mean_steps"),
    "markov": (MORE, "earned_reward"),
    "tsp": (LESS, "mean_length"),
}
RUNS, LEVEL = 12, 0.001
# docs/learners.md gives the reason for each.
EXCEPTIONS = {
    "pessimistic": ["adhoc", "bandit", "markov", "tsp"],
    "optimistic": ["bandit"],
    "lrp": ["adhoc", "colonies", "hunt"],
    "tsetlin": ["adhoc", "hunt"],
    "krinsky": ["adhoc"],
    "krylov": ["adhoc"],
}
CONTROLS = {"cala": "cala(rate=1e-300)"}  # `random` has no continuous action to draw


@functools.cache
def scores(world, learner, ticks):
    """Each run's mean over its second half, since some metrics tell of the last moments alone."""
    sign, metric = AIMS[world]
    table = runs(MODELS[world], RUNS, np.linspace(ticks // 2, ticks, 10, dtype=int), learner=learner)
    return sign * table.groupby("seed")[metric].mean().to_numpy()


def beats_random(world, learner):
    """Seed by seed, since a seed may also draw the world."""
    ticks = MODELS[world](learner=learner, rng=0).default_ticks
    lead = scores(world, learner, ticks) - scores(world, CONTROLS.get(learner, "random"), ticks)
    print(f"The lead of {learner} in {world} is {lead.mean():.4g} ± {stats.sem(lead):.2g}")
    return np.mean(lead) > stats.t.isf(LEVEL, RUNS - 1) * stats.sem(lead)


@pytest.mark.exhaustive
@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize("learner", [name for name in registered("learner") if name != "random"])
def test_a_learner_beats_random_unless_theory_says_otherwise(world, learner):
    try:
        MODELS[world](learner=learner, rng=0)
    except InputError as refusal:
        assert "cannot run here" in str(refusal)
    else:
        assert beats_random(world, learner) == (world not in EXCEPTIONS.get(learner, ()))


@pytest.mark.exhaustive
@pytest.mark.parametrize("world", WORLDS)
def test_one_that_learns_nothing_does_not(world):
    assert not beats_random(world, "pla(rate=1e-300, noise=0)")  # it draws other numbers than random does


@pytest.mark.exhaustive
@pytest.mark.parametrize("learner", ["pursuit", "optimistic"])
def test_ants_make_five_times_the_trips_of_random_ones(learner):
    ticks = MODELS["ants"](rng=0).default_ticks
    assert scores("ants", learner, ticks).min() > 5 * scores("ants", "random", ticks).max()


def test_the_manual_lists_the_same_exceptions(root):
    section = (root / "docs" / "learners.md").read_text().partition("## Where a learner does not beat")[2]
    rows = [line.replace("`", "").split(" | ") for line in section.splitlines() if line.startswith("| `")]
    assert {learner.removeprefix("| "): worlds.split(", ") for learner, worlds, _ in rows} == EXCEPTIONS
