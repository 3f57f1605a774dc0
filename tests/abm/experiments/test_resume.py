import contextlib
import os
import re
import shutil
import sqlite3
import sys
from pathlib import Path

import pandas as pd
import pytest

import abm
from abm.experiments import store
from abm.experiments.definitions import Definitions
from abm.experiments.resuming import Replays
from abm.experiments.statistics import Study

FIRST = {"vary": {"walkers": [1, 2]}, "notes": "notes.txt", "runs": 2, "ticks": 3, "every": 2, "workers": 1}


@pytest.fixture
def started(walk, write):
    write("notes.txt", "some")
    return abm.sweep(walk, **FIRST, out="out")


def test_added_values_and_runs_are_all_that_is_computed(walk, started, contents):
    before, more = contents(Path("out/runs")), FIRST | {"vary": {"walkers": [5, 2, 1]}, "runs": 3}
    extended = abm.sweep(walk, **more, out="out")
    assert before.items() <= contents(Path("out/runs")).items()
    assert extended.equals(abm.sweep(walk, **more, seed=started.attrs["seed"], out="fresh"))
    assert abm.load("out").series.equals(abm.load("fresh").series)


def test_added_cases_may_widen_the_columns(walk):
    quick, cases = {"ticks": 1, "workers": 1, "out": "out"}, {"a": {"delay": 0}}
    abm.sweep(walk, cases=cases, **quick)
    abm.sweep(walk, cases=cases | {"b": {"delay": 0.001, "walkers": 4}}, **quick)
    runs = pd.read_parquet("out/runs").sort_values("case")
    assert runs[["delay", "walkers"]].fillna(-1).to_numpy().tolist() == [[0, -1], [0.001, 4]]


def edit(name, old, new):
    Path(name).write_text(Path(name).read_text().replace(old, new))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"ticks": 4}, "ticks was 3, and is now 4"),
        ({"seed": 5}, "seed was"),
        ({"every": None}, "every was 2"),
        ({"delay": 0.1}, "delay was not set"),
        ({"runs": 1}, "2 runs of each"),
        ({"vary": {"walkers": [2, 3]}}, "the value 1 of walkers has been left out"),
        ({"vary": {"walkers": [1, 2], "fault": ["a"]}}, "it varies walkers"),
        ({"cases": {"a": {}}}, "it has no cases"),
        (lambda: edit("notes.txt", "some", "same"), "the file notes.txt has changed"),
        (lambda: edit("walk.py", "STRIDE = 1", "STRIDE = 2"), "the code of walk.* has changed"),
        (lambda: edit("out/experiment.json", '"learning-abm": "', '"learning-abm": "old'), "version of learning-abm"),
    ],
)
def test_any_other_change_is_refused_and_touches_nothing(walk, started, contents, change, reason):
    options = FIRST | ((change() if callable(change) else change) or {})
    before = contents(Path("out"))
    with pytest.raises(abm.InputError, match=reason):
        abm.sweep(walk, **options, out="out")
    assert contents(Path("out")) == before


READER = """
import glob, json, os, pathlib, random, sqlite3, contextlib
import mesa, pyarrow.csv
from top import TOP

AT_IMPORT = json.loads(pathlib.Path("early.json").read_text())

def late():
    import late
    return late.VALUE

def query():
    with contextlib.closing(sqlite3.connect("data.db")) as database:
        return database.execute("select value from t").fetchone()[0]

WAYS = dict(
    option=lambda source: pathlib.Path(source).read_text(),
    folder=lambda source: pyarrow.csv.read_csv(f"{source}/deep/c.csv").column_names[0],
    itself=lambda _: pathlib.Path(__file__).with_name("own.txt").read_text(),
    listed=lambda _: len(glob.glob("data/*")),
    late=lambda _: late(),
    top=lambda _: TOP,
    early=lambda _: AT_IMPORT,
    query=lambda _: query(),
    c=lambda _: pyarrow.csv.read_csv("data/deep/c.csv").column_names[0],
    environment=lambda _: os.environ["ABM_TEST_VALUE"],
    scratch=lambda _: pyarrow.csv.write_csv(pyarrow.table({str(random.random()): [1]}), "scratch.csv")
    or pathlib.Path("scratch.csv").read_text().split('"')[1],
    clock=lambda _: int.from_bytes(os.urandom(4)),
)

class Reader(mesa.Model):
    def __init__(self, way="top", source=None, log=None, rng=None):
        super().__init__(rng=rng)
        self.way, self.source, self.log = way, source, log
        self.datacollector = mesa.DataCollector({"value": "value"})

    def step(self):
        self.value = float(WAYS[self.way](self.source))
        for file in glob.glob(f"{self.log}/*.txt"):
            pathlib.Path(file).write_text(pathlib.Path(file).read_text() + "more")
"""
FILES = {"reader.py": READER, "top.py": "TOP = 1", "late.py": "VALUE = 1", "early.json": "1", "own.txt": "1"}
FILES |= {"named": "1", "data/deep/c.csv": "1\n0\n", "logs/all.txt": ""}


