"""Whatever ends a sweep or a run, the work that was done is kept."""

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

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
STALLS = """
import os, pathlib, signal, time
import mesa

class Stalls(mesa.Model):
    def __init__(self, at=0, then="none", rng=None):
        super().__init__(rng=rng)
        self.at, self.then = at, then
        self.datacollector = mesa.DataCollector({"steps": "steps"})

    def step(self):
        if self.steps == self.at and not os.path.exists("mended"):
            if self.then == "raise":
                raise ZeroDivisionError
            if self.then.startswith("SIG"):
                signal.raise_signal(getattr(signal, self.then))
            while self.then == "hang":
                time.sleep(1)
        self.datacollector.collect(self)
"""


@pytest.fixture
def stalls(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("stalls.py", STALLS)
    return ["stalls.py:Stalls", "--ticks", "9", "--every", "1", "--out", "out"]


QUICK_THEN_SLOW = ["--vary", "at=11,12,13,14,6"]


def stored():
    """How many runs, and how many rows of series."""
    return tuple(map(len, abm.load("out"))) if Path("out/experiment.json").exists() else (0, 0)


@posix_only
@pytest.mark.parametrize("blow", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_keeps_the_finished_runs_and_the_series_under_way(stalls, abm_command, blow):
    words = ["sweep", *stalls, *QUICK_THEN_SLOW, "--then", blow, "--workers", 1]
    handler = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests may be under nohup
    try:
        assert (abm_command(*words).status, stored()) == (130, (4, 4 * 9 + 5))
    finally:
        signal.signal(signal.SIGHUP, handler)
    Path("mended").touch()
    assert abm_command(*words).status == 0
    assert pd.read_parquet("out/series")["steps"].tolist() == list(range(1, 10)) * 5


@posix_only
def test_under_nohup_a_run_outlives_its_terminal(stalls, abm_command):
    handler = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        assert abm_command("run", *stalls, "--at", 6, "--then", "SIGHUP").status == 0
    finally:
        signal.signal(signal.SIGHUP, handler)


def test_a_run_that_raises_keeps_its_settings_and_its_series(stalls, abm_command):
    with pytest.raises(ZeroDivisionError):
        abm_command("run", *stalls, "--at", 6, "--then", "raise", "--seed", 5)
    runs, series = abm.load("out")
    assert json.loads(Path("out/experiment.json").read_text())["settings"] == {"at": 6, "then": "raise"}
    assert (runs["seed"][0], runs["error"][0][:17], series["steps"].tolist()) == (
        5,
        "ZeroDivisionError",
        [1, 2, 3, 4, 5],
    )


@posix_only
@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["sweep", *QUICK_THEN_SLOW, "--workers", "2"], (4, 41)),
        pytest.param(["sweep", *QUICK_THEN_SLOW, "--workers", "1"], (4, 41), marks=pytest.mark.exhaustive),
        pytest.param(["run", "--at", "6"], (0, 5), marks=pytest.mark.exhaustive),
    ],
)
def test_work_reaches_the_disk_while_a_tick_hangs(stalls, words, expected):
    with subprocess.Popen([sys.executable, "-m", "abm", words[0], *stalls, *words[1:], "--then", "hang"]) as process:
        try:
            wait_for(lambda: stored() == expected)
            children = psutil.Process(process.pid).children(recursive=True)
        finally:
            process.kill()
    wait_for(lambda: not any(map(alive, children)))
    assert stored() == expected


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
        patch.setattr("abm.experiments.writer.MOST_ROWS_HELD", 1)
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
@pytest.mark.exhaustive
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
