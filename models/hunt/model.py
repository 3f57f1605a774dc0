"""Hunters and prey, as a Mesa model."""

import numpy as np

from abm import NOWHERE, GridPlaces, InputError, Model, new_stream, require_memory
from abm.learners import feedback
from abm.models.hunt import ground, picture, roles, rules
from abm.models.hunt.agents import Hunter
from abm.models.hunt.params import HuntParams
from abm.models.hunt.senses import knows_of_prey, new_senses
from abm.models.hunt.sharing import new_sharing
from abm.models.hunt.state import LONGEST_EPISODE, NO_ACTION, REWARD_RANGE, SITUATIONS, Record, State
from abm.scene import Chart, Details, Scene, Showcase

MOST_SLOTS = 2**31 - 1  # feedback and episodes hold them in 32 bits


class Hunt(Model):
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
    places: GridPlaces

    def build(self) -> State:
        self.params = params = self.params.completed()
        hunters, senses, actions = params.hunters, new_senses(params), len(ground.moves_on(params.surround))
        modules = hunters - 1 if params.partners == "modules" else 1
        slots = (1 if params.share == "policy" else hunters) * modules * senses.views
        self._require_memory(slots, actions, modules)
        if params.surround:
            self.default_ticks = 1_000_000
        if params.learner.takes == "return":  # automata learn far more slowly
            self.default_ticks = 5_000_000
        land, self.places = ground.new_ground(params.size, wraps=params.surround)
        bank = params.learner.bank(np.full(slots, actions), reward_range=REWARD_RANGE)
        return State(
            clock=np.zeros(1, np.int64),
            stream=new_stream(self.seed),
            ground=land,
            place=self.rng.integers(len(self.places), size=hunters),
            prey=self.rng.integers(len(self.places), size=params.prey),
            scouts=self.rng.integers(len(self.places), size=params.scouts),
            views=np.full((hunters, modules), senses.views - 1),
            action=np.full(hunters, NO_ACTION),
            captor=np.zeros(hunters, bool),
            earned=np.zeros(hunters),
            joint=params.joint,
            surround=params.surround,
            modular=params.partners == "modules",
            global_reward=params.reward == "global",
            trials=params.trials,
            senses=senses,
            sharing=new_sharing(params, bank, modules),
            record=Record(
                captures=np.zeros(1, np.int64),
                capture_tick=np.zeros(params.window + 1, np.int64),
                capture_place=np.full(hunters, NOWHERE),
                sides=np.zeros((hunters, 4)),
                own_side=np.zeros(hunters),
                situations=np.full((SITUATIONS, modules), senses.views - 1),
            ),
            learner=bank,
            feedback=feedback.Continuing(modules).start(bank, REWARD_RANGE, hunters),
            scratch=np.zeros(actions),
        )

    @property
    def prey(self) -> list[tuple[int, int]]:
        """Where each prey is. They and the scouts are part of the world, not agents."""
        return [self.places.coordinate(cell) for cell in self.state.prey]

    @property
    def captures(self) -> int:
        """The trials so far, in training and in the test. Each ends with a capture."""
        return int(self.state.record.captures[0])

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
        return roles.social_entropy(self.choices(situations)[self.state.place != NOWHERE]) if len(situations) else 0.0

    @property
    def specialisation(self) -> float | None:
        """The share of recent surroundings in which a hunter closed the side that was already its favourite."""
        record = self.state.record
        return float(record.own_side.sum() / record.sides.sum()) if record.sides.any() else None

    def recent_situations(self) -> np.ndarray:
        """Those of the hunters' last 1,024 views in which a prey was known, as [situation, module]."""
        situations = self.state.record.situations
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
        lookouts = 1 + params.scouts + params.hunters * state.senses.mutual
        replays = params.hunters if state.sharing.episodes else 1
        averaged = len(state.sharing.tables[0]) // (20 * params.averaging_period) * (params.share == "averages")
        return params.hunters * (lookouts * params.prey // 4 + state.views.shape[1] * replays) + averaged

    def _training(self) -> tuple[int, int]:
        """Its trials and its ticks, so far."""
        trials = self.params.trials
        return (trials, self._tick_of(trials)) if 0 < trials <= self.captures else (self.captures, self.tick)

    def _tick_of(self, capture: int) -> int:
        return int(self.state.record.capture_tick[capture % (self.params.window + 1)])

    def _require_memory(self, slots: int, actions: int, modules: int) -> None:
        params, learner = self.params, self.params.learner
        reported = params.share == "sensation" or params.scouts
        option = "partners" if params.partners != "ignored" else "size" if reported else "depth"
        if slots > MOST_SLOTS:
            raise InputError(
                f"the hunters would have over {MOST_SLOTS:,} states to learn. Use fewer hunters, a shorter sight or a "
                "smaller grid; or, for partners that are observed, modules.",
                option,
            )
        land = ground.BYTES_PER_CELL * params.size**2
        learning = learner.bank_bytes(slots, slots * actions) + feedback.Continuing.bytes_for(
            learner, slots, slots * actions
        )
        episodes = LONGEST_EPISODE * params.hunters * (4 * modules + 8) * (params.share == "episodes")
        what = f"a grid of size {params.size:,}, with {slots:,} states to learn,"
        require_memory(land + 16 * slots + learning + episodes, what, "size" if land > learning else option)
