"""The travelling salesman's ants, as a Mesa model."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from abm import InputError, Model, NetworkPlaces, blame, new_stream, row_starts
from abm.formats import tsplib
from abm.learners import chances
from abm.models.tsp import picture, rules, world
from abm.models.tsp.agents import Ant
from abm.models.tsp.distances import atlas_of
from abm.models.tsp.local_search import local_search
from abm.models.tsp.methods import method_for
from abm.models.tsp.params import TspParams
from abm.scene import Chart, Scene, Showcase


class Tsp(Model):
    """Ants build a travelling salesman's tour city by city. The parameters are in params.py."""

    params_class = TspParams
    agent_class = Ant
    end_tick = rules.end_tick
    metric_names = ("best_length", "mean_length", "reference_length", "tours")
    places: NetworkPlaces
    showcase = Showcase(
        "A haze of possible moves thins out as good tours are reinforced, and the best tour loses its crossings.",
        {"cities": 100, "method": "automata", "local_search": "none"},
        speed=30,
    )

    def build(self) -> rules.State:
        self.settle(**self.params.usual_values())
        params = self.params
        self.cities = world.load_cities(params, self.rng)
        count = len(self.cities)
        self.settle(cities=count)
        self.atlas = atlas = atlas_of(self.cities, min(params.neighbours, count - 1))
        actions = np.full(count, atlas.neighbour.shape[1])
        self.places = NetworkPlaces(row_starts(actions), atlas.neighbour.ravel(), list(range(1, count + 1)))
        self.reference_length = None
        if params.tour is not None:
            with blame("tour"):
                self.reference_length = self.length_of(world.load_tour(params.tour, self.cities))
        reference = None if params.tour is None else "reference_length"
        self.chart = Chart("length", ("best_length", "mean_length"), reference, log_time=True)
        self.default_ticks = int(float(f"{np.clip(2e7 / (params.ants * count), 20, 2000):.1g}"))
        return rules.State(
            clock=np.zeros(1, np.int64),
            stream=new_stream(self.seed),
            atlas=atlas,
            search=local_search(params.local_search, count),
            place=self.rng.integers(count, size=params.ants),
            tours=np.zeros((params.ants, count), np.uint32),
            lengths=np.full(params.ants, math.inf),
            method=method_for(params, atlas),
            learner=params.learner.bank(actions),
            taught_next=np.arange(count, dtype=np.uint32),
            taught_previous=np.arange(count, dtype=np.uint32),
            best_tour=np.zeros(count, np.uint32),
            best_length=np.full(1, math.inf),
            tour_count=np.zeros(1, np.int64),
            mean_length=np.full(1, math.inf),
            unvisited=np.zeros(count),
            index_in_tour=np.zeros(count, np.uint32),
        )

    @property
    def best_length(self) -> float | None:
        """None until an ant has made a tour that needs no missing link."""
        return length if (length := float(self.state.best_length[0])) < self.atlas.missing_link else None

    @property
    def mean_length(self) -> float | None:
        """Of the last tick's tours, but for those that need a missing link."""
        return mean if (mean := float(self.state.mean_length[0])) < math.inf else None

    @property
    def tours(self) -> int:
        return int(self.state.tour_count[0])

    def best_tour(self) -> list[int] | None:
        """The cities' numbers, which count from 1 in the order of the file."""
        tour = self.state.best_tour
        return (np.roll(tour, -tour.argmin()) + 1).tolist() if self.best_length is not None else None

    def best_stops(self) -> list[str] | list[int] | None:
        """The best tour by the cities' names, if they have any."""
        tour, labels = self.best_tour(), self.cities.labels
        return [labels[city - 1] for city in tour] if tour and labels else tour

    def length_of(self, tour: Sequence[int]) -> float:
        if sorted(tour) != self.places.nodes:
            missing = set(range(1, len(self.places) + 1)).difference(tour)
            fault = f"lacks city {min(missing)}" if len(tour) == len(self.places) else f"has {len(tour)}"
            raise InputError(f"a tour lists each of the cities 1 to {len(self.places)} once. This one {fault}.")
        cities = np.array(tour, np.uint32) - 1
        if (length := self.call(type(self.atlas).length, self.atlas, cities)) >= self.atlas.missing_link:
            step = self.atlas.distances.matrix[np.roll(cities, 1), cities].argmax()
            a, b = (self.cities.name_of(cities[at]) for at in (step - 1, step))
            raise InputError(f"the tour needs a link from {a} to {b}, and there is none")
        return length

    def chances(self) -> np.ndarray:
        """[city, action]: the chance of each move to `atlas.neighbour`, for an ant that has been nowhere yet."""
        method = self.state.method
        if self.params.method != "automata":
            return method.weight / method.weight.sum(axis=1, keepdims=True)
        found = chances(self.call, self.state.learner, 0, len(self.places), method.closeness.ravel())
        return found.reshape(method.closeness.shape)

    def result_files(self) -> dict[str, str]:
        tour = self.best_tour()
        return {"best.tour": tsplib.tour_text(tour, self.length_of(tour))} if tour else {}

    def scene(self) -> Scene:
        return picture.scene(self)

    @functools.cached_property
    def positions(self) -> np.ndarray:
        """[city, xy] to draw at."""
        return picture.positions(self.cities)

    def work_per_tick(self) -> int:
        return self.state.tours.size
