"""The salesman's speed, tour quality and memory. Prints the tables in models/tsp/README.md.

Usage: python benchmarks/tsp.py FOLDER [speed|quality|methods|memory]...
FOLDER holds TSPLIB files, and optima.csv with the columns name and optimum. `speed` needs `pip install colonyx`.
"""

import json
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import pandas as pd

from abm.models import Tsp

YARDSTICK = Path(__file__).with_name("yardsticks") / "tsp_colonyx.py"


def excess(instance: Path, seconds: float, seeds: int, **options: Any) -> list[float]:
    """Over the optimum, after so many CPU seconds. A run that is optimal sooner has nothing to gain by going on."""
    optimum, found = pd.read_csv(instance.with_name("optima.csv"), index_col="name")["optimum"][instance.stem], []
    for seed in range(1, seeds + 1):
        model = Tsp(instance=instance, rng=seed, **options)
        end = time.process_time() + seconds
        while time.process_time() < end and model.best_length != optimum:
            model.run(1 + 2000 // len(model.places))
        found.append(model.best_length / optimum - 1)
    return found


def speed(folder: Path) -> None:
    print("| instance | tours/s | colonyx | ratio |\n|---|---|---|---|")
    for name in ("kroA100", "d198", "rat783"):
        instance, rates = folder / f"{name}.tsp", []
        theirs = json.loads(subprocess.check_output([sys.executable, YARDSTICK, instance]))["tours_per_second"]
        for seed in range(5):
            model = Tsp(instance=instance, method="mmas", local_search="none", ants=25, rng=seed)
            start = time.process_time()
            model.run(max(4_000_000 // len(model.places) ** 2, 5))  # as long as the yardstick
            rates.append(model.tours / (time.process_time() - start))
        ours = statistics.median(rates)
        print(f"| {name} | {ours:,.0f} | {theirs:,.0f} | {ours / theirs:.0f} |", flush=True)


def quality(folder: Path) -> None:
    print("| instance | median of 5 seeds after 5 s | worst | optimal seeds |\n|---|---|---|---|")
    for instance in sorted(folder.glob("*.*tsp")):
        found = excess(instance, 5, 5)
        print(f"| {instance.stem} | {statistics.median(found):.2%} | {max(found):.2%} | {found.count(0)} |", flush=True)


def methods(folder: Path) -> None:
    names = ("kroA100", "d198", "rat783")
    print(f"| local search | method | {' | '.join(names)} |\n" + "|---" * (2 + len(names)) + "|")
    for local_search in ("none", "3opt"):
        for method in ("automata", "mmas", "acs"):
            found = (excess(folder / f"{name}.tsp", 1, 3, method=method, local_search=local_search) for name in names)
            cells = " | ".join(f"{statistics.median(seeds):.2%}" for seeds in found)
            print(f"| {local_search} | {method} | {cells} |", flush=True)


def memory(_: Path) -> None:
    command = [sys.executable, "-m", "abm", "run", "tsp", "--cities", "10000", "--seconds", "2", "--seed", "1"]
    subprocess.run(command, check=True, capture_output=True)
    print(f"10,000 cities: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000:.0f} MB at the peak")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (memory, speed, quality, methods)}
    for chosen in sys.argv[2:] or parts:
        parts[chosen](Path(sys.argv[1]))
        print()
