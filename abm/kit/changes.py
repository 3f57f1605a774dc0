"""One queue of all that is to happen to a model at a given tick: new options, closures and resets."""

import ast
import contextlib
import heapq
import math
import re
from collections.abc import Callable
from typing import Any

from abm.errors import InputError, suggest
from abm.params import CHANGEABLE, Params


class Changes:
    def __init__(self, model: Any) -> None:
        self.model = model
        self._queue: list[tuple[int, bool, int, Callable[..., Any], tuple]] = []
        self._planned = 0  # so that changes in one tick keep their order

    @property
    def next_tick(self) -> float:
        return self._queue[0][0] if self._queue else math.inf

    def plan(self, tick: int, change: Callable[..., Any], arguments: tuple, waits: bool) -> None:
        self._planned += 1
        heapq.heappush(self._queue, (tick, waits, self._planned, change, arguments))

    def make_due(self, is_beginning: bool) -> None:
        """`is_beginning` says that the next tick follows at once."""
        while self._queue and self.next_tick <= self.model.tick and (is_beginning or not self._queue[0][1]):
            *_, change, arguments = heapq.heappop(self._queue)
            change(*arguments)


def timed(text: str, form: str) -> tuple[str, int]:
    """Take `WHAT@TICK` apart. `form` shows a user how to write it."""
    what, at, tick = str(text).rpartition("@")
    if not (at and re.fullmatch(r"\d{1,15}([eE]\d)?", tick := tick.strip().replace("_", ""))):
        raise InputError(f"write {form}, not {text!r}")
    return what, int(float(tick))


def take_changes(params_class: type[Params], options: dict[str, Any]) -> tuple[str, ...]:
    """Take the planned changes out of a model's keywords. A model with an option of that name keeps it."""
    changes = () if "changes" in params_class.model_fields else options.pop("changes", ())
    return (changes,) if isinstance(changes, str) else tuple(changes)


def read_change(text: str) -> tuple[int, dict[str, Any]]:
    """From `slip=0.5@1000`."""
    form = "a change as OPTION=VALUE@TICK"
    what, tick = timed(text, form)
    name, equals, written = (part.strip() for part in what.partition("="))
    if not equals:
        raise InputError(f"write {form}, not {text!r}")
    value: Any = written
    if written.startswith(("(", "[")):
        with contextlib.suppress(ValueError, SyntaxError):  # the option then refuses the text
            value = ast.literal_eval(written)
    return tick, {name.replace("-", "_"): value}


def checked_changes(params: Params, given: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """Those of `options` that differ from `params`, as the options' own checks make them."""
    fields = type(params).model_fields
    for name in options.keys() - fields.keys():
        raise InputError(f"there is no such option. {suggest(name, fields)}", name)
    changeable = [name for name, field in fields.items() if CHANGEABLE in field.metadata]
    wanted = type(params)(**given | {name: getattr(params, name) for name in changeable} | options)
    differing = {
        name: getattr(wanted, name) for name in options if not _same(getattr(wanted, name), getattr(params, name))
    }
    for name in differing.keys() - set(changeable):
        others = (
            f"These can: {', '.join(changeable)}."
            if changeable
            else "An option can, if its type is abm.Changeable[...]."
        )
        raise InputError(f"cannot change during a run. {others}", name)
    return differing


def _same(one: Any, other: Any) -> bool:
    return one is other or (one == other) is True  # arrays compare entry by entry
