"""From the parameters to the cities."""

import numpy as np

from abm.errors import InputError, blame
from abm.formats import points, tsplib
from abm.formats.cities import Cities
from abm.formats.text import read_lines
from abm.memory import require_memory
from abm.models.tsp.params import TspParams

SIDE = 1000  # of the square that random cities lie in
BYTES_PER_ACTION, BYTES_PER_CITY = 100, 300


def load_cities(params: TspParams, rng: np.random.Generator) -> Cities:
    if params.instance is None:
        _check_size(params.cities, params, "cities")
        return Cities("EUC_2D", rng.uniform(0, SIDE, (params.cities, 2)))
    with blame("instance"):
        lines = read_lines(params.instance)
        cities = (tsplib if tsplib.is_tsplib(lines) else points).parse(lines, params.instance)
        if cities.matrix is not None:
            np.fill_diagonal(cities.matrix, 0)  # files put anything there
            if cities.matrix.min() < 0:
                a, b = np.argwhere(cities.matrix < 0)[0] + 1
                raise InputError(f"{params.instance}: the distance from city {a} to city {b} is negative")
        if count_of(cities) < 2:
            raise InputError(f"a tour needs at least 2 cities, and {params.instance} has {count_of(cities)}")
    _check_size(count_of(cities), params, "instance")
    return cities


def count_of(cities: Cities) -> int:
    return next(len(rows) for rows in (cities.matrix, cities.points) if rows is not None)


def _check_size(count: int, params: TspParams, option: str) -> None:
    size = count * (BYTES_PER_CITY + BYTES_PER_ACTION * min(params.neighbours, count))
    require_memory(size, f"{count:,} cities with {params.neighbours:,} neighbours each", option)
    require_memory(size + (params.ants or 0) * (4 * count + 16), f"{params.ants:,} tours of {count:,} cities", "ants")
