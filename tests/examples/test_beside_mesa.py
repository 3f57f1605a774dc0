"""The examples against Mesa's own. Each comparison must also tell a changed rule from the right one."""

import random
import sys

import numpy as np
import pytest
from mesa import examples as mesas
from mesa.examples.basic.boltzmann_wealth_model.model import BoltzmannScenario

import abm

pytestmark = pytest.mark.exhaustive


def series(models, names, ticks):
    """[model, measure], from each model's own data collector."""
    found = []
    for model in models:
        model.run_for(ticks[-1])
        collected = model.datacollector.model_vars
        found.append([collected[name][tick - ticks[-1] - 1] for name in names for tick in ticks])
    return np.array(found, float)


@pytest.fixture
def agreement(example, bench):
    """From the example's name and Mesa's results: a function from our options to the p-value."""

    def with_mesas(name, expected, names, ticks):
        def of(**options):
            models = (example(name)(rng=seed, **options) for seed in range(4 * len(expected)))
            return bench.agreement(expected, series(models, names, ticks))

        return of

    return with_mesas


def module_of(model_class):
    return sys.modules[model_class.__module__]


def test_wealth(example, agreement):
    ticks, wealth = (1, 3, 10, 30), module_of(example("wealth"))
    expected = series((mesas.BoltzmannWealth(BoltzmannScenario(rng=seed)) for seed in range(80)), ["Gini"], ticks)

    @abm.rule
    def give_to_anyone_here(state, row):
        cell = abm.random_neighbour(state, state.place[row])
        abm.move(state, row, cell)
        if state.agents[row].wealth > 0:
            state.agents[row].wealth -= 1
            state.agents[state.people.pick(cell, state.stream)].wealth += 1

    class GivesToItselfToo(wealth.Person):
        rule = give_to_anyone_here

    p = agreement("wealth", expected, ["gini"], ticks)
    assert p() > 0.01 > p(agent_class=GivesToItselfToo)


def test_virus(agreement):
    random.seed(0)  # Mesa's model draws its network from Python's own generator
    ticks = (1, 3, 8, 25)
    expected = series((mesas.VirusOnNetwork(rng=seed) for seed in range(400)), ["Infected", "Resistant"], ticks)
    p = agreement("virus", expected, ["infected", "resistant"], ticks)
    assert p() > 0.01 > p(resistance_chance=0.7)


@pytest.mark.parametrize(("order", "wrong_order"), [("random", "simultaneous"), ("sequential", "random")])
def test_dilemma(agreement, order, wrong_order):
    ticks, size = (1, 2, 4, 8), {"width": 15, "height": 15}
    theirs = (mesas.PdGrid(**size, activation_order=order.title(), rng=seed) for seed in range(60))
    p = agreement("dilemma", series(theirs, ["Cooperating_Agents"], ticks), ["cooperating"], ticks)
    assert p(order=order, **size) > 0.01 > p(order=wrong_order, **size)


@pytest.mark.parametrize("order", ["sequential", "simultaneous"])
def test_the_dilemma_in_a_fixed_order_is_exactly_mesas_once_no_scores_are_tied(example, order):
    ours, theirs = example("dilemma")(rng=1, width=12, height=12, order=order), mesas.PdGrid(12, 12, order.title())
    for player, twin in zip(ours.agents, theirs.agents, strict=True):
        twin.move, twin.score = "DC"[player.cooperating], ours.rng.random()
        player.score = twin.score
    for _ in range(10):
        ours.step(), theirs.step()
        assert ours.agents.get("cooperating") == theirs.agents.get("is_cooperating")
        assert ours.agents.get("score") == pytest.approx(theirs.agents.get("score"))


def test_sugarscape(example, agreement):
    ticks, sugarscape = (1, 3, 10, 20), module_of(example("sugarscape"))
    expected = series(
        (mesas.SugarscapeG1mt(rng=seed) for seed in range(30)), ["#Traders", "Trade Volume", "Price"], ticks
    )

    @abm.rule
    def trade_once_with_each(state, row):
        for other in state.traders.near(row, state.agents[row].vision):
            me, it = state.agents[row], state.agents[other]
            state.trades += sugarscape.sell_sugar(state, me, it) or sugarscape.sell_sugar(state, it, me)

    class Hasty(sugarscape.Trader):
        rule = sugarscape.harvest, trade_once_with_each

    p = agreement("sugarscape", expected, ["traders", "trades", "price"], ticks)
    assert p() > 0.01 > p(agent_class=Hasty)


def test_life_is_exactly_mesas(example):
    ours, theirs = example("life")(rng=1, width=23, height=17, density=0.3), mesas.ConwaysGameOfLife(23, 17)
    places = [ours.places.place(twin.cell.coordinate) for twin in theirs.agents]
    for twin, place in zip(theirs.agents, places, strict=True):
        twin.state = int(ours.state.alive[place])
    for _ in range(40):
        ours.step(), theirs.step()
        assert ours.state.alive[places].tolist() == theirs.agents.get("is_alive")
    assert ours.alive > 0
