"""Schelling, grazing and flocking beside the same three in C: the time of a whole run, and the result that it gives.

Usage: python benchmarks/classics.py [CLASSICS.C] [--sizes small large huge]      (about three minutes; it needs cc)

Both sides give the median CPU time of 101 runs, or of 3 at the huge size, with building and without compilation.
They take turns for several rounds, and the best round of each counts, since other work on the machine only adds time.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from abm import registry

ROOT = Path(__file__).parent.parent
RUNS = {"small": 101, "large": 101, "huge": 3}  # as in the C program


class Case(NamedTuple):
    options: dict
    times: float  # the target is this multiple of C's time,
    plus: float = 0.0  # and these milliseconds


def square(side: int, **options) -> dict:
    return {"width": side, "height": side} | options


THRIVING = {"lamb_chance": 0.4, "cub_chance": 0.2, "regrowth": 10}
CASES = {
    ("Schelling", "small"): Case({}, 3, 0.5),
    ("Schelling", "large"): Case(square(100, agents_count=8000, radius=2, needed=8), 3),
    ("Schelling", "huge"): Case(square(1000, agents_count=800_000, radius=2, needed=8), 3),
    ("Grazing", "small"): Case({}, 2, 0.5),
    ("Grazing", "large"): Case(square(100, initial_sheep=1000, initial_wolves=500, **THRIVING), 2),
    ("Grazing", "huge"): Case(square(1000, initial_sheep=100_000, initial_wolves=50_000, **THRIVING), 3),
    ("Flocking", "small"): Case({}, 0.8, 0.5),
    ("Flocking", "large"): Case(square(150, birds_count=400, vision=15), 0.7),
    ("Flocking", "huge"): Case(square(1500, birds_count=40_000, vision=15), 0.7),
}
NAMES_IN_C = {"Schelling": "schelling", "Grazing": "wolf_sheep", "Flocking": "flocking"}


def result_of(name: str, model) -> float:
    """The share that is content at the end, or the mean over the steps of the animals or of the birds seen."""
    if name == "Schelling":
        return model.content / model.population
    metrics = ("sheep", "wolves") if name == "Grazing" else ("mean_seen",)
    return sum(sum(model.datacollector.model_vars[metric][1:]) for metric in metrics) / model.default_ticks


def ours(name: str, size: str) -> dict[str, float]:
    """Every tick is a Mesa step, whose metrics are collected."""
    model_class, times, results = registry.load(f"{ROOT}/examples/{name.lower()}.py:{name}"), [], []
    model_class(rng=0, **CASES[name, size].options)  # compiles
    for seed in range(1, RUNS[size] + 1):
        began = time.process_time()
        model = model_class(rng=seed, ticks_per_step=1, **CASES[name, size].options)
        model.run()
        times.append(1000 * (time.process_time() - began))
        results.append(result_of(name, model))
    return {"ms": statistics.median(times), "result": statistics.mean(results)}


def compare(program: Path, size: str, rounds: int) -> None:
    in_c, in_kit = [], []
    for _ in range(rounds):
        in_c.append(json.loads(subprocess.run([program, size], capture_output=True, check=True).stdout))
        in_kit.append({name: ours(name, size) for name in NAMES_IN_C})
    for name, its_name in NAMES_IN_C.items():
        theirs = min((each[f"{its_name} {size}"] for each in in_c), key=lambda run: run["ms"])
        own, case = min((each[name] for each in in_kit), key=lambda run: run["ms"]), CASES[name, size]
        target = case.times * theirs["ms"] + case.plus
        print(
            f"| {name} | {size} | {theirs['ms']:,.2f} | {own['ms']:,.2f} | {own['ms'] / theirs['ms']:.2f} "
            f"| {target:,.2f} | {'yes' if own['ms'] <= target else 'no'} "
            f"| {theirs['result']:,.6g} | {own['result']:,.6g} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", nargs="?", type=Path, default=ROOT.parent / "shared/yardsticks/classics.c")
    parser.add_argument("--sizes", nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if not arguments.source.is_file():
        parser.error(f"there is no {arguments.source}. Give the path of classics.c")
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "classics"
        subprocess.run(["cc", "-O3", "-march=native", "-o", program, arguments.source, "-lm"], check=True)
        print("| model | size | C, ms | ours, ms | ratio | target, ms | met | C's result | ours |\n" + "|---" * 9 + "|")
        for size in arguments.sizes:
            compare(program, size, arguments.rounds)


if __name__ == "__main__":
    main()
