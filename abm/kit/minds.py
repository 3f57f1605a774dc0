"""A mind, as rules see it: one bank of automata, and the feedback that it learns from.

The bank has a slot for each situation of each owner. An owner is an agent, a group, or all agents together.
"""

import dataclasses
import math
import sys
from typing import Any

import numpy as np

from abm.engine.checks import checked, checking
from abm.engine.prefetch import prefetch
from abm.engine.rules import rule
from abm.engine.streams import Stream
from abm.engine.struct import Struct
from abm.engine.table import Row
from abm.errors import InputError
from abm.kit.population import NO_SUCH_AGENT
from abm.learners.outcome import TERMINAL, UNSEEN, outcome_of
from abm.learners.policy import checked_choice

NO_SUCH_SITUATION = "there is no such situation. They count from 0, up to the model's `situations`"
NO_SUCH_ACTION = "there is no such action. They count from 0, up to the model's `actions`"
NO_SUCH_MODULE = "there is no such module. They count from 0, up to the `modules` of the model's feedback"
LARGEST = sys.float_info.max


@dataclasses.dataclass
class Mind(Struct):
    bank: Any
    feedback: Any
    habits: Any  # the rules `owner`, `mask` and `tuned`: see mind_settings.py
    situations: int
    modules: int
    reward_range: tuple[float, float]
    needs_range: bool
    is_shared: bool
    memories: tuple[np.ndarray, ...]  # the bank's own arrays
    blank: tuple[np.ndarray, ...]  # the same for one owner who has learned nothing

    @rule
    def serve(self, operation: Any, state: Any, row: int, arguments: tuple) -> Any:
        return operation(self, state, row, *arguments)

    @rule
    def slot(self, records: np.ndarray, row: int, situation: int) -> int:
        owner = self.habits.owner(records, checked(row, len(records), NO_SUCH_AGENT))
        return owner * self.situations + checked(situation, self.situations, NO_SUCH_SITUATION)

    @rule
    def choose(self, state: Any, row: int, situation: int, stream: Stream) -> int:
        records = state.population.records
        slot, bank = self.slot(records, row, situation), self.habits.tuned(self.bank, records, row)
        return checked_choice(bank, slot, self.habits.mask(state, row, situation), stream)

    @rule
    def chances(self, state: Any, row: int, situation: int) -> Row:
        records = state.population.records
        slot, bank = self.slot(records, row, situation), self.habits.tuned(self.bank, records, row)
        return bank.probabilities(slot, self.habits.mask(state, row, situation))

    @rule
    def merits(self, state: Any, row: int, situation: int) -> Row:
        records = state.population.records
        slot, bank = self.slot(records, row, situation), self.habits.tuned(self.bank, records, row)
        return bank.merits(slot, self.habits.mask(state, row, situation))

    @rule
    def learn(self, state: Any, row: int, situation: int, action: int, reward: float, following: int) -> None:
        records, (low, high) = state.population.records, self.reward_range
        slot, bank = self.slot(records, row, situation), self.habits.tuned(self.bank, records, row)
        if checking() and (not math.isfinite(reward) or (self.needs_range and not low <= reward <= high)):
            raise InputError("a reward must be finite, and lie in the model's reward_range")
        next_slot = TERMINAL if following == TERMINAL else self.slot(records, row, following)
        offered = self.habits.mask(state, row, situation if following == TERMINAL else following)
        outcome = outcome_of(reward, self.reward_range, next_slot, offered, UNSEEN)
        bank.learn(slot, checked(action, bank.actions(slot), NO_SUCH_ACTION), outcome, state.stream)

    @rule
    def review(self, state: Any, row: int, situation: int, earned: float, module: int) -> None:
        records = state.population.records
        slot, bank = self.slot(records, row, situation), self.habits.tuned(self.bank, records, row)
        agent, own_slot = (
            row * self.modules + checked(module, self.modules, NO_SUCH_MODULE),
            row * self.situations + situation,
        )
        _require_finite(earned)
        offered = self.habits.mask(state, row, situation)
        self.feedback.arrive(bank, agent, slot, own_slot, offered, earned, state.clock[0] + 1, state.stream)

    @rule
    def commit(self, state: Any, row: int, situation: int, action: int, earned: float, module: int) -> None:
        slot = self.slot(state.population.records, row, situation)
        agent, own_slot = (
            row * self.modules + checked(module, self.modules, NO_SUCH_MODULE),
            row * self.situations + situation,
        )
        _require_finite(earned)
        if checking():
            checked(action, self.bank.actions(slot), NO_SUCH_ACTION)
        self.feedback.chose(agent, slot, own_slot, action, earned, state.clock[0] + 1)

    @rule
    def report_move(self, state: Any, row: int, situation: int, action: int, cost: float, following: int) -> None:
        records = state.population.records
        slot, bank = self.slot(records, row, situation), self.habits.tuned(self.bank, records, row)
        if checking():
            checked(action, bank.actions(slot), NO_SUCH_ACTION)
        next_slot = TERMINAL if following == TERMINAL else self.slot(records, row, following)
        offered = self.habits.mask(state, row, situation if following == TERMINAL else following)
        self.feedback.moved(bank, slot, action, cost, next_slot, offered, state.stream)

    @rule
    def report_route(self, state: Any, row: int, situation: int, action: int, cost_to_go: float) -> None:
        records = state.population.records
        slot, bank = self.slot(records, row, situation), self.habits.tuned(self.bank, records, row)
        if checking() and not 0 <= cost_to_go <= LARGEST:  # which is quicker than < inf
            raise InputError("a route's cost must be finite and at least 0")
        if checking():
            checked(action, bank.actions(slot), NO_SUCH_ACTION)
        self.feedback.finished(bank, slot, action, cost_to_go, state.stream)

    @rule
    def teach(self, state: Any, row: int, pupil: int) -> None:
        records = state.population.records
        teacher = self.slot(records, row, 0) // self.situations
        self._overwrite(self.slot(records, pupil, 0) // self.situations, self.memories, teacher)

    @rule
    def average(self, state: Any, row: int) -> None:
        if self.is_shared:
            raise InputError("only agents that have automata of their own can average them")
        population, first, count = state.population, 0, 0
        kind = population.kind[checked(row, len(population.kind), NO_SUCH_AGENT)]
        for other in population:  # the first one's automata gather the sum
            if population.kind[other] == kind:
                if count:
                    self._add(first, other)
                first, count = first if count else other, count + 1
        for index in range(len(self.memories) if count else 0):
            memory, size = self.memories[index], len(self.blank[index])
            for j in range(size):
                memory[np.uint64(first * size + j)] /= count
        for other in population:
            if population.kind[other] == kind and other != first:
                self._overwrite(other, self.memories, first)

    @rule
    def forget(self, state: Any, row: int) -> None:
        """Rows are reused, so a newborn's still holds what its last occupant learned."""
        if not self.is_shared:
            self._overwrite(row, self.blank, 0)
        agents = range(row * self.modules, (row + 1) * self.modules)
        self.feedback.forget(agents, range(row * self.situations, (row + 1) * self.situations), self.is_shared)

    @rule
    def fetch(self, state: Any, row: int, situation: int, is_near: bool) -> None:
        slot = self.slot(state.population.records, row, situation)
        if checking():
            self.bank.actions(slot)  # which refuses a slot that does not exist
        if not is_near:
            prefetch(self.bank.scratch, slot)  # where its rows start
        else:
            prefetch(self.bank, slot)
            prefetch(self.feedback, slot)

    @rule
    def end_tick(self) -> None:
        self.bank.end_tick()

    @rule
    def _add(self, owner: int, other: int) -> None:
        for index in range(len(self.memories)):
            memory, size = self.memories[index], len(self.blank[index])
            for j in range(size):
                memory[np.uint64(owner * size + j)] += memory[np.uint64(other * size + j)]

    @rule
    def _overwrite(self, owner: int, source: tuple[np.ndarray, ...], source_owner: int) -> None:
        for index in range(len(self.memories)):
            size = len(self.blank[index])
            for j in range(size):
                self.memories[index][owner * size + j] = source[index][source_owner * size + j]


@rule
def _require_finite(number: float) -> None:
    if checking() and not math.isfinite(number):
        raise InputError("a reward must be finite")


def _by_kind(operation: Any) -> Any:
    @rule
    def method(self: Any, state: Any, row: int, *arguments: Any) -> Any:
        return self.serve(operation, state, row, arguments)

    return method


@dataclasses.dataclass
class SeveralMinds(Struct):
    """One kind's own mind, and that of all the other kinds, which may be several again."""

    kind: int
    own: Mind
    others: Any

    choose, chances, merits = _by_kind(Mind.choose), _by_kind(Mind.chances), _by_kind(Mind.merits)
    learn, review, commit = _by_kind(Mind.learn), _by_kind(Mind.review), _by_kind(Mind.commit)
    report_move, report_route = _by_kind(Mind.report_move), _by_kind(Mind.report_route)
    average, forget, fetch = _by_kind(Mind.average), _by_kind(Mind.forget), _by_kind(Mind.fetch)

    @rule
    def serve(self, operation: Any, state: Any, row: int, arguments: tuple) -> Any:
        kinds = state.population.kind
        if kinds[checked(row, len(kinds), NO_SUCH_AGENT)] == self.kind:
            return operation(self.own, state, row, *arguments)
        return self.others.serve(operation, state, row, arguments)

    @rule
    def teach(self, state: Any, row: int, pupil: int) -> None:
        kinds = state.population.kind
        is_own = kinds[checked(row, len(kinds), NO_SUCH_AGENT)] == self.kind
        if is_own != (kinds[checked(pupil, len(kinds), NO_SUCH_AGENT)] == self.kind):
            raise InputError("an agent cannot teach one whose kind has another mind")
        if is_own:
            self.own.teach(state, row, pupil)
        else:
            self.others.teach(state, row, pupil)

    @rule
    def end_tick(self) -> None:
        self.own.end_tick()
        self.others.end_tick()