def forget_modules():
    """As a new process would have."""
    for name in ("reader", "reader_", "top", "late"):
        sys.modules.pop(name, None)


@pytest.fixture
def reader(tmp_path, monkeypatch, abm_command):
    """Sweeps a model that gets its one value in any of several ways."""
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    set_in_database(1)
    for path in tmp_path.rglob("*"):
        os.utime(path, (0, 0))  # a file as new as the run might be its own work
    monkeypatch.setenv("ABM_TEST_VALUE", "1")
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def sweep(runs, *words, model="reader.py:Reader"):
        forget_modules()
        return abm_command(
            "sweep", model, *words, "--runs", runs, "--ticks", 1, "--workers", 1, "--out", tmp_path / "out"
        )

    yield sweep
    forget_modules()


def set_in_database(value):
    with contextlib.closing(sqlite3.connect("data.db")) as database:
        database.executescript(f"drop table if exists t; create table t as select {value} as value")


@pytest.mark.parametrize(
    ("words", "change", "reason"),
    [
        ("--way option --source named", "named", "the file named has changed"),
        ("--way folder --source data", "data/deep/c.csv", "the file data has changed"),
        ("--way itself", "own.txt", "the file own.txt has changed"),
        ("--way itself", lambda: Path("own.txt").unlink(), "the file own.txt is gone"),
        ("--way listed", lambda: Path("data/new").touch(), "the file data/ has changed"),
        ("--way late", "late.py", "the code of late.py has changed"),
        ("--way top", "top.py", "the code of top.py has changed"),
        ("--way early", "early.json", "the file early.json has changed"),
        ("--way query", lambda: set_in_database(100), "the file data.db has changed"),
        ("--vary way=top,c", "data/deep/c.csv", "run 0 with way=c now gives other results"),
        ("--way environment", lambda: os.environ.update(ABM_TEST_VALUE="100"), "run 0 now gives other results"),
    ],
)
def test_a_changed_value_is_refused_however_the_model_gets_it(reader, contents, words, change, reason):
    assert [reader(runs, *words.split()).status for runs in (1, 2)] == [0, 0]
    change() if callable(change) else edit(change, "1", "100")
    before, done = contents(Path("out")), reader(4, *words.split())
    assert (done.status, contents(Path("out"))) == (2, before)
    assert reason in done.err


def test_what_runs_write_or_never_read_may_change(reader):
    words = ["--way", "scratch", "--log", "logs"]
    assert reader(1, *words).status == 0
    edit("own.txt", "1", "100")
    assert [reader(runs, *words).status for runs in (2, 3)] == [0, 0]


def test_a_model_that_never_repeats_itself_can_still_resume(reader, caplog):
    assert [reader(runs, "--way", "clock").status for runs in (1, 2)] == [0, 0]
    assert "only its files and code could be checked" in caplog.text


def test_with_no_finished_run_a_model_may_be_mended(reader):
    edit("top.py", "1", "None")
    assert reader(1).status == 1
    edit("top.py", "None", "1")
    assert reader(1).status == 0


def test_a_file_that_changes_in_mid_sweep_stops_it(reader, monkeypatch):
    monkeypatch.setattr(Replays, "consider", lambda *_: edit("own.txt", "1", "100"))  # once a run has ended
    done = reader(3, "--way", "itself")
    assert (done.status, abm.load("out").runs["value"].tolist()) == (2, [1])
    assert "own.txt has changed since the sweep began" in done.err


def test_the_same_content_under_another_path_resumes(reader, tmp_path):
    Path("other").write_text("2")
    reader(1, "--way", "option", "--vary", "source=named,other", "--seed", 1)
    Path("named").rename("data/renamed")
    Path("reader.py").rename("data/reader.py")
    moved = ["--way", "option", "--vary", f"source=data/renamed,{tmp_path / 'other'}"]
    assert [reader(runs, *moved, model="data/reader.py:Reader").status for runs in (2, 3)] == [0, 0]
    runs = abm.load("out").runs
    assert runs[["source", "value"]].to_numpy().tolist() == [["named", 1]] * 3 + [["other", 2]] * 3
    edit("data/renamed", "1", "100")
    assert reader(4, *moved, model="data/reader.py:Reader").status == 2


