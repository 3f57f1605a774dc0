"""Grids, against Mesa's neighbourhoods and NetworkX's distances."""

from pathlib import Path

import cloudpickle
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mesa.discrete_space import HexGrid, OrthogonalMooreGrid, OrthogonalVonNeumannGrid
from scipy import stats

import abm
from abm import registry
from abm.kit import ahead
from abm.kit.options import checked_changes


@abm.rule
def survey(state, row, radius, goal, agents, cells):
    """Marks who and what is near, and returns the distance to the goal and a step toward it."""
    here = state.place[row]
    for other, dx, dy in state.dots.offsets(row, radius):
        x, y = abm.xy(state, here)
        agents[other] += abm.cell_at(state, x + dx, y + dy) == state.place[other]
    for cell in abm.cells_near(state, here, radius):
        cells[0, cell] += 1
    for cell in state.neighbours.row(here):
        cells[1, cell] += 1
    return abm.distance(state, here, goal), abm.step_toward(state, here, goal)


@abm.rule
def rest(state, row):
    pass


class Dot(abm.GridAgent):
    rule = rest


class Board(abm.GridModel):
    dots = abm.kind(Dot)
    scent = abm.per_cell(0.0, spread=0.4, fade=0.1)

    def populate(self):
        self.add(Dot)


SHAPES = {
    OrthogonalVonNeumannGrid: {},
    OrthogonalMooreGrid: {"diagonal": True},
    HexGrid: {"hexagonal": True},
}
BOARDS = {
    (mesas, torus): type("Shaped", (Board,), shape | {"torus": torus})
    for mesas, shape in SHAPES.items()
    for torus in (False, True)
}


def look(model, radius, goal):
    agents, cells = np.zeros(len(model.state.place), int), np.zeros((2, len(model.places)), int)
    return agents, cells, *model.call(survey, model.state, 0, radius, goal, agents, cells)


@settings(max_examples=200)
@given(
    st.sampled_from(list(BOARDS)),
    st.integers(1, 9),
    st.integers(1, 9),
    st.integers(1, 6),
    st.sampled_from([0, 20, 900]),
)
def test_what_is_near_is_as_in_mesa(shape, width, height, radius, others):
    mesas, torus = shape
    if mesas is HexGrid and torus:
        width, height = 2 * width + 2, 2 * height + 2
    model = BOARDS[shape](width=width, height=height, rng=width + 10 * height + 100 * radius)
    model.add(Dot, others)
    places, goal = model.places, int(model.rng.integers(width * height))
    agents, cells, distance, step = look(model, radius, goal)

    theirs = mesas((width, height), torus=torus, random=model.random)
    here = theirs[places.coordinate(model.state.place[0])]
    for found, reach in zip(cells, (radius, 1), strict=True):
        expected = [places.place(cell.coordinate) for cell in here.get_neighborhood(reach)]
        assert found.tolist() == np.bincount(expected, minlength=len(places)).tolist()
    rows = model.living_rows[1:]
    assert (
        agents[rows].tolist()
        == (cells[0][model.state.place[rows]] | (model.state.place[rows] == model.state.place[0])).tolist()
    )
    assert agents.sum() == agents[rows].sum()

    graph = nx.Graph({cell.coordinate: [other.coordinate for other in cell.neighborhood] for cell in theirs})
    hops = nx.shortest_path_length(graph, places.coordinate(goal))
    assert (distance, hops[places.coordinate(step)]) == (hops[here.coordinate], max(distance - 1, 0))


@abm.rule
def list_near(state, row, radius, found):
    """Then it moves, so that the next search depends on lists that were kept."""
    count = 0
    for other in state.dots.near(row, radius):
        found[count] = other
        count += 1
    cell = abm.random_empty_cell(state)
    if cell >= 0:
        abm.move(state, row, cell)
    return count


SINGLES = {shape: type("Single", (board,), {"capacity": 1}) for shape, board in BOARDS.items()}
SIDE = st.sampled_from([1, 2, 4, 5, 8, 9, 22])


