"""Rules: small functions over arrays, written once and compiled by Numba."""

import contextvars
import functools
from collections.abc import Callable
from typing import Any, cast

import numba
from numba.core.errors import NumbaError

from abm.engine import cache, compile_errors, fault_lines, recall
from abm.engine.fingerprint import fingerprint, is_built_in, reaches_users_code
from abm.engine.pipeline import RulePipeline
from abm.errors import InputError

# Without reference counts (_nrt) and with every call inlined, passing a whole state costs nothing.
# The price: a rule cannot allocate, so scratch space lives in the state.
UNCHECKED = {"_nrt": False, "forceinline": True, "error_model": "numpy", "pipeline_class": RulePipeline}
CHECKED = UNCHECKED | {"boundscheck": True}

_trusting = contextvars.ContextVar("trusting", default=False)  # while code with no user's rule in it is compiled
_found: dict[tuple, tuple[Callable[..., Any], list[recall.Condition]]] = {}


class Rule:
    """A function that other rules inline, and that Python calls through the compile cache."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any] = CHECKED) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        if not is_built_in(function):
            fault_lines.watch(function.__code__)
        self.dispatcher, self._unchecked = self._jit(options), self._jit(UNCHECKED)

    def _jit(self, options: dict[str, Any]) -> Any:
        return numba.njit(self.function, no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)

    @property
    def _numba_type_(self) -> numba.types.Dispatcher:
        return numba.types.Dispatcher(self._unchecked if _trusting.get() else self.dispatcher)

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


def guarded_rule[F: Callable[..., Any]](function: F) -> F:
    """For the few innermost loops that check their indices themselves, once for many uses."""
    return cast(F, Rule(function, UNCHECKED))


def compiled(function: Callable[..., Any], *examples: Any, trusting: bool = False) -> Callable[..., Any]:
    """A rule's machine code for arguments of exactly these examples' types. Keep it to call it quickly.

    Every index is checked, in our rules as in a user's, since a user's rule can write anything into the state. The
    checks can cost a fifth of the speed, so `trusting` leaves them out of code that is all our own.
    """
    call = function, trusting, numba.config.BOUNDSCHECK, recall.form_of(examples)
    if not (known := _found.get(call)) or not all(holds() for holds in known[1]):
        known = _found[call] = _find(cast(Rule, function), examples, trusting)
    return known[0]


def _find(chosen: Rule, examples: tuple, trusting: bool) -> tuple[Callable[..., Any], list[recall.Condition]]:
    try:
        with recall.gathering_conditions() as conditions:
            signature = tuple(numba.typeof(example) for example in examples)
            trusting = trusting and not numba.config.BOUNDSCHECK and not reaches_users_code(chosen, signature)
            sources = fingerprint(chosen, signature, trusting)
        context = contextvars.copy_context()
        context.run(_trusting.set, trusting)
        code = context.run(cache.entry_point, chosen.function, signature, UNCHECKED if trusting else CHECKED, sources)
    except NumbaError as error:
        raise InputError(compile_errors.explain(error)) from None  # Numba's report stays in its __context__
    except InputError as error:
        raise error.with_traceback(None) from None  # without the compiler's many frames
    return fault_lines.naming_the_line(code), conditions


class Caller:
    """Calls rules quickly, for an owner that always hands the same rule the same types."""

    def __init__(self, trusting: bool = False) -> None:
        self.trusting = trusting
        self._code: dict[Callable[..., Any], Callable[..., Any]] = {}

    def __call__(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if function not in self._code:
            self._code[function] = compiled(function, *arguments, trusting=self.trusting)
        return self._code[function](*arguments)

    def forget(self) -> None:
        self._code.clear()

    def __reduce__(self) -> tuple:
        return Caller, (self.trusting,)  # machine code does not pickle, and is found again when needed
