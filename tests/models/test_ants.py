import itertools
import math
import random

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from abm import InputError, per_agent
from abm.models import Ants, Colonies
from abm.models.ants import Ant

TWO_ROUTES = nx.cycle_graph(9)  # from 0 to 3: three links one way round, six the other


def learned(ticks=None, **options):
    model = Ants(**{"rng": 1} | options)
    model.run(ticks)
    return model


@pytest.mark.parametrize("learner", ["lri", "q", pytest.param("lrep", marks=pytest.mark.exhaustive)])
def test_the_garden_is_solved(learner):
    model = learned(learner=learner)
    assert model.policy_cost == model.best_cost == model.optimal_cost == pytest.approx(22 + 14 * math.sqrt(2))
    assert model.policy_path()[:: len(model.policy_path()) - 1] == [(2, 11), (38, 11)]


@settings(max_examples=40)
@given(seed=st.integers(0, 10**6), directed=st.booleans())
def test_awkward_graphs_end_on_networkxs_shortest_path(seed, directed):
    """Dead ends, traps, loops, parallel links, links of no length, and ids with gaps."""
    draw, graph = random.Random(seed), nx.MultiDiGraph() if directed else nx.MultiGraph()
    nodes = draw.sample(range(1000), 25)
    for _ in range(45):
        graph.add_edge(draw.choice(nodes), draw.choice(nodes), weight=draw.choice([0, 0, 1, 2, 3.5, 10]))
    nest, food = draw.choice([(a, b) for a in graph for b in sorted(nx.descendants(graph, a))])
    model = learned(20_000, network=graph, nest=nest, food=food, rng=seed)
    assert model.policy_cost == model.optimal_cost == nx.dijkstra_path_length(graph, nest, food)
    assert nx.path_weight(graph, model.policy_path(), "weight") == model.policy_cost


def test_a_long_one_way_road_with_a_dead_end_at_every_turn():
    graph = nx.path_graph(60, nx.DiGraph)
    for node in range(59):
        nx.add_path(graph, [node, ("side", node), ("end", node)])
    assert learned(5000, network=graph, nest=0, food=59).policy_cost == 59


@pytest.mark.exhaustive
def test_a_hub_with_more_links_than_a_byte_counts():
    assert learned(5000, network=nx.star_graph(400), nest=1, food=399).policy_path() == [1, 0, 399]


@pytest.mark.parametrize("learner", ["lri", "q"])
@pytest.mark.parametrize("where", [(2,), (2, 3)], ids=["node", "link"])
def test_the_colony_follows_closures_and_openings(learner, where):
    model = learned(5000, network=TWO_ROUTES, nest=0, food=3, learner=learner)
    assert model.policy_cost == 3
    model.close(*where)
    assert (model.best_cost, model.optimal_cost) == (None, 6)
    model.run(5000)
    assert (model.policy_cost, model.best_cost) == (6, 6)
    assert model.grid[3] not in model.grid[2].neighborhood
    model.open(*where)
    model.run(5000)
    assert (model.policy_cost, model.optimal_cost) == (3, 3)
    assert model.grid[3] in model.grid[2].neighborhood


def test_planned_changes_are_those_made_by_hand(snapshot):
    planned = learned(900, network=TWO_ROUTES, nest=0, food=3, close=["2/3@250"], open="2/3@601", ticks_per_step=77)
    model = learned(250, network=TWO_ROUTES, nest=0, food=3)
    model.close(2, 3)
    model.run(351)
    model.open(2, 3)
    model.run(299)
    assert snapshot(planned.state) == snapshot(model.state)