@settings(max_examples=200)
@given(st.sampled_from(list(SINGLES)), SIDE, SIDE, st.sampled_from([1, 2, 3, 4, 11]), st.sampled_from([0.3, 0.9, 1]))
def test_with_one_agent_to_a_cell_those_near_are_as_in_mesa(shape, width, height, radius, density):
    mesas, torus = shape
    if mesas is HexGrid and torus:
        width, height = 2 * width + 2, 2 * height + 2
    model = SINGLES[shape](width=width, height=height, rng=width + 10 * height + 100 * radius)
    model.add(Dot, int(density * (width * height - 1)))
    places, found = model.places, np.zeros(width * height, int)
    theirs = nx.Graph({cell: cell.neighborhood.cells for cell in mesas((width, height), torus, random=model.random)})
    cell_at = {places.place(cell.coordinate): cell for cell in theirs}
    for row in model.living_rows[:4].tolist():
        near = nx.single_source_shortest_path_length(theirs, cell_at[model.state.place[row]], radius)
        expected = [other for other in model.living_rows if other != row and cell_at[model.state.place[other]] in near]
        count = model.call(list_near, model.state, row, radius, found)
        assert sorted(found[:count]) == sorted(expected)


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ["Schelling", "Grazing"])
def test_fetching_ahead_changes_no_run(name, monkeypatch):
    model_class = registry.load(f"{Path(__file__).parents[3]}/examples/{name.lower()}.py:{name}")
    fetching = model_class(rng=1, width=400, height=400)
    monkeypatch.setattr(ahead, "HUGE", 10**9)
    plain = model_class(rng=1, width=400, height=400)
    assert plain._schedule.tick is not fetching._schedule.tick
    plain.run(10)
    fetching.run(10)
    assert plain.state.place.tolist() == fetching.state.place.tolist()


@pytest.mark.exhaustive
@given(st.integers(0, 999))
def test_distances_go_round_walls(seed):
    walls = np.random.default_rng(seed).random((6, 7)) < 0.3
    walls[0, 0], walls[1, 1] = False, True
    model = Board(map=walls, rng=seed)
    graph = nx.grid_2d_graph(7, 6).subgraph((x, y) for y, x in np.argwhere(~walls).tolist())
    hops, here = nx.shortest_path_length(graph, (0, 0)), next(iter(model.agents)).xy
    _, cells, distance, step = look(model, 2, 0)
    assert distance == hops.get(here, abm.FAR)
    assert hops.get(model.places.coordinate(step), abm.FAR) == (max(distance - 1, 0) if here in hops else abm.FAR)
    assert not cells[:, walls.ravel()].any()


def test_a_value_spreads_to_the_neighbours_and_fades():
    model = Board(width=4, height=3)
    model.state.scent[:] = expected = np.arange(12.0) ** 2
    links = nx.to_numpy_array(nx.grid_2d_graph(3, 4))
    for _ in range(5):
        expected = 0.9 * (0.6 * expected + 0.4 * links @ (expected / links.sum(axis=1)))
    model.run(5)
    assert model.state.scent == pytest.approx(expected)


@abm.rule
def hop(state, row):
    abm.move(state, row, abm.random_empty_cell(state))


@abm.rule
def push(state, row, cell):
    abm.move(state, row, cell)


class Hopper(abm.GridAgent):
    rule = hop


class Crowded(abm.GridModel):
    capacity, births_per_agent = 1, 0
    hoppers = abm.kind(Hopper)

    def populate(self):
        self.add(Hopper, len(self.places) - 2)


@pytest.mark.exhaustive
@pytest.mark.parametrize("width", [3, 200])  # where a few tries find an empty cell, and where they seldom do
def test_a_cell_never_holds_more_than_its_capacity_and_empty_ones_are_drawn_evenly(width):
    model, lower = Crowded(width=width, height=1, rng=1), 0
    for _ in range(400):
        empty = np.setdiff1d(np.arange(width), model.state.place)
        model.call(hop, model.state, 0)
        assert model.state.place[0] in empty
        lower += int(model.state.place[0] == empty[0])
        model.run(1)
        assert len(set(model.state.place)) == width - 2
    assert stats.binomtest(lower, 400).pvalue > 0.001
    with pytest.raises(abm.InputError, match="room for 2 more"):
        model.add(Hopper, 3)
    (row,) = model.add(Hopper)
    with pytest.raises(abm.InputError, match="cell is full"):
        model.call(push, model.state, row, int(model.state.place[0]))


def test_options_that_are_sent_to_a_sweeps_worker_keep_their_map_and_can_still_change():
    class Own(abm.GridParams):
        pace: abm.Changeable[int] = 1

    sent = cloudpickle.loads(cloudpickle.dumps(Own))
    model = object.__new__(type("Sent", (Board,), {"params_class": sent}))
    model.params = sent(map=np.array([[True, False]]))
    assert model._read_map().shape == (1, 2)
    assert checked_changes(sent(), {}, {"pace": 2}) == {"pace": 2}
