"""The parameters of the travelling salesman's ants."""

from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from abm import LearningParams
from abm.formats.read_cities import CitiesSource
from abm.learners import Esrl, Learner, Lenient, Pursuit


class TspParams(LearningParams):
    instance: CitiesSource | None = Field(
        None,
        description="A TSPLIB file, symmetric or not, or a CSV of points or distances. "
        "In Python, also an array, a DataFrame or a graph. Without it, cities are random.",
    )
    cities: int = Field(40, ge=2, le=10**8, description="How many random cities there are, if there is no instance.")
    method: Literal["automata", "mmas", "acs"] = Field(
        "mmas",
        description="A learner in each city, MAX-MIN Ant System, or Ant Colony System. A learner implies automata.",
    )
    local_search: Literal["none", "2opt", "3opt"] = Field("3opt", description="How an ant improves its finished tour.")
    ants: int | None = Field(None, ge=1, le=10**9, description="Tours in a tick. By default 25, or 10 for acs.")
    neighbours: int = Field(20, ge=1, le=10**4, description="How many of the nearest cities are a city's actions.")
    beta: float = Field(2.0, ge=0, le=20, description="A move's weight is multiplied by 1/distance to this power.")
    evaporation: float | None = Field(
        None,
        ge=1e-6,
        le=1,
        description="The trails' loss in a tick. By default 0.1 for acs; for mmas 0.2, or 0.02 with no local search.",
    )
    scouting: float = Field(
        4.0, ge=0, description="With automata: how many moves of a tour, on average, go by distance alone."
    )
    tour: Path | np.ndarray | pd.Series | list[Any] | None = Field(
        None, description="A TSPLIB tour to compare with, such as X.opt.tour; in Python, also a list. No ant sees it."
    )

    learner_defaults: ClassVar[dict[type[Learner], dict[str, Any]]] = {
        Pursuit: {"initial": 0.0},  # local search removes a bad move before it is judged, so a high hope would last
        Lenient: {"moderation": 0.002},  # and such a move never cools, so the city would explore for ever
        Esrl: {"phases": 2, "search": 400, "trial": 50},  # so that it has finished exploring within a run
    }

    @model_validator(mode="before")
    @classmethod
    def _a_learner_means_automata(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {"method": "automata", **given} if "learner" in given else given

    def usual_values(self) -> dict[str, Any]:
        """Those given, or else the method's (Dorigo and Stützle, Ant Colony Optimization, 2004)."""
        ants, evaporation = (10, 0.1) if self.method == "acs" else (25, 0.02 if self.local_search == "none" else 0.2)
        return {"ants": self.ants or ants, "evaporation": self.evaporation or evaporation}
