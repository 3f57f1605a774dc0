"""Grids of squares or hexagons. Cell (x, y) is place y·width + x. As in map files, y counts rows from the top."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from abm.engine.checks import checked, integer
from abm.engine.rules import rule
from abm.engine.struct import Struct, constructible
from abm.engine.table import Row, Table, row_starts
from abm.errors import InputError
from abm.spaces.hops import NO_SUCH_CELL, Hops
from abm.spaces.places import NOWHERE, Places

SIDES = ((0, -1), (-1, 0), (1, 0), (0, 1))
CORNERS = ((-1, -1), (1, -1), (-1, 1), (1, 1))
HEXAGON = ((0, -1), (1, -1), (-1, 0), (1, 0), (0, 1), (1, 1))  # from an even row, which lies half a cell to the right
DIAMOND, SQUARE, HEXAGONAL = 0, 1, 2  # the shape of all that is within a radius


@dataclasses.dataclass
class GridPlaces(Places):
    width: int
    height: int
    diagonal: bool
    torus: bool = False
    hexagonal: bool = False

    @staticmethod
    def joined_by(
        steps: Sequence[tuple[int, int]], usable: np.ndarray, torus: bool = False, hexagonal: bool = False
    ) -> "GridPlaces":
        """Link each usable cell, given as [y, x], to the usable cells that lie one of `steps` away."""
        height, width = usable.shape
        numbers = np.where(usable, np.arange(usable.size, dtype=np.int32).reshape(usable.shape), NOWHERE)
        framed = np.pad(numbers, 1, "wrap") if torus else np.pad(numbers, 1, constant_values=NOWHERE)

        def ends(moves: Any) -> np.ndarray:
            return np.stack([framed[1 + dy : 1 + dy + height, 1 + dx : 1 + dx + width] for dx, dy in moves], axis=-1)

        targets = ends(steps)
        if hexagonal:
            targets[1::2] = ends((dx - abs(dy), dy) for dx, dy in steps)[1::2]
        exists = (targets != NOWHERE) & usable[..., None]
        if torus:  # on a narrow one, a step may lead where another does, or back to its start
            wrapped = [(dx % width, dy % height) for dx, dy in steps]
            exists &= [end not in wrapped[:i] and (any(end) or not any(steps[i])) for i, end in enumerate(wrapped)]
        start, diagonal = row_starts(exists.sum(axis=-1).ravel()), any(all(step) for step in steps)
        return GridPlaces(start, targets[exists], width, height, diagonal, torus, hexagonal, closed=~usable.ravel())

    def xy(self, places: Any) -> np.ndarray:
        return np.stack([places % self.width, places // self.width], axis=-1)

    def coordinate(self, place: int) -> tuple[int, int]:
        return int(place % self.width), int(place // self.width)

    def place(self, coordinate: tuple[int, int]) -> int:
        x, y = coordinate
        if not (0 <= x < self.width and 0 <= y < self.height):
            raise InputError(f"{x},{y} is off the grid, which runs from 0,0 to {self.width - 1},{self.height - 1}")
        return y * self.width + x

    def geometry(self, neighbours: Any) -> "Grid":
        shape = HEXAGONAL if self.hexagonal else SQUARE if self.diagonal else DIAMOND
        grid = int(self.width), int(self.height), bool(self.torus), shape
        return WalledGrid(*grid, Hops(neighbours, len(self), is_directed=False)) if self.closed.any() else Grid(*grid)


class OpenGrid(GridPlaces):
    """A grid with no walls. Rules compute its neighbours, so its links are listed only if Python asks for them."""

    def __init__(
        self, steps: tuple[tuple[int, int], ...], width: int, height: int, torus: bool, hexagonal: bool
    ) -> None:
        self.steps, self.width, self.height, self.torus, self.hexagonal = steps, width, height, torus, hexagonal
        self.diagonal, self.closed = any(all(step) for step in steps), np.zeros(width * height, bool)

    def __len__(self) -> int:
        return self.width * self.height

    def __getattr__(self, name: str) -> Any:
        if name not in ("start", "target"):
            raise AttributeError(f"a grid has no {name!r}")
        listed = self.joined_by(self.steps, np.ones((self.height, self.width), bool), self.torus, self.hexagonal)
        self.start, self.target = listed.start, listed.target
        return getattr(self, name)

    def neighbours(self) -> "Stencil":
        sorts, offsets, start = _stencil(self.steps, self.width, self.height, self.torus, self.hexagonal)
        return Stencil(sorts.copy(), Table(offsets.copy(), start.copy()))


@functools.lru_cache(4)
def _stencil(steps: tuple, width: int, height: int, torus: bool, hexagonal: bool) -> tuple[np.ndarray, ...]:
    """Cells differ only in the edges that they touch, and in whether their row is odd. A tiny grid has all sorts."""
    across, down = min(width, 3), min(height, 4 + height % 2)
    tiny = GridPlaces.joined_by(steps, np.ones((down, across), bool), torus, hexagonal)
    moves = tiny.xy(tiny.target) - tiny.xy(tiny.source)
    dx, dy = np.where(abs(moves) > 1, np.sign(moves) * (width - 1, height - 1), moves).T  # round a torus
    column, row = np.ones(width, np.uint8), (2 - np.arange(height) % 2).astype(np.uint8)
    column[0], column[-1], row[0], row[-1] = 0, across - 1, 0, down - 1
    return np.add.outer(row * np.uint8(across), column).ravel(), dy * width + dx, tiny.start


@constructible
@dataclasses.dataclass
class Around(Struct):
    cell: int
    offsets: Row

    @rule
    def __len__(self) -> int:
        return len(self.offsets)

    @rule
    def __getitem__(self, index: int) -> int:
        return self.cell + self.offsets[index]

    @rule
    def _first(self) -> int:
        return 0

    @rule
    def _following(self, index: int) -> tuple[int, int] | None:
        return self.offsets._following(index)


@dataclasses.dataclass
class Stencil(Struct):
    """It answers as a table of every cell's neighbours would, from one byte for each cell."""

    sorts: np.ndarray  # [cell]
    offsets: Table  # [sort, index]

    @rule
    def row(self, cell: int) -> Around:
        cell = checked(cell, len(self.sorts), NO_SUCH_CELL)
        return Around(cell, self.offsets.row(integer(self.sorts[cell])))

    @rule
    def size(self, cell: int) -> int:
        return len(self.row(cell))

    @rule
    def __getitem__(self, index: tuple[int, int]) -> int:
        return self.row(index[0])[index[1]]


