"""All that we ask of Mesa's internals: its agents and cells as views of the arrays, its steps and its scenarios.

Mesa's agents and cells are slow to make and most runs need neither, so they are made when first asked for.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import mesa
import networkx as nx
import numpy as np
from mesa.discrete_space import (
    Cell,
    CellAgent,
    DiscreteSpace,
    HexGrid,
    Network,
    OrthogonalMooreGrid,
    OrthogonalVonNeumannGrid,
)
from mesa.experimental.scenarios import Scenario

from abm.engine.log import lengthened
from abm.errors import InputError
from abm.kit.state import State
from abm.spaces.grid import GridPlaces


def start(model: Any, seed: int, step: Any, step_and_time: Any) -> None:
    """Mesa's own constructor. It takes what it finds as `model.step` to be one step of the model."""
    model.step = step
    mesa.Model.__init__(model, rng=seed)
    model.step = step_and_time


def has_events(model: Any) -> bool:
    return len(model._event_list) > 1  # one event is the next step itself


def rows_collected(collector: Any) -> int:
    return sum(map(len, getattr(collector, "model_vars", {}).values()))


def collects_only(collector: Any, reporters: int) -> bool:
    return len(collector.model_reporters) == reporters and not (
        collector.agent_reporters or collector.agenttype_reporters
    )


def add_rows(collector: Any, columns: dict[str, list], times: list[float]) -> None:
    for name, values in columns.items():
        collector.model_vars[name] += values
    getattr(collector, "_collection_steps", []).extend(times)


def is_watched(model: Any) -> bool:
    """Whether anything has asked to be told of each step."""
    return any(model.subscribers.values())


def step_by_events(model: Any) -> None:
    model._wrapped_step()


def skip_steps(model: Any, count: int) -> float:
    """Move Mesa's clock on, with the next step. It returns the time before. No other event may be pending."""
    event, began = model._event_list.pop_event(), model.time
    event.time += count
    model._event_list.add_event(event)
    model.time = began + count
    if "steps" in (attributes := vars(model)):
        attributes["steps"] += count
    return began


def take_scenario(options: dict[str, Any]) -> Any:
    """Replace a Mesa scenario among the options by its values, and return its seed."""
    if not isinstance(options.get("scenario"), Scenario):
        return None
    scenario = options.pop("scenario")
    bare = Scenario().to_dict()
    options |= {name: value for name, value in scenario.to_dict().items() if name not in bare} | options
    return scenario.rng


def seat(agent: CellAgent, cell: Cell | None) -> None:
    CellAgent.cell.fset(agent, cell)


