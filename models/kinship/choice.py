"""The `sharing` and `kinship` parameters: from a name or a user's function to something that the loop can call."""

import functools
import inspect
from typing import Any

import numpy as np

from abm import InputError, Struct, blame, registry, rule, suggest
from abm.models.kinship import altruism

BUILT_IN: dict[str, dict[str, Any]] = {
    "sharing": {"communism": altruism.communism, "progressive": altruism.progressive, "poll": altruism.poll},
    "kinship": {"royalty": altruism.royalty, "prediction": altruism.prediction, "unknown": altruism.unknown},
}


def find(option: str, given: Any) -> Any:
    """The rule for a built-in name, `file.py:name`, `package.module:name` or a function."""
    function = given
    if isinstance(given, str):
        if ":" not in given:
            if given in BUILT_IN[option]:
                return BUILT_IN[option][given]
            hint = f"Name the function too: {given}:name" if given.endswith(".py") else suggest(given, BUILT_IN[option])
            raise InputError(f"there is no {option} function {given!r}. {hint}")
        function = registry.load(given)
    plain = inspect.unwrap(function)  # from under @abm.rule or @numba.njit
    if not inspect.isfunction(plain) or plain.__code__.co_argcount != 3:
        raise InputError(f"must be a function of (giver, receiver, params) or the name of one, not {given!r}")
    return function if function in BUILT_IN[option].values() else _as_rule(plain)


_as_rule = functools.cache(rule)


class Choice(Struct):
    """One function from a menu, for rules to call as `choice.of(giver, receiver, params)`.

    The loop is compiled against the menu, so the nine built-in pairs share one compilation.
    """

    __slots__ = ("_made_from",)  # in a slot, which rules do not see

    def __init__(self, position: int, option: str, given: Any) -> None:
        self.position, self._made_from = position, (option, given)

    def __reduce__(self) -> tuple:
        return choose, self._made_from  # its class is made at run time, and cannot be pickled


def try_out(option: str, given: Any, record: np.dtype, params: Any) -> None:
    """Compile a user's function by itself, so that a fault in it is blamed on its option."""
    if (function := find(option, given)) not in BUILT_IN[option].values():
        giver, receiver = np.zeros(2, record)
        with blame(option):
            result = function(giver, receiver, params)
        if not isinstance(result, int | float):
            raise InputError(f"the function must return a number, not {result!r}", option)


def choose(option: str, given: Any) -> Choice:
    function, menu = find(option, given), tuple(BUILT_IN[option].values())
    if function not in menu:
        menu = (function,)
    return _choice_class(menu)(menu.index(function), option, given)


@functools.cache
def _choice_class(menu: tuple) -> type[Choice]:
    call = _caller(*menu)

    @rule
    def of(self: Choice, giver: Any, receiver: Any, params: Any) -> float:
        return call(self.position, giver, receiver, params)

    return type("Choice", (Choice,), {"of": of})


def _caller(first: Any, *others: Any) -> Any:
    @rule
    def call_only(position: int, giver: Any, receiver: Any, params: Any) -> float:
        return float(first(giver, receiver, params))

    if not others:
        return call_only
    call_other = _caller(*others)

    @rule
    def call(position: int, giver: Any, receiver: Any, params: Any) -> float:
        return call_other(position - 1, giver, receiver, params) if position else first(giver, receiver, params)

    return call
