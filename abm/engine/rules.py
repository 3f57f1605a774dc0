"""Rules: small functions over arrays, written once and compiled by Numba."""

import functools
from collections.abc import Callable
from typing import Any, cast

import numba
from numba.core.errors import NumbaError

from abm.engine import cache, compile_errors, fault_lines
from abm.engine.fingerprint import fingerprint, is_built_in
from abm.engine.pipeline import RulePipeline
from abm.errors import InputError

# Without reference counts (_nrt) and with every call inlined, passing a whole state costs nothing.
# The price: a rule cannot allocate, so scratch space lives in the state.
OPTIONS = {"_nrt": False, "forceinline": True, "error_model": "numpy"}


class Rule:
    """A function that other rules inline, and that Python calls through the compile cache."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        if not is_built_in(function):
            fault_lines.watch(function.__code__)
        # An index out of range in a user's rule must be an IndexError, not damaged memory.
        boundscheck = None if is_built_in(function) else True
        self.options = OPTIONS | {"boundscheck": boundscheck, "pipeline_class": RulePipeline}
        self.dispatcher = numba.njit(function, no_cpython_wrapper=True, no_cfunc_wrapper=True, **self.options)
        self._numba_type_ = numba.types.Dispatcher(self.dispatcher)

    def __reduce__(self) -> Any:
        """Ours go to another process by name, and a user's as their function, which cloudpickle can send whole."""
        by_name = is_built_in(self.function) and "<locals>" not in self.function.__qualname__
        file = self.function.__code__.co_filename
        return self.function.__qualname__ if by_name else (_arrived, (self.function, file))

    def __call__(self, *arguments: Any) -> Any:
        return compiled(self, *arguments)(*arguments)


def _arrived(function: Any, file: str) -> Rule:
    function.__code__ = function.__code__.replace(co_filename=file)  # cloudpickle drops it, and messages need it
    return Rule(function)


def rule[F: Callable[..., Any]](function: F) -> F:
    """Make `function` a rule. It may use numbers, arrays and other rules, but may not allocate."""
    return cast(F, Rule(function))


def compiled(function: Callable[..., Any], *examples: Any) -> Callable[..., Any]:
    """A rule's machine code for arguments of exactly these examples' types. Keep it to call it quickly."""
    chosen = cast(Rule, function)
    try:
        signature = tuple(numba.typeof(example) for example in examples)
        code = cache.entry_point(chosen.function, signature, chosen.options, fingerprint(chosen, signature))
    except NumbaError as error:
        raise InputError(compile_errors.explain(error)) from None  # Numba's report stays in its __context__
    except InputError as error:
        raise error.with_traceback(None) from None  # without the compiler's many frames
    return fault_lines.naming_the_line(code)


class Caller:
    """Calls rules quickly, for an owner that always hands the same rule the same types."""

    def __init__(self) -> None:
        self._code: dict[Callable[..., Any], Callable[..., Any]] = {}

    def __call__(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if function not in self._code:
            self._code[function] = compiled(function, *arguments)
        return self._code[function](*arguments)

    def __reduce__(self) -> tuple:
        return Caller, ()  # machine code does not pickle, and is found again when needed
