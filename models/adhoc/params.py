"""The parameters of the ad hoc network."""

from typing import Any, ClassVar

from pydantic import Field

from abm import Cell, Changeable, LearningParams
from abm.formats.grid_map import MapSource
from abm.learners import Esrl, Learner, Optimistic, Parameterized, QLearning, RewardEpsilonPenalty


class AdHocParams(LearningParams):
    nodes: int = Field(3, ge=1, le=10**9, description="How many mobile nodes there are.")
    width: int = Field(5, ge=1, le=10**9, description="The grid's width. A map sets its own.")
    height: int = Field(5, ge=1, le=10**9, description="The grid's height. A map sets its own.")
    map: MapSource | None = Field(
        None,
        description="A Moving AI map or a text drawing; in Python, also an array. Its walls stop nodes, but not radio.",
    )
    source: Cell | None = Field(
        None, description="The source's cell, as x,y. By default the first open cell, at the top left."
    )
    sink: Cell | None = Field(
        None, description="The sink's cell, as x,y. By default the last open cell, at the bottom right."
    )
    reach: int = Field(1, ge=1, le=10**9, description="How many cells one radio hop spans, diagonals included.")
    slip: Changeable[float] = Field(
        0.0, ge=0, le=1, description="The chance that a node makes a random move in place of its chosen action."
    )

    learner_defaults: ClassVar[dict[type[Learner], dict[str, Any]]] = {
        # Roaming nodes are linked in one tick of 1,500. A penalty not far below that drowns the reward.
        RewardEpsilonPenalty: {"penalty_ratio": 0.0001},
        Parameterized: {"rate": 0.5, "noise": 0.001},  # and so does noise
        QLearning: {"epsilon": 0.01},
        Optimistic: {"epsilon": 1.0, "cooling": 0.99999},  # it must meet a link before it has a policy worth keeping
        # One search takes most of a run. Cells would also keep the actions of different phases, which do not fit.
        Esrl: {"rate": 0.1, "phases": 1, "search": 600_000, "trial": 2000},
    }
