import csv
import itertools
import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from abm import InputError
from abm.formats.tsplib import read_tour
from abm.models import Tsp
from abm.models.tsp import distances


def explicit(matrix, layout="FULL_MATRIX", count=None):
    weights = " ".join(map(repr, np.ravel(matrix).tolist()))
    header = f"DIMENSION: {count or len(matrix)}\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout}"
    return f"{header}\nEDGE_WEIGHT_SECTION\n{weights}\nEOF\n"


def placed(measure, *points, count=None):
    rows = "".join(f"{city} {' '.join(map(str, point))}\n" for city, point in enumerate(points, 1))
    return f"DIMENSION : {count or len(points)}\nEDGE_WEIGHT_TYPE : {measure}\nNODE_COORD_SECTION\n{rows}"


def after(ticks, **options):
    model = Tsp(**{"rng": 1} | options)
    model.run(ticks)
    return model


def length(matrix, tour):
    return sum(matrix[a - 1][b - 1] for a, b in zip(tour, [*tour[1:], tour[0]], strict=True))


def test_real_files_load_and_their_tours_measure_the_published_optima(data):
    rows = csv.DictReader((data / "tsplib" / "optima.csv").read_text().splitlines())
    optima, measured = {row["name"]: int(row["optimum"]) for row in rows}, 0
    for instance in (data / "tsplib").glob("*.*tsp"):
        tour = instance.with_suffix(".opt.tour")
        model = after(3, instance=instance, tour=tour if tour.exists() else None)
        assert optima[instance.stem] <= model.best_length < 1.1 * optima[instance.stem]
        assert model.reference_length == (optima[instance.stem] if tour.exists() else None)
        measured += tour.exists()
    assert measured >= 9


@pytest.mark.parametrize(
    ("measure", "point", "distance"),
    [
        ("EUC_2D", (1.5, 2), 3),  # 2.5 rounds up
        ("CEIL_2D", (1, 1), 2),
        ("ATT", (30, 10), 10),
        ("ATT", (30, 11), 11),
        ("MAN_2D", (1.4, -2.4), 4),
        ("MAX_2D", (1.4, -2.4), 2),
        ("EUC_3D", (2, 3, 6), 7),
        ("MAN_3D", (2, 3, 6), 11),
        ("MAX_3D", (2, 3, 6), 6),
        ("GEO", (0, -1.30), 167),  # a degree and a half of the equator is 166.99 km
    ],
)
def test_weight_types(write, measure, point, distance):
    assert Tsp(instance=write("a.tsp", placed(measure, [0] * len(point), point))).length_of([1, 2]) == 2 * distance


@pytest.mark.parametrize(
    ("layouts", "weights"),
    [
        ("UPPER_ROW LOWER_COL", [1, 2, 3, 4, 5, 6]),
        ("LOWER_ROW UPPER_COL", [1, 2, 4, 3, 5, 6]),
        ("UPPER_DIAG_ROW LOWER_DIAG_COL", [0, 1, 2, 3, 0, 4, 5, 0, 6, 0]),
        ("LOWER_DIAG_ROW UPPER_DIAG_COL", [0, 1, 0, 2, 4, 0, 3, 5, 6, 0]),
    ],
)
def test_matrix_layouts(write, layouts, weights):
    for layout in layouts.split():
        matrix = Tsp(instance=write("a.tsp", explicit(weights, layout, 4))).cities.matrix
        assert matrix.tolist() == [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0,0\n1.5,2\n", 5),
        ("Stops\n\nY;Name;X\r\n0;a;0\r\n2;b;1,5\r\n", 5),
        ("city,lon,lat\nPole,0,90\nQuito,-78,0\n", math.pi * 6371),
    ],
)
def test_tables_of_points(write, text, expected):
    assert after(1, instance=write("a.csv", text)).best_length == pytest.approx(expected)


@pytest.mark.parametrize("method", ["automata", "mmas", "acs"])
@pytest.mark.parametrize("scale", [0, 1e-9, 1, 1e9])
def test_small_instances_are_solved_at_any_scale(write, method, scale):
    for seed, symmetric in itertools.product(range(3), (True, False)):
        matrix = np.random.default_rng(seed).integers(0, 6, (7, 7)) * scale  # many ties and zeros
        matrix = np.minimum(matrix, matrix.T) if symmetric else matrix
        model = after(30, instance=write("a.tsp", explicit(matrix)), method=method)
        exact = min(length(matrix, (1, *rest)) for rest in itertools.permutations(range(2, 8)))
        assert model.best_length == pytest.approx(exact, rel=1e-12, abs=0)
        assert length(matrix, model.best_tour()) == pytest.approx(exact, rel=1e-12, abs=0)
        assert np.isfinite(model.chances()).all()


