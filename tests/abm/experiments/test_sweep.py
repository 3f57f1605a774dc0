import json
import random
import runpy
from pathlib import Path

import mesa
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import abm
from abm import registry
from abm.formats.experiment_file import read_cases
from abm.learners import QLearning, RewardInaction
from abm.models import AdHoc, Ants

QUICK = {"ticks": 3, "seed": 1, "workers": 1}


def test_each_row_is_repeated_by_abm_run_and_replicates_differ(abm_command):
    grid = ["--vary", "learner=lri,q", "--vary", "learner.rate=0.5,0.1", "--vary", "nest=[3,4],[5,6]"]
    assert (
        abm_command(
            "sweep", "ants", *grid, "--ants", 5, "--runs", 2, "--ticks", 9000, "--workers", 1, "--out", "out"
        ).status
        == 0
    )
    runs = pd.read_parquet("out/runs")
    assert list(runs) == ["learner", "learner.rate", "nest", "run", "seed", "ticks", *Ants.metric_names, "error"]
    assert runs["run"].tolist() == [0] * 8 + [1] * 8  # every setting once, before any twice
    assert runs["seed"].nunique() == 16
    assert runs["seed"].max() < 2**53
    assert runs["trips"].nunique() > 8
    for row in runs.to_dict("records"):
        options = [f"--{name}={row[name]}" for name in ("learner", "learner.rate", "nest", "seed", "ticks")]
        metrics = json.loads(abm_command("run", "ants", "--ants", 5, *options, "--json").out)["metrics"]
        assert metrics == {name: None if pd.isna(row[name]) else row[name] for name in metrics}


def test_a_rows_seed_depends_on_its_own_settings_alone(abm_command, write):
    small = abm.sweep(AdHoc, vary={"slip": [0, 0.5], "nodes": np.array([2])}, runs=2, **QUICK)
    large = abm.sweep("adhoc", vary={"nodes": [4, 2.0], "slip": [0.5, 0.25, 0.0]}, runs=3, **QUICK)
    assert len(small.merge(large)) == len(small)
    write("a.toml", 'model = "adhoc"\nruns = 2\nticks = 3\nseed = 1\n[vary]\nslip = [0, 0.5]')
    abm_command("sweep", "a.toml", "--vary", "nodes=2", "--workers", 1, "--out", "out")
    assert abm.load("out").runs.equals(small)
    other = abm.sweep(AdHoc, vary={"slip": [0, 0.5], "nodes": [2]}, runs=2, **QUICK | {"seed": 2})
    assert not set(other["seed"]) & set(small["seed"])


def test_cases_from_a_table_csv_and_toml_agree(abm_command, write):
    table = pd.DataFrame({"case": ["a", "b"], "learner": ["lri", "q"], "learner.epsilon": [None, 0.5], "nodes": [2, 3]})
    runs = abm.sweep(AdHoc, cases=table, vary={"reach": [1, 2]}, **QUICK)
    assert runs[["case", "reach"]].to_numpy().tolist() == [["a", 1], ["a", 2], ["b", 1], ["b", 2]]
    assert runs["automata"].tolist() == [50, 50, 75, 75]
    files = {
        "plain.csv": "case,learner,learner.epsilon,nodes\na,lri,,2\nb,q,0.5,3",
        "excel.csv": "\ufeffMy cases;;\r\nCase;Learner;Learner.Epsilon;NODES\r\n;;\r\na;lri;;2\r\nb;q;0,5;3\r\n",
        "cases.toml": '[a]\nlearner = "lri"\nnodes = 2\n[b]\nlearner = { name = "q", epsilon = 0.5 }\nnodes = 3',
    }
    for name, text in files.items():
        words = ["--vary", "reach=1,2", "--ticks", 3, "--seed", 1, "--workers", 1, "--out", f"out-{name}"]
        assert abm_command("sweep", "adhoc", "--cases", write(name, text), *words).status == 0
        assert abm.load(f"out-{name}").runs[list(runs)].equals(runs)


@pytest.mark.exhaustive
def test_learners_and_graphs_can_be_varied_as_objects():
    learners, graphs = [RewardInaction(rate=0.3), QLearning(), "random"], [nx.path_graph(3), nx.path_graph(5)]
    runs = abm.sweep(Ants, vary={"learner": learners, "network": graphs}, **QUICK)
    assert runs["learner"].unique().tolist() == ["lri(rate=0.3)", "q", "random"]
    assert runs["optimal_cost"].tolist() == [2, 4] * 3


