"""Q-learners that allow for partners who are exploring too, by leaning toward their best or worst experiences."""

from pydantic import Field

from abm.engine.lanes import as_index, where
from abm.engine.maths import larger, smaller
from abm.engine.rules import rule
from abm.engine.streams import Stream
from abm.engine.table import Row
from abm.learners.base import highest, only, per_action, per_bank, per_slot
from abm.learners.masks import unless_masked
from abm.learners.outcome import TERMINAL, Offered, Outcome
from abm.learners.q_learning import QLearning, best_value, epsilon_greedy

LONGEST_HORIZON = 1e6  # steps, for a bound on returns that are not discounted


class Optimistic(QLearning):
    """Optimistic (distributed) Q-learning: an action is worth the best that it has ever brought.

    Lauer and Riedmiller, An Algorithm for Distributed Reinforcement Learning in Cooperative Multi-Agent Systems (ICML
    2000). Q ← max(Q, target), and the policy changes only when its action is strictly beaten, so that partners keep to
    the first optimum that they met together. It is ε-greedy about that policy; `rate` and temperatures play no part.

    Values never fall, so none may start too high. An untried action counts as the lowest reward for ever, or as
    `initial` if that is less.
    """

    packable = True
    tried = per_action()
    policy = per_slot()
    lowest_reward = per_bank("lowest")

    @rule
    def values(self, slot: int) -> Row:
        """Q, in scratch space."""
        row, lowest = self.scratch.row(slot), self.lowest_reward[0]
        untried = min(self.initial, lowest / max(1 - self.discount, 1 / LONGEST_HORIZON))
        for j in range(len(row)):
            row[j] = where(self.tried[slot, j] > 0, self.q[slot, j], untried)
        return row

    @rule
    def target(self, outcome: Outcome) -> float:
        if outcome.next_slot == TERMINAL:
            return outcome.reward
        return outcome.reward + self.discount * best_value(self.values(outcome.next_slot), outcome.next_offered)

    @rule
    def merits(self, slot: int, offered: Offered) -> Row:
        return only(unless_masked(as_index(self.policy[slot]), self.values(slot), offered), self.scratch.row(slot))

    @rule
    def preferences(self, slot: int, offered: Offered) -> Row:
        row = self.merits(slot, offered)
        # Until the policy's action has been tried, it has no claim.
        epsilon = where(self.tried[slot, highest(row)] > 0, self.epsilon * self.warmth[0], 1.0)
        epsilon_greedy(row, offered, epsilon, row)
        return row

    @rule
    def learn(self, slot: int, action: int, outcome: Outcome, stream: Stream) -> None:
        target, policy = self.target(outcome), as_index(self.policy[slot])
        value = where(self.tried[slot, action] > 0, larger(self.q[slot, action], target), target)
        beaten = where(self.tried[slot, policy] > 0, value > self.q[slot, policy], True)
        self.q[slot, action], self.tried[slot, action] = value, 1.0
        self.policy[slot] = where(beaten, action, policy)


class Pessimistic(QLearning):
    """Pessimistic Q-learning: an action is worth the worst that it has ever brought.

    Kudenko and Kazakov, Machine Learning for Agents and Multi-Agent Systems (ECAI 2002), slide 42. Q ← min(Q, target);
    `rate` plays no part.
    """

    packable = True
    tried = per_action()

    @rule
    def learn(self, slot: int, action: int, outcome: Outcome, stream: Stream) -> None:
        target = self.target(outcome)
        self.q[slot, action] = where(self.tried[slot, action] > 0, smaller(self.q[slot, action], target), target)
        self.tried[slot, action] = 1.0


class Hysteretic(QLearning):
    """Hysteretic Q-learning: values rise at the full rate, and fall at a slower one.

    Matignon, Laurent and Le Fort-Piat, Hysteretic Q-Learning (IROS 2007).
    """

    falling_rate: float = Field(0.01, ge=0, le=1, description="The rate for a target below the value.")

    packable = True

    @rule
    def learn(self, slot: int, action: int, outcome: Outcome, stream: Stream) -> None:
        value = self.q[slot, action]
        surprise = self.target(outcome) - value
        self.q[slot, action] = value + where(surprise >= 0, self.rate, self.falling_rate) * surprise


class FrequencyMaximum(QLearning):
    """Frequency maximum Q (FMQ): favours actions whose best reward is high and comes often.

    Kapetanakis and Kudenko, Reinforcement Learning of Coordination in Cooperative Multi-Agent Systems (AAAI 2002).
    It chooses by Q + weight × frequency × best reward, where the frequency is over all plays of the action.
    """

    weight: float = Field(10.0, ge=0, description="How much the best reward counts: the paper's c.")

    packable = True
    plays = per_action()
    best = per_action()
    times_best = per_action()

    @rule
    def merits(self, slot: int, offered: Offered) -> Row:
        row = self.scratch.row(slot)
        for j in range(len(row)):
            frequency = self.times_best[slot, j] / larger(self.plays[slot, j], 1.0)
            row[j] = self.q[slot, j] + self.weight * frequency * self.best[slot, j]
        return row

    @rule
    def learn(self, slot: int, action: int, outcome: Outcome, stream: Stream) -> None:
        self.move_value(slot, action, outcome)
        best, plays = self.best[slot, action], self.plays[slot, action]
        record = where(plays > 0, outcome.reward > best, True)
        self.times_best[slot, action] = where(record, 1.0, self.times_best[slot, action] + (outcome.reward == best))
        self.best[slot, action], self.plays[slot, action] = where(record, outcome.reward, best), plays + 1