@dataclasses.dataclass
class Grid(Struct):
    """Its geometry, for rules."""

    width: int
    height: int
    torus: bool
    shape: int

    @rule
    def xy(self, cell: int) -> tuple[int, int]:
        cell = checked(cell, self.width * self.height, NO_SUCH_CELL)
        y = integer(np.uint32(cell) // np.uint32(self.width))
        return cell - y * self.width, y

    @rule
    def cell_at(self, x: int, y: int) -> int:
        if self.torus:
            return y % self.height * self.width + x % self.width
        return y * self.width + x if 0 <= x < self.width and 0 <= y < self.height else NOWHERE

    @rule
    def offset(self, start: int, end: int) -> tuple[int, int]:
        """The shorter way, on a torus."""
        (x, y), (to_x, to_y) = self.xy(start), self.xy(end)
        dx, dy = to_x - x, to_y - y
        if self.torus:
            dx -= self.width * ((2 * dx > self.width) - (2 * dx < -self.width))
            dy -= self.height * ((2 * dy > self.height) - (2 * dy < -self.height))
        return dx, dy

    @rule
    def distance(self, start: int, end: int) -> int:
        dx, dy = self.offset(start, end)
        if self.shape != HEXAGONAL:
            return abs(dx) + abs(dy) if self.shape == DIAMOND else max(abs(dx), abs(dy))
        halves = abs(2 * dx + start // self.width % 2 - end // self.width % 2)  # each change of row covers one
        halves = min(halves, 2 * self.width - halves) if self.torus else halves
        return abs(dy) + max(halves - abs(dy), 0) // 2

    @rule
    def first_strip(self, cell: int, radius: int) -> tuple:
        """The cells within a radius, as strips of cells with consecutive numbers. This returns a cursor."""
        (x, y), radius = self.xy(cell), min(checked(radius, 2**62, "a radius is at least 0"), self.width + self.height)
        up, down = ((self.height - 1) // 2, self.height // 2) if self.torus else (y, self.height - 1 - y)
        return x, y, radius, -min(radius, up), min(radius, down), 0, 0

    @rule
    def rectangle(self, cursor: tuple) -> tuple[int, int, int, int]:
        """The strips as (first cell, columns, rows, stride between rows), with no rows if they make no rectangle."""
        x, y, radius, up, down, _, _ = cursor
        left, right = max(x - radius, 0), min(x + radius + 1, self.width)
        wraps = self.torus & ((right - left <= 2 * radius) | (y + up < 0) | (y + down >= self.height))
        return (
            (y + up) * self.width + left,
            right - left,
            (down - up + 1) * ((self.shape == SQUARE) > wraps),
            self.width,
        )

    @rule
    def next_strip(self, cursor: tuple) -> tuple[int, int, tuple]:
        """Its start, its end and the next cursor. The start is negative when there are no more."""
        x, y, radius, dy, last, rest, end_of_rest = cursor
        if end_of_rest:
            return rest, end_of_rest, (x, y, radius, dy, last, 0, 0)
        if dy > last:
            return -1, -1, cursor
        left, right = x - radius, x + radius + 1
        if self.shape == DIAMOND:
            left, right = left + abs(dy), right - abs(dy)
        elif self.shape == HEXAGONAL:
            left, right = left + (abs(dy) + 1 - y % 2) // 2, right - (abs(dy) + y % 2) // 2
        first, width = (y + dy) * self.width, self.width
        if self.torus:
            first += width * self.height * ((y + dy < 0) - (y + dy >= self.height))
            if right - left >= width:
                left, right = 0, width
            elif left < 0:
                rest, end_of_rest = first + width + left, first + width
            elif right > width:
                rest, end_of_rest = first, first + right - width
        return first + max(left, 0), first + min(right, width), (x, y, radius, dy + 1, last, rest, end_of_rest)


@dataclasses.dataclass
class WalledGrid(Grid):
    """Agents see over walls, but distances go round them."""

    hops: Hops

    @rule
    def distance(self, start: int, end: int) -> int:
        return self.hops.distance(start, end)
