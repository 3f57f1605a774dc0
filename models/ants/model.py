"""The ant colony, as a Mesa model."""

import functools
import math
from typing import Any

import numpy as np

from abm.engine.table import Table
from abm.errors import InputError
from abm.learners import feedback, policy
from abm.models.ants import picture, rules, world
from abm.models.ants.agents import Ant
from abm.models.ants.params import AntsParams
from abm.models.ants.walking import WalkingModel
from abm.scene import Chart, Details, Scene, Showcase
from abm.theory.shortest_paths import shortest_route


class Ants(WalkingModel):
    """Ants walk from a nest to food, sharing one automaton in each place. The parameters are in params.py."""

    params_class = AntsParams
    agent_class = Ant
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
        self.plan_changes({nest, food})
        self.params = params.model_copy(
            update={"nest": places.coordinate(nest), "food": places.coordinate(food), "weight": terrain.weight}
        )
        self.chart = Chart(
            f"cost of the route ({terrain.weight})", ("policy_cost", "best_cost"), "optimal_cost", log_time=True
        )
        way = self.open_links().astype(float)
        self.default_ticks = self._ticks_to_learn(way) + max((change.tick for change in self._changes), default=0)

        self.check_memory(params.ants, 1)
        best = np.full(1, math.inf), np.zeros(1, np.int64), np.zeros(len(places), np.uint32)
        errands = rules.OneColony(nest, food, Table(terrain.cost, places.start), *best)
        bank = params.learner.bank(places.degree)
        return self.new_state(
            params.ants, errands, bank, feedback.Episodic(terrain.cost.max(), params.forgetting).start(bank)
        )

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
        return self._cost_of(self.state.errands.best_route[: self.state.errands.best_hops[0]])

    @functools.cached_property
    def optimal_cost(self) -> float | None:
        """The exact answer, for comparison: no ant sees it. None while closures cut off the food."""
        return self._cost_of(shortest_route(self.places, self.terrain.cost, self.open_links(), self.nest, self.food))

    def policy_links(self) -> np.ndarray:
        return self.state.route[: self.call(rules.follow_policy, self.state, 0)].copy()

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

    def open_links(self) -> np.ndarray:
        return self.terrain.open_links(self.nest)

    def scene(self) -> Scene:
        return picture.scene(self)

    def details(self, picked: picture.Picked) -> Details:
        return picture.details(self, picked)

    def _cost_of(self, links: Any) -> float | None:
        """Summed exactly, so that routes with the same links in another order compare equal."""
        return math.fsum(self.terrain.cost[links].tolist()) if len(links) else None

    def after_change(self, closed: bool) -> None:
        self.__dict__.pop("optimal_cost", None)
        if closed:  # the best route may use what has just gone
            self.state.errands.best_cost[0], self.state.errands.best_hops[0] = math.inf, 0
