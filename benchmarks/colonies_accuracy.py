"""How near the colonies come to exact answers, with default settings. Prints the table in models/colonies/README.md.

Usage: python benchmarks/colonies_accuracy.py FOLDER [SEEDS]      (FOLDER holds X_net.tntp and X_trips.tntp files)
"""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from abm.models import Colonies


def finished(**options: Any) -> tuple[Colonies, float]:
    start = time.process_time()
    model = Colonies(**options)
    model.run()
    return model, time.process_time() - start


def exact_total(model: Colonies, flow_file: Path) -> float:
    """The published equilibrium if there is one, and otherwise Frank and Wolfe's."""
    roads, empty, marginal = model.roads, model.terrain.cost, model.params.objective == "marginal"
    if not marginal and flow_file.exists():
        return float(np.loadtxt(flow_file, skiprows=1, usecols=(2, 3)).prod(axis=1).sum())
    flow = model.assignment().equilibrium(lambda flow: empty + roads.delays(flow) * (1 + marginal * roads.power))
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


if __name__ == "__main__":
    Colonies()  # compiles
    seeds = int(sys.argv[2]) if len(sys.argv) > 2 else 1
    traffic(Path(sys.argv[1]), seeds)
