"""How often ants, with default settings, end on NetworkX's shortest path.

Usage: python benchmarks/ants_accuracy.py FILE... [--pairs 200] [--weight km] [--learner q] [--changes]

With --changes, a link on the learned route then closes, and later reopens, with a default run after each.
Exits with 1 unless 90% of the pairs are exact, and 99% are within 3% or one link.
"""

import argparse
import itertools
import math
import random
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import networkx as nx

from abm.formats.grid_map import read_map
from abm.formats.read_network import read_network
from abm.models import Ants


@cache
def reference(path: Path, weight: str | None) -> tuple[nx.Graph, frozenset]:
    """The world for NetworkX, built without the model's own code, and the zones that routes may not cross."""
    if path.suffix == ".map":
        is_open = read_map(path).is_open
        cells = {(int(x), int(y)) for y, x in zip(*is_open.nonzero(), strict=True)}
        graph = nx.Graph()
        for (x, y), (dx, dy) in itertools.product(sorted(cells), [(1, 0), (0, 1), (1, 1), (1, -1)]):
            if {(x + dx, y + dy), (x + dx, y), (x, y + dy)} <= cells:
                graph.add_edge((x, y), (x + dx, y + dy), weight=math.hypot(dx, dy))
        return graph, frozenset()
    network = read_network(path)
    graph = nx.DiGraph() if network.directed else nx.Graph()
    for cost, link in sorted(zip(network.weights(weight)[1], network.links, strict=True), key=lambda pair: -pair[0]):
        graph.add_edge(link.source, link.target, weight=cost)  # the cheapest of parallel links comes last
    return graph, network.zones


def shortest(graph: nx.Graph, zones: frozenset, nest: object, food: object, closed: list) -> float | None:
    view = nx.restricted_view(graph, zones - {nest, food}, closed)
    return nx.dijkstra_path_length(view, nest, food) if nx.has_path(view, nest, food) else None


def trial(path: Path, weight: str | None, learner: str, changes: bool, seed: int) -> list[tuple[bool, bool, float]]:
    """For each stage: exact, near, and the seconds it took."""
    (graph, zones), draw = reference(path, weight), random.Random(seed)
    nest, food = draw.sample(list(graph), 2)
    while shortest(graph, zones, nest, food, []) is None:
        nest, food = draw.sample(list(graph), 2)
    world = {"map" if path.suffix == ".map" else "network": path}
    model = Ants(**world, nest=nest, food=food, weight=weight, learner=learner, rng=seed)
    one_link = statistics.median(cost for _, _, cost in graph.edges(data="weight"))

    def stage(closed: list) -> tuple[bool, bool, float]:
        start = time.process_time()
        model.run()
        seconds, best = time.process_time() - start, shortest(graph, zones, nest, food, closed)
        excess = math.inf if model.policy_cost is None else model.policy_cost - best
        return abs(excess) <= 1e-9 * best, excess <= max(0.03 * best, one_link) + 1e-9, seconds

    stages = [stage([])]
    links = list(itertools.pairwise(model.policy_path() or [])) if changes else []
    draw.shuffle(links)
    if link := next((link for link in links if shortest(graph, zones, nest, food, [link]) is not None), None):
        model.close(*link)
        stages.append(stage([link]))
        model.open(*link)
        stages.append(stage([]))
    return stages


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--pairs", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--weight")
    parser.add_argument("--learner", default="lri")
    parser.add_argument("--changes", action="store_true")
    given = parser.parse_args()
    passed = True
    with ProcessPoolExecutor() as pool:
        for path in given.files:
            seeds = range(given.first_seed, given.first_seed + given.pairs)
            trials = list(pool.map(partial(trial, path, given.weight, given.learner, given.changes), seeds))
            for name, stage in zip(("", "closed", "reopened"), itertools.zip_longest(*trials), strict=False):
                exact, near, seconds = zip(*filter(None, stage), strict=True)
                count, typical = len(exact), statistics.median(seconds)
                print(f"{path.name:24} {name:9} exact {sum(exact)}/{count}  near {sum(near)}/{count}  {typical:.2f} s")
                passed &= sum(exact) >= 0.9 * count and sum(near) >= 0.99 * count
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