class Views:
    """The Mesa agents of one model, by row, and its Mesa space."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.agents: dict[int, Any] | None = None
        self.space: DiscreteSpace | None = None
        self._ids = np.zeros(0, np.int64)  # [row]: whom the agent of that row views; 0 if there is none
        self._row_on_offer: int | None = None
        self._is_paused, self._link_changes = False, 0

    def make_agents(self) -> dict[int, Any]:
        if self.agents is None:
            self.agents = {}
            self.follow()
        return self.agents

    def make_space(self) -> DiscreteSpace:
        if self.space is None:
            self.space = _new_space(self.model)
            self.make_agents()
            self.connect()
        return self.space

    def row_for(self, agent: Any, cell: Cell | None, values: dict[str, Any]) -> int:
        """The row that the agent now being made will view. One that a user makes gets a new row."""
        row, self._row_on_offer = self._row_on_offer, None
        agents = self.make_agents()
        if row is None:
            self.follow()
            place = None if cell is None else self.model.places.place(cell.coordinate)
            row = self.model._add_by_hand(type(agent), place, values)
            self._ids = (
                lengthened(self._ids, len(self.model.state.population.id)) if row >= len(self._ids) else self._ids
            )
            self._ids[row] = self.model.state.population.id[row]
        agents[row] = agent
        return row

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """While a row is added for an agent that a user is making."""
        self._is_paused = True
        try:
            yield
        finally:
            self._is_paused = False

    def number(self, agent: Any) -> None:
        """Give a new agent the id that rules know it by. No other Mesa agent may share an id with one born later."""
        if isinstance(state := self.model.state, State):
            row = getattr(agent, "row", -1)
            if isinstance(row, int) and self.make_agents().get(row, self) is agent:
                agent.unique_id = int(state.population.id[row])
            else:
                state.population.counts.last_id += 1
                agent.unique_id = state.population.counts.last_id

    def follow(self) -> None:
        """Remove the agents of the dead, make agents for the newborn, and put all in their cells."""
        if self.agents is None or self._is_paused:
            return
        model, state = self.model, self.model.state
        is_declared = isinstance(state, State)
        ids = state.population.id * (state.population.place >= 0) if is_declared else np.arange(1, len(state.place) + 1)
        before, self._ids = lengthened(self._ids, len(ids)), ids
        changed = np.flatnonzero(before != ids)
        for row in changed[before[changed] > 0].tolist():
            if (agent := self.agents.pop(row)) in model.agents:
                agent.remove()
        born = changed[ids[changed] > 0]
        for row in born[np.argsort(ids[born])].tolist():
            self._row_on_offer = row
            model.declarations.agent_classes[state.population.kind[row] if is_declared else 0](model)
        if self.space is not None:
            if is_declared and self._link_changes != state.population.counts.link_changes:
                self._link_changes = state.population.counts.link_changes
                self.connect()
            for agent in self.agents.values():
                agent.follow_row()

    def connect(self) -> None:
        """Make Mesa's cells neighbours exactly where an open link joins them."""
        if self.space is None:
            return
        places, is_open = self.model.places, self.model.open_links()
        cells = [self.space[places.coordinate(place)] for place in range(len(places))]
        for cell in cells:
            for neighbour in set(cell.connections.values()):
                cell.disconnect(neighbour)
        for source, target in zip(places.source[is_open].tolist(), places.target[is_open].tolist(), strict=True):
            if source != target:
                cells[source].connect(cells[target], _connection_key(places, source, target))
        self.follow()


class _OfModel:
    """Rules read the model's arrays and not these cells, so a change to the links has to go through the model."""

    model: Any

    def add_connection(self, cell1: Cell, cell2: Cell) -> None:
        self.model.set_link(cell1.coordinate, cell2.coordinate, is_open=True)

    def remove_connection(self, cell1: Cell, cell2: Cell) -> None:
        self.model.set_link(cell1.coordinate, cell2.coordinate, is_open=False)

    def add_cell(self, cell: Cell) -> None:
        raise InputError("a model's cells are fixed when it is made")

    remove_cell = add_cell

    @property
    def empties(self: Any) -> Any:
        places = self.model.places
        return self.all_cells.select(lambda cell: cell.is_empty and not places.closed[places.place(cell.coordinate)])

    def select_random_empty_cell(self: Any) -> Cell:
        if self.model.places.closed.any():
            return self.empties.select_random_cell()
        return super().select_random_empty_cell()  # type: ignore[misc]


class MooreGrid(_OfModel, OrthogonalMooreGrid):
    pass


class VonNeumannGrid(_OfModel, OrthogonalVonNeumannGrid):
    pass


class HexagonGrid(_OfModel, HexGrid):
    pass


class NetworkSpace(_OfModel, Network):
    pass


def _new_space(model: Any) -> DiscreteSpace:
    places = model.places
    space: Any
    if isinstance(places, GridPlaces):
        grid = HexagonGrid if places.hexagonal else MooreGrid if places.diagonal else VonNeumannGrid
        space = grid((places.width, places.height), torus=places.torus, random=model.random)
    else:
        space = NetworkSpace(places.to_networkx(), random=model.random, layout=nx.circular_layout)
    space.model = model
    return space


def _connection_key(places: Any, source: int, target: int) -> Any:
    if not isinstance(places, GridPlaces):
        return places.coordinate(target)
    dx, dy = target % places.width - source % places.width, target // places.width - source // places.width
    return (dx if abs(dx) <= 1 else -dx // abs(dx)), (dy if abs(dy) <= 1 else -dy // abs(dy))  # round a torus
