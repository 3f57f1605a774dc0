import json
import runpy

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from abm import InputError
from abm.models import Colonies
from abm.models.colonies import Ant, Colony, demos


def after(ticks, **options):
    model = Colonies(**{"rng": 1} | options)
    model.run(ticks)
    return model


@pytest.fixture
def roads(write):
    """Links are (from, to, capacity, empty time, b, power)."""

    def roads(links, trips, first_thru=1):
        rows = "".join(
            f"{a} {b} {capacity} 1 {time} {slope} {power} ;\n" for a, b, capacity, time, slope, power in links
        )
        network = f"<FIRST THRU NODE> {first_thru}\n<NUMBER OF LINKS> {len(links)}\n<END OF METADATA>\n{rows}"
        return {"network": write("a_net.tntp", network), "trips": write("a_trips.tntp", trips)}

    return roads


def gap_taken(model, colony):
    return next(y for x, y in model.policy_path(colony) if x == 15)


def test_colonies_take_different_routes_and_traffic_pushes_one_aside():
    model = after(150_000)
    assert [gap_taken(model, colony) for colony in ("hasty", "shy", "wary")] == [8, 4, 13]
    assert gap_taken(after(150_000, colonies=[demos.RIVALS[1]]), "shy") == 8


def test_toml_and_python_describe_the_same_colonies(root):
    described = [
        Colony(name="commuters", objective={"length": 1, "congestion": 0.5}, size=48),
        {
            "name": "couriers",
            "nest": "1,1",
            "food": (29, 12),
            "objective": {"length": 1, "risk": 0.2},
            "size": 16,
            "trips": 4,
        },
    ]
    model = after(5000, colonies=described)
    assert model.metrics() == after(5000, colonies=root / "examples" / "colonies.toml").metrics()
    assert model.cost_couriers > 28
    assert sum(ant.load for ant in model.agents) == 52


def test_the_front_is_that_of_all_simple_paths():
    for seed in range(3):
        graph = demos.random_network(9, np.random.default_rng(seed))
        costs = {
            tuple(path): [nx.path_weight(graph, path, name) for name in ("length", "risk")]
            for path in nx.all_simple_paths(graph, 0, 8)
        }
        table = np.array(list(costs.values()))
        exact = sorted((path for path, cost in costs.items() if not (table < cost).all(axis=1).any()), key=costs.get)
        model = after(3000, network=graph, nest=0, food=8, between="length,risk")
        assert list(map(tuple, model.front()["path"])) == exact
        assert model.exact_fronts[0] == pytest.approx(np.array([costs[path] for path in exact]))
        assert model.hypervolume_share == pytest.approx(1)


def test_braess_paradox():
    model = after(None, demo="braess")
    assert model.mean_time == pytest.approx(92, rel=0.005)
    model.close(3, 4)
    assert model.total_time is None  # until those who took the middle link have found another way
    model.run(2000)
    assert model.mean_time == pytest.approx(83, rel=0.005)


@pytest.mark.parametrize(("objective", "narrow_flow"), [("selfish", 6), ("marginal", 3)])
def test_parallel_roads_settle_where_theory_says(roads, objective, narrow_flow):
    """Pigou's example: one road takes 7, and the other 1 + flow. Its marginal time is 1 + 2 × flow."""
    files = roads([(1, 2, 0, 7, 0, 0), (1, 2, 1, 1, 1, 1)], "Origin 1\n1 : 5.0; 2 : 10.0;\nOrigin 2\n1 : 0.0;")
    links = after(3000, objective=objective, ants=2000, **files).links()
    assert links["flow"].tolist() == pytest.approx([10 - narrow_flow, narrow_flow], abs=0.2)


def test_routes_do_not_pass_through_zones(roads):
    links = [(1, 2, 1, 1, 0, 1), (2, 3, 1, 1, 0, 1), (1, 4, 1, 5, 0, 1), (4, 3, 1, 5, 0, 1)]
    model = after(200, ants=30, **roads(links, "Origin 1\n2 : 1; 3 : 2;", first_thru=4))
    assert (model.total_time, model.relative_gap) == pytest.approx((21, 0))


