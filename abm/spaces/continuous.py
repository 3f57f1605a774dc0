"""Continuous space: points on a rectangle, whose opposite edges may join."""

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np

from abm.engine.checks import checked, integer, refuse
from abm.engine.iteration import ROOM
from abm.engine.log import lengthened
from abm.engine.rules import guarded_rule, rule
from abm.engine.sieves import WIDTH, sieve_points
from abm.engine.struct import Struct, constructible
from abm.engine.values import Values
from abm.errors import InputError
from abm.spaces.grid import OpenGrid
from abm.spaces.nearby import Buffer, Gathered
from abm.spaces.residents import NoResidents

type Point = tuple[float, float]

_SPOT = np.dtype([("x", "f8"), ("y", "f8"), ("filed_x", "f8"), ("filed_y", "f8"), ("entry", "i8")])
_GONE = 2**32 - 1  # as an entry's kind


class Plane(OpenGrid):
    """To Mesa and to the rest of the kit it is one cell, in which each agent also has a point."""

    def __init__(self, width: float, height: float, torus: bool) -> None:
        super().__init__((), 1, 1, False, False)
        self.start, self.target, self.extent = (
            np.zeros(2, np.int64),
            np.zeros(0, np.int32),
            Extent(width, height, torus),
        )

    def neighbours(self) -> Any:
        return super(OpenGrid, self).neighbours()

    def geometry(self, neighbours: Any) -> Any:
        return self.extent


@dataclasses.dataclass
class Extent(Struct):
    width: float
    height: float
    torus: bool

    @rule
    def inside(self, point: Point) -> Point:
        """Wrapped round a torus, or else stopped at the edge."""
        x, y = point[0] * 1.0, point[1] * 1.0
        if 0 <= x < self.width and 0 <= y < self.height:
            return x, y
        if not (math.isfinite(x) and math.isfinite(y)):
            raise InputError("a position must be finite")
        if self.torus:
            return x - self.width * np.floor(x / self.width), y - self.height * np.floor(y / self.height)
        return min(max(x, 0.0), self.width), min(max(y, 0.0), self.height)

    @rule
    def offset(self, start: Point, end: Point) -> Point:
        """The shorter way, on a torus."""
        dx, dy = end[0] - start[0] * 1.0, end[1] - start[1] * 1.0
        return (
            dx - self.torus * self.width * np.rint(dx * (1 / self.width)),
            dy - self.torus * self.height * np.rint(dy * (1 / self.height)),
        )

    @rule
    def distance(self, start: Point, end: Point) -> float:
        dx, dy = self.offset(start, end)
        return math.sqrt(dx * dx + dy * dy)


class Entries(NamedTuple):
    row: np.ndarray
    kind: np.ndarray
    x: np.ndarray
    y: np.ndarray


def _entries(count: int) -> Entries:
    return Entries(np.zeros(count, np.uint32), np.zeros(count, np.uint32), np.zeros(count), np.zeros(count))


class Bins(NoResidents):
    """Who is where. At the first search of a tick, the agents are filed by bin, row after row of bins.

    An agent that moves a little keeps its entry, and searches look further by the most that any has strayed. One that
    jumps, or is born, gets an entry at the end, which every search reads. When those are many, all are filed anew.
    """

    def __init__(self, extent: Extent) -> None:
        self.extent = extent
        self.spots = np.zeros(0, _SPOT)  # [row]
        self.entries = _entries(0)
        self.starts = np.zeros(2, np.uint32)  # [bin]: its first entry
        self.filing = Values(is_current=0, filings=0, across=1, down=1, filed=0, used=0, stray=0.0, most_stray=0.0)

    @property
    def points(self) -> np.ndarray:
        return np.stack([self.spots["x"], self.spots["y"]], axis=-1)

    def lengthen(self, rows: int) -> None:
        self.spots, self.entries = lengthened(self.spots, rows), _entries(rows + 2 * math.isqrt(rows) + 8)
        self.starts, self.filing.is_current = np.zeros(rows + 3, np.uint32), 0

    def forget(self, kind: int) -> None:
        self.filing.is_current = 0

    @rule
    def drop_unless_kept(self, population: Any) -> None:
        self.filing.is_current = 0

    @rule
    def moved(self, row: int, kind: int, origin: int, destination: int) -> None:
        if destination < 0 and self.filing.is_current:  # the filing outlasts the tick, and the count of its deaths
            self.entries.kind[self.spots[row].entry] = _GONE

    @rule
    def born(self, population: Any, child: int, mother: int) -> None:
        self.spots[child].x, self.spots[child].y = self.spots[mother].x, self.spots[mother].y
        self._file_at_end(child, integer(population.kind[child]))

    @rule
    def put(self, row: int, point: Point) -> None:
        spot, filing = self.spots[row], self.filing
        spot.x, spot.y = self.extent.inside(point)
        if filing.is_current:
            entries, entry = self.entries, np.uint64(spot.entry)
            entries.x[entry], entries.y[entry] = spot.x, spot.y
            dx, dy = self.extent.offset((spot.filed_x, spot.filed_y), (spot.x, spot.y))
            stray = max(abs(dx), abs(dy))
            if stray <= filing.most_stray:
                filing.stray = max(filing.stray, stray)
            elif spot.entry < filing.filed:
                kind, entries.kind[entry] = integer(entries.kind[entry]), _GONE
                self._file_at_end(row, kind)

    @rule
    def near(self, population: Any, geometry: Any, kind: int, row: int, radius: float) -> Any:
        return WithinDistance(population, geometry, kind, row, radius * 1.0)

    @rule
    def offsets(self, population: Any, geometry: Any, kind: int, row: int, radius: float) -> Any:
        return OffsetsWithinDistance(population, geometry, kind, row, radius * 1.0)

    @rule
    def head(self, population: Any, kind: int, cell: int) -> Any:
        refuse("continuous space has no cells. Ask who is near(row, radius)")

    @rule
    def require_filing(self, population: Any, radius: float) -> None:
        """Bins are about as high as this first search's radius. They are narrow, which costs a search nothing."""
        filing, extent, starts = self.filing, self.extent, self.starts
        if filing.is_current:
            return
        agents = max(population.total(), 1)
        height = max(radius, math.sqrt(extent.width * extent.height / agents))
        filing.down = min(max(int(extent.height / height), 1), agents)
        filing.across = agents // filing.down
        bins = filing.across * filing.down
        for index in range(bins + 1):
            starts[index] = 0
        for row in population:
            spot = self.spots[row]
            spot.filed_x, spot.filed_y = spot.x, spot.y
            column = min(int(spot.x * (filing.across / extent.width)), filing.across - 1)
            spot.entry = min(int(spot.y * (filing.down / extent.height)), filing.down - 1) * filing.across + column
            starts[spot.entry] += 1
        for index in range(bins):
            starts[index + 1] += starts[index]
        filing.filed = filing.used = starts[bins]
        for row in population:  # each bin fills from its end, which leaves `starts` at its start
            spot = self.spots[row]
            starts[spot.entry] -= 1
            self._file(row, integer(population.kind[row]), integer(starts[spot.entry]))
        filing.is_current, filing.stray, filing.most_stray = 1, 0.0, height
        filing.filings += 1

    @rule
    def _file_at_end(self, row: int, kind: int) -> None:
        filing = self.filing
        if filing.is_current:
            if filing.used == len(self.entries.row) or (filing.used - filing.filed) ** 2 > 4 * filing.filed:
                filing.is_current = 0
                return
            self._file(row, kind, filing.used)
            filing.used += 1

    @rule
    def _file(self, row: int, kind: int, entry: int) -> None:
        spot, entries, at = self.spots[row], self.entries, np.uint64(entry)
        entries.row[at], entries.kind[at], entries.x[at], entries.y[at], spot.entry = row, kind, spot.x, spot.y, entry


