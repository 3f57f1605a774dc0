"""Rules: small functions over arrays, written once and compiled by Numba."""

import functools
import re
from collections.abc import Callable
from typing import Any, cast

import numba
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from abm.engine import cache
from abm.engine.errors import InputError
from abm.engine.fingerprint import fingerprint, is_built_in
from abm.engine.short_loops import ShortLoops

# Without reference counts (_nrt) and with every call inlined, passing a whole state costs nothing.
# The price: a rule cannot allocate, so scratch space lives in the state.
OPTIONS = {"_nrt": False, "forceinline": True, "error_model": "numpy"}


class Rule:
    """A function that other rules inline, and that Python calls through the compile cache."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        # An index out of range in a user's rule must be an IndexError, not damaged memory.
        self.options = OPTIONS | {"boundscheck": None if is_built_in(function) else True, "pipeline_class": ShortLoops}
        self.dispatcher = numba.njit(function, no_cpython_wrapper=True, no_cfunc_wrapper=True, **self.options)
        self._numba_type_ = numba.types.Dispatcher(self.dispatcher)

    def __reduce__(self) -> Any:
        """Ours go to another process by name, and a user's as their function, which cloudpickle can send whole."""
        by_name = is_built_in(self.function) and "<locals>" not in self.function.__qualname__
        return self.function.__qualname__ if by_name else (Rule, (self.function,))

    def __call__(self, *arguments: Any) -> Any:
        return compiled(self, *arguments)(*arguments)


def rule[F: Callable[..., Any]](function: F) -> F:
    """Make `function` a rule. It may use numbers, arrays and other rules, but may not allocate."""
    return cast(F, Rule(function))


def compiled(function: Callable[..., Any], *examples: Any) -> Callable[..., Any]:
    """A rule's machine code for arguments of exactly these examples' types. Keep it to call it quickly."""
    chosen = cast(Rule, function)
    signature = tuple(numba.typeof(example) for example in examples)
    try:
        return cache.entry_point(chosen.function, signature, chosen.options, fingerprint(chosen, signature))
    except NotImplementedError as error:
        hint = " A rule can change what its tables and arrays hold, but cannot assign to self." * (" = " in str(error))
        raise InputError(f"cannot compile a rule: {str(error)[:120]}.{hint}") from error
    except (NumbaError, UnsupportedBytecodeError) as error:
        raise InputError(_explain(str(error))) from error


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


def _explain(report: str) -> str:
    """Numba's report runs to pages, innermost rule first. Keep the reason and the line."""
    report = re.sub(r"\x1b\[[\d;]*m", "", report)
    report = re.sub(r"found for signature:\s*>>>", "found for", report)
    lines = [line.strip() for line in report.splitlines()]
    reason = next(line for line in lines if line and not line.startswith(("Failed in nopython", "- Resolution fail")))
    place = re.search(r'File "(.+)", line ([1-9]\d*)', report)
    return f"cannot compile {f'{place[1]}, line {place[2]}' if place else 'a rule'}: {reason}"
