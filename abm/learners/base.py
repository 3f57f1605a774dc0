"""The learner protocol. A learner is a bank of automata, indexed [slot, action]; the world decides what a slot is."""

import dataclasses
import inspect
from collections.abc import Callable
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pydantic

from abm.engine import compile_errors, mistakes
from abm.engine.lanes import Lanes, where
from abm.engine.rules import Rule, rule
from abm.engine.streams import Stream, uniform
from abm.engine.struct import Struct
from abm.engine.table import Row, Table, row_starts
from abm.errors import InputError
from abm.learners.outcome import Offered, Outcome
from abm.params import Params, declared

type Initial = float | str

# Added to every preference, so that the offered actions share equally if none of them is preferred at all.
TRACE = 1e-150


@dataclasses.dataclass(frozen=True)
class Memory:
    """Declares something that a learner remembers. `Learner.bank` puts the table or array in its place."""

    per: Literal["action", "others_action", "joint_action", "slot_pair", "slot", "bank"]
    initial: Initial
    packed: bool = True  # False for what is the same in all lanes, so that a rule may branch on it

    def rows(self, actions: np.ndarray, others: np.ndarray) -> np.ndarray | None:
        """The length of each slot's row, if it is a table."""
        match self.per:
            case "action":
                return actions
            case "others_action":
                return others
            case "joint_action":
                return actions * others
            case "slot_pair":
                return np.full(len(actions), len(actions))
        return None


def per_action(initial: Initial = 0.0) -> Any:
    """A table, read as [slot, action]. It starts at a number, a named setting, "uniform", or the "lowest" reward."""
    return Memory("action", initial)


def per_slot(initial: Initial = 0.0) -> Any:
    """An array, read as [slot]."""
    return Memory("slot", initial)


def per_bank(initial: Initial = 0.0) -> Any:
    """One number for the whole bank, read as [0], that depends on time alone."""
    return Memory("bank", initial, packed=False)


def per_others_action(initial: Initial = 0.0) -> Any:
    """A table, read as [slot, outcome.others]."""
    return Memory("others_action", initial)


def per_joint_action(initial: Initial = 0.0) -> Any:
    """A table, read as [slot, outcome.others × the slot's actions + action]."""
    return Memory("joint_action", initial)


def per_slot_pair(initial: Initial = 0.0) -> Any:
    """A table, read as [slot, another slot]."""
    return Memory("slot_pair", initial)


