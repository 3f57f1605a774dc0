"""The ad hoc network, as a Mesa model."""

from pathlib import Path

import numpy as np

from abm.engine.streams import new_stream
from abm.errors import InputError, blame
from abm.formats.grid_map import read_map
from abm.kit.model import Model
from abm.learners import feedback, policy
from abm.memory import require_memory
from abm.models.adhoc import picture, rules
from abm.models.adhoc.agents import Node
from abm.models.adhoc.params import AdHocParams
from abm.models.adhoc.radio import new_radio
from abm.scene import Chart, Details, Scene, Showcase, cell_at
from abm.spaces.places import GridPlaces

BYTES_PER_CELL = 120  # for the grid itself, while it is built


class AdHoc(Model):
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
    places: GridPlaces

    def build(self) -> rules.State:
        params = self.params
        self.is_open = self._ground()
        self.places = grid = GridPlaces.joined_by(rules.MOVES, self.is_open)
        open_cells = np.flatnonzero(self.is_open)
        source, sink = self._station("source", open_cells[0]), self._station("sink", open_cells[-1])
        self.params = params.model_copy(
            update={
                "width": grid.width,
                "height": grid.height,
                "source": grid.coordinate(source),
                "sink": grid.coordinate(sink),
            }
        )
        bank = params.learner.bank(np.tile(grid.degree, params.nodes))
        return rules.State(
            clock=np.zeros(1, np.int64),
            stream=new_stream(self.seed),
            place=self.rng.choice(open_cells, params.nodes),
            first_move=grid.start,
            destination=grid.target,
            slip=params.slip,
            radio=new_radio(grid, source, sink, params.reach, params.nodes),
            earned=np.zeros(1),
            recent=np.zeros(rules.WINDOW, bool),
            learner=bank,
            feedback=feedback.continuing(bank, params.nodes, reward_range=(0.0, 1.0)),
        )

    @property
    def link_rate(self) -> float | None:
        """The share of the last 1,000 ticks in which the source and the sink were linked."""
        return int(np.count_nonzero(self.state.recent)) / min(self.tick, rules.WINDOW) if self.tick else None

    @property
    def automata(self) -> int:
        """One for each node in each open cell."""
        return self.params.nodes * int(np.count_nonzero(self.is_open))

    def chances(self, node: int, first_cell: int, cells: int) -> np.ndarray:
        """The probabilities in a node's automata for some cells in a row, one for each of those cells' moves."""
        return policy.chances(self.call, self.state.learner, node * len(self.places) + first_cell, cells)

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
        self.input_files += [params.map] if isinstance(params.map, Path) else []
        for option, size in zip(("height", "width"), is_open.shape, strict=True):
            if option in params.model_fields_set and getattr(params, option) != size:
                raise InputError(f"the map's {option} is {size}. Leave this option out.", option)
        self._require_memory(is_open.shape[1], is_open.shape[0], "map")
        return is_open

    def _require_memory(self, width: int, height: int, option: str) -> None:
        nodes, learner, cells = self.params.nodes, self.params.learner, width * height
        slots, actions = nodes * cells, nodes * cells * len(rules.MOVES)
        learning = learner.bank_bytes(slots, actions) + feedback.continuing_bytes(learner, slots, actions)
        what = f"a grid of width {width:,} and height {height:,}, with {nodes:,} nodes,"
        require_memory(BYTES_PER_CELL * cells + 8 * slots + learning, what, "nodes" if nodes > cells else option)

    def _station(self, option: str, default: int) -> int:
        if (cell := getattr(self.params, option)) is None:
            return int(default)
        with blame(option):
            if not self.is_open.flat[place := self.places.place(cell)]:
                raise InputError(f"{cell[0]},{cell[1]} is in a wall")
        return place
