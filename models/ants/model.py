"""The ant colony, as a Mesa model."""

import functools
import math
from pathlib import Path
from typing import Any

import numpy as np

import abm
from abm import InputError
from abm.models.ants import picture
from abm.models.ants.agents import Ant
from abm.models.ants.params import AntsParams
from abm.models.walking import world
from abm.models.walking.model import WalkingModel
from abm.models.walking.picture import Picked
from abm.scene import Chart, Details, Scene, Showcase
from abm.theory.shortest_paths import shortest_route

GARDEN = Path(__file__).with_name("garden.txt")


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

    shared = True
    cost = abm.per_link(0.0)
    # Of the cheapest route that has been walked, whose links are the first in `state.best_route`.
    least_cost = abm.per_model(math.inf)
    best_hops = abm.per_model(0)

    @property
    def feedback(self) -> abm.Episodic:
        return abm.Episodic(self.terrain.cost.max(), self.params.forgetting)

    def make_places(self) -> abm.Places:
        self.terrain = terrain = world.load_terrain(self.params, GARDEN)
        self.ends = self.nest_place, self.food_place = nest, food = world.nest_and_food(self.params, terrain)
        if self.optimal_cost is None:
            route = f"from {terrain.describe(nest)} to {terrain.describe(food)}"
            raise InputError(f"the food is unreachable: there is no route {route}", "food")
        self.settle(nest=terrain.places.coordinate(nest), food=terrain.places.coordinate(food), weight=terrain.weight)
        self.chart = Chart(
            f"cost of the route ({terrain.weight})", ("policy_cost", "best_cost"), "optimal_cost", log_time=True
        )
        self.default_ticks = self.plan_changes() + self._ticks_to_learn()
        self.check_memory(self.params.ants, 1)
        return terrain.places

    def extra_state(self) -> dict[str, Any]:
        return super().extra_state() | {"ends": self.ends, "best_route": np.zeros(len(self.places), np.uint32)}

    def populate(self) -> None:
        self.state.cost.values[:] = self.terrain.cost
        self.terrain.cost = self.state.cost.values  # one array, so that the metrics count what the ants pay
        self.add(Ant, self.params.ants)

    def add(self, agent_class: type[abm.Agent], count: int = 1, *, cells: Any = None, **values: Any) -> np.ndarray:
        """New ants set out from the nest, unless they are given cells."""
        rows = super().add(agent_class, count, cells=self.nest_place if cells is None else cells, **values)
        self.start_trips(rows, from_nest=False)
        return rows

    def _ticks_to_learn(self) -> int:
        """Enough steps in all for a world of this size, however many ants share them."""
        open_places, open_links = np.count_nonzero(~self.terrain.places.closed), np.count_nonzero(self.open_links())
        steps = np.clip(10_000 * open_places + 1000 * open_links, 5e6, 1e8)
        return int(float(f"{max(steps / self.params.ants, 5000):.2g}"))

    @property
    def policy_cost(self) -> float | None:
        """The cost of following each automaton's likeliest action. None if that never arrives."""
        return self._cost_of(self.policy_links())

    @property
    def best_cost(self) -> float | None:
        """The cheapest route that an ant has walked since anything was last closed."""
        return self._cost_of(self.state.best_route[: self.best_hops])

    @functools.cached_property
    def optimal_cost(self) -> float | None:
        """The exact answer, for comparison: no ant sees it. None while closures cut off the food."""
        places, cost = self.terrain.places, self.terrain.cost
        return self._cost_of(shortest_route(places, cost, self.open_links(), self.nest_place, self.food_place))

    def policy_links(self) -> np.ndarray:
        return self.likeliest_links(0)

    def policy_path(self) -> list[Any] | None:
        """The nodes or cells on the route that `policy_cost` measures, from the nest to the food."""
        places = self.places.target[self.policy_links()]
        return [self.places.coordinate(place) for place in (self.nest_place, *places)] if len(places) else None

    def policy(self, place: Any) -> dict[Any, float]:
        """The automaton in a node or cell: the chance that it picks each neighbour."""
        number = self.terrain.find(place)
        links = self.places.links_from(number)
        ways = self.state.way.values[links]
        chances = self.probabilities(0, number)
        neighbours = map(self.places.coordinate, self.places.target[links][ways > 0])
        return dict(zip(neighbours, chances[ways > 0].tolist(), strict=True))

    def open_links(self) -> np.ndarray:
        return self.terrain.open_links(self.nest_place)

    def scene(self) -> Scene:
        return picture.scene(self)

    def details(self, picked: Picked) -> Details:
        return picture.details(self, picked)

    def _cost_of(self, links: Any) -> float | None:
        """Summed exactly, so that routes with the same links in another order compare equal."""
        return math.fsum(self.terrain.cost[links].tolist()) if len(links) else None

    def after_change(self, closed: bool) -> None:
        self.__dict__.pop("optimal_cost", None)
        if closed:  # the best route may use what has just gone
            self.least_cost, self.best_hops = math.inf, 0
