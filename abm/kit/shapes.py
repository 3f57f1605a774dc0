"""Models that come with a space, its options and its picture."""

from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from abm.engine import mistakes
from abm.engine.table import row_starts
from abm.errors import InputError, blame
from abm.formats.grid_map import MapSource, read_map
from abm.formats.network import Network
from abm.formats.read_network import NetworkSource, read_network
from abm.kit import actions, cells, picture
from abm.kit.agent import Agent
from abm.kit.declarations import per_agent, setting_of
from abm.kit.model import Model
from abm.learners.option import LearningParams
from abm.memory import require_memory
from abm.params import Params
from abm.scene import Details, Scene
from abm.spaces.continuous import Plane
from abm.spaces.grid import CORNERS, HEXAGON, SIDES, GridPlaces, OpenGrid
from abm.spaces.network import ChangingNetwork, NetworkPlaces

BYTES_PER_CELL = 150  # for a grid's links, while they are listed
MOST_CELLS = 2**31 - 1

_WALLS = "walls"  # a text, as CHANGEABLE is
Map = Annotated[MapSource | None, _WALLS]  # the type of the option `map`. One of another type is a model's own affair.


class _Drawn(Model):
    def scene(self) -> Scene:
        return picture.scene(self)

    def pick(self, point: np.ndarray, near: float) -> Any:
        return picture.pick(self, point, near)

    def details(self, picked: Any) -> Details:
        return picture.details(self, picked)

    def _options_of[T](self, params_class: type[T]) -> T:
        if not isinstance(self.params, params_class):
            raise mistakes.in_class(self.params_class, f"must be a subclass of abm.{params_class.__name__}")
        return self.params


class GridParams(Params):
    width: int = Field(20, ge=1, description="The number of cells across. A map sets its own.")
    height: int = Field(20, ge=1, description="The number of cells down. A map sets its own.")
    map: Map = Field(None, description="Walls: a Moving AI map or a text drawing; in Python, also an array.")


class GridAgent(Agent):
    @property
    def xy(self) -> tuple[int, int] | None:
        """Unlike `cell.coordinate`, this does not make Mesa's cells."""
        return self.model.places.coordinate(self.place) if self.place >= 0 else None


class GridModel(_Drawn):
    """A subclass may also set `capacity`, the most agents that a cell holds."""

    params_class: ClassVar[type[Params]] = GridParams
    torus: ClassVar[bool] = False  # whether opposite edges join
    diagonal: ClassVar[bool] = False  # whether a square has eight neighbours, or four
    hexagonal: ClassVar[bool] = False
    places: GridPlaces

    def make_places(self) -> GridPlaces:
        params, is_open = self._options_of(GridParams), self._read_map()
        width, height = (params.width, params.height) if is_open is None else is_open.shape[::-1]
        for side, size in (("width", width), ("height", height)):  # a subclass's new defaults lose their ranges
            if size < 1:
                raise InputError(f"must be at least 1, not {size}", side)
            if side in params.model_fields_set and getattr(params, side) != size:
                raise InputError(f"the map's {side} is {size}. Leave this option out.", side)
        if self.hexagonal and self.torus and (width % 2 or height % 2 or min(width, height) < 4):
            raise InputError("a torus of hexagons needs even sides of at least 4", "height")
        if width * height > MOST_CELLS:
            raise InputError(f"a grid has at most {MOST_CELLS:,} cells, not {width * height:,}", "width")
        require_memory(width * height * BYTES_PER_CELL, f"a grid of {width * height:,} cells", "width")
        steps = HEXAGON if self.hexagonal else SIDES + CORNERS * self.diagonal
        if is_open is None:
            return OpenGrid(steps, width, height, self.torus, self.hexagonal)
        self._options.settle({"width": width, "height": height})
        return GridPlaces.joined_by(steps, is_open, self.torus, self.hexagonal)

    def _read_map(self) -> np.ndarray | None:
        if self.params.map is None or _WALLS not in self.params_class.model_fields["map"].metadata:
            return None
        with blame("map"):
            return read_map(self.params.map).is_open


class LearningGridParams(LearningParams, GridParams):
    """`width`, `height`, `map` and `learner`."""


class LearningGridModel(GridModel):
    """Each agent has an automaton for each situation. These four settings may be properties, to depend on options."""

    params_class: ClassVar[type[Params]] = LearningGridParams
    actions: Any = 2  # or an array, with the number in each situation
    situations: int = 1  # how many an agent can tell apart
    reward_range: tuple[float, float] = (0.0, 1.0)
    shared: bool | str = False  # whether all use the same automata; or those who have the same per_agent value

    def make_places(self) -> GridPlaces:
        if not isinstance(self.params, LearningParams):
            raise mistakes.in_class(self.params_class, "must be a subclass of abm.LearningGridParams")
        return super().make_places()


