import errno
import json
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest

import abm
from abm.experiments import provenance, store

FIRST = {"vary": {"walkers": [1, 2]}, "notes": "notes.txt", "runs": 2, "ticks": 3, "every": 2, "workers": 1}
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")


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


def test_a_notebooks_objects_and_private_constants_count_as_code():
    cell = "class Config:\n    def __init__(self): self.x = {}\nconfig = Config()\n"
    cell += "class M:\n    _RATE = {}\n    def f(self): return config.x"

    def hashes(*values):
        exec(cell.format(*values), notebook := {"__name__": "__main__"})
        return provenance.Code([notebook["M"]]).hashes

    assert hashes(1, 1) == hashes(1, 1)
    assert hashes(1, 2) != hashes(1, 1)
    exec(cell.format(1, 1), notebook := {"__name__": "__main__"})
    before = provenance.Code([notebook["M"]]).hashes
    notebook["config"].x = 2
    assert provenance.Code([notebook["M"]]).hashes != before


def test_two_sweeps_cannot_write_one_folder(walk, started):
    with store.Store(Path("out")), pytest.raises(abm.InputError, match="another sweep"):
        abm.sweep(walk, **FIRST, out="out")


def test_a_single_runs_folder_is_not_resumed(abm_command):
    abm_command("run", "adhoc", "--ticks", 1, "--out", "out")
    assert "single run" in abm_command("sweep", "adhoc", "--ticks", 1, "--out", "out").err


@pytest.mark.parametrize("writes", range(5))
def test_a_full_disk_loses_nothing_that_cannot_be_resumed(walk, monkeypatch, writes):
    options = {"runs": 40, "ticks": 2, "every": 1, "delay": 0.01, "seed": 1, "workers": 1}
    left, sync = iter(range(writes)), os.fsync

    def filling(descriptor):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        sync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", filling)
        patch.setattr("abm.experiments.runner.MOST_ROWS_HELD", 1)
        with pytest.raises(abm.InputError, match="No space left"):
            abm.sweep(walk, **options, out="out")
    abm.sweep(walk, **options, out="out")
    abm.sweep(walk, **options, out="whole")
    for table in ("runs", "series"):
        assert pd.read_parquet(f"out/{table}").equals(pd.read_parquet(f"whole/{table}"))


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@posix_only
def test_killed_stopped_and_resumed_a_sweep_gives_the_same_table(walk):
    """benchmarks/sweep_kills.py does this twenty times over."""
    words = [
        "--vary",
        "walkers=1,2,3",
        "--delay",
        "0.01",
        "--runs",
        "150",
        "--ticks",
        "4",
        "--every",
        "2",
        "--workers",
        "2",
    ]
    command, draw = [sys.executable, "-m", "abm", "sweep", walk, *words, "--out", "out"], random.Random(1)

    def parts():
        return len(list(Path("out/runs").glob("part-*")))

    for blow, status in ((signal.SIGKILL, -9), (signal.SIGTERM, 130), (signal.SIGINT, 130), ("worker", 0)):
        known = parts()
        with subprocess.Popen(command) as sweep:
            wait_for(lambda known=known: parts() > known)
            time.sleep(draw.uniform(0, 0.3))
            children = psutil.Process(sweep.pid).children(recursive=True)
            if blow == "worker":
                next(child for child in children if "LokyProcess" in " ".join(child.cmdline())).kill()
            else:
                sweep.send_signal(blow)
        assert sweep.returncode == status
        wait_for(lambda children=children: not any(map(alive, children)))
        assert (len(pd.read_parquet("out/runs")) == 450) == (blow == "worker")

    seed = json.loads(Path("out/experiment.json").read_text())["seed"]
    abm.sweep(walk, vary={"walkers": [1, 2, 3]}, runs=150, ticks=4, every=2, seed=seed, workers=1, out="whole")
    for table in ("runs", "series"):
        assert pd.read_parquet(f"out/{table}").equals(pd.read_parquet(f"whole/{table}"))
