"""The ad hoc network, as a Mesa model."""

from typing import Any

import numpy as np

import abm
from abm import InputError, blame
from abm.formats.grid_map import read_map
from abm.models.adhoc import picture, rules
from abm.models.adhoc.agents import Node
from abm.models.adhoc.params import AdHocParams
from abm.models.adhoc.radio import new_radio
from abm.scene import Chart, Details, Scene, Showcase, cell_at

BYTES_PER_CELL = 120  # for the grid itself, while it is built


class AdHoc(abm.Model):
    """Mobile nodes learn to link a source to a sink. The parameters are in params.py."""

    params_class = AdHocParams
    agent_class = Node
    end_tick = rules.end_tick
    metric_names = ("link_rate", "automata")
    chart = Chart("share of the last 1,000 ticks with a link", ("link_rate",))
    showcase = Showcase(
        "Each node sees only its own cell, yet they learn to line up and relay a signal from the source to the sink.",
        speed=10_000,
    )
    default_ticks = 1_000_000
    places: abm.GridPlaces

    shuffled, births_per_agent = False, 0
    feedback = abm.Continuing()
    earned = abm.per_model(0.0)  # the ticks so far with a link, which is all that each node has been paid

    @property
    def situations(self) -> int:
        return len(self.places)

    @property
    def actions(self) -> np.ndarray:
        return self.places.degree

    def make_places(self) -> abm.GridPlaces:
        grid = abm.GridPlaces.joined_by(rules.MOVES, self._ground())
        open_cells = np.flatnonzero(~grid.closed)
        source, sink = self._station(grid, "source", open_cells[0]), self._station(grid, "sink", open_cells[-1])
        self.settle(width=grid.width, height=grid.height, source=source, sink=sink)
        return grid

    def extra_state(self) -> dict[str, Any]:
        grid, params = self.places, self.params
        radio = new_radio(grid, grid.place(params.source), grid.place(params.sink), params.reach)
        return {"radio": radio, "recent": np.zeros(rules.WINDOW, bool)}  # [tick % WINDOW]: whether it had a link

    def populate(self) -> None:
        self.add(Node, self.params.nodes)

    @property
    def link_rate(self) -> float | None:
        """The share of the last 1,000 ticks in which the source and the sink were linked."""
        return int(np.count_nonzero(self.state.recent)) / min(self.tick, rules.WINDOW) if self.tick else None

    @property
    def automata(self) -> int:
        """One for each node in each open cell."""
        return self.params.nodes * int(np.count_nonzero(~self.places.closed))

    def scene(self) -> Scene:
        return picture.scene(self)

    def pick(self, point: np.ndarray, near: float) -> int | None:
        return cell_at(point, self.places.width, self.places.height)

    def details(self, picked: int) -> Details:
        return picture.details(self, picked)

    def _ground(self) -> np.ndarray:
        """Which cells are open, as [y, x]."""
        params = self.params
        if params.map is None:
            self._require_memory(params.width, params.height, "width")
            return np.ones((params.height, params.width), bool)
        with blame("map"):
            is_open = read_map(params.map).is_open
        for option, size in zip(("height", "width"), is_open.shape, strict=True):
            if option in params.model_fields_set and getattr(params, option) != size:
                raise InputError(f"the map's {option} is {size}. Leave this option out.", option)
        self._require_memory(is_open.shape[1], is_open.shape[0], "map")
        return is_open

    def _require_memory(self, width: int, height: int, option: str) -> None:
        nodes, learner, cells = self.params.nodes, self.params.learner, width * height
        slots, actions = nodes * cells, nodes * cells * len(rules.MOVES)
        learning = learner.bank_bytes(slots, actions) + self.feedback.bytes_for(learner, slots, actions)
        what = f"a grid of width {width:,} and height {height:,}, with {nodes:,} nodes,"
        abm.require_memory(BYTES_PER_CELL * cells + 8 * slots + learning, what, "nodes" if nodes > cells else option)

    def _station(self, grid: abm.GridPlaces, option: str, default: int) -> tuple[int, int]:
        if (cell := getattr(self.params, option)) is None:
            return grid.coordinate(default)
        with blame(option):
            if grid.closed[grid.place(cell)]:
                raise InputError(f"{cell[0]},{cell[1]} is in a wall")
        return cell
