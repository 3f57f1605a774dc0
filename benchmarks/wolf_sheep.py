"""examples/wolf_sheep.py beside Mesa's own example: their lengths, their speed, and their populations over many seeds.

Usage: python benchmarks/wolf_sheep.py [RUNS [FIRST_SEED]]      (about three minutes with the default of 200 runs)

The first seed is drawn afresh and printed, so a p below 0.05 is due by chance in up to one row in twenty.
"""

import ast
import gc
import io
import secrets
import statistics
import sys
import time
import tokenize
from pathlib import Path

import numpy as np
from mesa.examples.advanced.wolf_sheep import agents as mesa_agents
from mesa.examples.advanced.wolf_sheep import model as mesa_model
from scipy import stats

import abm
from abm import registry

EXAMPLE = Path(__file__).parent.parent / "examples" / "wolf_sheep.py"
WolfSheep = registry.load(f"{EXAMPLE}:WolfSheep")
example = sys.modules[WolfSheep.__module__]

THRIVING = {"sheep_reproduce": 0.4, "wolf_reproduce": 0.2, "grass_regrowth_time": 10}  # large, cycling populations
TIMED = {
    "Mesa's defaults: 100 sheep, 50 wolves": {},
    "their density: 2,500 sheep, 1,250 wolves": {"initial_sheep": 2500, "initial_wolves": 1250},
    "thriving: 1,000 sheep, 500 wolves": {"initial_sheep": 1000, "initial_wolves": 500} | THRIVING,
}
COMPARED = {"Mesa's defaults": {}, "thriving": {"initial_wolves": 20} | THRIVING, "no grass": {"grass": False}}
TICKS = (0, 2, 5, 10, 20, 40)


def theirs(seed: int, **options):
    return mesa_model.WolfSheep(mesa_model.WolfSheepScenario(rng=seed, **options))


def ours(seed: int, **options):
    return WolfSheep(rng=seed, **options)


@abm.rule
def graze_without_fear(state, row):
    """A planted change: sheep head for grass, wolves or no wolves."""
    abm.move(state, row, abm.best_neighbour(state, state.place[row], has_grass))
    example.eat_grass(state, row)
    example.starve_or_breed(state, row, state.params.sheep_reproduce)


@abm.rule
def has_grass(state, cell):
    return state.pasture[cell]


class FearlessSheep(example.Sheep):
    rule = graze_without_fear


def lengths(*files) -> tuple[int, int]:
    """All lines, and those that hold code: not blank, a comment or a docstring."""
    lines = code = 0
    for text in (Path(file).read_text("utf-8") for file in files):
        tokens = tokenize.generate_tokens(io.StringIO(text).readline)
        used = {token.start[0] for token in tokens if token.string.strip() and token.type != tokenize.COMMENT}
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                used.discard(node.lineno)
        lines, code = lines + len(text.splitlines()), code + len(used)
    return lines, code


def populations(make, seeds: range, ticks=TICKS, **options) -> np.ndarray:
    """[seed, measure]: the sheep, the wolves and the grown grass at each tick, from the model's own data collector."""
    names = ("Sheep", "Wolves", "Grass") if make is theirs else ("sheep", "wolves", "pasture")
    found = []
    for seed in seeds:
        model = make(seed, **options)
        model.run_for(ticks[-1])
        collected = model.datacollector.model_vars
        found.append([collected[name][tick] if name in collected else 0 for name in names for tick in ticks])
    return np.array(found, float)


def agreement(one: np.ndarray, other: np.ndarray) -> float:
    """A p-value for "the same distributions": Welch and Kolmogorov-Smirnov on each measure, after Bonferroni."""
    pairs = [(a, b) for a, b in zip(one.T, other.T, strict=True) if np.ptp([*a, *b])]
    values = [stats.ks_2samp(a, b, method="asymp").pvalue for a, b in pairs]
    # Welch's test needs a spread in both samples, which a kind that has nearly always died out does not give.
    values += [stats.ttest_ind(a, b, equal_var=False).pvalue for a, b in pairs if min(a.std(), b.std()) > 1]
    return min(min(values) * len(values), 1.0)


def seconds(make, repeats: int, **options) -> tuple[float, float]:
    """Median CPU seconds to build a 100×100 model, and to take 100 steps that each collect a row of data."""
    builds, runs = [], []
    for seed in range(repeats):
        gc.collect()  # so that neither pays for the other's garbage
        start = time.process_time()
        model = make(seed, width=100, height=100, **options)
        built = time.process_time()
        model.run_for(100)
        builds.append(built - start)
        runs.append(time.process_time() - built)
    return statistics.median(builds), statistics.median(runs)


if __name__ == "__main__":
    print(
        "Lines, and lines of code: ours", lengths(EXAMPLE), "Mesa's", lengths(mesa_model.__file__, mesa_agents.__file__)
    )
    ours(0).step()  # imports and compiling are not timed
    print("\n| 100×100, 100 steps | Mesa: build + run, ms | ours | × in all | × in the run |\n|---|---|---|---|---|")
    for work, options in TIMED.items():
        slow, fast = seconds(theirs, 3, **options), seconds(ours, 9, **options)
        times = " | ".join(f"{1000 * build:,.1f} + {1000 * run:,.1f}" for build, run in (slow, fast))
        print(f"| {work} | {times} | {sum(slow) / sum(fast):.0f} | {slow[1] / fast[1]:.0f} |", flush=True)

    runs = int(sys.argv[1]) if sys.argv[1:] else 200
    first = int(sys.argv[2]) if sys.argv[2:] else secrets.randbelow(10**9)
    seeds, more_seeds = range(first, first + runs), range(first, first + 4 * runs)
    print(f"\nPopulations on 20×20: {runs} runs of Mesa's and {4 * runs} of ours, from seed {first}")
    print("\n| options | p | p, with fearless sheep | p, with grass a tick late |")
    print("|---|---|---|---|")
    for work, options in COMPARED.items():
        expected, late = populations(theirs, seeds, **options), ours(0, **options).params.grass_regrowth_time + 1
        changes = {}, {"agent_class": FearlessSheep}, {"grass_regrowth_time": late}
        found = [agreement(expected, populations(ours, more_seeds, **options | change)) for change in changes]
        print(f"| {work} | {' | '.join(f'{p:.2g}' for p in found)} |", flush=True)