def test_the_given_options_repeat_what_was_changed_by_hand(snapshot):
    model = learned(250, network=TWO_ROUTES, nest=0, food=3, open="2@700")
    seen_by_rules = dict(vars(model.state.params))
    model.close(2)
    assert vars(model.state.params) == seen_by_rules  # or a click in the viewer would compile the rules anew
    model.run(100)
    model.scouting = 0.2
    model.grid.remove_connection(model.grid[2], model.grid[1])
    model.run(550)
    assert model.params.close == model.given["close"] == ("2@250", "1/2@350")
    assert snapshot(learned(900, **model.given).state) == snapshot(model.state)
    assert snapshot(learned(900, **model.given | {"changes": ()}).state.agents) != snapshot(model.state.agents)


@pytest.mark.parametrize("network", [TWO_ROUTES, TWO_ROUTES.to_directed()], ids=["two-way", "one-way"])
def test_mesas_connections_stop_and_free_the_ants(network):
    model = learned(5000, network=network, nest=0, food=3)
    two, food = model.grid[2], model.grid[3]
    model.grid.remove_connection(food, two)
    model.run(5000)
    assert (model.best_cost, model.policy_path()) == (6, [0, 8, 7, 6, 5, 4, 3])
    assert food not in two.neighborhood
    assert two not in food.neighborhood
    model.grid.add_connection(two, food)
    model.run(5000)
    assert model.policy_path() == [0, 1, 2, 3]
    with pytest.raises(InputError, match="no link between 0 and 3"):
        model.grid.add_connection(model.grid[0], food)


def test_walls_are_not_empty_cells_and_take_no_connection():
    model = Ants(map=np.array([[0, 1, 0], [0, 0, 0]]), nest=(0, 0), food=(2, 0), rng=1)
    assert {cell.coordinate for cell in model.grid.empties} == {(2, 0), (0, 1), (1, 1), (2, 1)}
    with pytest.raises(InputError, match="a closed place blocks"):
        model.grid.add_connection(model.grid[0, 0], model.grid[1, 1])
    model.open((1, 0))
    model.close((0, 1))
    assert {cell.coordinate for cell in model.grid.empties} == {(1, 0), (2, 0), (1, 1), (2, 1)}


def test_ants_that_join_in_mid_run_walk_and_teach():
    model = learned(20, network=nx.path_graph(4), nest=0, food=3, ants=1)
    next(iter(model.agents)).remove()
    model.close(2)
    model.open(2)  # now no route is on record
    Ant.create_agents(model, 2)
    Ant(model, model.grid[2])
    assert [ant.cell.coordinate for ant in model.agents] == [0, 0, 2]
    model.run(200)
    assert model.best_cost == model.policy_cost == 3


@pytest.mark.exhaustive
@pytest.mark.parametrize("model_class", [Ants, Colonies])
def test_a_subclasss_shown_values_reach_the_metrics_the_picture_and_the_details(model_class):
    class Tagged(model_class.agent_class):
        tagged = per_agent(False, shown=True)

    model = model_class(agent_class=Tagged, rng=1)
    ant = next(iter(model.agents))
    ant.tagged = True
    assert model.metrics()["tagged"] == 1
    assert [len(layer.points) for layer in model.scene().layers if layer.label == "tagged"] == [1]
    assert model.details((ant.place,)).facts["ant 1: tagged"] == 1


def test_the_food_can_be_cut_off_for_a_while():
    model = learned(100, network=nx.path_graph(4), nest=0, food=3)
    model.close(0, 1)
    trips = model.trips
    model.run(100)
    assert model.metrics() == {"policy_cost": None, "best_cost": None, "optimal_cost": None, "trips": trips}
    model.open(0, 1)
    model.run(100)
    assert model.policy_cost == 3
    with pytest.raises(InputError, match="cannot be closed"):
        model.close(3)


def test_diagonals_cut_no_corner_and_walls_can_open(write):
    model = learned(2000, map=write("a.txt", "N#.\n..F"))
    assert model.policy_cost == 3
    assert model.policy((0, 0)) == {(0, 1): 1}
    model.open((1, 0))
    model.run(5000)
    assert model.policy_cost == pytest.approx(1 + math.sqrt(2))