def test_files_in_an_experiment_are_found_from_its_own_folder(abm_command, tmp_path, root):
    (folder := tmp_path / "study").mkdir()
    (folder / "a.csv").write_text("source,target\na,b\nb,c")
    (folder / "mine.py").write_text((root / "examples" / "urn.py").read_text())
    (folder / "a.toml").write_text('model = "ants"\nticks = 9\n[settings]\nnetwork = "a.csv"\nlearner = "mine.py:Urn"')
    assert abm_command("sweep", "study/a.toml", "--learner.bonus", 2, "--out", "out").status == 0
    assert abm.load("out").runs["optimal_cost"].tolist() == [2]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("adhoc --vary node=2,3", "Did you mean 'nodes'?"),
        ("adhoc --vary slip=0,0.5,7", "(with slip=7)"),
        ("adhoc --vary learner=lri,random --learner.rate 0.1", "(with learner=random)"),
        ("adhoc --vary width=9,3 --vary sink=[1,1],[4,4]", "is off the grid"),
        ("ants --vary nest=[0,0],[10,2]", "is in a wall"),
        ("ants --vary network=absent.csv", "cannot read absent.csv"),
        ("adhoc --vary slip=0.1,0.10", "come up twice"),
        ("adhoc --vary slip=0,1 --slip 0", "cannot also be set"),
        ("adhoc --vary seed=1,2", "the sweep's own"),
        ("adhoc --vary slip", "write OPTION=A,B"),
        ("adhoc --runs 1e15", "memory"),
        ("adhoc --agents", "collects no agent variables"),
        ("adhoc --agents wealth", "no agent has"),
        ("mesa.examples:BoltzmannWealth --vary m=1,2", "no such option"),
        ("mesa.examples:BoltzmannWealth --vary n=1,1.5", "(with n=1.5)"),
        ("mesa.examples:PdGrid --vary width=5,wide", "should be a number"),
        ("absent.toml", "cannot read absent.toml"),
    ],
)
def test_bad_input_is_reported_before_anything_is_run_or_written(abm_command, words, cause):
    done = abm_command("sweep", *words.split(), "--out", "out")
    assert done.status == 2
    assert cause in done.err
    assert not Path("out").exists()


def test_a_failed_run_is_recorded_and_tried_again_on_resuming(walk, abm_command):
    words = ["sweep", walk, "--vary", "fault=raise,none", "--runs", 2, "--ticks", 3, "--every", 1, "--workers", 1]
    words += ["--out", "out"]
    done = abm_command(*words)
    runs = pd.read_parquet("out/runs")
    assert (done.status, runs["error"].notna().tolist(), runs["age"].isna().tolist()) == (1, *[[True, False] * 2] * 2)
    assert "2 runs failed" in done.err
    assert runs["error"][0].startswith("ZeroDivisionError: as asked (walk.py, line")
    assert [bool(error) for error in abm.load("out").runs["error"]] == [True, True, False, False]
    Path("mended").touch()
    assert abm_command(*words).status == 0
    assert abm.load("out").runs["age"].tolist() == [2] * 4
    assert pd.read_parquet("out/series")["tick"].tolist() == [1, 2, 3] * 4


@pytest.mark.exhaustive
def test_a_run_that_kills_its_worker_fails_alone(walk):
    with pytest.warns(UserWarning, match="1 runs failed"):
        runs = abm.sweep(walk, vary={"fault": ["none", "exit", "other"]}, **QUICK | {"workers": 2})
    assert runs["error"].fillna("").str.contains("killed its worker").tolist() == [False, True, False]


def test_a_learners_settings_in_brackets_count(abm_command):
    words = [
        "--vary",
        "learner=lri(rate=0.9),lri(rate=0.01)",
        "--runs",
        400,
        "--ticks",
        2000,
        "--workers",
        1,
        "--seed",
        1,
    ]
    assert abm_command("sweep", "bandit", *words, "--out", "out").status == 0
    means = abm.load("out").runs.groupby("learner")["optimal"].mean().to_dict()
    assert means == pytest.approx({"lri(rate=0.9)": 0.751, "lri(rate=0.01)": 1}, abs=0.08)
    done = abm_command("run", "bandit", "--learner", "lri(rate=0.9)", "--ticks", 1, "--json")
    assert json.loads(done.out)["params"]["learner.rate"] == 0.9