def test_a_copy_of_a_project_is_judged_by_its_own_files(reader, monkeypatch):
    monkeypatch.setattr("abm.experiments.resuming.LONGEST_REPLAY", 0)  # as if the runs were long
    reader(1, "--way", "itself")
    Path("copy").mkdir()
    for name in ("reader.py", "own.txt"):
        shutil.copy(name, "copy")
    assert reader(2, "--way", "itself", model="copy/reader.py:Reader").status == 0
    edit("copy/own.txt", "1", "100")
    assert "own.txt has changed" in reader(3, "--way", "itself", model="copy/reader.py:Reader").err


def test_our_own_models_files_are_seen_and_may_move(abm_command, write):
    def sweep(runs, file):
        return abm_command(
            "sweep", "ants", "--network", file, "--runs", runs, "--ticks", 9, "--workers", 1, "--out", "o"
        )

    sweep(1, write("a.csv", "source,target,weight\na,b,1\nb,c,1").name)
    Path("a.csv").rename("b.csv")
    assert sweep(2, "b.csv").status == 0
    edit("b.csv", "c,1", "c,100")
    assert sweep(3, "b.csv").status == 2


def test_settings_that_share_their_seeds_are_told_apart(walk):
    options = {"runs": [7, 8], "ticks": 2, "every": 1, "workers": 1, "out": "out"}
    abm.sweep(walk, vary={"notes": [0]}, **options)
    assert len(abm.sweep(walk, vary={"notes": [0.0, None]}, **options)) == 4
    study = Study.read([Path("out")])
    assert (len(study.runs), len(study.series), len(study.over_window(1, 2).runs)) == (4, 8, 4)


NOTEBOOK = """
import dataclasses, enum, functools, threading
import mesa, numpy as np
from random import choice, random
from numpy.random import rand
from scipy.stats import norm

class Mood(enum.Enum):
    GLAD = 1

@dataclasses.dataclass
class Config:
    x: int

@functools.cache
def helper(): return [7, 8, 9][0:2]

config, table, unused = Config(3), {"a": {np.float64(4)}}, 6
share = functools.partial(lambda a, b: a / b, b=5)

class M(mesa.Model):
    _RATE = 2
    @property
    def value(self): return config.x, Mood.GLAD, table, share, helper(), choice, random, rand, norm
"""


def notebook_digests(cell):
    exec(cell + "random(), rand()", notebook := {"__name__": "__main__"})  # the global generators move on
    return Definitions([notebook["M"]]).digests


@pytest.mark.parametrize("old", ["GLAD = 1", "_RATE = 2", "Config(3)", "float64(4)", "b=5", "0:2", "[7"])
def test_all_that_a_notebooks_model_reads_counts_as_its_code(old):
    edited = NOTEBOOK.replace(old, re.sub(r"\d(?=\)?$)", "0", old))
    assert (
        notebook_digests(NOTEBOOK) == notebook_digests(NOTEBOOK.replace("}}, 6", "}}, 0")) != notebook_digests(edited)
    )


def test_code_that_cannot_be_described_runs_but_is_not_resumed(tmp_path):
    cell = "lock = threading.Lock()\nclass M(mesa.Model):\n    def step(self):\n"
    cell += "        with lock: self.datacollector = mesa.DataCollector({'steps': 'steps'})"
    exec(NOTEBOOK + cell, notebook := {"__name__": "__main__"})
    options = {"ticks": 2, "workers": 1, "out": tmp_path}
    assert abm.sweep(notebook["M"], **options)["steps"].tolist() == [2]
    with pytest.raises(abm.InputError, match=r"M\.step may have changed, as it reads a lock"):
        abm.sweep(notebook["M"], **options)


def test_two_sweeps_cannot_write_one_folder(walk, started):
    with store.Store(Path("out")), pytest.raises(abm.InputError, match="another sweep"):
        abm.sweep(walk, **FIRST, out="out")


def test_a_single_runs_folder_is_not_resumed(abm_command):
    abm_command("run", "adhoc", "--ticks", 1, "--out", "out")
    assert "single run" in abm_command("sweep", "adhoc", "--ticks", 1, "--out", "out").err
