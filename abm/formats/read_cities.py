"""Chooses the reader for a salesman's cities, in a file or in Python."""

from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.formats import points, tsplib
from abm.formats.cities import LARGEST, Cities
from abm.formats.network import Network
from abm.formats.table import Table
from abm.formats.text import read_lines
from abm.memory import require_memory

CitiesSource = Path | np.ndarray | pd.DataFrame | nx.Graph | list[Any]


def read_cities(given: Any) -> Cities:
    if isinstance(given, Path):
        lines = read_lines(given)
        cities = (tsplib if tsplib.is_tsplib(lines) else points).parse(lines, given)
    elif isinstance(given, nx.Graph):
        cities = _from_network(Network.from_networkx(given))
    else:
        cities = points.cities_of(Table.of(given))
    if (matrix := cities.matrix) is not None:
        np.fill_diagonal(matrix, 0)  # files put anything there
        if len(bad := np.argwhere((matrix < 0) | ((matrix > LARGEST) & np.isfinite(matrix)))):
            a, b = (cities.name_of(city) for city in bad[0])
            fault = "negative" if matrix[*bad[0]] < 0 else f"above {LARGEST:g}"
            raise InputError(f"{f'{given}: ' * isinstance(given, Path)}the distance from {a} to {b} is {fault}")
    return cities


def _from_network(network: Network) -> Cities:
    """Only the network's links can be taken."""
    if len(possible := network.possible_weights()) > 1:
        raise InputError(f"the links have several numbers: {', '.join(possible)}. Call the distance `weight`.")
    count, distances = len(network.nodes), network.weights(None)[1]
    require_memory(24 * count**2, f"the distances between {count:,} cities")
    matrix = np.full((count, count), np.inf)
    np.minimum.at(matrix, tuple(network.ends.T), distances)
    xy = network.positions()
    matrix = matrix if network.directed else np.minimum(matrix, matrix.T)
    return Cities("EXPLICIT", xy if np.isfinite(xy).all() else None, matrix, network.labels())