class NetworkParams(Params):
    network: NetworkSource | None = Field(
        None, description="A GraphML, GML, CSV, TNTP or SNDlib file. In Python, also a NetworkX graph or a table."
    )
    directed: bool = Field(False, description="Read an edge list's links as one-way. Other formats say so themselves.")


class NetworkModel(_Drawn):
    """Its cells are a network's nodes. Links that repeat count once, and a link from a node to itself not at all.

    A subclass may set `capacity`, and `spare_links`: how many links each node may gain, if rules are to change them.
    """

    params_class: ClassVar[type[Params]] = NetworkParams
    places: NetworkPlaces

    def make_network(self) -> Any:
        """The network, if the option gives none: a NetworkX graph, or anything else that the option takes."""
        raise InputError("give a network: a file, or in Python a NetworkX graph", "network")

    def make_places(self) -> NetworkPlaces:
        params = self._options_of(NetworkParams)
        with mistakes.refusing_unseeded_draws("self.rng, as in seed=self.rng", type(self).make_network):
            given = self.make_network() if params.network is None else params.network
        with blame("network"):
            self._network = network = read_network(Path(given) if isinstance(given, str) else given, params.directed)
            if not network.nodes:
                raise InputError("the network has no nodes")
        ends, count = _both_ways(network), len(network.nodes)
        keys = ends[:, 0] * count + ends[:, 1]
        _, self._first_of_link, self._link_of_given = np.unique(keys, return_index=True, return_inverse=True)
        self._first_of_link = self._first_of_link[np.not_equal(*ends[self._first_of_link].T)]
        source, target = ends[self._first_of_link].T
        start = row_starts(np.bincount(source, minlength=count))
        places = NetworkPlaces(
            start, target.astype(np.int32), list(network.nodes), network.directed, network.positions()
        )
        spare = setting_of(self, "spare_links", None)
        if spare is None:
            return places
        if not isinstance(spare, int | np.integer) or spare < 0:
            raise mistakes.in_class(type(self), f"needs a whole number of at least 0 as its spare_links, not {spare!r}")
        require_memory(8 * (1 + len(self.declarations.links)) * count * spare, f"{spare:,} spare links for each node")
        return ChangingNetwork(places, int(spare))

    def link_attribute(self, name: str) -> np.ndarray:
        with blame("network"):
            values = np.tile(self._network.weights(name)[1], 1 if self._network.directed else 2)
            kept = np.zeros(len(values))
            kept[self._link_of_given] = values
            if (kept[self._link_of_given] != values).any():
                raise InputError(f"two links between the same nodes differ in their {name}. Keep one of them.")
        return values[self._first_of_link]

    def set_link(self, source: Any, target: Any, is_open: bool) -> None:
        self.call(
            cells.link if is_open else cells.unlink, self.state, self.places.place(source), self.places.place(target)
        )
        self.refresh_cells()


def _both_ways(network: Network) -> np.ndarray:
    ends = network.ends.astype(np.int64).reshape(-1, 2)
    return ends if network.directed else np.concatenate([ends, ends[:, ::-1]])


class ContinuousParams(Params):
    width: float = Field(100.0, gt=0, description="The size of the space, across.")
    height: float = Field(100.0, gt=0, description="The size of the space, down.")


class ContinuousAgent(Agent):
    """It has a position, and a heading (dx, dy), which at first is a random vector of length 1."""

    dx = per_agent(1.0)
    dy = per_agent(0.0)

    @classmethod
    def first_values(cls, model: Any, count: int) -> dict[str, Any]:
        angles = model.rng.uniform(0, 2 * np.pi, count)
        return {"dx": np.cos(angles), "dy": np.sin(angles)}

    @property
    def position(self) -> tuple[float, float] | None:
        spot = self.model.state.population.residents.spots[self.row]
        return (float(spot["x"]), float(spot["y"])) if self.place >= 0 else None

    @position.setter
    def position(self, point: Any) -> None:
        self.require_alive()
        self.model.call(actions.move, self.model.state, self.row, (float(point[0]), float(point[1])))

    def go_to(self, place: int) -> None:
        """There is one cell, so it is there already."""


class ContinuousModel(_Drawn):
    params_class: ClassVar[type[Params]] = ContinuousParams
    torus: ClassVar[bool] = False  # whether opposite edges join. If not, an agent stops at the edge.

    def make_places(self) -> Plane:
        params = self._options_of(ContinuousParams)
        for side in ("width", "height"):
            if not getattr(params, side) > 0:
                raise InputError(f"must be above 0, not {getattr(params, side)}", side)
        return Plane(float(params.width), float(params.height), bool(self.torus))

    def add(
        self, agent_class: type[Agent], count: int = 1, *, cells: Any = None, positions: Any = None, **values: Any
    ) -> np.ndarray:
        """At random points, unless `positions` gives one (x, y) for all or one for each."""
        if np.any(cells):  # cell 0 is all of the space, as Mesa sees it
            raise InputError(f"{mistakes.caller()}: continuous space has no cells. Give positions=")
        return super().add(agent_class, count, cells=positions, **values)
