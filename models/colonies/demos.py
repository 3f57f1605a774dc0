"""The built-in worlds."""

from pathlib import Path

import networkx as nx
import numpy as np
from scipy.spatial import Delaunay

from abm.formats.tntp import Demand
from abm.models.colonies.params import Colony

MEADOW = Path(__file__).with_name("meadow.txt")
RIVALS = [
    Colony(name="hasty", objective={"length": 1}),
    Colony(name="shy", objective={"length": 1, "congestion": 1}, size=16, trips=2),
    Colony(name="wary", objective={"risk": 1}, size=16),
]
BRAESS_DEMAND = [Demand(origin=1, destination=2, trips=6.0, place="the demo")]


def braess() -> nx.DiGraph:
    """Braess, Über ein Paradoxon aus der Verkehrsplanung (1968), with the nodes numbered as in TNTP."""
    graph = nx.DiGraph()
    graph.add_nodes_from((node, {"pos": xy}) for node, xy in {1: (0, 0), 2: (4, 0), 3: (2, 1), 4: (2, -1)}.items())
    nearly_0 = 1e-12  # the usual formula can only multiply the time of an empty link
    lines = {(1, 3): (nearly_0, 10), (4, 2): (nearly_0, 10), (1, 4): (50, 1), (3, 2): (50, 1), (3, 4): (10, 1)}
    for ends, (empty, per_trip) in lines.items():
        graph.add_edge(*ends, weight=empty, b=per_trip / empty, capacity=1, power=1)
    return graph


def random_network(nodes: int, rng: np.random.Generator) -> nx.Graph:
    """Random points in a square, joined into triangles. They are numbered from left to right."""
    points = rng.uniform(0, 100, (nodes, 2))
    points, graph = points[points[:, 0].argsort()], nx.Graph()
    graph.add_nodes_from((node, {"pos": xy}) for node, xy in enumerate(points.tolist()))
    for triangle in Delaunay(points).simplices.tolist():
        nx.add_cycle(graph, triangle)
    for a, b, link in graph.edges(data=True):
        length = float(np.hypot(*(points[a] - points[b])))
        link.update(length=length, risk=length * rng.exponential())
    return graph