def test_stored_flows_conserve_trips_and_give_the_metrics(abm_command, data, tmp_path):
    files = ["--network", data / "tntp/SiouxFalls_net.tntp", "--trips", data / "tntp/SiouxFalls_trips.tntp"]
    result = abm_command(
        "run", "colonies", *files, "--ants", 4000, "--ticks", 2000, "--seed", 1, "--out", "o", "--json"
    )
    metrics, links = json.loads(result.out)["metrics"], pd.read_csv(tmp_path / "o" / "links.csv")
    assert list(links) == ["from", "to", "flow", "time"]
    assert metrics["total_time"] == pytest.approx(links["flow"] @ links["time"])
    assert metrics["total_time"] == pytest.approx(7480225, rel=0.02)
    blocks = files[3].read_text().split("Origin")[1:]
    trips = np.array([[float(entry.split(":")[1]) for entry in block.split(";")[:-1]] for block in blocks])
    quickest = nx.floyd_warshall_numpy(
        nx.from_pandas_edgelist(links, "from", "to", "time", nx.DiGraph), range(1, 25), "time"
    )
    assert metrics["relative_gap"] == pytest.approx(metrics["total_time"] / (trips * quickest).sum() - 1)
    surplus = links.groupby("to")["flow"].sum() - links.groupby("from")["flow"].sum()
    assert surplus.to_numpy() == pytest.approx(trips.sum(axis=0) - trips.sum(axis=1), abs=1e-3)


def test_frank_wolfe_finds_the_published_equilibrium(data):
    model = Colonies(network=data / "tntp/Anaheim_net.tntp", trips=data / "tntp/Anaheim_trips.tntp", ants=1)

    def time(flow):
        return model.terrain.cost + model.roads.delays(flow)

    flow = model.assignment().equilibrium(time, gap=1e-5)
    assert flow @ time(flow) == pytest.approx(1419913.851, rel=2e-4)


@pytest.mark.exhaustive
def test_an_objective_of_ones_own_shuns_a_rival_but_not_its_own_crowd(root):
    """There are three roads, of length 2, 3 and 4. No weight on congestion keeps 64 ants together on the second."""
    roads = nx.Graph()
    for length in (2, 3, 4):
        nx.add_path(roads, ["nest", length, "food"], length=length / 2)
    colonies = [Colony(name=name, objective={"length": 1}, size=size) for name, size in (("first", 4), ("aloof", 64))]
    world = {"network": roads, "nest": "nest", "food": "food", "colonies": colonies}
    assert after(3000, **world).policy_path("aloof") == ["nest", 2, "food"]
    model = after(3000, agent_class=runpy.run_path(root / "examples" / "aloof_colony.py")["AloofAnt"], **world)
    assert model.links().query("to == 'food'")["flow"].tolist() == [4, 64, 0]
    model.close(3)
    model.close(4)
    model.run(100)
    assert (model.cost_first, model.cost_aloof) == (2, 2 + 2 * 4)  # the metric counts the rival on both links


def test_a_colonys_cost_counts_the_true_delay_even_if_its_ants_count_more():
    model = after(300, demo="braess", ants=60, objective="marginal")
    assert model.cost_to_2 == pytest.approx(model.mean_time)
    assert model.flows().sum(axis=0).tolist() == model.state.flow.values.tolist()


def test_a_new_seed_reaches_the_ants_habits(snapshot):
    model = Colonies(rng=2)
    model.reset_rng(1)
    model.run(300)
    assert snapshot(model.state) == snapshot(after(300).state)


@pytest.mark.exhaustive
def test_a_nest_that_does_not_exist_is_an_error_and_no_crash():
    model = Colonies(rng=1)
    next(iter(model.agents)).nest = 2**31 - 1
    model.scouting = 0.1
    with pytest.raises(IndexError):
        model.run(3000)


