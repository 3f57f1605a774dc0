"""The salesman's scene: likely moves, the best tour and the cities."""

from typing import Any

import numpy as np
from scipy import linalg
from scipy.sparse.csgraph import csgraph_from_dense, shortest_path

from abm import scene as look
from abm.formats.cities import Cities
from abm.models.tsp.distances import degrees
from abm.scene import Links, Markers, Scene

FAINTEST = 0.05  # less likely moves are not drawn
MOST_NAMES = 60


def scene(model: Any) -> Scene:
    xy, chances, count = model.positions, model.chances(), len(model.places)
    city, action = np.nonzero(chances > FAINTEST)
    tour = model.state.best_tour[: 0 if model.best_length is None else count]
    scale = float(np.clip(10 / np.sqrt(count), 0.15, 1))
    names = tuple(model.cities.labels or ()) if count <= MOST_NAMES else ()
    likely = xy[city], xy[model.atlas.neighbour[city, action]], 0.5 * scale * chances[city, action]
    return Scene(
        [
            Links("best tour", look.ORANGE, xy[tour], xy[np.roll(tour, -1)], scale),
            Links("chance of a move", look.BLUE, *likely),
            Markers("city", look.DARK_GREY, xy, size=0.4 * scale, names=names),
        ]
    )


def positions(cities: Cities) -> np.ndarray:
    if cities.measure in ("GEO", "KM"):
        latitude, longitude = degrees(cities).T
        return np.stack([longitude * np.cos(np.radians(latitude.mean())), latitude], axis=1)
    if cities.points is not None:
        return cities.points[:, :2]
    # Classical scaling: the plane that keeps the distances best.
    assert cities.matrix is not None
    apart = np.minimum(cities.matrix, cities.matrix.T)
    if np.isinf(apart).any():
        apart = shortest_path(csgraph_from_dense(apart, null_value=np.inf))
    squares, count = apart**2, len(apart)
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    scales, axes = linalg.eigh(-centred / 2, subset_by_index=(count - 2, count - 1))
    return (axes * np.sqrt(np.abs(scales)))[:, ::-1]