@constructible
@dataclasses.dataclass
class WithinDistance(Gathered):
    @rule
    def _begin(self, _buffer: Buffer) -> tuple[int, bool, tuple]:
        """The search: the entries in hand, the next strip, and the bins that lie within reach."""
        bins, extent = self.population.residents, self.geometry
        if not self.radius >= 0:
            raise InputError("a radius is at least 0")
        checked(self.population.place[self.row], 1, "an agent that has died has no place to look from")
        bins.require_filing(self.population, self.radius)
        spot, filing, reach = bins.spots[self.row], bins.filing, self.radius + bins.filing.stray
        left, columns = _span(spot.x, reach, filing.across, extent.width, extent.torus)
        top, rows = _span(spot.y, reach, filing.down, extent.height, extent.torus)
        return 0, True, (filing.filed, filing.used, 0, 0, (left, columns, top, rows), (spot.x, spot.y), filing.filings)

    @guarded_rule
    def _gather(self, buffer: Buffer, search: tuple) -> tuple[int, bool, tuple]:
        at, end, rest, end_of_rest, (left, columns, row, rows), centre, filings = search
        bins, extent, count = self.population.residents, self.geometry, 0
        x_axis = centre[0], extent.torus * extent.width, 1 / extent.width
        y_axis = centre[1], extent.torus * extent.height, 1 / extent.height
        wanted = self.row, self.kind, self.radius * self.radius, x_axis, y_axis
        filing, entries, starts = bins.filing, bins.entries, bins.starts
        across, down = filing.across, filing.down
        if filings != filing.filings or across * down >= len(starts):
            raise InputError("a loop over hundreds of neighbours cannot both move many of them far and search again")
        while count <= ROOM - WIDTH:
            if at >= end:
                if end_of_rest:
                    at, end, end_of_rest = rest, end_of_rest, 0
                elif rows:
                    first, right = np.uint64(row * across), left + columns
                    at, end = (
                        integer(starts[first + np.uint64(left)]),
                        integer(starts[first + np.uint64(min(right, across))]),
                    )
                    if right > across:  # round the torus
                        rest, end_of_rest = integer(starts[first]), integer(starts[first + np.uint64(right - across)])
                    row, rows = (row + 1) * (row + 1 < down), rows - 1
                else:
                    return count, False, search
            if (at < 0) | (end > len(entries.row)):
                raise IndexError("the lists of who is where have been overwritten")
            count = sieve_points(entries, at, end - at, wanted, buffer, count)
            at += WIDTH
        return count, True, (at, end, rest, end_of_rest, (left, columns, row, rows), centre, filings)


@constructible
@dataclasses.dataclass
class OffsetsWithinDistance(WithinDistance):
    @guarded_rule
    def _found(self, buffer: Buffer, index: Any) -> Any:
        return integer(buffer[0][index]), buffer[1][index], buffer[2][index]


@rule
def _span(centre: float, reach: float, bins: int, length: float, torus: bool) -> tuple[int, int]:
    """The first bin within reach along one side, and how many there are."""
    reach = min(reach, length) * (1 + 1e-12)  # so that rounding loses no one at the very rim
    first, last = int(np.floor((centre - reach) * (bins / length))), int((centre + reach) * (bins / length))
    if torus and last - first < bins:
        first, count = first + bins * ((first < 0) - (first >= bins)), last - first + 1
        return (first, count) if 0 <= first < bins else (0, bins)
    first, last = (0, bins - 1) if torus else (min(max(first, 0), bins - 1), max(min(last, bins - 1), 0))
    return first, max(last - first + 1, 0)
