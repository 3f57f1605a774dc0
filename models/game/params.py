"""The parameters of a repeated game."""

import math
import re
from typing import Any, ClassVar

from pydantic import Field, field_validator

from abm import LearningParams
from abm.learners import JointAction, Learner, Optimistic, QLearning, RewardInaction, Wolf
from abm.models.game.library import NAMES


class GameParams(LearningParams):
    game: Any = Field(
        "climbing",
        description="A built-in game, or a Gambit .nfg, CSV or TOML file. In Python, also an array or a DataFrame.",
        examples=list(NAMES),
    )
    learners: tuple[Any, ...] = Field(
        (), description="A learner for each player, in place of one for all: lri,q or 'lri(rate=0.2),q'."
    )
    players: int | None = Field(None, ge=1, description="How many play guessing, formation or load-balancing.")
    k: float = Field(-100.0, ge=-1e100, le=1e100, description="What a mismatch pays in the penalty game.")
    noise: float = Field(0.0, ge=0, le=1e100, description="The deviation of normal noise on each player's reward.")
    delay: int = Field(0, ge=0, le=10**6, description="How many plays pass before a player learns of a reward.")

    features: ClassVar[set[str]] = {"others", "two players", "messages"}  # the model looks closer
    learner_defaults: ClassVar[dict[type[Learner], dict[str, Any]]] = {
        RewardInaction: {"rate": 0.05},
        # The schedules of Kapetanakis and Kudenko, and of Claus and Boutilier.
        QLearning: {"rate": 0.9, "temperature": 500.0, "cooling": math.exp(-0.006), "final_temperature": 1.0},
        JointAction: {"temperature": 10_000.0, "cooling": 0.995, "final_temperature": 0.0},
        Optimistic: {"temperature": 0.0, "epsilon": 1.0, "cooling": 0.997},
        Wolf: {"rate": 0.1, "temperature": 0.0, "cooling": 1.0},
    }

    @field_validator("learners", mode="plain")
    @classmethod
    def _each_complete(cls, given: Any) -> tuple[Learner, ...]:
        learners = []
        for entry in given if isinstance(given, list | tuple) else [given]:
            several = re.split(r",(?![^(]*\))", entry.strip("[] ")) if isinstance(entry, str) else [entry]
            learners += [cls.complete(one.strip() if isinstance(one, str) else one) for one in several]
        return tuple(learners)
