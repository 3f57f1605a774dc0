"""Every model with every learner that fits it, through Python, the command line and a sweep, at two sizes.

Usage: python benchmarks/every_pairing.py [MODEL | LEARNER]...      (Linux; all take about 20 minutes on two cores)

Prints the tables in docs/performance.md, and writes every figure to build/every_pairing.csv. Rates are by CPU time,
and include building the model and, in a sweep, storing the results. What comes before is in the column `start-up`.
"""

import contextlib
import io
import logging
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from speed import seconds, yardstick
from tqdm import tqdm

from abm import InputError
from abm.cli.main import main
from abm.engine.lanes import LANES
from abm.kit.replicates import PackableModel
from abm.models import Tsp
from abm.registry import registered

MODELS = {name: entry.load() for name, entry in registered("model").items()}
SECONDS = 0.2  # the length of a timed run, roughly
CSV = Path("build/every_pairing.csv")
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["__main__", "abm.cli.run", "abm.cli.sweep"])


def ten_times(folder: Path) -> dict[str, dict[str, Any]]:
    """Options for about ten times the agents and places; in bandit and game, the actions; in markov, the states."""
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(80, 80))
    nx.to_pandas_edgelist(grid).to_csv(folder / "grid.csv", index=False)
    np.savetxt(folder / "game.csv", np.random.default_rng(0).random((30, 30)), delimiter=",")
    return {
        "adhoc": {"nodes": 30, "width": 16, "height": 16},
        "ants": {"ants": 320, "network": folder / "grid.csv"},
        "bandit": {"penalties": ",".join(map(str, np.linspace(0.2, 0.7, 20)))},
        "baldwin": {"population": 10_000},
        "colonies": {"ants": 320, "network": folder / "grid.csv"},
        "game": {"game": folder / "game.csv"},
        "hunt": {"hunters": 20, "prey": 10, "size": 32},
        "kinship": {"capacity": 10_000},
        "markov": {"problem": "random", "states": 40, "players": 2},
        "tsp": {"cities": 400},
    }


def steps_per_tick(model: Any) -> int:
    """A step is an agent's turn. In tsp it is a move to the next city, and in baldwin a life."""
    if "extinct" in model.metric_names:
        return model.population
    return model.state.tours.size if isinstance(model, Tsp) else len(model.state.place)


def through_python(name: str, options: dict[str, Any]) -> dict[str, Any]:
    """Also compiles, and finds how many ticks make a timed run. Empty if the learner does not fit the model."""
    start = time.process_time()
    try:
        model = MODELS[name](rng=1, **options)
    except InputError:
        return {}
    model.run(1)  # a metric may compile a rule of its own
    compiling = time.process_time() - start
    if packs := isinstance(model, PackableModel) and model.can_pack():
        model.replicates(np.arange(1), [1])
    start = time.process_time()
    while (taken := time.process_time() - start) < SECONDS / 2:
        model.run(max(model.tick, 1))
    ticks = max(round(model.tick * SECONDS / taken), 1)
    start = time.process_time()
    model = MODELS[name](rng=1, **options)
    model.run(ticks)
    found = {"python": time.process_time() - start, "compile": compiling, "ticks": ticks}
    return found | {"steps": ticks * steps_per_tick(model), "runs": LANES if packs else 2}


def through_commands(words: list[Any], ticks: int, runs: int, folder: Path) -> dict[str, float]:
    def command(*own: Any) -> float:
        start = time.process_time()
        with contextlib.redirect_stdout(io.StringIO()):
            assert main(list(map(str, [own[0], *words, *own[1:]]))) == 0
        return time.process_time() - start

    command("run", "--ticks", 0)  # loading the compiled code is part of start-up
    found = {"command": command("run", "--ticks", ticks), "megabytes": _peak_megabytes()}
    return found | {"sweep": command("sweep", "--ticks", ticks, "--runs", runs, "--workers", 1, "--out", folder) / runs}


def _peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _with_cache(cache: str | None, task: Callable[..., Any], *arguments: Any) -> Any:
    os.environ.update({"NUMBA_CACHE_DIR": cache} if cache else {})
    logging.getLogger("abm").setLevel(logging.ERROR)
    return task(*arguments)


def measure(name: str, learner: str | None, larger: dict[str, Any]) -> list[dict[str, Any]]:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:

        def forked(*task: Any) -> Any:
            with ProcessPoolExecutor(1, FORKS) as process:
                cache = None if learner else scratch  # an empty one, to time the first compilation
                return process.submit(_with_cache, cache, *task).result()

        for size, sizing in (("usual", {}), ("ten times", larger)):
            options = sizing | ({"learner": learner} if learner else {})
            if not (row := forked(through_python, name, options)):
                continue
            words = [name, "--seed", 1, *(word for key, value in options.items() for word in (f"--{key}", value))]
            row |= forked(through_commands, words, row["ticks"], row["runs"], Path(scratch, size))
            row |= {interface: row["steps"] / row[interface] / 1e6 for interface in ("python", "command", "sweep")}
            rows.append({"model": name, "learner": learner or "default", "size": size} | row)
    return rows


def markdown(table: pd.DataFrame) -> str:
    cells = table.map(lambda value: f"{float(f'{value:.3g}'):g}", na_action="ignore").fillna("").reset_index()
    rows = [cells.columns, ["---"] * cells.shape[1], *cells.to_numpy()]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def report(rows: pd.DataFrame, mesa: float) -> None:
    print(f"Million agent-steps a second. Plain Mesa: {mesa / 1e6:.3g}\n")
    defaults = rows[rows["learner"] == "default"].assign(**{"× Mesa": lambda table: table["python"] * 1e6 / mesa})
    usual = defaults["size"] == "usual"
    defaults["compile"] = defaults["compile"].where(usual)
    defaults["start-up"] = defaults["model"][usual].map(start_up)
    columns = ["python", "× Mesa", "command", "sweep", "megabytes", "start-up", "compile"]
    print(markdown(defaults.set_index(["model", "size"])[columns]))
    for size, learners in rows[rows["learner"] != "default"].groupby("size", sort=False):
        print(f"Through Python, at {size} size:\n")
        print(markdown(learners.pivot_table("python", "learner", "model", sort=False)))


def start_up(name: str) -> float:
    words = ["-m", "abm", "run", name, "--ticks", "1"]
    subprocess.run([sys.executable, *words], check=True, capture_output=True)  # compiles
    return min(seconds(*words) for _ in range(3))


if __name__ == "__main__":
    models = [name for name in MODELS if name in sys.argv] or list(MODELS)
    every_learner = [None, *registered("learner")]
    learners = [name for name in every_learner if (name or "default") in sys.argv] or every_learner
    with tempfile.TemporaryDirectory() as inputs, ThreadPoolExecutor(os.cpu_count()) as threads:
        larger = ten_times(Path(inputs))
        pairings = [
            (name, learner, larger[name])
            for learner in learners
            for name in models
            if not learner or "learner" in MODELS[name].params_class.model_fields
        ]
        measured = tqdm(threads.map(lambda pairing: measure(*pairing), pairings), total=len(pairings), disable=None)
        CSV.parent.mkdir(exist_ok=True)
        found: list[dict[str, Any]] = []
        for rows in measured:
            found += rows
            (table := pd.DataFrame(found)).to_csv(CSV, index=False)
    report(table, yardstick("adhoc_mesa.py"))
