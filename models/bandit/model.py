"""One automaton in a random environment, as a Mesa model."""

from collections.abc import Callable
from typing import Any

import numpy as np

from abm import InputError, PackableModel, new_stream
from abm.models.bandit import analysis, picture, rules
from abm.models.bandit.agents import Automaton
from abm.models.bandit.params import BanditParams
from abm.models.portraits import extend_path, seats
from abm.scene import Chart, Scene, Showcase

NEAR_THE_PEAK = 0.25  # in widths: within this, a continuous action earns 97% of the most, and counts as optimal


class Bandit(PackableModel):
    """An automaton chooses, and is rewarded or penalised by chance. The parameters are in params.py."""

    params_class = BanditParams
    agent_class = Automaton
    end_tick = rules.end_tick
    observe = rules.observe
    metric_names = ("optimal", "mean_penalty", "expected_penalty", "least_penalty")
    flag_names = ("optimal",)
    chart = Chart("penalty", ("expected_penalty", "mean_penalty"), "least_penalty", log_time=True)
    showcase = Showcase(
        "Told only whether each try failed, the automaton comes to prefer the action that fails least.", speed=100
    )
    default_ticks = 10_000

    def build(self) -> rules.State:
        self.is_continuous = "continuous" in self.params.learner.needs()
        if self.is_continuous and self.params.environment != "stationary":
            raise InputError("a continuous action has only a stationary environment", "environment")
        self.places = seats(1)
        self.path: list[list[float]] = []
        self.schedule_change(0, extend_path, self)
        return self.new_state(np.asarray, packed=False)

    def new_state(self, lay: Callable[[np.ndarray], Any], packed: bool) -> rules.State:
        params, penalties = self.params, np.array(self.params.penalties)
        environment: Any = rules.Hill(params.peak, params.width, params.noise)
        if not self.is_continuous:
            environment = rules.Arms(
                penalties=lay(penalties),
                at_rest=self.constant(penalties),
                period=params.period * (params.environment == "periodic"),
                drift=params.drift * (params.environment == "drifting"),
                wear=params.wear * (params.environment == "reactive"),
                continuous=params.continuous,
            )
        return rules.State(
            clock=np.zeros(1, np.int64),
            stream=lay(new_stream(self.seed)),
            place=np.zeros(1, np.int64),
            environment=environment,
            learner=params.learner.bank([len(penalties)], packed=packed),
            action=lay(np.zeros(1)),
            penalised=lay(np.zeros(1)),
            observed=lay(np.zeros(1 + 3 * len(penalties))),
        )

    def can_pack(self) -> bool:
        few = len(self.params.penalties) <= 1000
        return super().can_pack() and few and self.params.learner.can_pack()

    def metrics_from(self, observed: np.ndarray, luck: np.ndarray, tick: int) -> dict[str, np.ndarray]:
        if self.is_continuous:
            miss, spread = (observed[1] - self.params.peak) / self.params.width, observed[2] / self.params.width
            optimal, least = np.abs(miss) <= NEAR_THE_PEAK, np.zeros_like(miss)
            expected = 1 - np.exp(-0.5 * miss**2 / (1 + spread**2)) / np.sqrt(1 + spread**2)
        else:
            penalties, merits, chances = np.split(observed[1:], 3)
            least, expected = penalties.min(axis=0), np.cumsum(penalties * chances, axis=0)[-1]
            optimal = penalties[self.greedy(merits, luck), np.arange(len(luck))] == least
        return {
            "optimal": optimal.astype(int),
            "mean_penalty": observed[0] / tick if tick else np.full(len(luck), np.nan),
            "expected_penalty": expected,
            "least_penalty": least,
        }

    def probabilities(self) -> np.ndarray:  # type: ignore[override]
        """The chance of each action; for a continuous action, its mean and its deviation."""
        observed = self.observed()
        return (observed[1:3] if self.is_continuous else observed[-len(self.params.penalties) :]).copy()

    def position(self) -> list[float] | None:
        """The point that the path has reached, if the probabilities are few enough to draw one."""
        return None if self.is_continuous or len(self.params.penalties) != 2 else [self.tick, self.probabilities()[0]]

    def scene(self) -> Scene:
        return picture.scene(self)

    def analysis(self) -> dict[str, Any]:
        return analysis.analyse(self)
