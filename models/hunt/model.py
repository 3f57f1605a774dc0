"""Hunters and prey, as a Mesa model."""

from typing import Any

import numpy as np

import abm
from abm import InputError
from abm.models.hunt import ground, picture, roles, rules
from abm.models.hunt.agents import Hunter
from abm.models.hunt.constants import CAPTURE_REWARD, LONGEST_EPISODE, SITUATIONS, STEP_REWARD
from abm.models.hunt.params import HuntParams
from abm.models.hunt.senses import knows_of_prey, new_senses
from abm.scene import Chart, Details, Scene, Showcase

MOST_SLOTS = 2**31 - 1  # feedback and episodes hold them in 32 bits


class Hunt(abm.Model):
    """Hunters learn to catch prey that move at random. The parameters are in params.py."""

    params_class = HuntParams
    agent_class = Hunter
    end_tick = rules.end_tick
    metric_names = ("mean_steps", "recent_steps", "test_steps", "captures", "social_entropy", "specialisation")
    chart = Chart("steps to a capture", ("recent_steps", "mean_steps"), log_time=True)
    showcase = Showcase(
        "Paid only for a capture, hunters learn to close in: watch their arrows turn toward the prey.", speed=100
    )
    default_ticks = 100_000
    places: abm.GridPlaces

    shuffled, births_per_agent = False, 0
    reward_range = (STEP_REWARD, CAPTURE_REWARD)
    ticks_minds = False  # rules.end_tick does, until the test begins
    captures = abm.per_model(0)  # the trials so far, in training and in the test

    @property
    def modules(self) -> int:
        return self.params.hunters - 1 if self.params.partners == "modules" else 1

    @property
    def situations(self) -> int:
        return self.modules * new_senses(self.params).views

    @property
    def actions(self) -> int:
        return len(ground.moves_on(self.params.surround))

    @property
    def shared(self) -> bool:
        return self.params.share == "policy"

    @property
    def feedback(self) -> abm.Continuing:
        return abm.Continuing(modules=self.modules)

    def make_places(self) -> abm.GridPlaces:
        self.settle(**self.params.defaults_of_task())
        self.params.check_together()
        self._require_memory()
        if self.params.surround:
            self.default_ticks = 1_000_000
        if self.params.learner.takes == "return":  # automata learn far more slowly
            self.default_ticks = 5_000_000
        self._ground, places = ground.new_ground(self.params.size, wraps=self.params.surround)
        return places

    def extra_state(self) -> dict[str, Any]:
        params, senses = self.params, new_senses(self.params)
        return {
            "ground": self._ground,
            "senses": senses,
            "prey": np.zeros(params.prey, np.int64),  # the cell of each
            "scouts": np.zeros(params.scouts, np.int64),
            "capture_tick": np.zeros(params.window + 1, np.int64),  # [capture % (window + 1)], in training
            "recent_views": np.full((SITUATIONS, self.modules), senses.views - 1),
            "scratch": np.zeros(self.actions),
            "spare_stream": abm.new_stream(0),
        }

    def populate(self) -> None:
        super().add(Hunter, self.params.hunters, views=self.state.senses.views - 1)
        for cells in (self.state.prey, self.state.scouts):
            cells[:] = self.rng.integers(len(self.places), size=len(cells))

    def add(self, *_: Any, **__: Any) -> np.ndarray:
        """What a hunter can see depends on how many partners it has."""
        raise InputError(f"{type(self).__name__} makes its own agents: set how many with the option hunters")

    @property
    def prey(self) -> list[tuple[int, int]]:
        """Where each prey is. They and the scouts are part of the world, not agents."""
        return [self.places.coordinate(cell) for cell in self.state.prey]

    @property
    def mean_steps(self) -> float | None:
        """Ticks for each capture, over all of training."""
        trials, ticks = self._training()
        return ticks / trials if trials else None

    @property
    def recent_steps(self) -> float | None:
        """The same, over the last `window` captures of training."""
        trials, ticks = self._training()
        counted = min(trials, self.params.window)
        return (ticks - self._tick_of(trials - counted)) / counted if counted else None

    @property
    def test_steps(self) -> float | None:
        """Ticks for each capture since training ended."""
        trials, ticks = self._training()
        return (self.tick - ticks) / (self.captures - trials) if self.captures > trials else None

    @property
    def social_entropy(self) -> float:
        """Of the hunters' greedy policies, in recent situations."""
        situations = self.recent_situations()
        return roles.social_entropy(self.choices(situations)[self.living_rows]) if len(situations) else 0.0

    @property
    def specialisation(self) -> float | None:
        """The share of recent surroundings in which a hunter closed the side that was already its favourite."""
        hunters = self.state.agents
        return float(hunters["own_side"].sum() / hunters["sides"].sum()) if hunters["sides"].any() else None

    def recent_situations(self) -> np.ndarray:
        """Those of the hunters' last 1,024 views in which a prey was known, as [situation, module]."""
        situations = self.state.recent_views
        return situations[knows_of_prey(self.state.senses, situations)]

    def choices(self, situations: np.ndarray) -> np.ndarray:
        """The greedy actions, as [hunter, situation]. NO_ACTION means that a hunter has no preference."""
        choices = np.zeros((self.params.hunters, len(situations)), np.int8)
        self.call(roles.fill_choices, self.state, np.ascontiguousarray(situations, np.int64), choices)
        return choices

    def scene(self) -> Scene:
        return picture.scene(self)

    def pick(self, point: np.ndarray, near: float) -> int | None:
        return picture.hunter_at(self, point, near)

    def details(self, picked: int) -> Details:
        return picture.details(self, picked)

    def work_per_tick(self) -> int:
        """Weighted by the work in a turn, so that Ctrl-C is answered as soon in a crowded hunt."""
        state, params = self.state, self.params
        lookouts = 1 + params.scouts + params.hunters * (params.share == "sensation")
        replays = params.hunters if params.share in ("episodes", "expert") else 1
        entries = params.hunters * self.modules * state.senses.views * self.actions
        averaged = entries // (20 * params.averaging_period) * (params.share == "averages")
        return params.hunters * (lookouts * params.prey // 4 + self.modules * replays) + averaged

    def _training(self) -> tuple[int, int]:
        """Its trials and its ticks, so far."""
        trials = self.params.trials
        return (trials, self._tick_of(trials)) if 0 < trials <= self.captures else (self.captures, self.tick)

    def _tick_of(self, capture: int) -> int:
        return int(self.state.capture_tick[capture % (self.params.window + 1)])

    def _require_memory(self) -> None:
        params, learner, actions = self.params, self.params.learner, self.actions
        slots = (1 if self.shared else params.hunters) * self.situations
        reported = params.share == "sensation" or params.scouts
        option = "partners" if params.partners != "ignored" else "size" if reported else "depth"
        if slots > MOST_SLOTS:
            raise InputError(
                f"the hunters would have over {MOST_SLOTS:,} states to learn. Use fewer hunters, a shorter sight or a "
                "smaller grid; or, for partners that are observed, modules.",
                option,
            )
        land = ground.BYTES_PER_CELL * params.size**2
        learning = learner.bank_bytes(slots, slots * actions) + self.feedback.bytes_for(learner, slots, slots * actions)
        episodes = LONGEST_EPISODE * params.hunters * (4 * self.modules + 1) * (params.share == "episodes")
        what = f"a grid of size {params.size:,}, with {slots:,} states to learn,"
        abm.require_memory(land + 16 * slots + learning + episodes, what, "size" if land > learning else option)
