"""The same table, wherever the runs are done."""

import shutil
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import mesa
import numpy as np
import pytest

import abm
from abm.experiments.job import Job
from abm.experiments.measure import Plan
from abm.experiments.parcel import Parcel, _opened

SCRIPT = """
import abm, mesa
from abm.learners import Learner, per_action

BONUS = {bonus}

@abm.rule
def gain(beta):
    return BONUS * beta

class Mine(Learner):
    scale: float = 1.0
    weight = per_action(1.0)

    @abm.rule
    def preferences(self, slot, offered):
        return self.weight.row(slot)

    @abm.rule
    def learn(self, slot, action, outcome, stream):
        self.add(slot, action, self.scale * gain(outcome.beta))

    @abm.rule
    def add(self, slot, action, amount):
        self.weight[slot, action] += amount

class Coin(mesa.Agent):
    def toss(self):
        return self.random.random() < {bias}

class Tosses(mesa.Model):
    def __init__(self, coins=50, rng=None):
        super().__init__(rng=rng)
        Coin.create_agents(self, coins)
        self.datacollector = mesa.DataCollector(dict(heads=lambda model: sum(model.agents.map("toss"))))

print("the script runs")
for name, model, options in [
    ("learner", "adhoc", dict(learner=Mine, width=3, height=3, vary={{"learner.scale": [1, 2]}}, ticks=500)),
    ("model", Tosses, dict(ticks=1)),
]:
    try:
        runs = abm.sweep(model, runs={runs}, seed=1, workers=2, out=name, **options)
        print(runs["error"].count(), runs.equals(abm.sweep(model, runs={runs}, seed=1, workers=1, **options)))
    except abm.InputError as error:
        print(str(error).partition(": ")[2].partition(". ")[0])
"""


@pytest.mark.exhaustive
def test_a_script_with_no_main_guard_and_its_own_classes(write, python):
    def run(**values):
        done = python(write("script.py", SCRIPT.format(**{"bonus": 1.0, "bias": 0.5, "runs": 2} | values)))
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    assert run() == run(runs=3) == ["the script runs", "0 True", "0 True"]
    assert run(runs=3, bonus=2.0, bias=0.4)[1:] == [
        "the code of __main__:gain has changed",
        "the code of __main__:Coin.toss has changed",
    ]


def test_a_parcel_from_windows_opens_anywhere_with_its_files(tmp_path):
    class Reads(mesa.Model):
        def __init__(self, folder, word):
            super().__init__()
            found = {"text": (folder / "a.txt").read_text(), "word": word}
            self.datacollector = mesa.DataCollector({"found": lambda _: " ".join(found.values())})

    for name in ("data", "wet"):
        (tmp_path / name).mkdir()
    (tmp_path / "data/a.txt").write_text("sent")
    job = Job(Reads, {"folder": PureWindowsPath("my\\data"), "word": "wet"}, [{}], Plan(1))
    named = {"my/data": str(tmp_path / "data"), "wet": str(tmp_path / "wet")}
    parcel, news = Parcel.of(job, [], named, [str(tmp_path / "data/a.txt")]), []
    shutil.rmtree(tmp_path / "data")
    parcel.perform(np.array([0]), np.array([1]), news.append)
    assert news[-1].outcome.metrics == {"found": "sent wet"}
    assert b"WindowsPath" not in parcel.job
    _opened.pop(parcel.name)[1].cleanup()


@pytest.fixture
def cluster(tmp_path_factory):
    """Real worker processes, which start in another folder and cannot find the user's files there."""
    script = (
        "import sys, distributed\n"
        "local = dict(host='127.0.0.1', dashboard_address=None)\n"
        "with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as c:\n"
        "    print(c.scheduler_address, flush=True)\n"
        "    sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path_factory.mktemp("far"), **pipes) as process:
        yield process.stdout.readline().strip()


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")
@pytest.mark.exhaustive
def test_one_worker_two_and_a_dask_cluster_give_one_table(walk, write, root, cluster):
    write("notes.txt", "four")
    write("strides.py", "STRIDE = 3")
    write("walk.py", Path("walk.py").read_text().replace("STRIDE = 1", "from strides import STRIDE"))
    write("own.py", (root / "examples" / "urn.py").read_text())
    write("roads.csv", "source,target\n" + "\n".join(f"{node},{(node + 1) % 9}" for node in range(9)))
    experiments = [
        (walk, {"vary": {"walkers": [1, 3]}, "notes": "notes.txt", "ticks": 5}),
        ("ants", {"vary": {"learner": ["own.py:Urn", "lri"]}, "network": "roads.csv", "ticks": 300}),
    ]
    for model, options in experiments:
        ways = ({"workers": 1}, {"workers": 2}, {"scheduler": cluster})
        alone, *others = (abm.sweep(model, runs=5, seed=1, **options, **way) for way in ways)
        assert alone["error"].isna().all()
        assert [alone.equals(other) for other in others] == [True, True]
