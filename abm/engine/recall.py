"""What lets `rules.compiled` know again, in microseconds, a call whose machine code it has found before.

The arguments must have the same form, and all that a user's code reads must still be what it was.
"""

import contextlib
import contextvars
from collections.abc import Callable, Iterator
from typing import Any

import numba
import numpy as np

type Condition = Callable[[], bool]

_conditions: contextvars.ContextVar[list[Condition] | None] = contextvars.ContextVar("conditions", default=None)


def form_of(value: Any) -> Any:
    """Values of one form have one type in Numba, which is far slower to ask. A class may have a method `_form`."""
    sort = type(value)
    if sort is np.ndarray:
        return value.dtype, value.ndim, value.flags.num
    if sort in (float, bool, str) or value is None or (sort is int and value.bit_length() < 64):
        return sort
    if isinstance(value, tuple):
        return sort, *map(form_of, value)
    if isinstance(value, np.number):
        return sort, value.dtype
    return value._form() if hasattr(sort, "_form") else numba.typeof(value)


@contextlib.contextmanager
def gathering_conditions() -> Iterator[list[Condition]]:
    """While all of them hold, each fingerprint that is taken in this block would come out the same again."""
    conditions: list[Condition] = []
    token = _conditions.set(conditions)
    try:
        yield conditions
    finally:
        _conditions.reset(token)


def depend_on(condition: Condition) -> None:
    if (conditions := _conditions.get()) is not None:
        conditions.append(condition)


def watched(read: Callable[..., Any], *arguments: Any) -> Any:
    """`read(*arguments)`, on the condition that it keeps giving this very object."""
    value = read(*arguments)
    depend_on(lambda: read(*arguments) is value)
    return value
