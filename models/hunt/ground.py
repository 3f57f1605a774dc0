"""The square grid: Tan's has edges and four moves; Ono and Fukumoto's wraps round, and lets an animal stay."""

from typing import NamedTuple

import numpy as np

from abm import GridPlaces, Stream, below, rule

MOVES = np.array([(0, -1), (0, 1), (-1, 0), (1, 0), (0, 0)])
UP, DOWN, LEFT, RIGHT = range(4)
BYTES_PER_CELL = 120  # while it is built


class Ground(NamedTuple):
    size: int
    wraps: bool
    x: np.ndarray  # [cell]
    y: np.ndarray
    destination: np.ndarray  # [cell, action]; a move over an edge leads back to the same cell


def moves_on(wraps: bool) -> np.ndarray:
    return MOVES if wraps else MOVES[:4]


def new_ground(size: int, wraps: bool) -> tuple[Ground, GridPlaces]:
    y, x = np.divmod(np.arange(size * size, dtype=np.int32), size)
    ends = [
        np.ravel_multi_index((y + dy, x + dx), (size, size), "wrap" if wraps else "clip") for dx, dy in moves_on(wraps)
    ]
    destination = np.stack(ends, axis=1, dtype=np.int32)
    start = np.arange(size * size + 1) * len(ends)
    places = GridPlaces(start, destination.ravel(), size, size, diagonal=False, torus=wraps)
    return Ground(size, wraps, x, y, destination), places


@rule
def offset(ground: Ground, here: int, there: int) -> tuple[int, int]:
    start, end = np.uint64(here), np.uint64(there)  # unsigned, or the compiler allows for counting from the end
    return _shortest(ground, ground.x[end] - ground.x[start]), _shortest(ground, ground.y[end] - ground.y[start])


@rule
def _shortest(ground: Ground, difference: int) -> int:
    if ground.wraps:
        return difference - ground.size * ((2 * difference > ground.size) - (2 * difference <= -ground.size))
    return difference


@rule
def step_from(ground: Ground, cell: int, action: int) -> int:
    return ground.destination[np.uint64(cell), np.uint64(action)]


@rule
def random_cell(ground: Ground, stream: Stream) -> int:
    return below(len(ground.x), stream)


@rule
def random_step(ground: Ground, cell: int, stream: Stream) -> int:
    return step_from(ground, cell, below(ground.destination.shape[1], stream))