class Shop(mesa.Model):
    """Changes a list that it is given, and resets a counter after collecting it."""

    def __init__(self, stock, n=1, N=1, mean=0, rng=None):
        super().__init__(rng=rng)
        self.stock, self.sold, self.batch = stock, 0, len(range(n)) + 10 * N
        self.datacollector = mesa.DataCollector({"left": lambda model: model.stock[0], "sold": "sold"})

    def step(self):
        self.stock[0] -= 1
        self.sold += self.batch
        self.datacollector.collect(self)
        self.sold = 0


def test_runs_share_nothing_and_keep_the_models_own_last_row(abm_command, write):
    cases = pd.DataFrame({"n": [2, None], "N": [None, 3]})
    runs = abm.sweep(Shop, stock=[100], cases=cases, vary={"mean": [0]}, runs=2, out="out", **QUICK)
    assert runs[["left", "sold"]].to_numpy().tolist() == [[97, 12]] * 2 + [[97, 31]] * 2
    assert "mean (option)" in abm_command("report", "out", "--baseline", "mean=0").out
    assert read_cases(write("a.csv", "N,n\n1,2"), ["n", "N"]) == {"0": {"N": "1", "n": "2"}}


class Careless(mesa.Model):
    """Takes no seed, draws from global generators, stops by itself, and names a metric like its option."""

    def __init__(self, size):
        super().__init__()
        self.luck = self.random.random() + random.random()
        self.datacollector = mesa.DataCollector(
            {"luck": "luck", "size": lambda _: size, "word": lambda _: "x" * size or 0}
        )

    def step(self):
        self.running = False


def test_a_careless_model_is_still_repeatable():
    before = random.getstate()
    first, second = (abm.sweep(Careless, vary={"size": [0, 2]}, runs=2, **QUICK) for _ in range(2))
    assert first.equals(second)
    assert random.getstate() == before
    assert first["luck"].nunique() == 4
    assert first[["ticks", "size_metric", "word"]].to_numpy().tolist() == [[1, 0, "0"]] * 2 + [[1, 2, "xx"]] * 2


@pytest.mark.parametrize(("name", "settings"), [("kinship_grid", 9), ("kinship_initial_shares", 5)])
def test_the_example_experiments_run(abm_command, root, name, settings):
    quick = ["--runs", 1, "--ticks", 60, "--capacity", 100, "--workers", 1, "--out", "out"]
    assert abm_command("sweep", root / "examples" / f"{name}.toml", *quick).status == 0
    assert abm.load("out").runs["altruist_share"].count() == settings


def test_sobol_indices_of_the_example(root):
    indices = runpy.run_path(str(root / "examples" / "sensitivity.py"))["sobol_indices"](samples=32, workers=1)
    assert indices["slip"] > 0.5 > abs(indices["learner.rate"])


@pytest.mark.parametrize("agents", [False, ["energy"]])
def test_what_is_read_from_the_arrays_is_what_mesas_collector_sees(agents, root, tmp_path):
    wolf_sheep = registry.load(f"{root / 'examples' / 'wolf_sheep.py'}:WolfSheep")
    options = {"initial_sheep": 9, "initial_wolves": 9, "grass": False}  # so all die before the end
    runs = abm.sweep(wolf_sheep, ticks=500, every=3, agents=agents, workers=1, seed=1, out=tmp_path, **options)

    model = wolf_sheep(rng=int(runs.seed[0]), ticks_per_step=3, **options)
    model.datacollector = collector = mesa.DataCollector(model.datacollector.model_reporters, {"energy": "energy"})
    collector.collect(model)
    model.run(500)
    expected = collector.get_model_vars_dataframe()
    assert abm.load_table(tmp_path, "series")[list(expected)].to_numpy().tolist() == expected.to_numpy().tolist()
    if agents:
        stored, expected = abm.load_table(tmp_path, "agents"), collector.get_agent_vars_dataframe().reset_index()
        assert stored[["agent", "energy"]].to_numpy().tolist() == expected[["AgentID", "energy"]].to_numpy().tolist()


@pytest.mark.parametrize("steps", [False, True])
def test_reporters_that_a_subclass_of_our_models_adds_are_stored_as_collected(steps):
    class Watched(AdHoc):
        count = 3

        def __init__(self, **options):
            super().__init__(**options)
            self.datacollector = mesa.DataCollector({"count": "count"})

    class Resetting(Watched):
        def step(self):
            self.count = 3
            super().step()
            self.count = 0

    assert abm.sweep(Resetting if steps else Watched, **QUICK)["count"].tolist() == [3]
