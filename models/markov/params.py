"""The parameters of a decision process or Markov game."""

from typing import Any, ClassVar, Literal

from pydantic import Field

from abm import LearningParams
from abm.formats.decision_problem import MOST_AGENTS
from abm.learners import Esrl, Learner, Parameterized, Pursuit, RewardEpsilonPenalty, RewardInaction
from abm.models.markov.library import NAMES


class MarkovParams(LearningParams):
    problem: Any = Field(
        "mmdp",
        description="A built-in problem, or a .dpomdp or TOML file. "
        "In Python, also (transitions, rewards), a DataFrame of moves, or the result of from_arrays.",
        examples=list(NAMES),
    )
    initial: Literal["uniform", "random"] | None = Field(
        None, description="The automata's first probabilities. By default random in a game, and uniform for one agent."
    )
    forgetting: float = Field(
        0.0, ge=0, le=1, description="The share of an action's totals of reward and time that fades at each use."
    )
    reset_every: int = Field(0, ge=0, description="Above 0, the agents forget all and start anew after so many ticks.")
    full_view: bool = Field(False, description="Let every agent see the whole state, whatever the problem says.")
    states: int = Field(20, ge=1, le=10**9, description="How many states the random problem has.")
    actions: int = Field(2, ge=1, le=10**6, description="How many actions each agent has in the random problem.")
    players: int = Field(1, ge=1, le=MOST_AGENTS, description="How many agents the random problem has.")

    learner_defaults: ClassVar[dict[type[Learner], dict[str, Any]]] = {
        # One state's action moves the average reward by little, so automata must take small steps to tell.
        RewardInaction: {"rate": 0.0005},
        RewardEpsilonPenalty: {"penalty_ratio": 0.001},
        Pursuit: {"rate": 0.0005},
        Esrl: {"search": 100_000, "trial": 10_000},
        Parameterized: {"bound": 1.5},  # within a wider one, the noise seldom carries two agents out of an equilibrium
    }
