"""Births and deaths, in a user's own model."""

import collections
from pathlib import Path

import mesa
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from abm import InputError, Model, memory, per_agent, registry, rule, spawn
from abm.engine.log import Log
from abm.engine.streams import new_stream, normal

Yeast = registry.find("model", f"{Path(__file__).parents[3] / 'examples' / 'yeast.py'}:Yeast", Model)
YeastCell = Yeast.agent_class


def after(ticks, model):
    model.run(ticks)
    return model


def test_no_birth_is_lost_as_the_arrays_grow():
    model = after(14, Yeast(founders=1, budding=1, crowding=0))
    assert model.population == 2**14
    generations = np.bincount(model.state.agents["generation"][model.living_rows])
    assert generations.tolist() == [round(stats.binom.pmf(k, 14, 0.5) * 2**14) for k in range(15)]
    assert model.agents.get("unique_id") == list(range(1, 2**14 + 1))


def test_the_population_settles_where_deaths_match_births_and_reuses_its_rows():
    model = after(2000, Yeast(rng=1, ticks_per_step=10))
    assert np.mean(model.datacollector.model_vars["population"][20:]) == pytest.approx(0.2 / 0.0002, rel=0.02)
    assert model.state.population.counts.last_id > 300_000
    assert len(model.state.place) < 3500


@rule
def twins(state, row):
    spawn(state, row)
    spawn(state, row)


def test_more_births_than_were_declared_is_an_error():
    cell = type("Twinning", (YeastCell,), {"rule": twins})
    with pytest.raises(InputError, match="births_per_agent"):
        Yeast(agent_class=cell).run(3)
    declared = type("Declared", (Yeast,), {"births_per_agent": 2})
    assert after(6, declared(agent_class=cell)).population == 10 * 3**6


def test_growth_beyond_the_memory_is_refused(monkeypatch):
    model = Yeast(budding=1, crowding=0)
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: type("Memory", (), {"available": 10**6}))
    with pytest.raises(InputError, match="has grown to"):
        model.run(100)
    assert model.population == 10 * 2**model.tick


def test_every_order_of_turns_is_equally_likely():
    turns = []
    noting = type("Noting", (YeastCell,), {"step": lambda self: turns.append(self.unique_id)})
    Yeast(founders=3, agent_class=noting, rng=1).run(3000)
    orders = [tuple(order) for order in np.reshape(turns, (-1, 3)).tolist()]
    pairs = collections.Counter(zip(orders[::2], orders[1::2], strict=True))  # nor does one day tell of the next
    assert len(pairs) == 36
    assert stats.chisquare(list(pairs.values())).pvalue > 0.001


@settings(max_examples=25)
@given(st.integers(0, 999), st.lists(st.sampled_from([1, 2, 9, "remove", "add"]), max_size=15))
def test_agents_stay_right_through_births_deaths_and_removals(seed, actions):
    model = Yeast(rng=seed, founders=4, budding=0.5, crowding=0.02)
    held, seen = model.agents, {}
    for action in [0, *actions]:
        if action == "add":
            mesa.Agent(model)
        elif action != "remove":
            model.run(action)
        elif model.population:
            model.random.choice(list(held.select(agent_type=YeastCell))).remove()
        ids = held.get("unique_id")
        assert ids == sorted(set(ids))
        cells = list(held.select(agent_type=YeastCell))
        assert sorted(cell.row for cell in cells) == sorted(model.living_rows)
        assert set(model.grid[0, 0].agents) == set(cells)
        for agent in held:
            assert seen.setdefault(agent.unique_id, (agent, getattr(agent, "generation", None)))[0] is agent
        for agent, generation in seen.values():
            assert getattr(agent, "generation", None) == (generation if agent in held else None)


def test_a_dead_agent_cannot_touch_the_one_that_has_its_row(snapshot):
    model = Yeast(rng=1)
    founders = list(model.agents)
    taken = set(after(100, model).living_rows)
    dead = next(agent for agent in founders if agent.row in taken and agent not in model.agents)
    before = snapshot(model.state)
    assert (dead.alive, dead.cell, dead.generation) == (False, None, None)
    dead.step()
    dead.remove()
    with pytest.raises(InputError, match="has died"):
        dead.generation = 5
    assert snapshot(model.state) == before


def test_a_users_init_and_remove_see_every_agent_once():
    born, removed = [], []

    class Counted(YeastCell):
        def __init__(self, model):
            super().__init__(model)
            born.append(self.unique_id)

        def remove(self):
            removed.append(self.unique_id)
            super().remove()

    model = after(60, Yeast(rng=1, crowding=0.002, agent_class=Counted))
    assert born == list(range(1, model.state.population.counts.last_id + 1))
    assert sorted(removed + model.agents.get("unique_id")) == born


def test_extinction_ends_the_run_on_its_day():
    model = after(50, Yeast(founders=10, budding=0, crowding=0.1))
    assert (model.tick, model.running, model.metrics()) == (1, False, {"population": 0, "extinct": 1})
    model.run_for(2)
    assert (model.tick, len(model.agents)) == (1, 0)


@rule
def note(log, value):
    log.append().value = value


def test_a_log_keeps_its_records_as_it_grows_and_refuses_to_overflow():
    log = Log([("value", np.int64)])
    with pytest.raises(InputError, match="per_agent"):
        note(log, 0)
    for value in range(20):
        log.make_room(1, "log")
        note(log, value)
    assert log.written["value"].tolist() == list(range(20))


@rule
def fill_normal(out, stream):
    for index in range(len(out)):
        out[index] = normal(stream)


def test_normal_draws_are_normal():
    fill_normal(draws := np.zeros(50_000), new_stream(1))
    assert stats.kstest(draws, "norm").pvalue > 0.001


def test_an_agents_step_may_remove_one_agent_and_make_another():
    turns = []

    class Usurper(YeastCell):
        def step(self):
            turns.append((self.model.tick, self.unique_id))
            self.random.choice([other for other in self.model.agents if other is not self]).remove()
            Usurper(self.model)

    model = after(5, Yeast(agent_class=Usurper, rng=1))
    assert model.population == len(model.agents) == 10
    assert len(set(turns)) == len(turns) == model.state.population.counts.last_id - 10


def test_a_row_of_data_has_what_a_users_init_has_given_the_newborn():
    class Marked(YeastCell):
        generation = per_agent(0, shown=True)

        def __init__(self, model):
            super().__init__(model)
            self.generation = 7

    shown = type("Shown", (Yeast,), {"metric_names": (), "agent_class": Marked})
    model = after(4, shown(rng=1, budding=1, ticks_per_step=1))
    assert model.datacollector.model_vars["mean_generation"] == [7] * 5
