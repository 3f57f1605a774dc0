import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from abm import registry

CLAIMS = '''
import pathlib, time
from abm.experiments.claims import *

HOSTILE = r"<script>alert(1)</script> $\\oops$"

@experiment(seconds=2)
def tosses():
    """Tosses of <b>a coin</b>.

    Even seeds give heads.
    """
    heads = share([seed % 2 == 0 for seed in seeds(10)])
    yield Claim("fair", HOSTILE, 0.5, heads, near(0.5, within=0.1))
    yield Claim(HOSTILE, "a source", "always heads", heads, at_least(0.9), if_differs=HOSTILE)
    yield Claim("missing", "a source", 1, mean([1, float("nan")]), at_most(2))
    yield Claim("first seed", "a source", 0, exact(seeds(1)[0]), near(0, within=0))
    yield Plot(HOSTILE, HOSTILE, HOSTILE, {HOSTILE: {HOSTILE: heads}, "theirs": {HOSTILE: 0.5}})
    yield Plot("Over time", "tick", "heads", {"ours": {1: heads, 10: heads}, "theirs": {1: 0.5}}, log_x=True)

@experiment(seconds=1, needs=["count.txt"])
def counted(file):
    yield Claim("count", "a source", 7, exact(int(file.read_text())), near(7, within=0), calibrated="We chose.")

@experiment(seconds=1, needs=["absent.txt"])
def unfed(file):
    yield from ()

@experiment(seconds=1)
def broken():
    yield 1 / 0

@experiment(seconds=0)
def endless():
    pathlib.Path("begun").touch()
    yield time.sleep(600)
'''


@pytest.fixture
def coin(tmp_path, monkeypatch):
    """Another package, which registers a model and has claims beside it."""
    files = {
        "coins/__init__.py": "class Coin: ...",
        "coins/claims.py": CLAIMS,
        "coins-1.dist-info/METADATA": "Name: coins\nVersion: 1",
        "coins-1.dist-info/entry_points.txt": "[abm.models]\ncoin = coins:Coin",
        "data/Count.TXT": "7",
    }
    for name, text in files.items():
        (tmp_path / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "site" / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path / "site")
    registry.registered.cache_clear()
    yield tmp_path / "site"
    registry.registered.cache_clear()
    for module in ("coins", "coins.claims"):
        sys.modules.pop(module, None)


def test_another_packages_claims_are_run_judged_and_reported(abm_command, coin):
    names = [f"coin.{name}" for name in ("tosses", "counted", "unfed", "broken")]
    done = abm_command("reproduce", *names, "--json", "--data", coin, "--seed", 2, "--workers", 1)
    found = json.loads(done.out)
    assert done.status == 1
    assert [(claim["published"], claim["measured"], claim["verdict"]) for claim in found["claims"]] == [
        (0.5, 0.5, "reproduced"),
        ("always heads", 0.5, "differs"),
        (1, None, "differs"),
        (0, 2_000_000, "differs"),
        (7, 7, "calibrated"),
    ]
    assert found["claims"][0]["name"] == "coin: fair"
    unfed, broken = (entry["reason"] for entry in found["not_run"])
    assert "absent.txt" in unfed and "ZeroDivisionError" in broken

    page = Path("reproduction/report.html").read_text("utf-8")
    assert "<script" not in page and "<b>a coin" not in page and "&lt;script&gt;alert(1)" in page
    assert page.count("data:image/svg+xml") == 2 and "http://" not in page and "https://" not in page
    assert "within 10 percentage points of 50%" in page and "23.66% to 76.34%" in page and "absent.txt" in page


def test_nothing_is_overwritten_unasked(abm_command, coin):
    assert "Give the folder that holds it as --data" in abm_command("reproduce", "coin.unfed").out
    (report := Path("reproduction/report.html")).write_text("mine")
    assert "reproduction-2" in abm_command("reproduce", "coin.unfed").out
    refused = abm_command("reproduce", "coin.unfed", "--out", "reproduction")
    assert (refused.status, report.read_text()) == (2, "mine")
    assert abm_command("reproduce", "coin.unfed", "--out", "reproduction", "--force").status == 0
    assert "Not run" in report.read_text("utf-8")


def test_the_list_names_a_models_experiments(abm_command, coin):
    lines = abm_command("reproduce", "COIN", "--list").out.splitlines()
    assert [line.split()[0] for line in lines][:2] == ["coin.tosses", "coin.counted"]
    assert len(lines) == 5 and lines[1].endswith("(needs count.txt)")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("bandt", "Did you mean 'bandit'"),
        ("bandit.tsetln", "Did you mean 'bandit.tsetlin'"),
        ("bandit --data nowhere", "--data: there is no folder"),
        ("bandit --seed 1e12", "--seed: must be at most"),
        ("bandit --out file", "--out: cannot write"),
    ],
)
def test_bad_input_is_named(abm_command, write, words, cause):
    write("file", "")
    done = abm_command("reproduce", *words.split())
    assert done.status == 2 and cause in done.err


@pytest.mark.exhaustive
def test_ctrl_c_keeps_what_was_finished(coin, tmp_path):
    command = [sys.executable, "-m", "abm", "reproduce", "coin.tosses", "coin.endless", "--json", "--workers", "1"]
    environment = os.environ | {"PYTHONPATH": str(coin)}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE) as process:
        while not (tmp_path / "begun").exists() and process.poll() is None:
            time.sleep(0.1)
        time.sleep(1)  # for the first result to arrive
        workers = psutil.Process(process.pid).children()
        process.send_signal(signal.SIGINT)
        found = json.loads(process.communicate(timeout=120)[0])
    assert (process.returncode, len(found["claims"])) == (130, 4)
    assert found["not_run"] == [{"experiment": "coin.endless", "reason": "The command was interrupted."}]
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in psutil.wait_procs(workers, timeout=5)[1])
