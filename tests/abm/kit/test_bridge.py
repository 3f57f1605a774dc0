"""What a Mesa user writes from habit works, or is refused with the cure. These also run on the next Mesa."""

import copy
import pickle
from pathlib import Path

import mesa
import networkx as nx
import numpy as np
import pytest
from mesa.experimental.scenarios import Scenario

from abm import InputError, registry
from abm.models import AdHoc, Ants, Kinship

WolfSheep = registry.load(f"{Path(__file__).parents[3] / 'examples' / 'wolf_sheep.py'}:WolfSheep")
Sheep = WolfSheep.sheep.agent_class


def after(ticks, model):
    model.run(ticks)
    return model


def with_step(model_class, step):
    return type("Stepped", (model_class,), {"step": step})


@pytest.mark.parametrize("model_class", [AdHoc, Ants, Kinship, WolfSheep])
@pytest.mark.parametrize("collects", [False, True])
def test_a_step_that_shuffles_the_agents_runs_the_model(model_class, collects):
    def step(self):
        self.agents.shuffle_do("step")
        if collects:
            self.datacollector.collect(self)

    model = with_step(model_class, step)(rng=1, **({"capacity": 100} if model_class is Kinship else {}))
    before = model.metrics(), model.agents.get("place")
    model.run_for(7)
    assert model.datacollector.model_vars["tick"] == list(range(8))
    assert (model.metrics(), model.agents.get("place")) != before
    assert len(model.agents) == model.population


def test_stepping_the_agents_in_order_is_the_compiled_run(snapshot):
    model = with_step(AdHoc, lambda self: self.agents.do("step"))(rng=1)
    assert snapshot(after(300, model).state) == snapshot(after(300, AdHoc(rng=1)).state)


def test_stepping_every_agent_of_a_fresh_model_is_one_tick():
    model = Kinship(rng=1, capacity=100)
    for tick in (1, 2, 3):
        model.agents.shuffle_do("step")
        assert model.tick == tick
    assert max(model.agents.get("born")) == 3


def test_kinds_stepped_one_by_one_share_a_tick_and_those_left_out_sit_it_out():
    model = with_step(WolfSheep, lambda self: self.agents_by_type[Sheep].shuffle_do("step"))(rng=1)
    wolves = model.agents.select(lambda agent: not isinstance(agent, Sheep))
    before = wolves.get("energy")
    model.run_for(3)
    assert (model.tick, wolves.get("energy")) == (3, before)


def test_a_step_that_makes_no_tick_pass_is_refused():
    with pytest.raises(InputError, match=r"must call super\(\).step"):
        with_step(AdHoc, lambda self: None)().run_for(3)


def test_agents_made_as_in_mesa_join_the_run():
    model = WolfSheep(rng=1, initial_sheep=0, initial_wolves=0, grass=False, sheep_reproduce=0)
    flock = list(Sheep.create_agents(model, 3, energy=[1.5, 2.5, 9.5]))
    stray = Sheep(model, model.grid[2, 3], energy=9.5)
    assert (model.sheep, model.agents.get("unique_id"), stray.cell.coordinate) == (4, [1, 2, 3, 4], (2, 3))
    model.run(2)
    assert (model.sheep, [sheep.energy for sheep in (*flock, stray)]) == (3, [None, 0.5, 7.5, 7.5])
    with pytest.raises(InputError, match="Did you mean 'energy'"):
        Sheep(model, enrgy=1)
    assert model.sheep == len(model.agents) == 3


def test_newcomers_to_our_models_take_part():
    model = after(10, AdHoc(rng=1, nodes=1))
    model.agent_class.create_agents(model, 2)
    assert after(100_000, model).link_rate > 0.9  # which takes three

    model = after(10, Kinship(rng=1, capacity=100))
    newcomers = model.agent_class.create_agents(model, 5)
    assert newcomers.get("id") == newcomers.get("family") == newcomers.get("unique_id")
    assert set(newcomers.get("energy")) == {20}


@pytest.mark.parametrize(
    "seed",
    [
        2**53,
        2**63 - 1,
        2**200,
        np.uint32(7),
        [1, 2],
        np.random.SeedSequence(1),
        np.random.PCG64(1),
        np.random.default_rng(1),
    ],
    ids=lambda seed: type(seed).__name__,
)
def test_any_of_mesas_seeds_fixes_the_run(seed, snapshot):
    one, other = (after(50, AdHoc(rng=copy.deepcopy(seed))) for _ in range(2))
    assert snapshot(one.state) == snapshot(other.state) == snapshot(after(50, AdHoc(rng=one.seed)).state)
    assert snapshot(after(50, AdHoc(rng=one.seed + 1)).state) != snapshot(one.state)


