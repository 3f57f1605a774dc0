"""Where agents go that are added from Python: where the user says, if they can, or else at random."""

from typing import Any

import numpy as np

from abm.errors import InputError
from abm.kit.declarations import fill


def cells(model: Any, count: int, given: Any, capacity: int | None) -> np.ndarray:
    places, population = model.places, model.state.population
    room = None
    if capacity is not None:
        room = capacity - np.bincount(population.place[population.place >= 0], minlength=len(places))
    if given is None:
        return _random_cells(places.closed, count, room, model.rng)
    fill(chosen := np.zeros(count, np.int64), given, "cells")
    if ((chosen < 0) | (chosen >= len(places))).any():
        raise InputError(f"cells are numbered from 0 to {len(places) - 1}")
    for cell in chosen[places.closed[chosen]][:1]:
        raise InputError(f"an agent cannot stand in the wall at {places.coordinate(cell)}")
    for cell in [] if room is None else np.flatnonzero(np.bincount(chosen, minlength=len(places)) > room)[:1]:
        raise InputError(f"the cell {places.coordinate(cell)} would hold more than its capacity of {capacity}")
    return chosen


def points(model: Any, count: int, given: Any) -> np.ndarray:
    extent = model.places.extent
    if given is None:
        return model.rng.random((count, 2)) * (extent.width, extent.height)
    fill(chosen := np.zeros((count, 2)), given, "positions")
    if not ((chosen >= 0) & (chosen <= (extent.width, extent.height))).all():
        raise InputError(f"positions run from 0,0 to {extent.width:g},{extent.height:g}")
    return chosen


def _random_cells(closed: np.ndarray, count: int, room: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    if room is not None:
        spaces = np.flatnonzero((room > 0) & ~closed)
        if room.max() > 1:
            spaces = np.repeat(spaces, np.minimum(room[spaces], count))
        if len(spaces) < count:
            raise InputError(f"there is room for {len(spaces):,} more agents, and not for {count:,}")
        return rng.choice(spaces, count, replace=False)
    if closed.all():
        raise InputError("every cell is a wall")
    return rng.choice(np.flatnonzero(~closed), count) if closed.any() else rng.integers(len(closed), size=count)
