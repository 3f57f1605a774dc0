"""How far apart cities are, by TSPLIB's definitions, and which are nearest."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from abm import Struct, rule
from abm.formats.cities import Cities
from abm.formats.network import EARTH_RADIUS_KM

EXACT, EUC, CEIL, ATT, MAN, MAX, GEO, KM = range(8)
MEASURES = {"EXACT": EXACT, "EUC": EUC, "CEIL": CEIL, "ATT": ATT, "MAN": MAN, "MAX": MAX, "GEO": GEO, "KM": KM}
TSPLIB_PI, TSPLIB_RADIUS = 3.141592, 6378.388  # the published optima depend on these very digits
MOST_TABULATED = 1500  # cities; with more, working a distance out is quicker than fetching it


@dataclass
class Tabulated(Struct):
    matrix: np.ndarray

    @rule
    def between(self, a: int, b: int) -> float:
        return self.matrix[a, b]


@dataclass
class Computed(Struct):
    points: np.ndarray  # [city, xyz]; the globe is a unit sphere
    measure: int

    @rule
    def between(self, a: int, b: int) -> float:
        p, measure = self.points, self.measure
        x, y, z = abs(p[a, 0] - p[b, 0]), abs(p[a, 1] - p[b, 1]), abs(p[a, 2] - p[b, 2])
        square = x * x + y * y + z * z
        if measure == EUC:
            return np.floor(math.sqrt(square) + 0.5)
        if measure == EXACT:
            return math.sqrt(square)
        if measure in (CEIL, ATT):
            return np.ceil(math.sqrt(square / 10 if measure == ATT else square))
        if measure in (MAN, MAX):
            return np.floor((x + y + z if measure == MAN else max(x, y, z)) + 0.5)
        angle = 2 * math.asin(min(math.sqrt(square) / 2, 1.0))
        return np.floor(TSPLIB_RADIUS * angle + 1) if measure == GEO else EARTH_RADIUS_KM * angle


@dataclass
class Atlas(Struct):
    """All that an ant knows before it has learned anything."""

    distances: Any
    symmetric: bool
    missing_link: float  # the distance where there is no link: more than any true tour, so that ants learn to shun it
    neighbour: np.ndarray  # [city, action], nearest first
    distance_to: np.ndarray  # [city, action]

    @rule
    def distance(self, a: int, b: int) -> float:
        return self.distances.between(a, b)

    @rule
    def length(self, tour: np.ndarray) -> float:
        length = self.distance(tour[-1], tour[0])
        for index in range(len(tour) - 1):
            length += self.distance(tour[index], tour[index + 1])
        return length

    @rule
    def action(self, city: int, other: int) -> int:
        """The action that leads from one to the other, or -1 if they are not neighbours."""
        for action in range(self.neighbour.shape[1]):
            if self.neighbour[city, action] == other:
                return action
        return -1


def atlas_of(cities: Cities, neighbours: int) -> Atlas:
    distances, symmetric, missing_link = _distances(cities), True, math.inf
    if isinstance(distances, Tabulated):
        matrix = distances.matrix
        if (missing := np.isinf(matrix)).any():
            missing_link = 2 * len(matrix) * float(matrix[~missing].max()) or 1.0
            distances = Tabulated(matrix := np.where(missing, missing_link, matrix))
        symmetric = bool((matrix == matrix.T).all())
        near = np.array([np.argsort(row, kind="stable")[: neighbours + 1].copy() for row in matrix])
    else:
        norm = {MAN: 1, MAX: math.inf}.get(distances.measure, 2)
        near = KDTree(distances.points).query(distances.points, neighbours + 1, p=norm)[1]
    # Drop the city itself, which need not come first where several share a spot.
    itself = near == np.arange(len(near))[:, None]
    near = np.take_along_axis(near, np.argsort(itself, axis=1, kind="stable")[:, :-1], axis=1).astype(np.uint32)
    distance_to = np.empty(near.shape)
    _measure(distances, near, distance_to)
    return Atlas(distances, symmetric, missing_link, near, distance_to)


def degrees(cities: Cities) -> np.ndarray:
    """[city, (latitude, longitude)]. TSPLIB writes degrees.minutes."""
    assert cities.points is not None
    whole = np.trunc(cities.points)
    return whole + 5 * (cities.points - whole) / 3 if cities.measure == "GEO" else cities.points


def _distances(cities: Cities) -> Tabulated | Computed:
    if cities.points is None or cities.matrix is not None:
        return Tabulated(np.ascontiguousarray(cities.matrix))
    measure, count = MEASURES[cities.measure.partition("_")[0]], len(cities.points)
    points = np.zeros((count, 3))
    if measure in (GEO, KM):
        latitude, longitude = degrees(cities).T * (TSPLIB_PI if measure == GEO else math.pi) / 180
        points.T[:] = np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)
    else:
        points[:, : cities.points.shape[1]] = cities.points
    if count > MOST_TABULATED:
        return Computed(points, measure)
    matrix = np.empty((count, count))
    _measure(Computed(points, measure), np.tile(np.arange(count, dtype=np.uint32), (count, 1)), matrix)
    return Tabulated(matrix)


@rule
def _measure(distances: Any, others: np.ndarray, found: np.ndarray) -> None:
    for city in range(len(others)):
        for index in range(others.shape[1]):
            found[city, index] = distances.between(city, others[city, index])
