"""The rival colonies, as a Mesa model."""

import functools
import logging
from typing import Any

import numpy as np
import pandas as pd

import abm
from abm import InputError, suggest
from abm.formats.table import inert
from abm.models.colonies import errands, picture, rules, world
from abm.models.colonies.agents import Ant
from abm.models.colonies.params import CONGESTION, ColoniesParams
from abm.models.colonies.roads import roads_of
from abm.models.walking.model import WalkingModel
from abm.models.walking.picture import Picked
from abm.scene import Chart, Details, Scene, Showcase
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

    shared = "colony"
    flow = abm.per_link(0.0)  # the trips that all colonies carry over it
    felt_delay = abm.per_link(0.0)  # the time that those add, as ants count it

    @property
    def feedback(self) -> abm.Episodic:
        jam = self.roads.delays(self.plan.pairs["trips"].sum()) * (1 + self.roads.power)
        dearest = self.fixed_cost.max() + errands.weights_of(self.plan, [CONGESTION]).max() * jam.max()
        return abm.Episodic(dearest, self.params.forgetting, self.params.settling)

    def make_places(self) -> abm.Places:
        params = self.params
        self.terrain, self.plan = terrain, plan = world.load_world(params, self.rng)
        pairs, ants = plan.pairs, sum(plan.pairs["ants"].tolist())
        self.check_memory(ants, len(plan.names), errands.errand_bytes(plan, terrain, self.action_type))
        if fault := self._missing_route():
            raise InputError(
                fault, "trips" if plan.is_traffic else "colonies" if params.colonies is not None else "food"
            )
        if params.network is not None:  # a demo's weight would stay behind when the viewer changes to another
            self.settle(weight=terrain.weight)
        self.ends = {*pairs["nest"].tolist(), *pairs["food"].tolist()}
        self.default_ticks = self.plan_changes() + self._ticks_to_learn(ants)

        self.attributes = errands.link_attributes(plan, terrain)
        self.fixed_cost = errands.weights_of(plan, errands.attributes_of(plan)) @ self.attributes.T
        self.roads = roads_of(params, terrain, pairs["trips"].sum())

        # The metrics depend on the world: each colony adds its own.
        costs = tuple(f"cost_{name}" for name in plan.names)
        self.metric_names = (*self.metric_names, *costs)
        self._measured_together = (*TRAFFIC_METRICS, "hypervolume_share", *costs)
        self._measured: tuple[Any, dict[str, float | None]] = None, {}
        self.chart = self._chart(costs)
        return terrain.places

    def extra_state(self) -> dict[str, Any]:
        return super().extra_state() | {
            "fixed_cost": self.fixed_cost,  # [colony, link]: the attributes, as its objective weighs them
            "congestion": errands.weights_of(self.plan, [CONGESTION]).ravel(),  # [colony]: the weight of delay
            "colony_flow": np.zeros_like(self.fixed_cost),  # [colony, link]: its part of `flow`
            "roads": self.roads,
            "fronts": errands.empty_fronts(self.plan, self.attributes, len(self.places), self.action_type),
        }

    def populate(self) -> None:
        self.state.felt_delay.values[:] = self.roads.delays(self.state.flow.values)
        values = errands.errands_of(self.plan)
        dice = errands.new_dice(count := len(values["nest"]), self.rng)
        self.start_trips(super().add(Ant, count, cells=values["nest"], dice=dice, habit=dice, **values))

    def add(self, agent_class: type[abm.Agent], count: int = 1, *, cells: Any = None, **values: Any) -> np.ndarray:
        raise InputError(
            f"{type(self).__name__} makes its own agents, and shares out each colony's trips among them. "
            "Set how many through the option ants, or a colony's size"
        )

    def reset_rng(self, rng: Any = None) -> None:
        """The ants get new habits too."""
        super().reset_rng(rng)
        ants = self.state.agents
        ants["dice"] = ants["habit"] = errands.new_dice(len(ants), self.rng)

    def _chart(self, costs: tuple[str, ...]) -> Chart:
        if self.plan.is_traffic:
            return Chart("time of a trip", ("mean_time",))
        if len(costs) > MOST_CURVES and errands.front_ends(self.plan):
            return Chart("share of the exact front", ("hypervolume_share",), log_time=True)
        return Chart("cost of a trip", costs, log_time=True)

    def _ticks_to_learn(self, ants: int) -> int:
        """Enough steps to train every automaton, and in traffic enough trips by each ant for the flows to settle."""
        if self.plan.is_traffic:
            automata = len(self.plan.names) * self.situations
            ticks = min(max(10_000, 1000 * np.sqrt(self.situations), 12_000 * automata / ants), 2e9 / ants)
        else:
            ticks = (
                np.clip(20_000 * np.count_nonzero(~self.terrain.places.closed), 2e6, 1e8) * len(self.plan.names) / ants
            )
        return int(float(f"{max(ticks, 2000):.2g}"))

    def __getattr__(self, name: str) -> Any:
        return self._measure()[name] if name in vars(self).get("_measured_together", ()) else super().__getattr__(name)

    def _measure(self) -> dict[str, float | None]:
        """A data collector asks for each metric in turn, and they share most of their work."""
        if self._measured[0] != (moment := (self.tick, self.trips, self.population)):
            values = [*self._traffic_metrics(), self._hypervolume_share(), *self._colony_costs()]
            self._measured = moment, dict(zip(self._measured_together, values, strict=True))
        return self._measured[1]

    def times(self) -> np.ndarray:
        """[link], at the present flows."""
        return self.terrain.time + self.roads.delays(self.state.flow.values)

    def flows(self) -> np.ndarray:
        """[colony, link]"""
        return self.state.colony_flow.copy()

    def first_ant(self, colony: int) -> int:
        """Its row. That leads to the colony's automata, even once the ant has been removed."""
        return int(self.plan.pairs["ants"][self.plan.pairs["colony"] < colony].sum())

    def open_ways(self, row: int) -> np.ndarray:
        return self.state.way.values.reshape(len(self.plan.names), -1)[self.state.agents["colony"][row]]

    def assignment(self) -> Assignment:
        """The trips and the open links, as the exact methods in abm.theory.traffic take them."""
        pairs, terrain = self.plan.pairs, self.terrain
        return Assignment(
            terrain.places, self.open_links(), terrain.no_through, pairs["nest"], pairs["food"], pairs["trips"]
        )

    def links(self) -> pd.DataFrame:
        """Each link's flow and time, in the order of the network's file. A closed link is left out."""
        places, is_open = self.places, self.open_links()
        order = np.argsort(getattr(self.terrain, "given_as", np.arange(len(is_open))), kind="stable")
        order = order[is_open[order]]
        table = {"from": self._names(places.source[order]), "to": self._names(places.target[order])}
        return pd.DataFrame(table | {"flow": self.state.flow.values[order], "time": self.times()[order]})

    def policy_path(self, colony: str) -> list[Any] | None:
        """The route of a colony's likeliest actions from its (first) nest. None if that never arrives."""
        if colony not in self.plan.names:
            raise InputError(f"there is no colony {colony!r}. {suggest(str(colony), self.plan.names)}")
        row = self.first_ant(self.plan.names.index(colony))
        nest, places = self.state.agents["nest"][row], self.places.target[self.likeliest_links(row)]
        return [self.places.coordinate(place) for place in (nest, *places)] if len(places) else None

    def front(self) -> pd.DataFrame:
        """The non-dominated paths walked since anything was last closed: their ends, attributes and places."""
        fronts, names, rows = self.state.fronts, errands.attributes_of(self.plan), []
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
        costs, ends = self.attributes, errands.front_ends(self.plan)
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
        self._measured = None, {}
        self.__dict__.pop("exact_fronts", None)
        self.unsettle()
        if closed:
            self.call(rules.survey, self.state, np.zeros(len(self.plan.names)))  # which drops the routes that have gone
            self.state.fronts.count[:] = 0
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
        ants, present = self.state.agents, self.state.place >= 0
        return ants["load"] * present, present & (ants["hops"] == 0)

    def _traffic_metrics(self) -> list[float | None]:
        """The flows describe the whole demand only when every ant has a route."""
        load, unrouted = self._loads()
        if unrouted.any() or not load.any():
            return [None] * len(TRAFFIC_METRICS)
        flow, time = self.state.flow.values, self.times()
        cost = time + (self.terrain.cost - self.terrain.time)  # drivers also mind tolls, so the gap counts them
        total, paid = float(flow @ time), float(flow @ cost)
        least = float(
            np.repeat(self.assignment().quickest_times(cost), self.plan.pairs["ants"])[load > 0] @ load[load > 0]
        )
        gap = max(paid / least - 1, 0.0) if least else None if paid else 0.0
        return [total, total / float(load.sum()), gap]

    def _colony_costs(self) -> list[float | None]:
        """The mean cost of the trips that have a route, by the colony's own objective, at the true delays."""
        (load, unrouted), felt, paid = self._loads(), self.state.felt_delay.values, np.zeros(len(self.plan.names))
        as_ants_count = felt.copy()
        try:
            felt[:] = self.roads.delays(self.state.flow.values)
            self.call(rules.survey, self.state, paid)
        finally:
            felt[:] = as_ants_count
        carried = np.bincount(self.state.agents["colony"], load * ~unrouted)
        return [float(total / trips) if trips else None for total, trips in zip(paid, carried, strict=True)]

    def _hypervolume_share(self) -> float | None:
        """Of the worst-covered front, if there are several."""
        fronts, shares = self.state.fronts, []
        for found, count, exact in zip(fronts.costs, fronts.count, self.exact_fronts, strict=True):
            if exact is None or not len(exact) or (share := pareto.share_of_front(found[:count], exact)) is None:
                return None
            shares.append(share)
        return min(shares, default=None)