def test_reset_rng_reaches_the_rules():
    model = after(20, WolfSheep(rng=1))
    runs = []
    for seed in (5, 5, 6):
        (twin := pickle.loads(pickle.dumps(model))).reset_rng(seed)
        runs.append((after(5, twin).agents.get("place"), twin.rng.random(), twin.random.random()))
    assert runs[0] == runs[1]
    assert all(same != other for same, other in zip(runs[0], runs[2], strict=True))


def test_a_scenario_gives_the_seed_and_options():
    model = AdHoc(scenario=Scenario(rng=3, nodes=5))
    assert model.params.nodes == 5
    assert model.agents.get("place") == AdHoc(scenario=Scenario(rng=3), nodes=5).agents.get("place")


def test_links_that_cannot_change_say_so_and_walls_are_not_empty_cells():
    model = AdHoc(rng=1, map=np.array([[0, 1, 0], [0, 0, 0]]), nodes=1)
    with pytest.raises(InputError, match="links of AdHoc are fixed"):
        model.grid.remove_connection(model.grid[0, 0], model.grid[0, 1])
    assert len(model.grid.empties) == 4
    assert {model.grid.select_random_empty_cell() for _ in range(100)} == set(model.grid.empties)
    with pytest.raises(InputError, match="wall"):
        next(iter(model.agents)).cell = model.grid[1, 0]


def test_a_networks_cells_are_joined_as_its_nodes_are():
    model = Ants(rng=1, network=nx.path_graph("abcd"), nest="a", food="d")
    assert sorted(cell.coordinate for cell in model.grid["b"].neighborhood) == ["a", "c"]


@pytest.mark.skipif(not hasattr(mesa, "batch_run"), reason="Mesa 4 has no batch_run")
def test_mesas_own_batch_run():
    seeds = np.random.default_rng(1).integers(0, 2**63 - 1, 2).tolist()
    rows = mesa.batch_run(
        AdHoc, {"slip": [0, 0.5], "ticks_per_step": 500}, rng=seeds, max_steps=4, display_progress=False
    )
    assert len(rows) == 4
    for row in rows:
        assert row["link_rate"] == after(2000, AdHoc(rng=row["rng"], slip=row["slip"])).link_rate


@pytest.mark.filterwarnings("ignore")
def test_mesas_own_viewer_steps_and_resets():
    import ipyvuetify
    import solara
    from mesa.visualization import SolaraViz, SpaceRenderer, make_plot_component
    from mesa.visualization.components import AgentPortrayalStyle

    model = solara.reactive(first := AdHoc(rng=1))
    renderer = SpaceRenderer(first, backend="matplotlib").setup_agents(lambda _: AgentPortrayalStyle(size=30))
    options = {"rng": 1, "nodes": {"type": "SliderInt", "value": 4, "min": 1, "max": 9}}
    page = SolaraViz(model, renderer.render(), components=[make_plot_component("link_rate")], model_params=options)
    _, shown = solara.render(solara.AppLayout(children=[page]), handle_error=False)
    shown.find(ipyvuetify.Btn, children=["Step"]).widget.click()
    assert first.tick == 1
    shown.find(ipyvuetify.Btn, children=["Reset"]).widget.click()
    assert (model.value.tick, len(model.value.agents)) == (0, 4)
    shown.close()


@pytest.mark.parametrize("ticks_per_step", [1, 7])
def test_rows_that_the_compiled_loop_keeps_are_those_of_mesas_steps(ticks_per_step):
    """With few animals, so that the run ends within a step."""
    options = {"rng": 1, "ticks_per_step": ticks_per_step, "initial_sheep": 9, "initial_wolves": 9}
    quick, stepped = WolfSheep(grass=False, **options), WolfSheep(grass=False, **options)
    stepped.datacollector = mesa.DataCollector(stepped.datacollector.model_reporters)
    stepped.datacollector.collect(stepped)
    for model in (quick, stepped):
        model.run(15)
        model.step()
        model.run(500)
    assert quick.tick == stepped.tick < 500
    assert quick.time == stepped.time
    assert quick.datacollector.get_model_vars_dataframe().equals(stepped.datacollector.get_model_vars_dataframe())
