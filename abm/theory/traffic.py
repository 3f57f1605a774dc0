"""Traffic assignment: quickest paths for a table of trips, and the flows at which they settle."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import optimize
from scipy.sparse import csgraph, csr_array

from abm.spaces.places import Places


class Assignment(NamedTuple):
    places: Places
    is_open: np.ndarray  # [link]
    no_through: np.ndarray  # [place]: routes may start or end here, but not pass
    origin: np.ndarray  # [pair]
    destination: np.ndarray
    trips: np.ndarray

    def quickest_times(self, time: np.ndarray) -> np.ndarray:
        """[pair], given each link's time. It is infinite where there is no route."""
        ends, row = np.unique(self._entrance(self.destination), return_inverse=True)
        return csgraph.dijkstra(self._backward(time)[0], indices=ends)[row, self.origin]

    def all_or_nothing(self, time: np.ndarray) -> np.ndarray:
        """[link]: the flows if every trip took a quickest path."""
        (graph, links), ends = self._backward(time), self._entrance(self.destination)
        roots, row = np.unique(ends, return_inverse=True)
        following = csgraph.dijkstra(graph, indices=roots, return_predecessors=True)[1]
        flow, here = np.zeros(len(time)), self.origin.copy()
        while len(going := np.flatnonzero(here != ends)):
            there = following[row[going], here[going]]
            flow += np.bincount(links[there, here[going]], self.trips[going], len(time))
            here[going] = there
        return flow

    def equilibrium(self, cost: Callable[[np.ndarray], np.ndarray], gap: float = 1e-4) -> np.ndarray:
        """The flows at which no trip can lower its `cost(flow)`, by Frank and Wolfe's method.

        With travel times this is Wardrop's equilibrium, and with marginal times the system optimum.
        """
        flow = self.all_or_nothing(cost(np.zeros(len(self.is_open))))
        while True:
            now = cost(flow)
            toward = self.all_or_nothing(now) - flow
            if -(now @ toward) <= gap * (now @ flow):
                return flow

            def slope(step: float, flow: np.ndarray = flow, toward: np.ndarray = toward) -> float:
                return cost(np.maximum(flow + step * toward, 0)) @ toward

            flow = np.maximum(flow + (optimize.brentq(slope, 0, 1) if slope(1) > 0 else 1) * toward, 0)

    def _entrance(self, place: np.ndarray) -> np.ndarray:
        """Links into a zone end at a copy of it that has no way out."""
        return place + len(self.places) * self.no_through[place]

    def _backward(self, time: np.ndarray) -> tuple[csr_array, csr_array]:
        """[to, from]: the time and the number of the quickest open link."""
        links = np.flatnonzero(self.is_open)
        links, size = links[np.argsort(time[links], kind="stable")], 2 * len(self.places)
        ends = np.stack([self._entrance(self.places.target[links]), self.places.source[links]])
        kept = np.unique(ends[0] * size + ends[1], return_index=True)[1]
        where = tuple(ends[:, kept].astype(np.int32))
        return csr_array((time[links[kept]], where), (size, size)), csr_array((links[kept], where), (size, size))
