"""How near the colonies come to exact answers, with default settings. Prints the tables in models/colonies/README.md.

Usage: python benchmarks/colonies_accuracy.py FOLDER [SEEDS]      (FOLDER holds X_net.tntp and X_trips.tntp files)
"""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from abm.models import Colonies

NETWORKS = 30


def finished(**options: Any) -> tuple[Colonies, float]:
    start = time.process_time()
    model = Colonies(**options)
    model.run()
    return model, time.process_time() - start


def exact_total(model: Colonies, flow_file: Path) -> float:
    """The published equilibrium if there is one, and otherwise Frank and Wolfe's."""
    roads, empty = model.state.errands.roads, model.terrain.cost
    if not roads.marginal and flow_file.exists():
        return float(np.loadtxt(flow_file, skiprows=1, usecols=(2, 3)).prod(axis=1).sum())
    flow = model.assignment().equilibrium(lambda flow: empty + roads.delays(flow) * (1 + roads.marginal * roads.power))
    return float(flow @ (empty + roads.delays(flow)))


def traffic(folder: Path, seeds: int) -> None:
    print("| network | objective | `relative_gap` | `total_time` | exact | off by | CPU seconds |\n" + "|---" * 7 + "|")
    for network in sorted(folder.glob("*_net.tntp")):
        name = network.name.removesuffix("_net.tntp")
        for objective in ("selfish", "marginal"):
            for seed in range(1, seeds + 1):
                trips = folder / f"{name}_trips.tntp"
                model, seconds = finished(network=network, trips=trips, objective=objective, rng=seed)
                total, exact = model.total_time, exact_total(model, folder / f"{name}_flow.tntp")
                print(
                    f"| {name} | {objective} | {model.relative_gap:.2%} | {total:,.1f} | {exact:,.1f} "
                    f"| {total / exact - 1:+.2%} | {seconds:.0f} |",
                    flush=True,
                )


def demonstrations(seeds: int) -> None:
    for close in ((), "3/4@2000"):
        times = [finished(demo="braess", close=close, rng=seed)[0].mean_time for seed in range(1, seeds + 1)]
        print(f"Braess, {'middle link closed' if close else 'all open'}: a trip takes", *(f"{t:.2f}" for t in times))
    shares = [finished(demo="pareto", rng=seed)[0].hypervolume_share for seed in range(NETWORKS)]
    print(f"Hypervolume on {NETWORKS} random networks: mean {np.mean(shares):.2%}, lowest {min(shares):.2%}")


if __name__ == "__main__":
    Colonies()  # compiles
    seeds = int(sys.argv[2]) if len(sys.argv) > 2 else 1
    traffic(Path(sys.argv[1]), seeds)
    demonstrations(seeds)
