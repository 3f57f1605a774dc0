"""An option that takes a file also takes the array, graph or DataFrame, with the same result."""

import io
import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import abm
from abm import InputError
from abm.experiments.record import text_of
from abm.models import AdHoc, Ants, Colonies, Game, Markov, Tsp
from abm.models.markov import from_arrays

LINKS = "source,target,minutes\n0,1,1\n1,2,1.5\n0,2,9\n2,3,1"
MATRIX = np.array([[0, 1, 9, 0], [1, 0, 1.5, 0], [9, 1.5, 0, 1], [0, 0, 1, 0]])
WALLS = np.array([[0, 1, 0], [0, 1, 0], [0, 0, 0]])
STOPS = "stop,x,y\nA,0,0\nB,4,3\nC,4,0\nD,0,3"
APART = np.array([[0, 5, 4, 3], [5, 0, 3, 4], [4, 3, 0, 5], [3, 4, 5, 0]])


def frame(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


@pytest.mark.parametrize(
    "network",
    [
        frame(LINKS),
        frame(LINKS, index_col=[0, 1]),
        frame(LINKS).to_numpy(),
        [(0, 1, 1), (1, 2, 1.5), (0, 2, 9), (2, 3, 1)],
        nx.from_pandas_edgelist(frame(LINKS), edge_attr=True),
        MATRIX,
        np.where(MATRIX, MATRIX, np.inf),
        np.triu(MATRIX),
        pd.DataFrame(MATRIX),
        sparse.csr_array(MATRIX),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_network(network):
    model = Ants(network=network, nest=0, food=3)
    assert (model.optimal_cost, model.places.nodes) == (3.5, [0, 1, 2, 3])


def test_a_matrix_names_its_nodes_and_may_be_one_way():
    network = pd.DataFrame([[0, 1, 0], [0, 0, 1], [1, 0, 0]], list("abc"), list("abc"))[list("cab")]
    assert Ants(network=network, nest="a", food="c").optimal_cost == 2
    with pytest.raises(InputError, match="could be a matrix or a list of links"):
        Ants(network=[(0, 1, 1), (1, 2, 1), (0, 2, 9)])


@pytest.mark.parametrize(
    "given", [WALLS, WALLS == 1, WALLS * 1.0, WALLS.tolist(), pd.DataFrame(WALLS), [".#.", ".#.", "..."]]
)
def test_a_map(given):
    assert Ants(map=given, nest=(0, 0), food=(2, 0)).optimal_cost == 6
    assert AdHoc(map=given).places.closed.tolist() == (WALLS != 0).ravel().tolist()


def test_trips_and_colonies(write):
    pairs, matrix = "origin,destination,trips\n0,3,6\n2,1,2.5", np.zeros((4, 4))
    matrix[0, 3], matrix[2, 1] = 6, 2.5
    for trips in (frame(pairs), write("od.csv", pairs), matrix, write("od2.csv", pd.DataFrame(matrix).to_csv())):
        plan = Colonies(network=MATRIX, trips=trips, ants=10).plan
        assert plan.pairs[["nest", "food", "trips"]].tolist() == [(2, 1, 2.5), (0, 3, 6)]
    plan = Colonies(network=frame(LINKS), colonies=frame("name,nest,size,minutes,congestion\na,1,5,1,\nb,,,2,3")).plan
    assert (plan.names, plan.objectives) == (["a", "b"], [{"minutes": 1}, {"minutes": 2, "congestion": 3}])
    assert (plan.pairs["nest"][0], plan.pairs["ants"].tolist()) == (1, [5, 32])


def test_cities(write):
    named = pd.DataFrame(APART, list("ABCD"), list("ABCD"))
    with_names = [
        frame(STOPS),
        frame(STOPS, index_col=0),
        named,
        named.rename_axis("from")[list("DCBA")],
        nx.from_pandas_adjacency(named),
        write("a.csv", STOPS),
        write("b.csv", named.to_csv()),
        write("c.csv", named.to_csv(index=False)),
        write("d.csv", named.where(np.tri(4, dtype=bool)).to_csv(index_label="stop", sep=";", decimal=",")),
    ]
    for instance in with_names:
        model = Tsp(instance=instance, tour=list("ACBDA"), rng=1)
        model.run(ticks=1)
        assert (model.reference_length, "".join(model.best_stops())) in [(14, "ACBD"), (14, "ADBC")]
    endless = np.where(APART, APART, np.inf)
    np.savetxt(path := write("e.txt", ""), endless)
    for instance in (frame(STOPS)[["x", "y"]].to_numpy(), [(0, 0), (4, 3), (4, 0), (0, 3)], APART, endless, path):
        assert Tsp(instance=instance, tour=np.arange(4)).reference_length == 16
    assert np.isinf(endless.diagonal()).all()


@pytest.mark.parametrize("symmetric", [True, False])
def test_a_tour_takes_no_missing_link(symmetric):
    rng = np.random.default_rng(1)
    for _ in range(5):
        matrix = np.where(rng.random((7, 7)) < 0.6, np.inf, rng.random((7, 7)))
        matrix[ring := rng.permutation(7), np.roll(ring, 1)] = 50
        matrix = np.minimum(matrix, matrix.T) if symmetric else matrix
        tours = np.array([(0, *rest) for rest in itertools.permutations(range(1, 7))])
        model = Tsp(instance=matrix, rng=1)
        model.run(ticks=20)
        assert model.best_length == pytest.approx(matrix[tours, np.roll(tours, -1, axis=1)].sum(axis=1).min())
        assert np.isfinite(model.positions).all()


def test_where_there_is_no_tour_none_is_reported():
    model = Tsp(instance=nx.petersen_graph(), rng=1)
    model.run(ticks=3)
    assert (model.best_length, model.mean_length, model.best_tour(), model.result_files()) == (None, None, None, {})
    with pytest.raises(InputError, match="no tour, because 0 is linked to only one"):
        Tsp(instance=nx.path_graph(4))
    with pytest.raises(InputError, match="needs a link from"):
        Tsp(instance=nx.cycle_graph(4), tour=[0, 2, 1, 3])


def test_a_game_keeps_its_names():
    table = Game(game=pd.DataFrame([[(3, 3), (0, 5)], [(5, 0), 1]], ["C", "D"], ["c", "d"])).table
    assert (table.actions, table.payoffs[1].tolist()) == ((("C", "D"), ("c", "d")), [[5, 0], [1, 1]])


@pytest.mark.parametrize("actions", [2, 3])
def test_pymdptoolboxs_arrays(actions):
    rng = np.random.default_rng(1)
    chances, paid = rng.dirichlet(np.ones(3), (actions, 3)), rng.random((actions, 3, 3))
    mean = (chances * paid).sum(axis=2).T
    for problem in (
        from_arrays(chances, paid, first_axis="action"),
        from_arrays(chances, mean, first_axis="action"),
        from_arrays(list(map(sparse.csr_array, chances)), mean),
    ):
        assert problem.transitions.toarray() == pytest.approx(chances.swapaxes(0, 1).reshape(-1, 3))
        assert problem.mean_reward.ravel() == pytest.approx(mean.ravel())
    with pytest.raises(InputError, match='pymdptoolbox, give from_arrays first_axis="action"'):
        Markov(problem=(chances, mean))


def test_a_decision_problem():
    moves = "state,action,next,probability,reward\ngood,run,good,.9,10\ngood,run,worn,.1,10\nworn,repair,good,1,-20"
    assert Markov(problem=frame(moves + "\nworn,run,worn,1,4")).optimal_reward == pytest.approx(80 / 11)
    assert Markov(problem=(np.ones((1, 2, 1)), [[3, 4]])).optimal_reward == pytest.approx(4)


def test_a_sweep_of_data_resumes_only_with_the_same_data(tmp_path):
    def swept(network, runs):
        settings = {"network": network, "nest": 0, "food": 3}
        return abm.sweep(Ants, settings=settings, runs=runs, ticks=5, seed=1, workers=1, out=tmp_path)

    swept(frame(LINKS), 1)
    assert swept(frame(LINKS), 2)["optimal_cost"].tolist() == [3.5, 3.5]
    with pytest.raises(InputError, match="cannot resume"):
        swept(frame(LINKS.replace("1.5", "2.5")), 3)


@pytest.mark.parametrize(
    "form", [np.array, sparse.csr_array, nx.from_numpy_array, lambda cells: pd.DataFrame(cells, [0] * len(cells))]
)
def test_data_that_differs_in_one_cell_is_stored_under_another_name(form):
    cells, other = np.ones((2, 101, 101))
    other[50, 50] += 1e-12
    assert text_of(form(cells)) == text_of(form(cells.copy())) != text_of(form(other))
    assert len(text_of(form(cells))) < 30
