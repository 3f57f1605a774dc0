"""Exploring selfish reinforcement learning: Verbeeck, Nowé, Parent and Tuyls, Exploring Selfish Reinforcement Learning
in Repeated Games with Stochastic Rewards (JAAMAS 14, 2007).

Play comes in phases, which all players count alike. In each, reward-inaction automata start afresh and converge to some
joint action. Excluding what they converged to makes the next phase find another. At last they exploit what they found.

Our departure: each phase ends with `trial` plays of the likeliest action alone, so that the mean reward is that of one
joint action, with no exploration mixed in.
"""

import math

from pydantic import Field

from abm.engine.lanes import as_index, where
from abm.engine.maths import larger
from abm.engine.rules import rule
from abm.engine.streams import Stream
from abm.engine.table import Row
from abm.learners.base import highest, only, per_action, per_bank, per_slot, per_slot_pair
from abm.learners.linear import RewardInaction, reinforce
from abm.learners.masks import RemembersOffer, best_offered, unless_masked
from abm.learners.outcome import Offered, Outcome


class Esrl(RewardInaction, RemembersOffer):
    """ESRL for common interests: explores one equilibrium after another, then keeps to the best. Sends no messages."""

    rate: float = Field(0.05, gt=0, le=1, description="How far a full reward moves the probabilities.")
    phases: int = Field(15, ge=1, description="How many phases of exploration there are.")
    search: int = Field(600, ge=1, description="The ticks of learning in each phase.")
    trial: int = Field(200, ge=1, description="The ticks that follow, in which the result is measured.")

    packable = True
    ticks = per_bank()
    allowed = per_action(1.0)
    trial_reward = per_slot()
    trial_plays = per_slot()
    best_reward = per_slot(-math.inf)
    best_action = per_slot()
    best_trial = per_action(-1.0)  # what it falls back on if the best action is masked

    @rule
    def exploiting(self) -> bool:
        return self.ticks[0] / (self.search + self.trial) >= self.phases

    @rule
    def searching(self) -> bool:
        return int(self.ticks[0]) % (self.search + self.trial) < self.search and not self.exploiting()

    @rule
    def preferences(self, slot: int, offered: Offered) -> Row:
        if self.searching():
            return self.p.row(slot)
        action = self.best_found(slot, offered) if self.exploiting() else best_offered(self.p.row(slot), offered)
        return only(action, self.scratch.row(slot))

    @rule
    def merits(self, slot: int, offered: Offered) -> Row:
        if self.ticks[0] < self.search + self.trial:
            return self.p.row(slot)
        return only(self.best_found(slot, offered), self.scratch.row(slot))

    @rule
    def best_found(self, slot: int, offered: Offered) -> int:
        return unless_masked(as_index(self.best_action[slot]), self.best_trial.row(slot), offered)

    @rule
    def learn(self, slot: int, action: int, outcome: Outcome, stream: Stream) -> None:
        self.take_in(slot, action, outcome)

    @rule
    def take_in(self, slot: int, action: int, outcome: Outcome) -> None:
        if self.searching():
            reinforce(self.p.row(slot), action, self.rate * outcome.beta * self.allowed[slot, action])
        else:
            self.trial_reward[slot] += outcome.beta
            self.trial_plays[slot] += 1

    @rule
    def end_tick(self) -> None:
        explored = self.exploiting()
        self.ticks[0] += 1
        if int(self.ticks[0]) % (self.search + self.trial) == 0:
            self.end_phase(explored)

    @rule
    def end_phase(self, explored: bool) -> None:
        for slot in range(0 if explored else len(self.p.start) - 1):
            if self.actions(slot) > 0:
                action, reward = best_offered(self.p.row(slot), self.last_offer.row(slot)), self.trial_mean(slot)
                self.best_trial[slot, action] = larger(self.best_trial[slot, action], reward)
                better = reward > self.best_reward[slot]
                untested = self.best_reward[slot] == -math.inf  # as a slot is that no trial has reached
                self.best_action[slot] = where(untested, action, where(better, action, self.best_action[slot]))
                self.best_reward[slot] = where(better, reward, self.best_reward[slot])
                self.allowed[slot, action] = 0.0
                self.start_phase(slot)

    @rule
    def trial_mean(self, slot: int) -> float:
        return where(self.trial_plays[slot] > 0, self.trial_reward[slot] / self.trial_plays[slot], -math.inf)

    @rule
    def start_phase(self, slot: int) -> None:
        """Spread the probability over the allowed actions. All are allowed again if none is on offer."""
        allowed, p, count, on_offer = self.allowed.row(slot), self.p.row(slot), 0.0, 0.0
        for j in range(len(p)):
            count, on_offer = count + allowed[j], on_offer + allowed[j] * self.last_offer[slot, j]
        restore = on_offer == 0
        for j in range(len(p)):
            allowed[j] = where(restore, 1.0, allowed[j])
            p[j] = allowed[j] / where(restore, len(p), count)
        self.trial_reward[slot], self.trial_plays[slot] = 0.0, 0.0


class Periodical(Esrl):
    """ESRL for conflicting interests: players take turns at their favourite equilibria, the poorest first.

    Verbeeck, Parent and Nowé, Homo Egualis Reinforcement Learning Agents for Load Balancing (WRAC 2002). At the end of
    a phase, all report their total and their latest reward. One that leads in both excludes its action, and the others
    restore theirs. Each remembers what it did in the phase that went best for each of them. After the exploration,
    every phase is spent on the favourite of whoever has earned least.
    """

    phases: int = Field(10, ge=1, description="How many phases of exploration there are.")
    search: int = Field(300, ge=1, description="The ticks of learning in each phase.")
    trial: int = Field(50, ge=1, description="The ticks that follow, in which the result is measured.")

    packable = True
    earned = per_slot()
    favourite = per_slot_pair()  # [slot, whose]: what the slot did in the phase that went best for that player

    def needs(self) -> set[str]:
        return {"messages"}

    @rule
    def learn(self, slot: int, action: int, outcome: Outcome, stream: Stream) -> None:
        self.take_in(slot, action, outcome)
        self.earned[slot] += outcome.reward

    @rule
    def end_phase(self, explored: bool) -> None:
        players = len(self.p.start) - 1
        if not explored:
            self.compare_reports(players)
        poorest, least = 0, self.earned[0]
        for player in range(1, players):
            poorer = self.earned[player] < least
            poorest, least = where(poorer, player, poorest), where(poorer, self.earned[player], least)
        for slot in range(players):
            self.best_action[slot] = self.favourite[slot, poorest]

    @rule
    def compare_reports(self, players: int) -> None:
        for player in range(players):
            better = self.trial_mean(player) > self.best_reward[player]
            self.best_reward[player] = where(better, self.trial_mean(player), self.best_reward[player])
            for slot in range(players):
                self.favourite[slot, player] = where(better, highest(self.p.row(slot)), self.favourite[slot, player])
        for slot in range(players):
            leads = 1.0
            for other in range(players):
                leads *= (self.earned[slot] >= self.earned[other]) * (self.trial_mean(slot) >= self.trial_mean(other))
            allowed, action = self.allowed.row(slot), highest(self.p.row(slot))
            for j in range(len(allowed)):
                allowed[j] = where(leads > 0, allowed[j] * (action != j), 1.0)
        for slot in range(players):
            self.start_phase(slot)
