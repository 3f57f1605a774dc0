"""The examples beside Mesa's own, at Mesa's default sizes, with the metrics kept for every tick.

Usage: python benchmarks/examples.py [NAME ...]      (about two minutes, on an idle machine)

Each time is the least of several runs of 100 ticks, in CPU time. Building the model is not timed. Mesa's Schelling,
flock and wolves have other rules than ours, so those rows compare the same number of agents in the same space.
"""

import gc
import sys
import time
from pathlib import Path

from mesa import examples as mesas
from mesa.examples.advanced.wolf_sheep.model import WolfSheepScenario
from mesa.examples.basic.boid_flockers.model import BoidsScenario
from mesa.examples.basic.boltzmann_wealth_model.model import BoltzmannScenario
from mesa.examples.basic.schelling.model import SchellingScenario

from abm import registry

FOLDER, TICKS, SEEDS = Path(__file__).parent.parent / "examples", 100, 3
PAIRS = {  # Mesa's model from a seed, and the options that give ours its size
    "wealth": (lambda seed: mesas.BoltzmannWealth(BoltzmannScenario(rng=seed)), {}),
    "virus": (lambda seed: mesas.VirusOnNetwork(rng=seed), {}),
    "dilemma": (lambda seed: mesas.PdGrid(rng=seed), {}),
    "sugarscape": (lambda seed: mesas.SugarscapeG1mt(rng=seed), {}),
    "life": (lambda seed: mesas.ConwaysGameOfLife(rng=seed), {}),
    "schelling": (
        lambda seed: mesas.Schelling(SchellingScenario(rng=seed)),
        {"width": 20, "height": 20, "agents_count": 320},
    ),
    "flocking": (lambda seed: mesas.BoidFlockers(BoidsScenario(rng=seed)), {"birds_count": 100, "vision": 10}),
    "grazing": (
        lambda seed: mesas.WolfSheep(WolfSheepScenario(rng=seed)),
        {"width": 20, "height": 20, "initial_sheep": 100, "initial_wolves": 50}
        | {"lamb_chance": 0.04, "cub_chance": 0.05, "regrowth": 30},
    ),
}


def by_steps(model) -> None:
    for _ in range(TICKS):
        model.step()


def by_run(model) -> None:
    model.run(TICKS)


def milliseconds(make, drive, repeats: int) -> float:
    """The mean over the seeds."""

    def once(seed: int) -> float:
        model = make(seed)
        start = time.process_time()
        drive(model)
        return time.process_time() - start

    gc.collect()  # so that neither pays for the other's garbage
    return 1000 * sum(min(once(seed) for _ in range(repeats)) for seed in range(SEEDS)) / SEEDS


def compare(name: str) -> str:
    (theirs, size), model_class = PAIRS[name], registry.load(f"{FOLDER / name}.py:{name.title()}")

    def ours(seed: int):
        return model_class(rng=seed, ticks_per_step=1, **size)

    slow, run, steps = milliseconds(theirs, by_steps, 2), milliseconds(ours, by_run, 9), milliseconds(ours, by_steps, 9)
    return f"| {name} | {slow:,.1f} | {run:.2f} | {slow / run:.0f} | {steps:.2f} | {slow / steps:.1f} |"


if __name__ == "__main__":
    print("| example | Mesa, ms | `run`, ms | × (target 30) | `step`, ms | × (target 1) |\n|---|---|---|---|---|---|")
    for name in sys.argv[1:] or PAIRS:
        print(compare(name), flush=True)
