"""The examples against theory, and against controls in which their mechanism is switched off."""

import re
import shlex
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import ndimage, stats

import abm

pytestmark = pytest.mark.exhaustive


def finished(model_class, runs, ticks=None, **options):
    models = [model_class(rng=seed, **options) for seed in range(runs)]
    for model in models:
        model.fast_forward(ticks or model.default_ticks)
    return models


def test_coins_are_kept_and_the_gini_coefficient_is_half_the_mean_gap(example):
    for model in finished(example("wealth"), 5, people_count=37):
        wealth = np.array(model.agents.get("wealth"))
        assert (wealth.sum(), wealth.min()) == (37, 0)
        assert model.gini == pytest.approx(abs(wealth[:, None] - wealth).mean() / (2 * wealth.mean()))


def test_a_sure_virus_reaches_just_those_who_are_linked_to_the_first_case(example):
    network = nx.disjoint_union_all(nx.path_graph(size) for size in (3, 5, 9))
    for seed in range(6):
        model = example("virus")(rng=seed, network=network, spread_chance=1, recovery_chance=0)
        (first,) = (host.place for host in model.agents if host.infected)
        model.run(10)
        assert {host.place for host in model.agents if host.infected} == nx.node_connected_component(network, first)


def test_the_fire_burns_just_the_trees_that_are_joined_to_the_left_edge(example):
    for seed in range(5):
        model = example("fire")(rng=seed, width=40, height=30)
        woods, _ = ndimage.label((model.state.trees | model.state.burning).reshape(30, 40))
        model.run()
        assert not model.running
        assert (model.state.burnt == (np.isin(woods, woods[:, 0]) & (woods > 0)).ravel()).all()


def test_the_fire_crosses_half_the_time_at_the_threshold_of_site_percolation(example):
    def crossings(density):
        models = finished(example("fire"), 200, width=50, height=50, density=density)
        return sum(model.state.burnt[49::50].any() for model in models)

    assert stats.binomtest(crossings(0.5927), 200).pvalue > 0.01
    assert crossings(0.5) < 10
    assert crossings(0.7) > 190


def test_players_learn_to_fill_every_post_and_random_ones_do_as_chance_says(example):
    learned = finished(example("formation"), 20)
    assert np.mean([model.filled for model in learned]) > 6.5
    for model in learned:
        assert model.filled == len({*model.agents.get("place")} & {*model.state.posts})
    by_chance = [model.filled for model in finished(example("formation"), 200, 15, learner="random")]
    assert stats.ttest_1samp(by_chance, 7 * (1 - (6 / 7) ** 7)).pvalue > 0.01


def test_crumbs_speed_the_collectors_and_no_rock_is_lost(example):
    with_crumbs, without = (finished(example("rocks"), 10, dropped=dropped) for dropped in (2, 0))
    assert [model.delivered for model in with_crumbs] == [400] * 10
    assert 3 * max(model.tick for model in with_crumbs) < np.median([model.tick for model in without])
    assert {model.delivered + model.laden + model.rocks for model in with_crumbs + without} == {400}


def test_the_study_finds_that_foragers_learn_and_finds_nothing_when_they_cannot(example, root, abm_command):
    page, foragers = (root / "docs" / "extending" / "study.md").read_text("utf-8"), example("foragers")
    _, model, *options = shlex.split(re.search(r"abm (sweep .*?)\nabm", page, re.S)[1].replace("\\\n", ""))
    assert abm_command("sweep", root / model, *options, "--workers", 1).status == 0
    exec(re.findall(r"```py\n(.*?)```", page, re.S)[-1], analysis := {})
    runs, agents, shares = abm.load("study").runs, analysis["agents"], analysis["shares"]
    assert len(agents) == runs.foragers.sum()
    assert agents.rate.sum() == pytest.approx((runs.foragers * runs.mean_rate).sum())
    assert shares.loc["q"].iloc[0] + 0.2 < shares.loc["q"].iloc[-1]
    learners, walkers = runs[runs.learner == "q"], runs[runs.learner == "random"]
    assert learners.mean_rate.max() < 0.4 < walkers.mean_rate.mean()
    assert (
        stats.ttest_ind(*(rates for _, rates in learners.groupby("fade").mean_rate), alternative="less").pvalue < 0.01
    )

    def have_learned(runs):
        is_above_chance = stats.binomtest(int(runs.following.sum()), int(runs.foragers.sum()), 1 / 4, "greater")
        return is_above_chance.pvalue < 0.001, runs.foragers.mean() > 1.5 * walkers.foragers.mean()

    class Unteachable(sys.modules[foragers.__module__].Forager):
        rate = abm.gene(0.0, 0.0, setting="rate", shown=True)

    unteachable = pd.DataFrame(model.metrics() for model in finished(foragers, 10, agent_class=Unteachable))
    assert have_learned(learners) == (True, True)
    assert have_learned(walkers) == have_learned(unteachable) == (False, False)