def test_ants_take_one_open_link_a_tick():
    model = Ants(rng=1)
    home, food = model.grid[2, 11], model.grid[38, 11]
    for _ in range(200):
        before = model.agents.get("cell")
        model.step()
        for ant, cell in zip(model.agents, before, strict=True):
            assert ant.cell in cell.neighborhood or (ant.cell is home and food in cell.neighborhood)


def test_loops_are_erased_before_the_automata_learn():
    class Scripted(Ant):
        path = iter([1, 2, 0, 1, 4, 1, 3])

        def step(self):
            self.cell = self.model.grid[next(self.path)]

    graph = nx.Graph([(0, 1), (1, 2), (2, 0), (1, 3), (1, 4)])
    model = learned(7, network=graph, nest=0, food=3, ants=1, agent_class=Scripted)
    assert (model.trips, model.best_cost) == (1, 2)
    assert model.policy(0) == pytest.approx({1: 0.55, 2: 0.45})
    assert model.policy(1) == pytest.approx({0: 0.225, 2: 0.225, 3: 0.325, 4: 0.225})
    assert model.policy(2) == {0: 0.5, 1: 0.5}


def test_a_carried_ant_teaches_nothing():
    model = Ants(network=nx.path_graph(5), nest=0, food=4, ants=1, rng=1)
    (ant,) = model.agents
    ant.cell = model.grid[3]
    ant.cell = model.grid[4]
    assert (model.trips, model.best_cost, model.policy(3)) == (1, None, {2: 0.5, 4: 0.5})


def test_nodes_go_by_id_and_then_by_unique_label():
    graph = nx.path_graph(5)
    nx.set_node_attributes(graph, {0: "3", 1: "Oslo", 2: "twin", 4: "twin"}, "label")
    params = Ants(network=graph, nest="3", food="oslo").params
    assert (params.nest, params.food, params.weight) == (3, 1, "hops")
    with pytest.raises(InputError, match=r"2 nodes have the label 'twin'.* 2, 4"):
        Ants(network=graph, nest="twin")


def test_routes_do_not_cross_zones(write):
    rows = "".join(f"{a} {b} 1 1 {time} ;\n" for a, b, time in [(1, 2, 1), (2, 3, 1), (1, 4, 5), (4, 3, 5)])
    network = write("a_net.tntp", f"<NUMBER OF LINKS> 4\n<FIRST THRU NODE> 4\n{rows}")
    assert learned(1000, network=network, nest=1, food=3).policy_cost == 10


@pytest.mark.parametrize("name", ["Abilene.graphml", "Geant2012.graphml", "Cogentco.graphml"])
def test_real_networks_with_default_settings(data, name):
    graph, draw = nx.Graph(nx.read_graphml(data / "networks" / name)), random.Random(name)
    for seed in range(3):
        nest, food = draw.sample(list(graph), 2)
        model = learned(network=data / "networks" / name, nest=nest, food=food, rng=seed)
        assert model.policy_cost == nx.shortest_path_length(graph, nest, food)


@pytest.mark.parametrize("name", ["Abilene.gml", "Eunetworks.gml", "germany50.txt"])
def test_real_networks_in_kilometres_between_default_ends(data, name):
    model = learned(network=data / "networks" / name, weight="km")
    assert model.policy_cost == model.optimal_cost > 500


@pytest.mark.parametrize("name", ["arena", "maze-32-32-2", "room-32-32-4", "den312d"])
def test_real_maps_against_their_published_lengths(data, name):
    (scenarios,) = (data / "maps").glob(f"{name}*.scen")
    for line in itertools.islice(scenarios.read_text().splitlines(), 1, None, 150):
        *_, x0, y0, x1, y1, length = line.split()
        model = Ants(map=data / "maps" / f"{name}.map", nest=f"{x0},{y0}", food=f"{x1},{y1}", rng=1)
        assert model.optimal_cost == pytest.approx(float(length), rel=1e-5)
    model.run()
    assert model.policy_cost == model.optimal_cost
