"""Models that come with a space, its options and its picture."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from abm.engine import mistakes
from abm.errors import InputError
from abm.kit import picture
from abm.kit.agent import Agent
from abm.kit.model import Model
from abm.learners.option import LearningParams
from abm.memory import require_memory
from abm.params import Params
from abm.scene import Details, Scene, cell_at
from abm.spaces.places import GridPlaces

SIDES = [(0, -1), (-1, 0), (1, 0), (0, 1)]
CORNERS = [(-1, -1), (1, -1), (-1, 1), (1, 1)]
BYTES_PER_CELL = 150  # for the grid itself, while it is built
MOST_CELLS = 2**31 - 1


class GridParams(Params):
    width: int = Field(20, ge=1, description="The number of cells across.")
    height: int = Field(20, ge=1, description="The number of cells down.")


class GridAgent(Agent):
    """An agent on a grid."""


class GridModel(Model):
    params_class: ClassVar[type[Params]] = GridParams
    torus: ClassVar[bool] = False  # whether opposite edges join
    diagonal: ClassVar[bool] = False  # whether a cell has eight neighbours, or four
    places: GridPlaces

    def make_places(self) -> GridPlaces:
        if not isinstance(params := self.params, GridParams):
            raise mistakes.in_class(self.params_class, "must be a subclass of abm.GridParams")
        for side in ("width", "height"):  # a subclass that gives them new defaults loses their ranges
            if getattr(params, side) < 1:
                raise InputError(f"must be at least 1, not {getattr(params, side)}", side)
        if (cells := params.width * params.height) > MOST_CELLS:
            raise InputError(f"a grid has at most {MOST_CELLS:,} cells, not {cells:,}", "width")
        require_memory(cells * BYTES_PER_CELL, f"a grid of {cells:,} cells", "width")
        usable = np.ones((params.height, params.width), bool)
        return GridPlaces.joined_by(SIDES + CORNERS * self.diagonal, usable, torus=self.torus)

    def scene(self) -> Scene:
        return picture.grid_scene(self)

    def pick(self, point: np.ndarray, near: float) -> Any:
        return cell_at(point, self.places.width, self.places.height)

    def details(self, picked: Any) -> Details:
        return picture.details(self, picked)


class LearningGridParams(LearningParams, GridParams):
    """`width`, `height` and `learner`."""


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
