"""The parameters of the bandit."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, field_validator

from abm import LearningParams
from abm.learners import Esrl, Learner, Pheromone, RewardInaction


class BanditParams(LearningParams):
    penalties: tuple[Annotated[float, Field(ge=0, le=1)], ...] = Field(
        (0.2, 0.7), min_length=1, max_length=10**6, description="Each action's chance of failure, as 0.2,0.7."
    )
    environment: Literal["stationary", "periodic", "drifting", "reactive"] = Field(
        "stationary", description="How the penalties change: stationary, periodic, drifting or reactive."
    )
    period: int = Field(
        1000, ge=1, le=10**15, description="Periodic: the ticks after which each penalty passes to the next action."
    )
    drift: float = Field(0.01, ge=0, le=1, description="Drifting: the most that a penalty moves in a tick.")
    wear: float = Field(
        0.01, ge=0, le=1, description="Reactive: how fast an action worsens with use, and recovers with rest."
    )
    continuous: bool = Field(False, description="Pay any amount from 0 to 1, with the same mean, in place of 0 or 1.")
    peak: float = Field(
        2.0, ge=-1e100, le=1e100, description="For a continuous action (cala): where the reward is highest."
    )
    width: float = Field(1.0, ge=1e-100, le=1e100, description="For a continuous action: the width of that peak.")
    noise: float = Field(
        0.1, ge=0, le=1e100, description="For a continuous action: the deviation of the reward's noise."
    )

    features: ClassVar[set[str]] = {"continuous"}
    learner_defaults: ClassVar[dict[type[Learner], dict[str, Any]]] = {
        RewardInaction: {"rate": 0.01},
        Esrl: {"phases": 3},  # fifteen would outlast the default run
        Pheromone: {"baseline": 1.0},  # or the first success would rule out the other actions
    }

    @field_validator("penalties", mode="before")
    @classmethod
    def _split(cls, given: Any) -> Any:
        entries = [given] if isinstance(given, str | int | float) else list(given)
        return [
            part
            for entry in entries
            for part in (entry.strip("[]() ").split(",") if isinstance(entry, str) else [entry])
        ]
