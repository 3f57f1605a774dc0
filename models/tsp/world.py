"""From the parameters to the cities."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from abm import InputError, blame, require_memory, suggest
from abm.formats import tsplib
from abm.formats.cities import Cities
from abm.formats.read_cities import read_cities
from abm.models.tsp.params import TspParams

SIDE = 1000  # of the square that random cities lie in
BYTES_PER_ACTION, BYTES_PER_CITY = 100, 300


def load_cities(params: TspParams, rng: np.random.Generator) -> Cities:
    if params.instance is None:
        _check_size(params.cities, params, "cities")
        return Cities("EUC_2D", rng.uniform(0, SIDE, (params.cities, 2)))
    with blame("instance"):
        cities = read_cities(params.instance)
        if len(cities) < 2:
            raise InputError(f"a tour needs at least 2 cities, and there are {len(cities)}")
        if cities.matrix is not None and np.isinf(cities.matrix).any():
            _check_links(cities, np.isfinite(cities.matrix))
    _check_size(len(cities), params, "instance")
    return cities


def load_tour(given: Any, cities: Cities) -> list[int]:
    """The cities' numbers from 1. In Python they may also be named, or numbered from 0, and end where they began."""
    if isinstance(given, Path):
        return tsplib.read_tour(given)
    stops = np.array(given, object).ravel().tolist()
    if len(stops) == len(cities) + 1 and stops[0] == stops[-1]:
        stops.pop()
    number = {label: city for city, label in enumerate(cities.labels or (), 1)}
    if set(map(str, stops)) == number.keys() and len(number) == len(cities):
        return [number[str(stop)] for stop in stops]
    for stop in stops:
        if not (isinstance(stop, int | np.integer) or str(stop) in number):
            raise InputError(f"there is no city {stop!r}. {suggest(str(stop), number) if number else 'Give numbers.'}")
    from_zero = 0 in stops
    return [int(stop) + from_zero if isinstance(stop, int | np.integer) else number[str(stop)] for stop in stops]


def _check_links(cities: Cities, linked: np.ndarray) -> None:
    """Whether there is a tour is as hard to tell as which is best, but these two faults rule one out."""
    part = connected_components(linked, connection="strong")[1]
    if part.any():
        a, b = cities.name_of(0), cities.name_of(int((part != part[0]).argmax()))
        raise InputError(f"there is no tour, because no links lead from {a} to {b} and back")
    others = (linked | linked.T).sum(axis=1) - 1
    if len(cities) > 2 and others.min() < 2:
        raise InputError(
            f"there is no tour, because {cities.name_of(int(others.argmin()))} is linked to only one other"
        )


def _check_size(count: int, params: TspParams, option: str) -> None:
    size = count * (BYTES_PER_CITY + BYTES_PER_ACTION * min(params.neighbours, count))
    require_memory(size, f"{count:,} cities with {params.neighbours:,} neighbours each", option)
    require_memory(size + (params.ants or 0) * (4 * count + 16), f"{params.ants:,} tours of {count:,} cities", "ants")
