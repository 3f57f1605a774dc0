"""A decision process or Markov game, as a Mesa model."""

import contextlib
import functools
import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from abm import Continuing, InputError, Model, NetworkPlaces, Table, blame, new_stream, require_memory, suggest
from abm.formats.decision_arrays import from_arrays, from_table
from abm.formats.decision_problem import DecisionProblem
from abm.formats.decision_toml import read_decision_toml
from abm.formats.dpomdp import read_dpomdp
from abm.formats.text import suffix_of
from abm.learners import Learner, Parameterized, WheelerNarendra, chances
from abm.models.markov import analysis, exact, library, picture, rules
from abm.models.markov.agents import Decider
from abm.models.markov.averages import Averages
from abm.models.markov.collector import SparingCollector
from abm.models.markov.params import MarkovParams
from abm.scene import Chart, Details, Scene, Showcase
from abm.theory.chains import MOST_DENSE
from abm.theory.equations import UnsolvedError

READERS = {".dpomdp": read_dpomdp, ".toml": read_decision_toml}


class Markov(Model):
    """Automata learn a decision process or a Markov game. The parameters are in params.py."""

    params_class = MarkovParams
    agent_class = Decider
    end_tick = rules.end_tick
    metric_names = ("average_reward", "optimal_reward", "earned_reward")
    chart = Chart("reward for each tick and agent", ("average_reward", "earned_reward"), "optimal_reward")
    showcase = Showcase(
        "Two agents learn to agree in each state. After each reset, they find the best deal or a lesser one.",
        {"reset_every": 10_000, "learner": {"name": "lri", "rate": 0.1}},
        speed=1000,
    )
    default_ticks = 5_000_000
    places: NetworkPlaces

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if len(self.problem.states) > MOST_DENSE:
            # A round number of ticks that take about as long as measuring the problem does.
            self.ticks_per_row = 10 ** min(round(math.log10(50 * len(self.problem.chance))), 6)
            self.datacollector = SparingCollector({name: name for name in ("tick", *self.metric_names)})
            self.datacollector.collect(self)

    def build(self) -> rules.State:
        with blame("problem"):
            self.problem = problem = self._read_problem()
            if self.params.full_view:
                self.problem = problem = problem.in_full_view()
        if self.params.initial is None:  # from a uniform start, a game would show only one of its equilibria
            drawn = problem.agents > 1 and _probability_tables(self.params.learner)
            self.settle(initial="random" if drawn else "uniform")
        links = exact.chain_under(problem, np.ones(len(problem.action)))[0]
        self.places = NetworkPlaces(links.indptr, links.indices, list(problem.states))
        self._judged: tuple[bytes, np.ndarray | None] = b"", None
        self._plan_reset(0)
        first, before = (
            self.rng.choice(len(problem.states), p=problem.start),
            np.cumsum(problem.chance) - problem.chance,
        )
        return rules.State(
            clock=np.zeros(1, np.int64),
            stream=new_stream(self.seed),
            slot=problem.slot,
            terminal=problem.terminal,
            first_row=problem.first_row,
            first_move=problem.first_move,
            reached=before - np.repeat(before[problem.first_move[:-1]], np.diff(problem.first_move)),
            next_state=problem.next_state,
            reward=np.ascontiguousarray(problem.reward),
            current=np.array([first]),
            place=np.full(problem.agents, first),
            chosen=np.zeros(problem.agents, np.int64),
            earned=np.zeros(problem.agents),
            lately=np.zeros(problem.agents),
            **self._new_learners(0),
        )

    @property
    def average_reward(self) -> float | None:
        """The exact long-run reward of the greedy policies, from the start, averaged over the agents."""
        return None if (rewards := self.average_rewards()) is None else float(rewards.mean())

    @functools.cached_property
    def optimal_reward(self) -> float | None:
        """The highest `average_reward` of any pure policies."""
        with contextlib.suppress(UnsolvedError):
            return exact.optimal_reward(self.problem)
        return None

    @property
    def earned_reward(self) -> float | None:
        """What the agents have really been paid for each tick, over the whole run."""
        return float(self.state.earned.mean()) / self.tick if self.tick else None

    def average_rewards(self) -> np.ndarray | None:
        """Each agent's exact long-run reward under the greedy policies. It is remembered until they change."""
        greedy = self.greedy_policy()
        if greedy.tobytes() != self._judged[0]:
            rewards = None
            with contextlib.suppress(UnsolvedError):
                rewards = exact.long_run(self.problem, greedy)[1]
            self._judged = greedy.tobytes(), rewards
        return self._judged[1]

    def greedy_policy(self) -> np.ndarray:
        """The chance of each choice if the agents stopped exploring."""
        greedy = Table(np.empty(len(self.problem.action)), self.problem.first_choice)
        self.call(rules.fill_greedy, self.state.learner, greedy)
        return greedy.values

    def chances(self, first_slot: int, slots: int) -> np.ndarray:
        """The probabilities in some automata in a row, end to end."""
        return chances(self.call, self.state.learner, first_slot, slots)

    def analysis(self) -> dict[str, Any]:
        """The limiting games and, for a lone Q-learner that sees the state, the values that it should learn."""
        problem, discount = self.problem, getattr(self.params.learner, "discount", 1)
        found = {"states": problem.states, "optimal_reward": self.optimal_reward, **analysis.limiting_games(problem)}
        lone = problem.agents == 1 and problem.fully_observed and discount < 1
        return found | {"action_values": analysis.action_values(problem, discount) if lone else None}

    def scene(self) -> Scene:
        return picture.scene(self)

    def pick(self, point: np.ndarray, near: float) -> int | None:
        return picture.pick(self, point, near)

    def details(self, picked: int) -> Details:
        return picture.details(self, picked)

    def _read_problem(self) -> DecisionProblem:
        params, given = self.params, self.params.problem
        name = str(given).lower() if isinstance(given, str | Path) else ""
        if name == "random":
            return library.random_problem(self.rng, params.states, params.actions, params.players)
        for option in ("states", "actions", "players"):
            if getattr(params, option) != MarkovParams.model_fields[option].default:
                raise InputError("this is for the problem `random`. The others set their own.", option)
        if isinstance(given, DecisionProblem):
            return given
        if isinstance(given, pd.DataFrame):
            return from_table(given)
        if isinstance(given, tuple | list) and len(given) == 2:
            return from_arrays(*given)
        if not isinstance(given, str | Path):
            raise InputError("must be a name, a file, (transitions, rewards), a DataFrame or the result of from_arrays")
        if name in library.FIXED:
            return library.FIXED[name]()
        if (suffix := suffix_of(Path(name))) not in READERS:
            raise InputError(f"{str(given)!r} is not built in, nor a .dpomdp or .toml. {suggest(name, library.NAMES)}")
        return READERS[suffix](Path(given))

    def _plan_reset(self, tick: int) -> None:
        """A reset waits for the next tick to begin, so that the metrics at a period's end show what was learned."""
        if period := self.params.reset_every:
            self.schedule_change(tick + period, self._reset, waits=True)

    def _reset(self) -> None:
        self.state = self.state._replace(**self._new_learners(self.tick))
        self._plan_reset(self.tick)

    def _new_learners(self, tick: int) -> dict[str, Any]:
        problem, learner, forgetting = self.problem, self.params.learner, self.params.forgetting
        sizes, reward_range = np.diff(problem.first_choice), (float(problem.reward.min()), float(problem.reward.max()))
        counts = len(sizes), len(problem.action)
        require_memory(learner.bank_bytes(*counts) + Continuing.bytes_for(learner, *counts), "learning", "problem")
        bank = learner.bank(sizes, reward_range=reward_range)
        if self.params.initial == "random":
            _randomise(bank, np.random.default_rng([self.seed, tick, 1]))
        told: Any = Continuing().start(bank, reward_range, problem.agents)
        if isinstance(told, WheelerNarendra):
            earned = np.zeros(problem.agents)
            told = Averages(told, earned + problem.reward.min(0), earned + problem.reward.max(0), earned, forgetting)
        elif forgetting:
            raise InputError("this learner takes each tick's reward, and keeps no totals that could fade", "forgetting")
        return {"learner": bank, "feedback": told}


def _probability_tables(learner: Learner) -> list[str]:
    if isinstance(learner, Parameterized):
        return ["u"]
    return [name for name, memory in learner.memories().items() if memory.initial == "uniform"]


def _randomise(bank: Learner, rng: np.random.Generator) -> None:
    """A tenth of the probability is spread evenly, since L_R-I would lose an action that began too near 0."""
    if not (tables := _probability_tables(bank)):
        raise InputError("this learner keeps no probabilities to draw at random", "initial")
    start, sizes = bank.scratch.start, np.diff(bank.scratch.start)
    weights = rng.exponential(size=start[-1])
    chances = 0.9 * weights / np.add.reduceat(weights, start[:-1]).repeat(sizes) + 0.1 / sizes.repeat(sizes)
    for name in tables:
        getattr(bank, name).values[:] = (
            np.log(chances * sizes.repeat(sizes)) if isinstance(bank, Parameterized) else chances
        )