def test_a_colony_takes_no_more_ants():
    model = Colonies()
    for add in (lambda: model.add(Ant), lambda: Ant.create_agents(model, 2)):
        with pytest.raises(InputError, match="a colony's size"):
            add()
    assert len(model.agents) == 64


def test_a_removed_ant_takes_its_load_away():
    model = after(300, demo="braess", ants=6)
    next(iter(model.agents)).remove()
    assert model.links().query("to == 2")["flow"].sum() == 5
    assert model.total_time == pytest.approx(5 * model.mean_time)


@pytest.mark.parametrize(
    ("link", "trips", "cause"),
    [
        ((1, 2, 1, 1, 1, 1), "Origin 2\n1 : 3;", "no route for the 3 trips from 2 to 1"),
        ((1, 2, 1, 1, 1, 1), "Origin 1\n9 : 3;", "line 2: unknown zone 9"),
        ((1, 2, 1, 1, 1, 1), "Origin 1\n2 : -3;", "line 2"),
        ((1, 2, 1, 1, 1, 1), "Origin 1\n2 : 1,5;", "line 2"),
        ((1, 2, 1, 1, 1, 1), "Origin 1\n2 : 0;", "no trips"),
        ((1, 2, 0, 1, 1, 1), "Origin 1\n2 : 3;", "capacity of 0"),
    ],
)
def test_bad_traffic_exits_2_with_the_cause(abm_command, roads, link, trips, cause):
    files = roads([link], trips)
    result = abm_command("run", "colonies", "--network", files["network"], "--trips", files["trips"])
    assert result.status == 2
    assert cause in result.err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[colony]]\nobjective = { lenght = 1 }", "Did you mean 'length'"),
        ("[[colony]]\nobjective = { length = -1 }", "colony 1: objective"),
        ("[[colony]]\nname = 'a'\nnest = [15, 0]\nobjective = { length = 1 }", "colony a: nest: 15,0 is in a wall"),
        ("[colony]\nobjective = { length = 1 }", "at least one colony"),
        ("[[colony]\n", "line 1"),
    ],
)
def test_bad_colonies_are_refused(write, text, cause):
    with pytest.raises(InputError, match=cause):
        Colonies(colonies=write("c.toml", text))


def test_clicks_show_each_colonys_automaton():
    model = after(100)
    details = model.details(model.pick(np.array([2.0, 8.0]), 0.5))
    assert [sum(share for _, share in bars.shares) for bars in details.bars] == pytest.approx([1, 1, 1])


def test_the_number_of_ants_holds_for_every_built_in_colony():
    assert Colonies(ants=5).plan.pairs["ants"].tolist() == [5, 5, 5]


def test_road_traffic_has_no_nest():
    with pytest.raises(InputError, match="nest: in road traffic"):
        Colonies(demo="braess", nest=3)


def test_an_attribute_is_one_in_any_letter_case():
    model = Colonies(colonies=[{"objective": {"Length": 1, "Congestion": 2}}, {"objective": {"length": 1, "risk": 1}}])
    assert list(model.front()) == ["nest", "food", "Length", "risk", "path"]
    assert model.state.congestion.tolist() == [2, 0]


def test_names_stay_text_and_whole_in_the_result_files():
    network = nx.path_graph(["=1+1", "New Town", "-3"])
    nx.set_edge_attributes(network, 1, "toll")
    files = after(9, network=network, nest="=1+1", food="-3", between="toll,hops").result_files()
    assert files["links.csv"].splitlines()[1].startswith("'=1+1,New Town,")
    assert files["front.csv"].splitlines()[1] == """'=1+1,-3,2.0,2.0,"'=1+1 ""New Town"" -3\""""


def test_a_hypervolume_in_many_dimensions_is_given_up():
    network, rng, names = nx.grid_2d_graph(6, 6), np.random.default_rng(1), "abcdefg"
    for *_, link in network.edges(data=True):
        link.update(zip(names, rng.random(len(names)), strict=True))
    model = after(200, network=network, colonies=[{"objective": {name: 1}} for name in names])
    assert model.hypervolume_share is None
    assert len(model.exact_fronts[0]) > 50
