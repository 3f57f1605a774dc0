"""GridModel, through the wolf-sheep example, so that it is compiled once."""

import collections
import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mesa.discrete_space import OrthogonalMooreGrid, OrthogonalVonNeumannGrid
from scipy import stats

import abm
from abm import registry

WolfSheep = registry.load(f"{Path(__file__).parents[2] / 'examples' / 'wolf_sheep.py'}:WolfSheep")
Sheep, Wolf = WolfSheep.sheep.agent_class, WolfSheep.wolves.agent_class


@settings(max_examples=20)
@given(st.integers(0, 999), st.lists(st.sampled_from([1, 3, "remove", "add", "move"]), max_size=10))
def test_counts_cells_and_agents_agree_whatever_is_done(seed, actions):
    model = WolfSheep(rng=seed, width=4, height=3, initial_sheep=8, initial_wolves=2, sheep_reproduce=0.5)
    for action in actions:
        if action == "add":
            model.add(Wolf, 30, cells=5, energy=1.5)
        elif isinstance(action, int):
            model.run(action)
        elif model.population and action == "move":
            model.random.choice(list(model.agents)).cell = model.grid[3, 2]
        elif model.population:
            model.random.choice(list(model.agents)).remove()
        kinds = collections.Counter(map(type, model.agents))
        assert (model.sheep, model.wolves) == (kinds[Sheep], kinds[Wolf])
        for cell in model.grid:
            place, here = model.places.place(cell.coordinate), collections.Counter(map(type, cell.agents))
            facts = model.details(place).facts
            assert (facts["sheep"], facts["wolves"]) == (here[Sheep], here[Wolf])


def test_an_empty_world_runs_once_it_has_agents():
    model = WolfSheep(initial_sheep=0, initial_wolves=0)
    model.add(Sheep, 3, energy=9)
    model.run(5)
    assert model.tick == 5


def test_nobody_and_a_dead_agents_place_index_nothing():
    model = WolfSheep(rng=1)
    dead = next(iter(model.agents))
    dead.remove()
    assert (dead.alive, dead.cell) == (False, None)
    for array, index in ((model.state.agents, abm.NOBODY), (model.state.pasture, model.state.place[dead.row])):
        with pytest.raises(IndexError):
            array[index]


def test_a_subclass_of_a_kind_takes_its_place_with_its_own_values():
    class Fat(Sheep):
        energy = abm.per_agent(50.0, shown=True)

    class Farm(WolfSheep):
        sheep = abm.kind(Fat)

    for model in (WolfSheep(agent_class=Fat, initial_sheep=0), Farm(initial_sheep=0)):
        model.add(Sheep, 2)
        assert model.agents_by_type[Fat].get("energy") == [50, 50]
    assert model.metrics()["mean_energy"] == pytest.approx(np.mean(model.agents.get("energy")))


def test_a_run_is_the_same_however_it_is_cut_copied_or_stepped():
    def outcome(model, *cuts):
        for ticks in cuts:
            model.run(ticks)
        return [(type(agent).rule, agent.unique_id, agent.place, agent.energy, agent.born) for agent in model.agents]

    def step(self):
        Wolf.step(self)

    expected, half = outcome(WolfSheep(rng=3), 12), WolfSheep(rng=3)
    half.run(5)
    assert outcome(copy.deepcopy(half), 7) == outcome(pickle.loads(pickle.dumps(half)), 3, 4) == expected
    assert outcome(WolfSheep(rng=3, agent_class=type("Stepped", (Wolf,), {"step": step})), 12) == expected


@pytest.mark.parametrize("torus", [False, True])
@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize("size", [(1, 1), (1, 4), (2, 2), (5, 2), (3, 4)])
def test_neighbours_are_those_of_mesas_grid(size, diagonal, torus):
    model = type("Shaped", (WolfSheep,), {"torus": torus, "diagonal": diagonal})(width=size[0], height=size[1])
    places, ours = model.places, model.grid
    theirs = (OrthogonalMooreGrid if diagonal else OrthogonalVonNeumannGrid)(size, torus=torus, random=model.random)
    assert ours.torus == torus
    for cell in theirs:
        expected = sorted(other.coordinate for other in cell.neighborhood)
        links = places.links_from(places.place(cell.coordinate))
        assert sorted(places.coordinate(places.target[link]) for link in links) == expected
        assert sorted(other.coordinate for other in ours[cell.coordinate].neighborhood) == expected


@pytest.mark.parametrize("options", [{"width": 10**6, "height": 10**6}, {"initial_sheep": 10**7, "width": 0}])
def test_an_impossible_grid_is_refused(options):
    with pytest.raises(abm.InputError, match=r"^width: "):
        WolfSheep(**options)


@abm.rule
def breed_first(state):
    abm.spawn(state, state.population.order[0])


@abm.rule
def wake(state, row):
    state.agents[row].awake = True


@pytest.mark.exhaustive
@pytest.mark.parametrize("own_step", [False, True])
def test_those_spawned_before_the_turns_wait_and_a_shown_flag_is_counted_and_drawn(own_step):
    class Sleeper(abm.GridAgent):
        rule = wake
        awake = abm.per_agent(False, shown=True)

    class Dormitory(abm.GridModel):
        begin_tick = breed_first
        sleepers = abm.kind(Sleeper)

        def populate(self):
            self.add(Sleeper, 3)

    stepped = type("Stepped", (Sleeper,), {"step": lambda self: Sleeper.step(self)})
    model = Dormitory(agent_class=stepped if own_step else Sleeper)
    model.run(1)
    assert model.metrics() == {"sleepers": 4, "awake": 3}
    assert {layer.label: len(layer.points) for layer in model.scene().layers} == model.metrics()


@abm.rule
def take_roll(state, row):
    cell, entry = state.place[row], state.turns.append()
    entry.kind = state.seconds.has(row) + 2 * state.thirds.has(row)
    entry.row, entry.total = row, state.seconds.total()
    entry.picked = state.seconds.pick(cell, state.stream)
    entry.last = state.seconds.member(cell, state.seconds.count(cell) - 1)
    entry.near = abm.random_neighbour(state, cell)


@pytest.mark.exhaustive
def test_three_kinds_take_turns_in_order_and_draw_evenly():
    First, Second, Third = (type(name, (abm.GridAgent,), {"rule": take_roll}) for name in "ABC")

    class Roll(abm.GridModel):
        diagonal = True
        firsts, seconds, thirds = abm.kind(First), abm.kind(Second), abm.kind(Third)

        def extra_state(self):
            return {"turns": abm.Log([(name, int) for name in ("kind", "row", "total", "picked", "last", "near")])}

        def populate(self):
            for kind in (Second, Third, First, Second, Third, Second):
                self.add(kind, cells=4)

    model = Roll(width=3, height=3, rng=1)
    model.run(3000)
    turns = model.state.turns.written.reshape(-1, 6)
    assert (turns["kind"] == [0, 1, 1, 1, 2, 2]).all()
    assert (turns["total"] == 3).all()
    assert (turns["last"] == 0).all()
    for drawn, possible in ((map(bytes, turns["row"]), 12), (turns["picked"].flat, 3), (turns["near"].flat, 8)):
        counts = list(collections.Counter(drawn).values())
        assert len(counts) == possible
        assert stats.chisquare(counts).pvalue > 0.001
