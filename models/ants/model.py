"""The ant colony, as a Mesa model."""

import functools
import math
from typing import Any

import numpy as np

from abm.engine.errors import InputError
from abm.engine.memory import require_memory
from abm.engine.model import Model
from abm.engine.scene import Chart, Details, Scene, Showcase
from abm.engine.streams import new_stream
from abm.engine.table import Table
from abm.learners import feedback, policy
from abm.models.ants import picture, rules, world
from abm.models.ants.agents import Ant
from abm.models.ants.changes import check_closable, planned_changes
from abm.models.ants.params import AntsParams
from abm.models.ants.terrain import MapTerrain
from abm.theory.shortest_paths import shortest_route


class Ants(Model):
    """Ants walk from a nest to food, sharing one automaton in each place. The parameters are in params.py."""

    params_class = AntsParams
    agent_class = Ant
    end_tick = rules.end_tick
    metric_names = ("policy_cost", "best_cost", "optimal_cost", "trips")
    showcase = Showcase(
        "Out of aimless wandering a trail forms, and tightens into the shortest route. Block it, and the colony finds "
        "another.",
        speed=3000,
    )

    def build(self) -> rules.State:
        params = self.params
        self.terrain = terrain = world.load_terrain(params)
        self.places = places = terrain.places
        self.input_files += terrain.files
        self.nest, self.food = nest, food = world.nest_and_food(params, terrain)
        if self.optimal_cost is None:
            route = f"from {terrain.describe(nest)} to {terrain.describe(food)}"
            raise InputError(f"the food is unreachable: there is no route {route}", "food")
        self._changes = planned_changes(params, terrain, (nest, food))
        self.params = params.model_copy(
            update={"nest": places.coordinate(nest), "food": places.coordinate(food), "weight": terrain.weight}
        )
        self.chart = Chart(
            f"cost of the route ({terrain.weight})", ("policy_cost", "best_cost"), "optimal_cost", log_time=True
        )
        way = self.open_links().astype(float)
        self.default_ticks = self._ticks_to_learn(way) + max((change.tick for change in self._changes), default=0)

        exit_type = np.dtype(np.uint8 if places.degree.max() <= 256 else np.uint32)
        per_ant = (1 + exit_type.itemsize) * len(places) + 2 * rules.ANT.itemsize
        needed = params.ants * per_ant + params.learner.bank_bytes(len(places), len(way))
        require_memory(needed, f"{params.ants:,} ants on {len(places):,} places", "ants")
        bank = params.learner.bank(places.degree)
        state = rules.State(
            clock=np.zeros(1, np.int64),
            stream=new_stream(self.seed),
            target=Table(places.target.view(np.uint32), places.start),
            cost=Table(terrain.cost, places.start),
            way=Table(way, places.start),
            ways_open=np.bincount(places.source, way, len(places)),
            nest=nest,
            food=food,
            one_way=terrain.directed,
            place=np.full(params.ants, nest),
            ants=np.zeros(params.ants, rules.ANT),
            visited=np.zeros((params.ants, len(places)), np.uint8),
            exit=np.zeros((params.ants, len(places)), exit_type),
            scouting=params.scouting,
            learner=bank,
            feedback=feedback.episodic(bank, terrain.cost.max(), params.forgetting),
            trips=np.zeros(1, np.int64),
            best_cost=np.full(1, math.inf),
            best_hops=np.zeros(1, np.int64),
            best_route=np.zeros(len(places), np.uint32),
            route=np.zeros(len(places), np.uint32),
        )
        self.call(rules.start_all_trips, state)
        return state

    def _ticks_to_learn(self, way: np.ndarray) -> int:
        """Enough steps in all for a world of this size, however many ants share them."""
        steps = np.clip(10_000 * np.count_nonzero(~self.terrain.closed_places) + 1000 * way.sum(), 5e6, 1e8)
        return int(float(f"{max(steps / self.params.ants, 5000):.2g}"))

    @property
    def policy_cost(self) -> float | None:
        """The cost of following each automaton's likeliest action. None if that never arrives."""
        return self._cost_of(self.policy_links())

    @property
    def best_cost(self) -> float | None:
        """The cheapest route that an ant has walked since anything was last closed."""
        return self._cost_of(self.state.best_route[: self.state.best_hops[0]])

    @functools.cached_property
    def optimal_cost(self) -> float | None:
        """The exact answer, for comparison: no ant sees it. None while closures cut off the food."""
        return self._cost_of(shortest_route(self.places, self.terrain.cost, self.open_links(), self.nest, self.food))

    @property
    def trips(self) -> int:
        return int(self.state.trips[0])

    def policy_links(self) -> np.ndarray:
        return self.state.route[: self.call(rules.follow_policy, self.state)].copy()

    def policy_path(self) -> list[Any] | None:
        """The nodes or cells on the route that `policy_cost` measures, from the nest to the food."""
        places = self.places.target[self.policy_links()]
        return [self.places.coordinate(place) for place in (self.nest, *places)] if len(places) else None

    def policy(self, place: Any) -> dict[Any, float]:
        """The automaton in a node or cell: the chance that it picks each neighbour."""
        number = self.terrain.find(place)
        links = self.places.links_from(number)
        ways = self.state.way.values[links]
        chances = policy.chances(self.call, self.state.learner, number, 1, ways)
        neighbours = map(self.places.coordinate, self.places.target[links][ways > 0])
        return dict(zip(neighbours, chances[ways > 0].tolist(), strict=True))

    def close(self, place: Any, other: Any = None) -> None:
        """Close a node or cell, or its link to `other`. The ants start again at the nest; the automata are not told."""
        self._change(True, place, other)
        self._record("close", place, other)

    def open(self, place: Any, other: Any = None) -> None:
        """Open a node or cell, or its link to `other`."""
        self._change(False, place, other)
        self._record("open", place, other)

    def open_links(self) -> np.ndarray:
        return self.terrain.open_links(self.nest)

    def advance(self, ticks: int) -> None:
        end = self.tick + ticks
        while self._changes and self._changes[0].tick <= end:
            super().advance(self._changes[0].tick - self.tick)
            if self.tick < self._changes[0].tick:
                return  # it was stopped
            change = self._changes.pop(0)
            self._change(change.closed, *change.where)
        super().advance(end - self.tick)

    def scene(self) -> Scene:
        return picture.scene(self)

    def pick(self, point: np.ndarray, near: float) -> picture.Picked | None:
        return picture.pick(self, point, near)

    def details(self, picked: picture.Picked) -> Details:
        return picture.details(self, picked)

    def set_closed(self, picked: picture.Picked, closed: bool) -> None:
        (self.close if closed else self.open)(*map(self.places.coordinate, picked))

    def _cost_of(self, links: Any) -> float | None:
        """Summed exactly, so that routes with the same links in another order compare equal."""
        return math.fsum(self.terrain.cost[links].tolist()) if len(links) else None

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
                check_closable(number, (self.nest, self.food))
            self.terrain.closed_places[number] = closed
        self.state.way.values[:] = self.open_links()  # this also clears the marks on dead ends
        self.state.ways_open[:] = np.bincount(self.places.source, self.state.way.values, len(self.places))
        self.__dict__.pop("optimal_cost", None)
        if closed:  # an ant's trip so far, and the best route, may use what has just gone
            self.state.best_cost[0], self.state.best_hops[0] = math.inf, 0
            self.call(rules.start_all_trips, self.state)
        self.refresh_cells()
