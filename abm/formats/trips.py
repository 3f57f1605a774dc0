"""The trips between zones: a TNTP file, or a table with a row for each pair, or a matrix."""

from pathlib import Path
from typing import Any

import numpy as np

from abm.errors import InputError
from abm.formats import edge_list, tntp
from abm.formats.layout import read_table
from abm.formats.network import Network
from abm.formats.table import Table
from abm.formats.text import read_lines, suffix_of
from abm.formats.tntp import Demand

MOST_TRIPS = 1e30


def read_trips(given: Any, network: Network) -> list[Demand]:
    """A TNTP file's own toll factor and distance factor replace those of the network."""
    if isinstance(given, Path):
        lines = read_lines(given)
        if suffix_of(given) == ".tntp" or tntp.is_tntp(lines):
            network.factors |= tntp.cost_factors(lines)
            return tntp.parse_trips(lines, given)
        table = read_table(lines, given, edge_list.has_familiar_ends, may_be_square=True)
    else:
        table = Table.of(given)
    if not edge_list.has_familiar_ends(list(map(str, table.header)), "") and (square := table.as_square()):
        return _from_matrix(*square, first_zone=0 if "0" in map(str, network.nodes) else 1)
    names, ends = edge_list.columns_of(table, "origin,destination,trips")
    others = [column for column in range(len(names)) if column not in ends]
    if (column := others[0] if len(others) == 1 else table.find("trips", "demand", "flow", "volume")) is None:
        raise InputError(f"{table.place()}: beside the origin and the destination, it needs a column called trips")
    table.refuse_summary(table.columns[ends[0]], "a pair of zones")
    zones, pairs = edge_list.nodes_and_ends(table, *ends)
    if "" in table.columns[column]:
        raise InputError(f"{table.place(table.columns[column].index(''))}: the number of trips is missing")
    trips = _amounts(table, [table.columns[column]])[:, 0].tolist()
    return [Demand(zones[a], zones[b], trips[row], table.place(row)) for row, (a, b) in enumerate(pairs.tolist())]


def _from_matrix(names: list[Any] | None, table: Table, first_zone: int) -> list[Demand]:
    """[origin, destination]"""
    trips, zones = _amounts(table, table.columns), names or range(first_zone, first_zone + len(table))
    if not names and len(table) == 3 and trips.diagonal().any():
        raise InputError(f"{table.place()}: this could be a matrix or three pairs of zones. Name its columns.")
    return [Demand(zones[a], zones[b], float(trips[a, b]), table.place(a)) for a, b in np.argwhere(trips).tolist()]


def _amounts(table: Table, columns: list[list[Any]]) -> np.ndarray:
    """In a matrix, an empty cell means no trips."""
    trips = np.nan_to_num(table.numbers(columns, "number of trips"))
    if len(bad := np.argwhere((trips < 0) | (trips > MOST_TRIPS))):
        raise InputError(f"{table.place(bad[0, 0])}: trips must lie between 0 and {MOST_TRIPS:g}")
    return trips
