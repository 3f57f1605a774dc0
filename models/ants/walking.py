"""What `ants` and `colonies` share as Mesa models: the walkers' state, and a terrain whose parts close and open."""

from collections.abc import Collection
from typing import Any

import numpy as np

from abm.engine.streams import new_stream
from abm.engine.table import Table
from abm.kit.model import Model
from abm.learners.base import Learner
from abm.memory import require_memory
from abm.models.ants import picture, rules
from abm.models.ants.changes import check_closable, planned_changes
from abm.models.ants.terrain import MapTerrain, Terrain


class WalkingModel(Model):
    end_tick = rules.end_tick
    terrain: Terrain

    def ways(self) -> np.ndarray:
        """[colony, link]: whether its ants may take it."""
        return self.open_links()[None]

    def after_change(self, closed: bool) -> None:
        """Something has just been closed or opened."""

    def plan_changes(self, ends: Collection[int]) -> None:
        """`ends` are the nests and the food, which cannot be closed."""
        self.ends, self._changes = ends, planned_changes(self.params, self.terrain, ends)

    @property
    def action_type(self) -> np.dtype:
        return np.dtype(np.uint8 if self.places.degree.max() <= 256 else np.uint32)

    def check_memory(self, ants: int, colonies: int, more: float = 0) -> None:
        places, links = len(self.places), len(self.places.target)
        per_ant = (1 + self.action_type.itemsize) * places + 2 * rules.ANT.itemsize
        per_colony = self.params.learner.bank_bytes(places, links) + 24 * (places + links)
        require_memory(ants * per_ant + colonies * per_colony + more, f"{ants:,} ants on {places:,} places", "ants")

    def new_state(self, ants: int, errands: Any, bank: Learner, feedback: Any) -> rules.State:
        places, slots = self.places, bank.scratch.start
        state = rules.State(
            clock=np.zeros(1, np.int64),
            stream=new_stream(self.seed),
            target=Table(places.target.view(np.uint32), places.start),
            one_way=self.terrain.directed,
            errands=errands,
            way=Table(np.zeros(slots[-1]), slots),
            ways_open=np.zeros(len(slots) - 1),
            place=np.zeros(ants, np.int64),
            ants=np.zeros(ants, rules.ANT),
            visited=np.zeros((ants, len(places)), np.uint8),
            exit=np.zeros((ants, len(places)), self.action_type),
            scouting=self.params.scouting,
            learner=bank,
            feedback=feedback,
            trips=np.zeros(1, np.int64),
            route=np.zeros(len(places), np.uint32),
        )
        self._mark_ways(state)
        self.call(rules.start_all_trips, state)
        return state

    @property
    def trips(self) -> int:
        return int(self.state.trips[0])

    def close(self, place: Any, other: Any = None) -> None:
        """Close a node or cell, or its link to `other`. The ants start again at the nest; the automata are not told."""
        self._change(True, place, other)
        self._record("close", place, other)

    def open(self, place: Any, other: Any = None) -> None:
        """Open a node or cell, or its link to `other`."""
        self._change(False, place, other)
        self._record("open", place, other)

    def advance(self, ticks: int) -> None:
        end = self.tick + ticks
        while self._changes and self._changes[0].tick <= end:
            super().advance(self._changes[0].tick - self.tick)
            if self.tick < self._changes[0].tick:
                return  # it was stopped
            change = self._changes.pop(0)
            self._change(change.closed, *change.where)
        super().advance(end - self.tick)

    def pick(self, point: np.ndarray, near: float) -> picture.Picked | None:
        return picture.pick(self, point, near)

    def set_closed(self, picked: picture.Picked, closed: bool) -> None:
        (self.close if closed else self.open)(*map(self.places.coordinate, picked))

    def _record(self, option: str, *where: Any) -> None:
        """Add a change made by hand to the parameters, so that they still repeat the run."""
        ends = [self.terrain.find(end) for end in where if end is not None]
        coordinates = map(self.places.coordinate, ends if self.terrain.directed else sorted(ends))
        names = map(self.terrain.describe, ends) if isinstance(self.terrain, MapTerrain) else map(str, coordinates)
        change = f"{'/'.join(names)}@{self.tick}"
        # Within a tick the options close first and then open, so a closure must strike out an opening that it undoes.
        changes = {"close": self.params.close, "open": tuple(text for text in self.params.open if text != change)}
        changes[option] += (change,)
        self.params = self.params.model_copy(update=changes)

    def _change(self, closed: bool, place: Any, other: Any = None) -> None:
        if other is not None:
            self.terrain.closed_links[self.terrain.find_link(place, other)] = closed
        else:
            number = self.terrain.find(place)
            if closed:
                check_closable(number, self.ends)
            self.terrain.closed_places[number] = closed
        self._mark_ways(self.state)
        self.after_change(closed)
        if closed:  # an ant's trip so far may use what has just gone
            self.call(rules.start_all_trips, self.state)
        self.refresh_cells()

    def _mark_ways(self, state: rules.State) -> None:
        """This also clears the marks on dead ends."""
        ways, source = self.ways(), self.places.source
        state.way.values[:] = ways.ravel()
        state.ways_open[:] = np.concatenate([np.bincount(source, way, len(self.places)) for way in ways])
