"""The non-dominated paths that ants have walked between each nest and food. It is a record: no ant reads it."""

from dataclasses import dataclass

import numpy as np

from abm import Struct, rule

SAME_COST = 1 + 1e-12  # equal routes sum their links in different orders


@dataclass
class Fronts(Struct):
    attributes: np.ndarray  # [link, attribute]; with fewer than two attributes nothing is kept
    count: np.ndarray  # [front]
    costs: np.ndarray  # [front, path, attribute]
    actions: np.ndarray  # [front, path, hop]
    candidate: np.ndarray  # [attribute]: scratch

    @rule
    def admit(self, front: int) -> int:
        """Drop the paths that the candidate beats. Returns its place, or -1 if it is beaten or there is no room."""
        costs = self.costs[front]
        for path in range(self.count[front]):
            if _no_worse(costs[path], self.candidate):
                return -1
        for path in range(self.count[front] - 1, -1, -1):
            if _no_worse(self.candidate, costs[path]):
                self.count[front] -= 1
                _copy(costs[self.count[front]], costs[path])
                _copy(self.actions[front, self.count[front]], self.actions[front, path])
        if self.count[front] == len(costs):
            return -1
        _copy(self.candidate, costs[self.count[front]])
        self.count[front] += 1
        return self.count[front] - 1


@rule
def _no_worse(these: np.ndarray, those: np.ndarray) -> bool:
    worse = 0
    for index in range(len(these)):
        worse += these[index] > those[index] * SAME_COST
    return worse == 0


@rule
def _copy(values: np.ndarray, into: np.ndarray) -> None:
    for index in range(len(values)):
        into[index] = values[index]
