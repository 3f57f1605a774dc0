"""One queue of all that is to happen to a model at a given tick: new options, closures and resets."""

import heapq
import math
import re
from collections.abc import Callable
from typing import Any

from abm.errors import InputError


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
