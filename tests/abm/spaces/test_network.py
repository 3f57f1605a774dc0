"""Networks whose links come and go, against NetworkX."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import abm

NODE = st.integers(0, 7)


@abm.rule
def survey(state, row, radius, goal, agents):
    for other in state.walkers.near(row, radius):
        agents[other] += 1
    here = state.place[row]
    return abm.distance(state, here, goal), abm.step_toward(state, here, goal)


@abm.rule
def rest(state, row):
    pass


class Walker(abm.Agent):
    rule = rest


class Town(abm.NetworkModel):
    spare_links = 7
    walkers = abm.kind(Walker)
    toll = abm.per_link(0.5, attribute="toll", shown=True)

    def populate(self):
        self.add(Walker, len(self.places), cells=np.arange(len(self.places)))


@given(
    st.integers(0, 999), st.booleans(), st.lists(st.tuples(NODE, NODE, st.booleans(), st.integers(0, 4)), max_size=15)
)
def test_links_their_values_and_distances_follow_every_change(seed, directed, changes):
    graph = nx.gnm_random_graph(8, 8, seed, directed)
    nx.set_edge_attributes(graph, {link: 1.0 + index for index, link in enumerate(graph.edges)}, "toll")
    model = Town(network=graph.copy(), rng=1)
    places, grid = model.places, model.grid
    for one, other, is_wanted, radius in changes:
        if one != other:
            (grid.add_connection if is_wanted else grid.remove_connection)(grid[one], grid[other])
            if is_wanted != graph.has_edge(one, other):
                graph.add_edge(one, other, toll=0.5) if is_wanted else graph.remove_edge(one, other)
        held = zip(places.source, places.target, places.by_link(model.state.toll), strict=True)
        assert sorted(held) == sorted(graph.to_directed().edges(data="toll"))
        assert {cell.coordinate for cell in grid[one].neighborhood} == set(graph[one])

        distance, step = model.call(survey, model.state, one, radius, other, agents := np.zeros(8, int))
        near = nx.single_source_shortest_path_length(graph, one, radius).keys() - {one}
        assert agents.tolist() == [node in near for node in range(8)]
        hops = nx.shortest_path_length(graph, target=other)
        assert distance == hops.get(one, abm.FAR)
        assert step == one if distance in (0, abm.FAR) else hops[step] == distance - 1 and step in graph[one]
    assert model.toll == sum(toll for *_, toll in graph.to_directed().edges(data="toll"))


def test_a_file_gives_the_nodes_their_names_and_the_links_their_values(write):
    model = Town(network=write("roads.csv", "from,to,toll\nBern,Thun,2\nThun,Spiez,3\nThun,Bern,2\nBern,Bern,9\n"))
    assert (model.agents.get("cell")[1].coordinate, model.toll) == ("Thun", 10)
    assert model.details(model.pick(model.places.points[2], 0.01)).title == "Node Spiez"
    assert [len(layer.starts) for layer in model.scene().layers if layer.label == "toll"] == [4]
    with pytest.raises(abm.InputError, match="differ in their toll"):
        Town(network=write("roads.csv", "from,to,toll\nBern,Thun,2\nThun,Bern,5\n"))


def test_more_links_than_there_is_room_for_are_refused():
    graph = nx.Graph([(0, 1, {"toll": 1})])
    graph.add_nodes_from(range(10))
    model = Town(network=graph)
    for other in range(2, 9):
        model.set_link(0, other, True)
    with pytest.raises(abm.InputError, match="spare_links"):
        model.set_link(9, 0, True)
    assert (model.places.degree[[0, 9]] == [8, 0]).all()


def test_a_new_link_starts_as_declared_after_all_values_were_assigned():
    graph = nx.Graph([(0, 1, {"toll": 1.0}), (1, 2, {"toll": 1.0})])
    model = Town(network=graph)
    model.state.toll.values[:] = 9
    model.set_link(0, 2, True)
    assert model.toll == 4 * 9 + 2 * 0.5
