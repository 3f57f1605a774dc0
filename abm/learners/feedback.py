"""Turns what a world pays into what a learner takes: each step's reward, or a return.

A world asks for `Continuing` or `Episodic` feedback and reports to it. It never asks which kind it got.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from abm.engine.checks import checking, refuse
from abm.engine.rules import rule
from abm.engine.streams import Stream
from abm.engine.struct import Struct
from abm.engine.table import Table, row_starts
from abm.errors import InputError
from abm.learners.base import Learner
from abm.learners.outcome import EVERY_ACTION, TERMINAL, UNSEEN, Offered, outcome_of


class Feedback(Struct):
    """By itself, that of a world which tells its learners of each reward directly."""

    @rule
    def arrive(
        self,
        learner: Learner,
        agent: int,
        slot: int,
        own_slot: int,
        offered: Offered,
        earned: float,
        now: int,
        stream: Stream,
    ) -> None:
        refuse("this needs feedback = abm.Continuing() on the model")

    @rule
    def chose(self, agent: int, slot: int, own_slot: int, action: int, earned: float, now: int) -> None:
        refuse("this needs feedback = abm.Continuing() on the model")

    @rule
    def moved(
        self, learner: Learner, slot: int, action: int, cost: float, next_slot: int, offered: Offered, stream: Stream
    ) -> None:
        refuse("this needs feedback = abm.Episodic(...) on the model")

    @rule
    def finished(self, learner: Learner, slot: int, action: int, cost_to_go: float, stream: Stream) -> None:
        refuse("this needs feedback = abm.Episodic(...) on the model")

    @rule
    def forget(self, agents: range, own_slots: range, is_shared: bool) -> None:
        """What was kept for an agent, whose row has gone to a newborn."""

    def unsettle(self) -> None:
        """The world has changed."""


# Worlds that never end. An agent tells of its choice with `chose`, and calls `arrive` before the next one.
# `earned` is all the reward that it has had up to the tick `now`. It arrives at TERMINAL when an episode ends.
# `own_slot` is the slot, unless agents share that: each must count its own rewards between its own visits.

DECISION = np.dtype([("slot", "i4"), ("action", "i4"), ("tick", "i8"), ("earned", "f8")])  # tick 0: none yet
ROUNDING = 1e-6  # of the reward's range: what long sums may lose
TOTALS = np.dtype([("reward", "f8"), ("time", "f8")])


@dataclass(frozen=True)
class Continuing:
    """For worlds that never end. An agent with several `modules` makes each choice in that many situations at once."""

    modules: int = 1

    def start(
        self, bank: Learner, reward_range: tuple[float, float], agents: int, own_actions: Any = None
    ) -> "EachTick | WheelerNarendra":
        """If agents share slots, `own_actions` gives the sizes of the slots that they would have if they did not."""
        if bank.takes == "step":
            return EachTick(reward_range, np.zeros(agents * self.modules, DECISION))
        start = bank.scratch.start if own_actions is None else row_starts(own_actions)
        # np.zeros would leave it to the first ticks to claim this memory, page by page.
        last, totals = np.zeros(len(start) - 1, DECISION).copy(), np.zeros(start[-1], TOTALS).copy()
        return WheelerNarendra(reward_range, last, Table(totals, start))

    @staticmethod
    def bytes_for(learner: Learner, slots: int, actions: int) -> int:
        return 0 if learner.takes == "step" else slots * DECISION.itemsize + actions * TOTALS.itemsize


@rule
def _note(decision: Any, slot: int, action: int, earned: float, now: int) -> None:
    decision.slot, decision.action, decision.earned, decision.tick = slot, action, earned, now


@dataclass
class EachTick(Feedback):
    """The reward since the agent's last choice, and the slot that the choice led to."""

    reward_range: tuple[float, float]
    last: np.ndarray  # [agent]

    @rule
    def arrive(
        self,
        learner: Learner,
        agent: int,
        slot: int,
        own_slot: int,
        offered: Offered,
        earned: float,
        now: int,
        stream: Stream,
    ) -> None:
        last = self.last[agent]
        if 0 < last.tick < now:
            reward = (earned - last.earned) / (now - last.tick)  # one tick's, unless the agent sat some out
            learner.learn(last.slot, last.action, outcome_of(reward, self.reward_range, slot, offered, UNSEEN), stream)

    @rule
    def chose(self, agent: int, slot: int, own_slot: int, action: int, earned: float, now: int) -> None:
        _note(self.last[agent], slot, action, earned, now)

    @rule
    def forget(self, agents: range, own_slots: range, is_shared: bool) -> None:
        for agent in agents:
            self.last[agent].tick = 0


