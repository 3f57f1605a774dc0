"""Exact Pareto fronts of paths, and the hypervolume that measures how much of one has been found."""

import heapq
import math
import operator

import moocore
import numpy as np

from abm.spaces.places import Places

MOST_LABELS = 300_000  # a front can grow exponentially with the network
MOST_SLICES = 10**7  # of a hypervolume, whose work grows by a power of the front's size with each objective
MOST_OBJECTIVES = 31  # moocore's limit
MARGIN = 0.1  # the reference point lies this share of the front's extent beyond its worst values
SAME = 1 + 1e-12  # equal paths sum their links in different orders


def exact_front(places: Places, costs: np.ndarray, is_open: np.ndarray, source: int, target: int) -> np.ndarray | None:
    """[path, objective] for link costs [link, objective], or None if that is too much work.

    Martins, On a Multicriteria Shortest Path Problem (European Journal of Operational Research 16, 1984).
    """
    if np.count_nonzero(is_open) > MOST_LABELS:
        return None
    onward: list[list] = [[] for _ in range(len(places))]
    for here, there, cost in zip(
        *(part[is_open].tolist() for part in (places.source, places.target, costs)), strict=True
    ):
        onward[here].append((there, cost))
    settled: list[list[tuple]] = [[] for _ in range(len(places))]
    two = costs.shape[1] == 2

    def is_beaten(label: tuple, place: int) -> bool:
        # Labels settle in order of their first cost. So with two objectives, the last has the lowest second cost.
        rivals = settled[place][-1:] + settled[target][-1:] if two else settled[place] + settled[target]
        return any(all(old <= new * SAME for old, new in zip(rival, label, strict=True)) for rival in rivals)

    waiting = [((0.0,) * costs.shape[1], source)]
    for _ in range(MOST_LABELS if two else MOST_LABELS // 10):
        if not waiting:
            return np.array(settled[target]).reshape(-1, costs.shape[1])
        label, here = heapq.heappop(waiting)
        if not is_beaten(label, here):
            settled[here].append(label)
            for there, cost in onward[here]:
                if not is_beaten(longer := tuple(map(operator.add, label, cost)), there):
                    heapq.heappush(waiting, (longer, there))
    return None


def share_of_front(found: np.ndarray, exact: np.ndarray) -> float | None:
    """The hypervolume of what was found, over that of the exact front, or None if that is too much work."""
    paths, objectives = max(len(found), len(exact)), exact.shape[1]
    if objectives > MOST_OBJECTIVES or math.comb(paths + objectives - 3, objectives - 2) > MOST_SLICES:
        return None
    best, worst = exact.min(axis=0), exact.max(axis=0)
    extent = np.where(worst > best * SAME, worst - best, np.where(worst > 0, worst, 1.0))
    reference = (worst - best) / extent + MARGIN
    covered, whole = (moocore.hypervolume((front - best) / extent, ref=reference) for front in (found, exact))
    return min(covered / whole, 1.0)