@settings(max_examples=150)
@given(st.integers(2, 30), st.integers(0, 2**32), st.booleans(), st.sampled_from(["2opt", "3opt"]), st.integers(1, 9))
def test_local_search_keeps_a_tour_and_never_lengthens_it(tmp_path_factory, count, seed, symmetric, search, neighbours):
    matrix = np.random.default_rng(seed).integers(0, 20, (count, count))
    matrix = matrix + matrix.T if symmetric else matrix
    (instance := tmp_path_factory.getbasetemp() / "random.tsp").write_text(explicit(matrix))
    options = {"instance": instance, "rng": seed, "ants": 1, "neighbours": neighbours}
    built, improved = (after(1, local_search=name, **options) for name in ("none", search))
    assert sorted(improved.best_tour()) == list(range(1, count + 1))
    assert improved.best_length == length(matrix, improved.best_tour()) <= built.best_length


@pytest.mark.parametrize("search", ["2opt", "3opt"])
def test_local_search_untangles_a_circle(write, search):
    turns = np.random.default_rng(1).permutation(15) * 2 * np.pi / 15
    instance = write("a.csv", "".join(f"{math.cos(turn)},{math.sin(turn)}\n" for turn in turns))
    model = after(1, instance=instance, local_search=search, beta=0, ants=1)
    assert model.best_length == pytest.approx(30 * math.sin(math.pi / 15))


@pytest.mark.parametrize("method", ["automata", "mmas", "acs"])
def test_learning_shortens_the_usual_tour(method):
    first, last = (after(ticks, method=method, local_search="none", beta=1) for ticks in (1, None))
    assert last.mean_length < 0.95 * first.mean_length
    assert last.best_length < 1.05 * after(20).best_length


def test_large_instances_need_no_matrix_and_may_repeat_cities(write):
    points = np.random.default_rng(1).integers(0, 30, (distances.MOST_TABULATED + 1, 2))
    model = after(1, instance=write("a.tsp", placed("EUC_2D", *points)), ants=2)
    assert isinstance(model.atlas.distances, distances.Computed)
    visited = points[np.array(model.best_tour()) - 1]
    assert len(set(model.best_tour())) == len(points)
    assert model.best_length == np.rint(np.hypot(*(visited - np.roll(visited, 1, axis=0)).T)).sum()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (placed("EUC_2D", (0, 0), (1, 1), count=3), "DIMENSION of 3 cities but lists 2"),
        (placed("EUC_2D", (0, 0), (1, 1), (2, 2), count=2), "DIMENSION of 2 cities but lists 3"),
        (placed("EUC_2D", (0, 0), (1, "nan")), "line 5"),
        (placed("EUC_2D", (0, 0), (1,)), "line 5"),
        (placed("XRAY1", (0, 0), (1, 1)), "EDGE_WEIGHT_TYPE"),
        (placed("EUC_2D", (0, 0)), "at least 2"),
        (explicit([[0, 1], [1, 0]], count=3), "9 weights"),
        (explicit([[0, -1], [1, 0]]), "negative"),
        ("x,y\n1,2\n3,four\n", "line 3"),
        ("name,x,y\na,1,2\nb,3,4\nTotal,4,6\n", "summary"),
        ("1,2,3\n4,5,6\n", "header"),
    ],
)
def test_bad_instances_exit_2_with_the_cause(abm_command, write, text, cause):
    result = abm_command("run", "tsp", "--instance", write("bad.tsp", text))
    assert result.status == 2
    assert cause in result.err


def test_a_tour_of_other_cities_is_refused(write):
    with pytest.raises(InputError, match="tour: a tour lists each"):
        Tsp(cities=3, tour=write("a.tour", "TOUR_SECTION\n1 2 4 -1"))


def test_a_timed_run_stores_its_tour_and_is_repeated_by_its_ticks(abm_command, tmp_path):
    timed = json.loads(abm_command("run", "tsp", "--seconds", 0.1, "--seed", 3, "--out", "out", "--json").out)
    assert timed == json.loads(abm_command("run", "tsp", "--ticks", timed["ticks"], "--seed", 3, "--json").out)
    assert Tsp(rng=3).length_of(read_tour(tmp_path / "out" / "best.tour")) == timed["metrics"]["best_length"]
    refused = abm_command("sweep", "tsp", "--seconds", 1, "--out", "other")
    assert (refused.status, "--ticks" in refused.err) == (2, True)
