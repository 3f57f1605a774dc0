"""Shortest paths over the open links of a world."""

from typing import cast

import numpy as np
from scipy.sparse import csgraph, csr_array

from abm.engine.table import row_starts
from abm.spaces.places import Places


def link_matrix(places: Places, cost: np.ndarray, is_open: np.ndarray) -> csr_array:
    """SciPy takes a stored 0 for a link of no length, so closed links are left out, not zeroed."""
    start = row_starts(np.bincount(places.source[is_open], minlength=len(places))).astype(np.int32)
    return csr_array((cost[is_open], places.target[is_open], start), shape=(len(places), len(places)))


def shortest_route(places: Places, cost: np.ndarray, is_open: np.ndarray, source: int, target: int) -> list[int]:
    """The links of a cheapest route, or none if there is no route."""
    _, before = csgraph.dijkstra(link_matrix(places, cost, is_open), indices=source, return_predecessors=True)
    links = []
    while before[target] >= 0:
        links.append(cast(int, places.link(before[target], target)))
        target = before[target]
    return links[::-1]


def farthest(links: csr_array, source: int) -> int:
    """The place that takes the most hops to reach from `source`, of those that can be reached."""
    return int(csgraph.breadth_first_order(links, source, return_predecessors=False)[-1])


def in_largest_component(links: csr_array) -> int:
    """A place that has a link into it, in the largest group of linked places."""
    _, component = csgraph.connected_components(links, connection="weak")
    return int(links.indices[np.argmax(np.bincount(component)[component[links.indices]])])
