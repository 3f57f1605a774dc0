"""The rules through which a mind meets its agents: whose automata they use, what they see, and their own settings."""

import functools
import math
from typing import Any

import numpy as np

from abm.engine import mistakes
from abm.engine.checks import checked
from abm.engine.rules import rule
from abm.engine.struct import arrays_in
from abm.engine.table import Row
from abm.engine.values import replaced
from abm.errors import InputError, suggest
from abm.kit.composing import by_kind
from abm.kit.layout import Layout
from abm.kit.population import NOBODY
from abm.learners.base import Learner
from abm.learners.outcome import EVERY_ACTION


def senses(layout: Layout) -> dict[str, Any]:
    masks = [cls.mask_rule or _offer_all for cls in layout.agent_classes]
    situations = [cls.situation_rule or _no_situation for cls in layout.agent_classes]
    return {
        "situation": by_kind(*situations),
        "mask": by_kind(*(map(_copied, masks) if copies_masks(layout) else masks)),
    }


def copies_masks(layout: Layout) -> bool:
    """Different rules may return different types, so their masks all go through one array."""
    return len({cls.mask_rule for cls in layout.agent_classes}) > 1


def of_mind(layout: Layout, kinds: tuple[int, ...], shared: bool | str, learner: type[Learner]) -> dict[str, Any]:
    tuned = _as_it_is
    for setting, name in _own_settings(layout, kinds).items():
        if setting in learner.model_fields:
            tuned = _tuning(tuned, setting, name, *_range_of(learner, setting))
    owner = _group(shared) if isinstance(shared, str) else _everyone if shared else _itself
    return {"owner": owner, "tuned": tuned, "mask": senses(layout)["mask"]}


def check_own_settings(layout: Layout, kinds: tuple[int, ...], learner: Learner) -> None:
    """A learner with no settings at all, such as `random`, is the control, and takes any."""
    fields, cls = type(learner).model_fields, layout.agent_classes[kinds[0]]
    for setting, name in _own_settings(layout, kinds).items() if fields else ():
        if setting not in fields:
            fault = (
                f"gives each agent its own {setting}, which {type(learner).__name__} lacks. {suggest(setting, fields)}"
            )
            raise mistakes.in_class(cls, fault)
        if type(getattr(learner, setting)) is not type(layout.agent_values[name].dtype.type().item()):
            raise mistakes.in_class(cls, f"needs {name} to start as a number like {getattr(learner, setting)!r}")
        if _acts_on_whole_bank(learner, setting):
            raise mistakes.in_class(cls, f"cannot give each agent its own {setting}: that acts on all automata at once")


def _acts_on_whole_bank(learner: Learner, setting: str) -> bool:
    """Seen by trying another value: does a new bank differ, or one that has only seen a tick pass?"""
    low, high = _range_of(type(learner), setting)
    value = getattr(learner, setting)
    other = type(value)((value + max(low, value - 2)) / 2 if value > low else min(value + 1, high))
    banks = [learner.bank([2]), learner.model_copy(update={setting: other}).bank([2])]
    for bank in banks:
        _pass_a_tick(bank)
    return not all(map(functools.partial(np.array_equal, equal_nan=True), *map(arrays_in, banks)))


def _own_settings(layout: Layout, kinds: tuple[int, ...]) -> dict[str, str]:
    """The name of the agents' value, by the learner's setting."""
    each = [
        {value.setting: name for name, value in layout.values_by_kind[kind].items() if value.setting} for kind in kinds
    ]
    for kind, settings in zip(kinds, each, strict=True):
        if settings != each[0]:
            fault = "differs from another kind in the settings that are its own. Give abm.kind a learner= for it"
            raise mistakes.in_class(layout.agent_classes[kind], fault)
    return each[0]


def _range_of(learner: type[Learner], setting: str) -> tuple[float, float]:
    """An open end counts as closed, so that a gene may reach it: a rate of 0 just learns nothing."""
    limits = {
        end: getattr(limit, end)
        for limit in learner.model_fields[setting].metadata
        for end in ("ge", "gt", "le", "lt")
        if hasattr(limit, end)
    }
    return limits.get("ge", limits.get("gt", -math.inf)), limits.get("le", limits.get("lt", math.inf))


@functools.cache
def _tuning(earlier: Any, setting: str, name: str, low: float, high: float) -> Any:
    fault = f"an agent's {name} is its learner's {setting}, which must be from {low:g} to {high:g}"

    @rule
    def tuned(bank: Any, records: np.ndarray, row: int) -> Any:
        if not low <= records[row][name] <= high:
            raise InputError(fault)
        return replaced(earlier(bank, records, row), setting, records[row][name])

    return tuned


@functools.cache
def _group(name: str) -> Any:
    @rule
    def group(records: np.ndarray, row: int) -> int:
        return checked(records[row][name], 2**31, "the groups that share a mind count from 0")

    return group


@functools.cache
def _copied(mask: Any) -> Any:
    @rule
    def copied(state: Any, row: int, situation: int) -> Row:
        offered = mask(state, row, situation)
        for action in range(len(offered)):
            state._offered[action] = offered[action]
        return Row(state._offered, 0, len(offered))

    @rule
    def ones(state: Any, row: int, situation: int) -> Row:
        state._offered[:] = 1.0
        return Row(state._offered, 0, len(state._offered))

    return ones if mask is _offer_all else copied


@rule
def _as_it_is(bank: Any, records: np.ndarray, row: int) -> Any:
    return bank


@rule
def _itself(records: np.ndarray, row: int) -> int:
    return row


@rule
def _everyone(records: np.ndarray, row: int) -> int:
    return 0


@rule
def _offer_all(state: Any, row: int, situation: int) -> Any:
    return EVERY_ACTION


@rule
def _no_situation(state: Any, row: int) -> int:
    if row != NOBODY:  # always, but the compiler must see a number returned
        raise InputError("give the situation, or give the agent's class a situation_rule")
    return 0


@rule
def _pass_a_tick(bank: Any) -> None:
    bank.end_tick()
