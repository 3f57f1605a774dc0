"""Minds that users declare, against answers that theory gives."""

from typing import Literal

import numpy as np
import pytest
from scipy import stats

import abm


def after(ticks, model):
    model.run(ticks)
    return model


# Cats and mice have minds of their own, masks, and in the cats' case a rate that is a gene.


@abm.rule
def guess(state, row):
    me = state.agents[row]
    me.action = abm.choose(state, row)
    abm.learn(state, row, see_mood(state, row), me.action, (1.0, 0.0, 0.5)[me.action])


@abm.rule
def see_mood(state, row):
    return state.agents[row].mood


@abm.rule
def all_but_the_best(state, row, situation):
    return (False, True, True)


class Mouse(abm.Agent):
    rule, situation_rule, mask_rule = guess, see_mood, all_but_the_best
    mood, action = abm.per_agent(0), abm.per_agent(0)


class Cat(Mouse):
    mask_rule = None
    eagerness = abm.gene(0.0, 1.0, setting="rate")


class House(abm.LearningGridModel):
    situations, actions = 2, np.array([3, 2])
    cats = abm.kind(Cat)
    mice = abm.kind(Mouse, learner="q", actions=3, shared="mood")

    def populate(self):
        self.add(Cat, 3, eagerness=[0, 0.25, 1], mood=1)
        self.add(Mouse, 3, mood=[0, 0, 1])


@pytest.mark.exhaustive
def test_a_kind_averages_its_own_minds_unless_it_shares_them():
    model = after(20, House(rng=1))
    before = [model.probabilities(row, 1) for row in range(6)]
    model.call(abm.average_minds, model.state, 1)
    expected = [*[np.mean(before[:3], axis=0)] * 3, *before[3:]]
    assert before[0].tolist() != before[2].tolist()
    assert np.hstack([model.probabilities(row, 1) for row in range(6)]) == pytest.approx(np.hstack(expected))
    with pytest.raises(abm.InputError, match="automata of their own"):
        model.call(abm.average_minds, model.state, 4)


def test_each_kind_has_its_own_learner_mask_and_settings():
    model = House(rng=1)
    cats, mice = model.agents.to_list()[:3], model.agents.to_list()[3:]
    ids, situations, masks = model.observations()
    assert (ids.tolist(), situations.tolist()) == ([1, 2, 3, 4, 5, 6], [1, 1, 1, 0, 0, 1])
    assert masks.tolist() == [[True, True, False]] * 3 + [[False, True, True]] * 3

    rewarded = np.zeros(3)
    for _ in range(8):
        model.run(1)
        rewarded += [cat.action == 0 for cat in cats]
        assert all(mouse.action != 0 for mouse in mice)
    for cat, times in zip(cats, rewarded, strict=True):  # reward-inaction, at its own rate
        assert model.probabilities(cat, 1)[1] == pytest.approx(0.5 * (1 - cat.eagerness) ** times)
        assert model.probabilities(cat, 0) == pytest.approx([1 / 3] * 3)
    assert rewarded.all()

    model.run(200)
    for mouse in mice:  # epsilon-greedy among the two on offer, but only in the mood that its group has known
        assert model.probabilities(mouse, mouse.mood) == pytest.approx([0, 0.05, 0.95])
        assert model.probabilities(mouse, 1 - mouse.mood) == pytest.approx([0, 0.5, 0.5])

    cats[0].eagerness = 2
    with pytest.raises(abm.InputError, match="eagerness is its learner's rate, which must be from 0 to 1"):
        model.run(1)


@pytest.mark.parametrize(
    ("setting", "learner", "message"),
    [
        ("rat", "lri", "lacks. Did you mean 'rate'"),
        ("initial", "q", "acts on all automata at once"),
        ("cooling", "q", "acts on all automata at once"),
    ],
)
def test_a_setting_that_cannot_be_an_agents_own_is_refused(setting, learner, message):
    cat = type("Odd", (Cat,), {"eagerness": abm.per_agent(0.5, setting=setting)})
    with pytest.raises(abm.InputError, match=message):
        House(agent_class=cat, learner=learner)


# A delayed reward: taking 0.3 now, in state 0, is worse than going to state 1, which pays 1 and leads back.


@abm.rule
def invest(state, row):
    me = state.agents[row]
    abm.review(state, row, me.at, me.earned)
    action = abm.choose(state, row, me.at)
    abm.commit(state, row, me.at, action, me.earned)
    me.earned += 1.0 if me.at else 0.3 * (action == 0)
    me.at = 0 if me.at else action


class Investor(abm.Agent):
    rule = invest
    at, earned = abm.per_agent(0), abm.per_agent(0.0)


class Market(abm.Model):
    params_class, agent_class = abm.LearningParams, Investor
    situations, actions, feedback = 2, np.array([2, 1]), abm.Continuing()

    def populate(self):
        self.add(Investor, 20, earned=1000 * self.rng.random(20))  # what each had before must not count for another


@pytest.mark.exhaustive
@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("learner", ["lri(rate=0.005)", "q"])
def test_continuing_feedback_finds_the_best_average_reward(learner, shared):
    model = after(20_000, type("Shared", (Market,), {"shared": shared})(learner=learner, rng=1))
    assert min(model.probabilities(agent, 0)[1] for agent in model.agents) > 0.9


# Genes, stages and stopping.


@abm.rule
def mate(state, row):
    if row == 0:
        for _ in range(4000):
            abm.spawn(state, 0, 1)


@abm.rule
def count(state, row):
    state.agents[row].seen = state.population.total()
    abm.stop(state)


@abm.rule
def christen(state, child, parents):
    state.agents[child].parents[0], state.agents[child].parents[1] = parents
    state.births += state.params.rite == "counted"


class PeaParams(abm.Params):
    rite: Literal["none", "counted"] = "counted"
    chance: float = 0.2


class Pea(abm.Agent):
    rule, birth_rule = (count, mate, count), christen
    seen, parents = abm.per_agent(0), abm.per_agent((0, 0))
    tall = abm.gene(False, True, mutation="chance")
    colour = abm.gene(1, 4, mutation="chance")
    weight = abm.gene(10.0, 30.0, mutation="chance", spread=0.01)


class Plot(abm.Model):
    params_class, agent_class, births_per_agent = PeaParams, Pea, 2000
    births = abm.per_model(0, shown=True)

    def populate(self):
        self.add(Pea, 2, tall=True, colour=[1, 2], weight=[15, 25])


def test_genes_come_from_either_parent_and_mutate_as_declared():
    model = after(5, Plot(rng=1))
    assert (model.tick, model.running, model.metrics()) == (1, False, {"births": 4000})
    peas = model.state.agents[model.living_rows]
    assert peas["seen"][peas["born"] == 0].tolist() == [4002, 4002]  # the last stage began when all had mated
    peas = peas[peas["born"] == 1]
    assert (peas["parents"] == [0, 1]).all()
    assert stats.binomtest(int(peas["tall"].sum()), 4000, 0.8).pvalue > 0.001
    assert stats.chisquare(np.bincount(peas["colour"])[1:], 4000 * np.array([0.45, 0.45, 0.05, 0.05])).pvalue > 0.001
    shifts = peas["weight"] - np.where(peas["weight"] < 20, 15, 25)
    assert stats.binomtest(np.count_nonzero(shifts), 4000, 0.2).pvalue > 0.001
    assert stats.kstest(shifts[shifts != 0] / 0.2, "norm").pvalue > 0.001
    assert after(1, Plot(rng=1, rite="none")).births == 0
