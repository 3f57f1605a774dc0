"""The rival colonies, as a Mesa model."""

import functools
import logging
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError, suggest
from abm.formats.table import inert
from abm.learners import feedback
from abm.models.ants import rules as walk
from abm.models.ants.picture import Picked
from abm.models.ants.walking import WalkingModel
from abm.models.colonies import errands, picture, rules, world
from abm.models.colonies.agents import Ant
from abm.models.colonies.params import ColoniesParams
from abm.scene import Chart, Details, Scene, Showcase
from abm.spaces.places import NOWHERE
from abm.theory import pareto
from abm.theory.traffic import Assignment

TRAFFIC_METRICS = ("total_time", "mean_time", "relative_gap")
MOST_CURVES = 4


class Colonies(WalkingModel):
    """Colonies with their own objectives crowd each other's routes. The parameters are in params.py."""

    params_class = ColoniesParams
    agent_class = Ant
    metric_names: tuple[str, ...] = (*TRAFFIC_METRICS, "hypervolume_share", "trips")
    showcase = Showcase(
        "The hasty take the shortest way, and their traffic pushes the shy to another gap. The wary keep to the walls.",
        speed=3000,
    )

    def build(self) -> walk.State:
        params = self.params
        self.terrain, self.plan = terrain, plan = world.load_world(params, self.rng)
        self.places, pairs, colonies = terrain.places, plan.pairs, len(plan.names)
        self.input_files += [
            *terrain.files,
            *(file for file in (params.trips, params.colonies) if isinstance(file, Path)),
        ]
        ants = sum(pairs["ants"].tolist())
        self.check_memory(ants, colonies, errands.errand_bytes(plan, terrain, self.action_type))
        if fault := self._missing_route():
            raise InputError(
                fault, "trips" if plan.is_traffic else "colonies" if params.colonies is not None else "food"
            )
        self.plan_changes({*pairs["nest"].tolist(), *pairs["food"].tolist()})
        if params.network is not None:  # a demo's weight would stay behind when the viewer changes to another
            self.params = params.model_copy(update={"weight": terrain.weight})

        self.measured: tuple[int, dict[str, float | None]] | None = None  # after so many trips
        # The metrics depend on the world: each colony adds its own.
        costs = tuple(f"cost_{name}" for name in plan.names)
        self.metric_names = (*type(self).metric_names, *costs)
        self.chart = self._chart(costs)
        self.default_ticks = self._ticks_to_learn(ants) + max((change.tick for change in self._changes), default=0)

        tasks = errands.errands_of(params, terrain, plan, self.action_type, self.rng)
        bank = params.learner.bank(np.tile(self.places.degree, colonies))
        jam = tasks.roads.delays(pairs["trips"].sum()) * (1 + tasks.roads.power)
        dearest = tasks.fixed_cost.max() + tasks.congestion.max() * jam.max()
        return self.new_state(
            ants, tasks, bank, feedback.Episodic(dearest, params.forgetting, params.settling).start(bank)
        )

    def _chart(self, costs: tuple[str, ...]) -> Chart:
        if self.plan.is_traffic:
            return Chart("time of a trip", ("mean_time",))
        if len(costs) > MOST_CURVES and errands.front_ends(self.plan):
            return Chart("share of the exact front", ("hypervolume_share",), log_time=True)
        return Chart("cost of a trip", costs, log_time=True)

    def _ticks_to_learn(self, ants: int) -> int:
        """Enough steps to train every automaton, and in traffic enough trips by each ant for the flows to settle."""
        if self.plan.is_traffic:
            automata = len(self.plan.names) * len(self.places)
            ticks = min(max(10_000, 1000 * np.sqrt(len(self.places)), 12_000 * automata / ants), 2e9 / ants)
        else:
            ticks = (
                np.clip(20_000 * np.count_nonzero(~self.terrain.closed_places), 2e6, 1e8) * len(self.plan.names) / ants
            )
        return int(float(f"{max(ticks, 2000):.2g}"))

    def metrics(self) -> dict[str, float | None]:
        """Measured together, and again only once another ant has arrived."""
        if self.measured is None or self.measured[0] != self.trips:
            values = [*self._traffic_metrics(), self._hypervolume_share(), self.trips, *self._colony_costs()]
            self.measured = self.trips, dict(zip(self.metric_names, values, strict=True))
        return dict(self.measured[1])

    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("metric_names", ()):
            return self.metrics()[name]
        return super().__getattribute__(name)

    def times(self) -> np.ndarray:
        """[link], at the present flows."""
        roads = self.state.errands.roads
        return self.terrain.time + roads.delays(roads.flow)

    def flows(self) -> np.ndarray:
        """[colony, link]"""
        flows = np.zeros_like(self.state.errands.fixed_cost)
        self.call(rules.survey, self.state, flows)
        return flows

    def assignment(self) -> Assignment:
        """The trips and the open links, as the exact methods in abm.theory.traffic take them."""
        pairs, terrain = self.plan.pairs, self.terrain
        return Assignment(
            self.places, self.open_links(), terrain.no_through, pairs["nest"], pairs["food"], pairs["trips"]
        )

    def links(self) -> pd.DataFrame:
        """Each link's flow and time, in the order of the network's file. A closed link is left out."""
        places, is_open = self.places, self.open_links()
        order = np.argsort(getattr(self.terrain, "given_as", np.arange(len(is_open))), kind="stable")
        order = order[is_open[order]]
        table = {"from": self._names(places.source[order]), "to": self._names(places.target[order])}
        return pd.DataFrame(table | {"flow": self.state.errands.roads.flow[order], "time": self.times()[order]})

    def policy_path(self, colony: str) -> list[Any] | None:
        """The route of a colony's likeliest actions from its (first) nest. None if that never arrives."""
        if colony not in self.plan.names:
            raise InputError(f"there is no colony {colony!r}. {suggest(str(colony), self.plan.names)}")
        of = self.state.errands.of
        row = int(np.searchsorted(of["colony"], self.plan.names.index(colony)))
        places = self.places.target[self.state.route[: self.call(walk.follow_policy, self.state, row)]]
        return [self.places.coordinate(place) for place in (of["nest"][row], *places)] if len(places) else None

    def front(self) -> pd.DataFrame:
        """The non-dominated paths walked since anything was last closed: their ends, attributes and places."""
        fronts, names, rows = self.state.errands.fronts, errands.attributes_of(self.plan), []
        for front, (nest, food) in enumerate(errands.front_ends(self.plan)):
            for path in np.argsort(fronts.costs[front, : fronts.count[front], 0]):
                route = [nest]
                while route[-1] != food:
                    route.append(
                        self.places.target[self.places.start[route[-1]] + fronts.actions[front, path, len(route) - 1]]
                    )
                rows.append([*self._names([nest, food]), *fronts.costs[front, path], self._names(route)])
        return pd.DataFrame(rows, columns=["nest", "food", *names, "path"])

    @functools.cached_property
    def exact_fronts(self) -> list[np.ndarray | None]:
        """For comparison: no ant sees them."""
        costs, ends = self.state.errands.fronts.attributes, errands.front_ends(self.plan)
        return [
            pareto.exact_front(self.places, costs, self.terrain.open_links(nest), nest, food) for nest, food in ends
        ]

    def result_files(self) -> dict[str, str]:
        files, front = {"links.csv": self.links()}, self.front()
        if len(front):
            paths = [[f'"{name}"' if " " in str(name) else str(name) for name in path] for path in front.iloc[:, -1]]
            files["front.csv"] = front.assign(path=list(map(" ".join, paths)))
        return {
            name: table.map(inert).rename(columns=inert).to_csv(index=False, lineterminator="\n")
            for name, table in files.items()
        }

    def open_links(self) -> np.ndarray:
        return self.terrain.unclosed_links()

    def ways(self) -> np.ndarray:
        """No route passes through a zone, so a colony may enter none but its own destination."""
        pairs, target = self.plan.pairs, self.places.target
        food = pairs["food"][np.unique(pairs["colony"], return_index=True)[1]]
        return self.open_links() & (~self.terrain.no_through[target] | (target == food[:, None]))

    def after_change(self, closed: bool) -> None:
        self.measured = None
        self.__dict__.pop("exact_fronts", None)
        if isinstance(self.state.feedback, feedback.SettlingQuality):
            self.state.feedback.successes[:] = 0  # the colonies have to settle anew
        if closed:
            self.flows()  # which drops the routes that have gone
            self.state.errands.fronts.count[:] = 0
            if fault := self._missing_route():
                logging.getLogger("abm").warning(f"At tick {self.tick:,}, {fault}.")

    def scene(self) -> Scene:
        return picture.scene(self)

    def details(self, picked: Picked) -> Details:
        return picture.details(self, picked)

    def _names(self, places: Any) -> list[Any]:
        """As the options take them: a node's id, or x,y."""
        names = map(self.places.coordinate, places)
        return [",".join(map(str, name)) if isinstance(name, tuple) else name for name in names]

    def _missing_route(self) -> str | None:
        lost = self.plan.pairs[np.isinf(self.assignment().quickest_times(self.terrain.cost))]
        if not len(lost):
            return None
        route = f"from {self.terrain.describe(lost[0]['nest'])} to {self.terrain.describe(lost[0]['food'])}"
        others = f", nor for {len(lost) - 1:,} other pairs" * (len(lost) > 1)
        return f"there is no route for the {lost[0]['trips']:g} trips {route}, which is unreachable{others}"

    def _loads(self) -> tuple[np.ndarray, np.ndarray]:
        """[ant]: the trips that it carries, and whether it has yet to find them a route."""
        of, present = self.state.errands.of, self.state.place != NOWHERE
        return of["load"] * present, present & (of["hops"] == 0)

    def _traffic_metrics(self) -> list[float | None]:
        """The flows describe the whole demand only when every ant has a route."""
        load, unrouted = self._loads()
        if unrouted.any() or not load.any():
            return [None] * len(TRAFFIC_METRICS)
        flow, time = self.state.errands.roads.flow, self.times()
        cost = time + (self.terrain.cost - self.terrain.time)  # drivers also mind tolls, so the gap counts them
        total, paid = float(flow @ time), float(flow @ cost)
        least = float(
            np.repeat(self.assignment().quickest_times(cost), self.plan.pairs["ants"])[load > 0] @ load[load > 0]
        )
        gap = max(paid / least - 1, 0.0) if least else None if paid else 0.0
        return [total, total / float(load.sum()), gap]

    def _colony_costs(self) -> list[float | None]:
        """The mean cost of the trips that have a route, by the colony's own objective, at the true delays."""
        tasks, (load, unrouted) = self.state.errands, self._loads()
        cost = tasks.fixed_cost + np.outer(tasks.congestion, tasks.roads.delays(tasks.roads.flow))
        carried = np.bincount(tasks.of["colony"], load * ~unrouted)
        totals = (self.flows() * cost).sum(axis=1)
        return [float(total / trips) if trips else None for total, trips in zip(totals, carried, strict=True)]

    def _hypervolume_share(self) -> float | None:
        """Of the worst-covered front, if there are several."""
        fronts, shares = self.state.errands.fronts, []
        for found, count, exact in zip(fronts.costs, fronts.count, self.exact_fronts, strict=True):
            if exact is None or not len(exact) or (share := pareto.share_of_front(found[:count], exact)) is None:
                return None
            shares.append(share)
        return min(shares, default=None)
