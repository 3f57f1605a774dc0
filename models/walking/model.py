"""What `ants` and `colonies` share as models: the ways that ants may take, on a terrain whose parts close and open."""

from collections.abc import Collection
from typing import Any

import numpy as np

import abm
from abm import InputError
from abm.models.walking import picture, rules
from abm.models.walking.agents import ERRAND
from abm.models.walking.changes import check_closable, planned_changes
from abm.models.walking.terrain import MapTerrain, Terrain

BYTES_PER_ANT = 200  # beside its marks


class WalkingModel(abm.Model):
    """A subclass sets `terrain` and `ends` in `make_places`."""

    terrain: Terrain
    ends: Collection[int]  # the nests and the food, which cannot be closed

    shuffled, births_per_agent = False, 0
    arrivals = abm.per_model(0)

    @property
    def situations(self) -> int:
        return len(self.terrain.places)

    @property
    def actions(self) -> np.ndarray:
        return self.terrain.places.degree

    @property
    def action_type(self) -> np.dtype:
        return np.dtype(np.uint8 if self.actions.max() <= 256 else np.uint32)

    def ways(self) -> np.ndarray:
        """[colony, link]: whether its ants may take it."""
        return self.open_links()[None]

    def open_ways(self, row: int) -> np.ndarray:
        """[link]: 1 where this ant may go, and 0 where the link is closed or has been found to be a dead end."""
        return self.state.way.values

    def after_change(self, closed: bool) -> None:
        """Something has just been closed or opened."""

    def extra_state(self) -> dict[str, Any]:
        """Each colony has a slot for each place."""
        ways = self.ways()
        slots = abm.row_starts(np.tile(self.actions, len(ways)))
        return {
            "errand": self.agent_rules(**ERRAND),
            "one_way": self.terrain.directed,
            "way": abm.Table(ways.ravel().astype(float), slots),  # [slot, action]: see open_ways
            "ways_open": self._count_by_slot(ways),  # [slot]: the sum of that row
            "route": np.zeros(len(self.places), np.uint32),  # scratch: the places of a finished route
            "route_links": np.zeros(len(self.places), np.uint32),  # and its links
        }

    def check_memory(self, ants: int, colonies: int, more: float = 0) -> None:
        places, links = self.situations, len(self.terrain.cost)
        per_ant = (1 + self.action_type.itemsize) * places + BYTES_PER_ANT
        per_colony = self.params.learner.bank_bytes(places, links) + 24 * (places + links)
        needed = ants * per_ant + colonies * per_colony + more
        abm.require_memory(needed, f"{ants:,} ants on {places:,} places", "ants")

    def start_trips(self, rows: np.ndarray, from_nest: bool = True) -> None:
        self.call(rules.start_trips, self.state, rows.astype(np.int64), from_nest)

    @property
    def trips(self) -> int:
        return self.arrivals

    def likeliest_links(self, row: int) -> np.ndarray:
        """The route of the likeliest actions from an ant's nest to its food, or no links if that never arrives."""
        return self.state.route[: self.call(rules.follow_policy, self.state, row)].copy()

    def pick(self, point: np.ndarray, near: float) -> picture.Picked | None:
        return picture.pick(self, point, near)

    # Closing and opening.

    def plan_changes(self) -> int:
        """Queue those of the options `close` and `open`, and return the tick of the last."""
        changes = planned_changes(self.params, self.terrain, self.ends)
        for change in changes:
            self.schedule_change(change.tick, self._change, change.closed, *change.where)
        return max((change.tick for change in changes), default=0)

    def close(self, place: Any, other: Any = None) -> None:
        """Close a node or cell, or its link to `other`. The ants start again at the nest; the automata are not told."""
        self._change(True, place, other)
        self._record("close", place, other)

    def open(self, place: Any, other: Any = None) -> None:
        """Open a node or cell, or its link to `other`."""
        self._change(False, place, other)
        self._record("open", place, other)

    def set_closed(self, picked: picture.Picked, closed: bool) -> None:
        (self.close if closed else self.open)(*map(self.places.coordinate, picked))

    def set_link(self, source: Any, target: Any, is_open: bool) -> None:
        """As in Mesa, this acts both ways, even where links are one-way."""
        terrain, places = self.terrain, self.places
        a, b = places.place(source), places.place(target)
        pairs = [pair for pair in ((a, b), (b, a)) if places.link(*pair) is not None]
        between = f"{terrain.describe(a)} and {terrain.describe(b)}"
        if not pairs:
            raise InputError(f"there is no link between {between}. Give it in the network, and close it at tick 0")
        if is_open and not terrain.clear_of_walls()[places.link(*pairs[0])]:
            raise InputError(f"a closed place blocks the link between {between}. Free it with model.open(place)")
        for pair in pairs if terrain.directed else pairs[:1]:
            self.set_closed(pair, not is_open)

    def _record(self, option: str, *where: Any) -> None:
        """Add a change made by hand to the options, so that they still repeat the run."""
        ends = [self.terrain.find(end) for end in where if end is not None]
        coordinates = map(self.places.coordinate, ends if self.terrain.directed else sorted(ends))
        names = map(self.terrain.describe, ends) if isinstance(self.terrain, MapTerrain) else map(str, coordinates)
        change = f"{'/'.join(names)}@{self.tick}"
        # Within a tick the options close first and then open, so a closure must strike out an opening that it undoes.
        changes = {"close": self.params.close, "open": tuple(text for text in self.params.open if text != change)}
        changes[option] += (change,)
        self.settle(**changes)
        self.given |= {name: texts for name, texts in changes.items() if texts or name in self.given}

    def _change(self, closed: bool, place: Any, other: Any = None) -> None:
        if other is not None:
            self.terrain.closed_links[self.terrain.find_link(place, other)] = closed
        else:
            number = self.terrain.find(place)
            if closed:
                check_closable(number, self.ends)
            self.places.closed[number] = closed
        ways = self.ways()  # this also clears the marks on dead ends
        self.state.way.values[:], self.state.ways_open[:] = ways.ravel(), self._count_by_slot(ways)
        self.after_change(closed)
        if closed:  # an ant's trip so far may use what has just gone
            self.start_trips(self.living_rows)
        self.refresh_cells()

    def _count_by_slot(self, ways: np.ndarray) -> np.ndarray:
        source = self.places.source
        return np.concatenate([np.bincount(source, way, len(self.places)) for way in ways])
