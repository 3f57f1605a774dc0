"""A repeated game, as a Mesa model."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from abm import InputError, PackableModel, blame, new_stream, require_memory, suggest
from abm.formats.game_files import game_of, read_game
from abm.formats.game_table import GameTable
from abm.learners import Team, check_needs
from abm.models.game import library, picture, rules
from abm.models.game.agents import Player
from abm.models.game.params import GameParams
from abm.models.portraits import extend_path, seats
from abm.scene import Chart, Scene, Showcase
from abm.theory import games

NOISE_DEVIATIONS = 4  # the range of rewards reaches this far beyond the payoffs
MOST_LEARNERS = 8  # each is compiled into the loop


class Game(PackableModel):
    """Learners play a normal-form game again and again. The parameters are in params.py."""

    params_class = GameParams
    agent_class = Player
    end_tick = rules.end_tick
    observe = rules.observe
    metric_names = ("optimal", "nash", "mean_payoff", "greedy_payoff", "payoff_gap")
    flag_names = ("optimal", "nash")
    chart = Chart("payoff for each play and player", ("mean_payoff", "greedy_payoff"), log_time=True)
    showcase = Showcase(
        "Two automata want to meet, but at different films. Chance decides which equilibrium the arrows carry them to.",
        {"game": "battle", "learner": {"name": "lri", "rate": 0.01}},
        speed=150,
    )
    default_ticks = 15_000

    def build(self) -> rules.State:
        params = self.params
        with blame("game"):
            self.table = table = self._read_table()
        players = len(table.shape)
        if params.players not in (None, players):
            raise InputError(f"this game has {players} players", "players")
        if params.learners and params.learner != GameParams.complete({}):
            raise InputError(
                "give one learner for all, or learners with their settings in brackets, not both", "learner"
            )
        if params.k != GameParams.model_fields["k"].default and str(params.game).lower() != "penalty":
            raise InputError("only the penalty game has a k", "k")
        self.learners = params.learners or (params.learner,)
        if params.learners and not len(params.learners) == players <= MOST_LEARNERS:
            raise InputError(
                f"give one for each of the {players} players, of whom there may be {MOST_LEARNERS}", "learners"
            )
        features = (
            {"others"} | ({"two players"} if players == 2 else set()) | (set() if params.learners else {"messages"})
        )
        for learner in self.learners:
            with blame("learners" if params.learners else "learner"):
                check_needs(learner, features)
        self.settle(players=players)
        self.is_optimal, self.is_nash = games.best_in_total(table.payoffs), games.pure_equilibria(table.payoffs)
        self.places = seats(players)
        self.path: list[list[float]] = []
        self.schedule_change(0, extend_path, self)
        return self.new_state(np.asarray, packed=False)

    def new_state(self, lay: Callable[[np.ndarray], Any], packed: bool) -> rules.State:
        table, params, actions = self.table, self.params, np.array(self.table.shape)
        players, joint, margin = len(actions), math.prod(table.shape), NOISE_DEVIATIONS * params.noise
        reward_range = (
            float((table.payoffs - table.spread).min() - margin),
            float((table.payoffs + table.spread).max() + margin),
        )
        sees_others = any("others" in learner.needs() for learner in self.learners)
        others = joint // actions if sees_others else np.ones(players, int)
        size = 8 * players * (4 * joint * sees_others + 2 * (params.delay + 1))
        require_memory(size, "this game", "game")
        world: dict[str, Any] = {"reward_range": reward_range, "packed": packed}
        if params.learners:
            banks = [one.bank(actions[[p]], others=others[[p]], **world) for p, one in enumerate(params.learners)]
        else:
            banks = [params.learner.bank(actions, others=others, **world)]
        payoffs = table.payoffs.reshape(joint, players).T.copy()
        return rules.State(
            clock=np.zeros(1, np.int64),
            stream=lay(new_stream(self.seed)),
            place=np.arange(players),
            payoffs=self.constant(payoffs[:1] if (payoffs == payoffs[0]).all() else payoffs),
            spread=self.constant(table.spread.reshape(joint, players).T.copy()) if table.spread.any() else None,
            noise=params.noise,
            reward_range=reward_range,
            learner=Team.of(banks),
            action=lay(np.zeros(players)),
            earned=lay(np.zeros(players)),
            rounds=params.delay + 1,
            past_action=lay(np.zeros(players * (params.delay + 1))),
            past_reward=lay(np.zeros(players * (params.delay + 1))),
            observed=lay(np.zeros(players + 2 * actions.sum())),
        )

    def can_pack(self) -> bool:
        small = self.table.payoffs.size + self.params.delay < 10**5  # beyond that, lanes only multiply the memory
        return super().can_pack() and small and all(learner.can_pack() for learner in self.learners)

    def metrics_from(self, observed: np.ndarray, luck: np.ndarray, tick: int) -> dict[str, np.ndarray]:
        joint, players = self._greedy(observed, luck), len(self.table.shape)
        means = observed[:players] / tick if tick else np.full_like(observed[:players], np.nan)
        return {
            "optimal": self.is_optimal[joint].astype(int),
            "nash": self.is_nash[joint].astype(int),
            "mean_payoff": sum(means) / players,
            "greedy_payoff": sum(self.table.payoffs[joint].T) / players,
            "payoff_gap": means.max(axis=0) - means.min(axis=0),
        }

    def greedy_actions(self) -> tuple[int, ...]:
        """What each player would do if it stopped exploring, counted from 0."""
        return tuple(int(action[0]) for action in self._greedy(self.observed()[:, None], self.state.stream[:1]))

    def probabilities(self) -> list[np.ndarray]:  # type: ignore[override]
        """Each player's chance of each action."""
        return np.split(self.observed()[-sum(self.table.shape) :].copy(), np.cumsum(self.table.shape)[:-1])

    def position(self) -> list[float] | None:
        """The point that the path has reached, if the probabilities are few enough to draw one."""
        return [chances[0] for chances in self.probabilities()] if self.table.shape == (2, 2) else None

    def scene(self) -> Scene:
        return picture.scene(self)

    def analysis(self) -> dict[str, Any]:
        """The game's exact solutions. Actions are counted from 0."""
        return {"actions": [list(names) for names in self.table.actions], **games.analyse(self.table.payoffs)}

    def _greedy(self, observed: np.ndarray, luck: np.ndarray) -> tuple[np.ndarray, ...]:
        shape = self.table.shape
        rows = np.split(observed[len(shape) :], np.cumsum(shape))[: len(shape)]
        return tuple(self.greedy(row, luck + np.uint64(player)) for player, row in enumerate(rows))

    def _read_table(self) -> GameTable:
        given = self.params.game
        if isinstance(given, pd.DataFrame):
            return game_of(given)
        if not isinstance(given, str | Path):
            if isinstance(given, list | tuple) and len(given) == 2 and all(getattr(m, "ndim", 0) == 2 for m in given):
                raise InputError(
                    "two matrices could be rows, or each player's payoffs. For those, use np.stack(..., axis=-1)."
                )
            return given if isinstance(given, GameTable) else GameTable.of(given)
        if str(given).lower() in library.NAMES:
            return library.built_in(str(given).lower(), self.params.players, self.params.k)
        if not Path(given).suffix:
            raise InputError(f"there is no game {str(given)!r}. {suggest(str(given), library.NAMES)}")
        return read_game(Path(given))