class Learner(Params, Struct):
    """Settings (annotated fields), memory (`per_action` and its kin) and `@rule` methods.

    A subclass writes `preferences` and `learn`. An instance holds settings alone, so it can serve many models.
    """

    model_config = pydantic.ConfigDict(ignored_types=(Rule, Memory))

    takes: ClassVar[Literal["return", "step"]] = "return"  # the feedback it needs: see feedback.py
    packable: ClassVar[bool] = False  # whether its rules run in lanes; a subclass must say so again
    graded: ClassVar[bool] = False  # whether it is told how good a route was, and not just 1 or 0
    scratch: ClassVar[Table]  # working space: scratch.row(slot) is as long as the slot's row, and shared by all slots

    @rule
    def preferences(self, slot: int, offered: Offered) -> Row:
        """A number of at least 0 per action. An action's chance is proportional to this times `offered`."""
        raise NotImplementedError("a learner needs a `preferences` rule")

    @rule
    def learn(self, slot: int, action: int, outcome: Outcome, stream: Stream) -> None:
        raise NotImplementedError("a learner needs a `learn` rule")

    @rule
    def end_tick(self) -> None:
        """For what changes with time alone, such as a temperature."""

    @rule
    def choose(self, slot: int, offered: Offered, stream: Stream) -> int:
        """Spin the roulette wheel: count the actions whose share ends before the mark."""
        preferences = self.preferences(slot, offered)
        total = _total(preferences, offered)
        mark = uniform(stream) * total
        action, reached = 0, 0.0
        for j in range(len(preferences) - 1):
            reached += (preferences[j] + TRACE) * offered[j]
            action += reached <= mark
        return where(total - total < total, action, -1)  # no action, unless the total is finite and above 0

    @rule
    def probabilities(self, slot: int, offered: Offered) -> Row:
        """The chances with which `choose` picks, in scratch space."""
        preferences, chances = self.preferences(slot, offered), self.scratch.row(slot)
        total = _total(preferences, offered)
        total = where(total > 0, total, 1.0)  # where nothing is offered, every chance is 0
        for j in range(len(chances)):
            chances[j] = (preferences[j] + TRACE) * offered[j] / total
        return chances

    @rule
    def merits(self, slot: int, offered: Offered) -> Row:
        """A row that is highest for the action that it would take if it stopped exploring."""
        return self.preferences(slot, offered)

    @rule
    def actions(self, slot: int) -> int:
        return self.scratch.size(slot)

    def needs(self) -> set[str]:
        """What it needs beyond the protocol, from `option.FEATURES`. A world that lacks it refuses the learner."""
        return set()

    @classmethod
    def can_pack(cls) -> bool:
        return bool(vars(cls).get("packable"))

    @classmethod
    def with_defaults(cls, defaults: dict[str, Any], settings: dict[str, Any]) -> Self:
        """With a user's settings, and a world's defaults for the rest."""
        return cls(**(defaults | settings))

    def bank(
        self, actions: Any, *, others: Any = 1, reward_range: tuple[float, float] = (0, 1), packed: bool = False
    ) -> Self:
        """A copy with fresh memory for slots that have `actions[slot]` actions each. Rules take this as `self`.

        `others[slot]` counts the joint actions of the other agents, where they can be seen.
        """
        if packed and not self.can_pack():
            raise InputError(f"{type(self).__name__} does not declare itself packable, so it runs one at a time")
        keeps_to_protocol = type(self).choose is Learner.choose and not self.needs()
        for name in ("learn", "preferences"):
            if keeps_to_protocol and getattr(type(self), name) is getattr(Learner, name):
                raise mistakes.in_class(type(self), f"needs a rule called {name}")
        for name, value in self:
            if not all(
                isinstance(item, int | float | str | None) for item in (value if type(value) is tuple else [value])
            ):
                raise InputError(f"{type(self).__name__}.{name} must be a number, a tuple of numbers, or text")
        lay: Callable[[np.ndarray], Any] = Lanes.copies_of if packed else np.asarray
        actions, start, bank = np.asarray(actions), row_starts(actions), self.model_copy()
        vars(bank)["scratch"] = Scratch(lay(np.zeros(actions.max())), start)
        for name, memory in self.memories().items():
            rows = memory.rows(actions, np.broadcast_to(others, actions.shape))
            if memory.initial == "uniform" and rows is not None:
                values = np.repeat(1 / np.maximum(rows, 1), rows)
            else:
                named = {"lowest": reward_range[0], **vars(self)}
                initial = named[memory.initial] if isinstance(memory.initial, str) else memory.initial
                size = rows.sum() if rows is not None else len(actions) if memory.per == "slot" else 1
                values = np.full(size, initial, dtype=float)
            held = lay(values) if memory.packed else values
            vars(bank)[name] = held if rows is None else Table(held, start if rows is actions else row_starts(rows))
        return bank

    def bank_bytes(self, slots: int, actions: int) -> int:
        """The size of a bank with this many slots and actions in all, in a world that shows no other agents."""
        return 8 * (slots + sum(slots if memory.per == "slot" else actions for memory in self.memories().values()))

    @classmethod
    def memories(cls) -> dict[str, Memory]:
        return declared(cls, Memory)

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        for name in ("preferences", "learn", "end_tick", "choose", "probabilities", "merits"):
            mistakes.require_rule(cls, name, tuple(inspect.signature(getattr(Learner, name)).parameters))
        for name in ("preferences", "probabilities", "merits"):
            if getattr(cls, name) is not getattr(Learner, name):
                compile_errors.expect_row(getattr(cls, name))
        settings = {name for base in cls.__mro__ for name in inspect.get_annotations(base)}
        if "name" in settings:
            raise InputError(f"{cls.__name__} cannot have a setting called name, which says which learner is meant")
        for name, memory in cls.memories().items():
            if isinstance(memory.initial, str) and memory.initial not in {*settings, "uniform", "lowest"}:
                raise InputError(
                    f"{cls.__name__}.{name} starts at {memory.initial!r}, which is not one of its settings"
                )
        if cls.takes not in ("return", "step"):
            raise InputError(f"{cls.__name__}.takes must be 'return' or 'step', not {cls.takes!r}")


class Scratch(Table):
    """A table whose rows all lie in the same place."""

    @rule
    def row(self, slot: int) -> Row:
        return Row(self.values, 0, self.size(slot))


@rule
def highest(row: Row) -> int:
    """The first action with the highest entry."""
    action, best = 0, row[0]
    for j in range(1, len(row)):
        action, best = where(row[j] > best, j, action), where(row[j] > best, row[j], best)
    return action


@rule
def only(action: int, row: Row) -> Row:
    """Fill the row with 1 for the action and 0 for the rest."""
    for j in range(len(row)):
        row[j] = (action == j) * 1.0
    return row


@rule
def _total(preferences: Row, offered: Offered) -> float:
    total = 0.0
    for j in range(len(preferences)):
        total += (preferences[j] + TRACE) * offered[j]
    return total
