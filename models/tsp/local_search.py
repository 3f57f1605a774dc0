"""2-opt and 3-opt: exchange two or three links of a tour for shorter ones, until no city offers such a move.

The search and its names are Lin and Kernighan's (Operations Research 21, 1973), stopped at depth three: the links
t1-t2, t3-t4 and t5-t6 go, and t2-t3, t4-t5 and t6-t1 come. t3 is a neighbour of t2, and t5 of t4.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from abm import Struct, constructible, rule
from abm.models.tsp.distances import Atlas

SHORTER = 1 - 1e-12  # a gain within rounding error could be undone and made again for ever
number: Any = np.uint32  # of a city; an index without a sign needs no check for a negative one
signed: Any = np.int64


@constructible
@dataclass
class Ring(Struct):
    """A tour that can be followed either `way`: 1 as it is travelled, or -1."""

    order: np.ndarray
    position: np.ndarray  # [city]: its index in the order

    @rule
    def after(self, city: int, way: int) -> int:
        index, count = self.position[city] + way, len(self.order)
        return self.order[number(0 if index == count else count - 1 if index < 0 else index)]

    @rule
    def steps(self, start: int, end: int, way: int) -> int:
        steps = (signed(self.position[end]) - signed(self.position[start])) * way
        return steps + len(self.order) if steps < 0 else steps

    @rule
    def reverse(self, outside: int, first: int, last: int, either_side: bool) -> None:
        """Turn round the stretch from `first`, which lies beside `outside`, to `last`."""
        order, count = self.order, len(self.order)
        if self.after(outside, 1) != first:
            first, last = last, first
        left, right, size = (
            signed(self.position[first]),
            signed(self.position[last]),
            self.steps(first, last, 1) + 1,
        )
        if either_side and 2 * size > count:  # turning the rest gives the same ring sooner
            left, right, size = right + 1, left - 1, count - size
        for _ in range(size // 2):
            i, j = number(0 if left == count else left), number(count - 1 if right < 0 else right)
            order[i], order[j] = order[j], order[i]
            self.position[order[i]], self.position[order[j]] = i, j
            left, right = signed(i) + 1, signed(j) - 1


@dataclass
class LocalSearch(Struct):
    depth: int  # the most links that a move exchanges: 2 or 3
    # Scratch space.
    position: np.ndarray  # [city]
    queue: np.ndarray  # the cities still to look at, in a circle
    queued: np.ndarray  # [city]
    turns: np.ndarray  # [turn, (outside, first, last)]: the move found, as stretches to reverse
    ends: np.ndarray  # t1 to t6

    @rule
    def improve(self, atlas: Atlas, tour: np.ndarray, known_next: np.ndarray) -> None:
        """Start only from links that are not in the known tour, which has been searched already."""
        ring, count, head, waiting = Ring(tour, self.position), len(tour), 0, 0
        for index in range(count):
            self.position[tour[index]] = index
        for city in tour:
            other = ring.after(city, 1)
            if known_next[city] != other and not (atlas.symmetric and known_next[other] == city):
                waiting += self.enqueue(city, waiting)
                waiting += self.enqueue(other, waiting)
        while waiting:
            city, head, waiting = self.queue[head], (head + 1) % count, waiting - 1
            self.queued[city] = False
            turns = self.find_move(atlas, ring, city)
            if turns:
                for turn in range(turns):
                    ring.reverse(self.turns[turn, 0], self.turns[turn, 1], self.turns[turn, 2], atlas.symmetric)
                for end in self.ends:
                    waiting += self.enqueue(end, head + waiting)

    @rule
    def enqueue(self, city: int, index: int) -> int:
        if self.queued[city]:
            return 0
        self.queue[index % len(self.queue)], self.queued[city] = city, True
        return 1

    @rule
    def find_move(self, atlas: Atlas, ring: Ring, t2: int) -> int:
        """Note the first move found that shortens the tour. Returns its number of turns, or 0 if there is none."""
        # Where direction matters, only the way against the travel makes t2-t3 and t4-t5 outgoing links.
        for way in range(-1, 2 if atlas.symmetric else 0, 2):
            t1 = ring.after(t2, -way)
            old = atlas.distance(t2, t1)
            for action in range(atlas.neighbour.shape[1]):
                t3, new = atlas.neighbour[t2, action], atlas.distance_to[t2, action]
                if new >= old:
                    break
                if t3 == ring.after(t2, way):
                    continue
                if (atlas.symmetric or self.depth == 2) and self.two_opt(atlas, ring, way, t1, t2, t3):
                    return 1
                turns = self.three_opt(atlas, ring, way, t1, t2, t3, old, new) if self.depth == 3 else 0
                if turns:
                    return turns
        return 0

    @rule
    def two_opt(self, atlas: Atlas, ring: Ring, way: int, t1: int, t2: int, t3: int) -> bool:
        t4 = ring.after(t3, -way)
        old, new = atlas.distance(t2, t1) + atlas.distance(t3, t4), atlas.distance(t3, t2) + atlas.distance(t4, t1)
        city = t2
        while not atlas.symmetric and city != t4:  # the stretch between will be travelled backwards
            other = ring.after(city, way)
            old, new, city = old + atlas.distance(other, city), new + atlas.distance(city, other), other
        if new >= old * SHORTER:
            return False
        self.note_ends(t1, t2, t3, t4, t1, t2)
        self.note_turn(0, t1, t2, t4)
        return True

    @rule
    def three_opt(self, atlas: Atlas, ring: Ring, way: int, t1: int, t2: int, t3: int, old: float, new: float) -> int:
        for side in range(-1 if atlas.symmetric else 1, 2, 2):  # t4 lies before t3, or beyond it
            t4 = ring.after(t3, side * way)
            removed = old + atlas.distance(t4, t3)
            for action in range(atlas.neighbour.shape[1]):
                t5, added = atlas.neighbour[t4, action], new + atlas.distance_to[t4, action]
                if added >= removed:
                    break
                inside = ring.steps(t2, t5, way) < ring.steps(t2, t3, way)
                # Only these choices of t6 leave a single ring. With t4 beyond t3 and t6 beyond t5, nothing turns round.
                t6_beyond = inside
                t6_before = atlas.symmetric and (inside and t5 != t2 if side > 0 else not inside and t5 != t3)
                for t6_side in range(-1 if t6_before else 1, 2 if t6_beyond else 0, 2):
                    t6 = ring.after(t5, t6_side * way)
                    if added + atlas.distance(t6, t1) < (removed + atlas.distance(t6, t5)) * SHORTER:
                        self.note_ends(t1, t2, t3, t4, t5, t6)
                        return self.note_three_opt(side, t6_side)
        return 0

    @rule
    def note_three_opt(self, t4_side: int, t6_side: int) -> int:
        t1, t2, t3, t4, t5, t6 = self.ends
        if t4_side < 0:  # one 2-opt move after another
            self.note_turn(0, t1, t2, t4)
            self.note_turn(1, t1, t4, t6)
            return 2
        if t6_side < 0:  # two stretches turn round where they lie
            self.note_turn(0, t1, t2, t6)
            self.note_turn(1, t2, t5, t3)
            return 2
        self.note_turn(0, t1, t2, t3)  # two stretches change places
        self.note_turn(1, t1, t3, t6)
        self.note_turn(2, t3, t5, t2)
        return 3

    @rule
    def note_turn(self, turn: int, outside: int, first: int, last: int) -> None:
        self.turns[turn, 0], self.turns[turn, 1], self.turns[turn, 2] = outside, first, last

    @rule
    def note_ends(self, t1: int, t2: int, t3: int, t4: int, t5: int, t6: int) -> None:
        ends = self.ends
        ends[0], ends[1], ends[2], ends[3], ends[4], ends[5] = t1, t2, t3, t4, t5, t6


@dataclass
class NoSearch(Struct):
    """A class of its own, so that the search is not even compiled."""

    depth: int = 0

    @rule
    def improve(self, atlas: Atlas, tour: np.ndarray, known_next: np.ndarray) -> None:
        pass


def local_search(name: str, count: int) -> LocalSearch | NoSearch:
    if name == "none":
        return NoSearch()
    depth = {"2opt": 2, "3opt": 3}[name]
    position, queue, turns, ends = (np.zeros(shape, number) for shape in (count, count, (3, 3), 6))
    return LocalSearch(depth, position, queue, np.zeros(count, bool), turns, ends)