@dataclass
class WheelerNarendra(Feedback):
    """On returning to a slot: β = ρ/η, all the reward over all the time that has followed the action taken there.

    Wheeler and Narendra, Decentralized Learning in Finite Markov Chains (IEEE Trans. Automatic Control 31, 1986).
    """

    reward_range: tuple[float, float]
    last: np.ndarray  # [slot]
    totals: Table  # ρ and η

    @rule
    def arrive(
        self,
        learner: Learner,
        agent: int,
        slot: int,
        own_slot: int,
        offered: Offered,
        earned: float,
        now: int,
        stream: Stream,
    ) -> None:
        if slot <= TERMINAL:  # the average runs on from one episode to the next
            return
        last = self.last[own_slot]
        if 0 < last.tick < now:
            totals = self.totals[own_slot, last.action]
            totals.reward += earned - last.earned
            totals.time += now - last.tick
            average = totals.reward / totals.time
            outcome = outcome_of(average, self.reward_range, slot, offered, UNSEEN)
            if checking() and not -ROUNDING <= outcome.beta <= 1 + ROUNDING:
                raise InputError("what is earned in a tick must lie in the model's reward_range")
            learner.learn(slot, last.action, outcome, stream)

    @rule
    def chose(self, agent: int, slot: int, own_slot: int, action: int, earned: float, now: int) -> None:
        _note(self.last[own_slot], slot, action, earned, now)

    @rule
    def forget(self, agents: range, own_slots: range, is_shared: bool) -> None:
        for slot in own_slots:
            self.last[slot].tick = 0
            for action in range(self.totals.size(slot)):
                totals = self.totals[slot, action]
                totals.reward = totals.time = 0.0


# Worlds where trips end at a goal. They report each move as it is made with `moved`, and then each move of the
# finished route with `finished`.

SAME_COST = 1 + 1e-12  # equal routes sum their links in different orders


@dataclass(frozen=True)
class Episodic:
    """For worlds where trips end at a goal. `dearest_move` is the most that one move can cost.

    A learner that says `graded = True` is told how good a route was, and not just whether it was good enough.
    """

    dearest_move: float
    forgetting: float = 0.01  # see RouteQuality
    settling: float = 0  # see SettlingQuality

    def start(self, bank: Learner, *_: Any) -> "EachMove | RouteQuality":
        if bank.takes == "step":
            return EachMove((-float(self.dearest_move), 0.0))
        standard, forgetting = np.full(len(bank.scratch.start) - 1, math.inf), float(self.forgetting)
        if bank.graded:
            return GradedQuality(standard, forgetting)
        if self.settling:
            return SettlingQuality(standard, forgetting, np.zeros(len(standard)), float(self.settling))
        return RouteQuality(standard, forgetting)


@dataclass
class EachMove(Feedback):
    """A move's reward is minus its cost."""

    reward_range: tuple[float, float]

    @rule
    def moved(
        self, learner: Learner, slot: int, action: int, cost: float, next_slot: int, offered: Offered, stream: Stream
    ) -> None:
        if checking() and not math.isfinite(cost):  # here, so that no other feedback has to work the cost out
            raise InputError("a move's cost must be finite")
        learner.learn(slot, action, outcome_of(-cost, self.reward_range, next_slot, offered, UNSEEN), stream)

    @rule
    def finished(self, learner: Learner, slot: int, action: int, cost_to_go: float, stream: Stream) -> None:
        pass


@dataclass
class RouteQuality(Feedback):
    """Reward 1 if the cost from a slot to the goal met that slot's standard, else 0.

    A better cost becomes the standard at once. A worse one raises it a little, so that a route that has gone is
    forgotten. A plain running mean would be lifted so far by exploring trips that it rewards second-best routes too.
    """

    standard: np.ndarray  # [slot]
    forgetting: float

    @rule
    def moved(
        self, learner: Learner, slot: int, action: int, cost: float, next_slot: int, offered: Offered, stream: Stream
    ) -> None:
        pass

    @rule
    def finished(self, learner: Learner, slot: int, action: int, cost_to_go: float, stream: Stream) -> None:
        standard = self.standard[slot]
        met = cost_to_go <= standard * SAME_COST
        self.standard[slot] = cost_to_go if met else standard + self.forgetting * (cost_to_go - standard)
        reward = self.reward(slot, cost_to_go, met)
        learner.learn(slot, action, outcome_of(reward, (0.0, 1.0), TERMINAL, EVERY_ACTION, UNSEEN), stream)

    @rule
    def reward(self, slot: int, cost_to_go: float, met: bool) -> float:
        return 1.0 * met

    @rule
    def forget(self, agents: range, own_slots: range, is_shared: bool) -> None:
        if not is_shared:
            for slot in own_slots:
                self.standard[slot] = math.inf


@dataclass
class GradedQuality(RouteQuality):
    """Ant System's deposit Q/L, where L is the cost to go and Q is the slot's standard."""

    @rule
    def reward(self, slot: int, cost_to_go: float, met: bool) -> float:
        return 1.0 if met else self.standard[slot] / cost_to_go


@dataclass
class SettlingQuality(RouteQuality):
    """For crowds, whose costs depend on their own choices: after n successes a slot's reward is k/(k + n), not 1.

    With full rewards, a slot that thousands use would swing them all to the best link, jam it, and swing back. These
    are Robbins and Monro's falling steps, as in the method of successive averages.
    """

    successes: np.ndarray  # [slot]: n
    settling: float  # k

    def unsettle(self) -> None:
        self.successes[:] = 0

    @rule
    def reward(self, slot: int, cost_to_go: float, met: bool) -> float:
        reward = met * self.settling / (self.settling + self.successes[slot])
        self.successes[slot] += met
        return reward

    @rule
    def forget(self, agents: range, own_slots: range, is_shared: bool) -> None:
        if not is_shared:
            for slot in own_slots:
                self.standard[slot], self.successes[slot] = math.inf, 0.0
