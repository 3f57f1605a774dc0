"""The parameters of the hunt."""

from typing import Any, ClassVar, Literal

from pydantic import Field

from abm import Changeable, InputError, LearningParams
from abm.learners import Esrl, Krinsky, Learner, Lenient, Parameterized, Pheromone, QLearning

MOST = 1000  # of each kind of animal: every hunter is compared with every prey in every tick
TO_SURROUND = {"hunters": 4, "depth": 2, "partners": "modules"}
EXPLORING = ("epsilon", "temperature", "cooling", "final_temperature")  # the settings by which Q-learners explore


class HuntParams(LearningParams):
    learner: Any = Field("q", description=LearningParams.model_fields["learner"].description)
    hunters: int = Field(2, ge=1, le=MOST, description="How many hunters there are. 4 if they must surround the prey.")
    prey: int = Field(1, ge=1, le=MOST, description="How many prey there are. They move at random.")
    depth: int = Field(4, ge=0, le=10**6, description="How many cells a hunter sees in each direction. 2 to surround.")
    share: Literal["none", "sensation", "policy", "averages", "episodes", "expert"] = Field(
        "none",
        description="What hunters share: none; sensation; one policy; averages of their policies; each captor's "
        "episodes; or those of an expert.",
    )
    joint: bool = Field(False, description="A capture takes two hunters on or beside the prey.")
    surround: bool = Field(
        False, description="A capture takes a hunter on each of the prey's four sides, on a grid that wraps round."
    )
    partners: Literal["ignored", "observed", "modules"] = Field(
        "ignored",
        description="The other hunters are ignored, observed all at once, or observed in modules, one for each. "
        "To surround the prey, the default is modules.",
    )
    reward: Changeable[Literal["local", "global"]] = Field(
        "local", description="Who is paid for a capture: local, the captors; global, all the hunters."
    )
    size: int = Field(10, ge=3, le=40_000, description="The grid's width and height.")
    scouts: int = Field(0, ge=0, le=MOST, description="How many scouts roam at random and report the prey they see.")
    scout_depth: Changeable[int] = Field(
        4, ge=0, le=10**6, description="How many cells a scout sees in each direction."
    )
    averaging_period: Changeable[int] = Field(
        10, ge=1, le=10**15, description="With shared averages: the ticks between them."
    )
    trials: int = Field(
        0, ge=0, le=10**15, description="The captures after which training ends and a greedy test begins. 0: never."
    )
    window: int = Field(200, ge=1, le=10**6, description="How many captures `recent_steps` looks back over.")

    learner_defaults: ClassVar[dict[type[Learner], dict[str, Any]]] = {
        # Tan's rate. His temperature of 0.4 leaves hunters far slower than he reports: see README.md.
        QLearning: {"rate": 0.8, "temperature": 0.25},
        Pheromone: {"evaporation": 1e-5},  # a hunter has each view only once in hundreds of ticks
        Lenient: {"cooling": 0.9},  # likewise
        # An automaton's β is about 0.02 at first.
        Parameterized: {"rate": 0.5, "noise": 0.001},
        Krinsky: {"depth": 500},
        Esrl: {"rate": 0.3, "phases": 2, "search": 2_000_000, "trial": 100_000},
    }

    def defaults_of_task(self) -> dict[str, Any]:
        """For the options that were left out."""
        return {
            name: value for name, value in TO_SURROUND.items() if self.surround and name not in self.model_fields_set
        }

    def check_together(self) -> None:
        """Once the task's defaults are in."""
        self._check_task()
        self._check_learner()

    def _check_task(self) -> None:
        if self.joint and self.surround:
            raise InputError("joint and surround are two ways to capture. Choose one.", "joint")
        if self.hunters < (needed := 4 if self.surround else 2 if self.joint else 1):
            raise InputError(f"this capture takes at least {needed} hunters, not {self.hunters}", "hunters")
        if self.hunters == 1 and self.partners != "ignored":
            raise InputError("a lone hunter has no partners", "partners")
        if self.hunters == 1 and self.share not in ("none", "expert"):
            raise InputError("a lone hunter has no one to share with. It can have scouts, or an expert.", "share")
        if self.share == "expert" and (needed > 1 or self.partners != "ignored"):
            raise InputError("the expert hunts alone, so it cannot teach a task with partners", "share")

    def _check_learner(self) -> None:
        kinds = {memory.per for memory in self.learner.memories().values()} - {"bank"}
        if self.share == "averages" and kinds != {"action"}:
            reason = "what it keeps is not just numbers for each action" if kinds else "it keeps nothing"
            raise InputError(f"this learner cannot be averaged: {reason}. Try q or lri.", "share")
        is_automaton = self.learner.takes == "return"
        if is_automaton and self.share in ("policy", "episodes", "expert"):
            raise InputError(
                "an automaton learns from the reward between its own hunter's visits, so it cannot learn from "
                "another's steps. Share averages, or use a learner such as q.",
                "share",
            )
        if self.partners == "modules" and (is_automaton or not kinds <= {"action"}):
            raise InputError(
                "modules add up the values of actions, and this learner does not choose by values alone. Use one such "
                "as q, or let partners be observed.",
                "partners",
            )
        if self.partners == "modules" and isinstance(self.learner, QLearning):
            kind = type(self.learner)
            for name in EXPLORING:
                if getattr(self.learner, name) != self.defaults_for(kind).get(name, kind.model_fields[name].default):
                    raise InputError(
                        "plays no part in modules, which always take the move of greatest mass. A higher initial value "
                        "makes them explore more, and the learner random never stops.",
                        f"learner.{name}",
                    )
