"""Checks on a user's classes and rules, whose messages point to the file and the line."""

import contextlib
import ctypes
import functools
import inspect
import itertools
import random
import sys
import threading
import traceback
from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import _helperlib

from abm.engine.fingerprint import is_built_in
from abm.errors import InputError, suggest

_TWISTER_BYTES = 4 * (624 + 1)  # a Mersenne Twister's words, and its position among them
_RANDOM, _MOST_CALLS_WATCHED = "the module random", 100_000


def in_class(cls: type, fault: str) -> InputError:
    place = ""
    with contextlib.suppress(OSError, TypeError):  # a notebook's classes have no source
        place = f"{inspect.getsourcefile(cls)}, line {inspect.getsourcelines(cls)[1]}: "
    return InputError(f"{place}{cls.__name__} {fault}")


def caller() -> str:
    """The file and line from which the engine was last entered."""
    frame: Any = sys._getframe()
    while frame.f_globals.get("__name__", "").startswith(("abm.engine", "abm.kit", "contextlib")):
        frame = frame.f_back
    return f"{frame.f_code.co_filename}, line {frame.f_lineno}"


@contextlib.contextmanager
def blaming_caller() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{caller()}: {error.reason}", error.option) from None


@contextlib.contextmanager
def explaining_options(model: Any) -> Iterator[None]:
    try:
        yield
    except AttributeError as error:
        if error.obj is not model.params:
            raise
        frame = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name != "__getattr__"][-1]
        hint = suggest(str(error.name), model.params_class.model_fields)
        fault = f"the params_class of {type(model).__name__} has no option {error.name!r}. {hint}"
        raise InputError(f"{frame.filename}, line {frame.lineno}: {fault}") from None


@contextlib.contextmanager
def refusing_unseeded_draws(remedy: str, function: Any = None) -> Iterator[None]:
    """Global generators work anywhere, and spoil a run silently. The message points to `function`, if one is given."""
    if is_built_in(function):
        yield
        return
    before = _global_generators()
    with _own_draws_from_random() as draws:
        yield
    after = _global_generators()
    if draws is not None:
        before[_RANDOM], after[_RANDOM] = [], draws
    for name in (name for name in before if before[name] != after[name]):
        code = getattr(function, "__code__", None)
        place = f"{code.co_filename}, line {code.co_firstlineno}: in {code.co_name} or what it calls, " if code else ""
        raise InputError(f"{place}a draw from {name} escapes the run's seed. Draw from {remedy}")


@contextlib.contextmanager
def _own_draws_from_random() -> Iterator[list[Any] | None]:
    """Other threads, such as Dask's, use that generator too. If there are any, this watches this thread's calls.

    Watching is slow, so it ends after the first calls.
    """
    if threading.active_count() == 1 or sys.getprofile():
        yield None
        return
    draws, calls = [], itertools.count()

    def watch(_: Any, event: str, called: Any) -> None:
        if event == "c_call" and getattr(called, "__self__", None) is random._inst:
            draws.append(called)
        if draws or next(calls) > _MOST_CALLS_WATCHED:
            sys.setprofile(None)

    sys.setprofile(watch)
    try:
        yield draws
    finally:
        sys.setprofile(None)


def _global_generators() -> dict[str, Any]:
    numbas = _helperlib.rnd_get_py_state_ptr(), _helperlib.rnd_get_np_state_ptr()
    return {
        _RANDOM: random.getstate(),
        "np.random": _numpys_generator(),
        # Numba keeps a Mersenne Twister, and then whether it has a normal number to spare.
        "Numba's own generator": [ctypes.string_at(address, _TWISTER_BYTES + 4) for address in numbas],
    }


def _numpys_generator() -> Any:
    """Asking NumPy for its state is slow, so we read its memory, and ask only while it has a normal number to spare."""
    generator = np.random.get_bit_generator()
    if not isinstance(generator, np.random.MT19937):
        return repr(np.random.get_state(legacy=False))  # noqa: NPY002
    twister = ctypes.string_at(generator.ctypes.state_address, _TWISTER_BYTES)
    return twister, _had_spare(twister) and _had_spare.__wrapped__(twister)


@functools.lru_cache(1)
def _had_spare(_twister: bytes) -> bool:
    return bool(np.random.get_state(legacy=False)["has_gauss"])  # noqa: NPY002


def require_tuple(cls: type, name: str) -> None:
    if isinstance(value := getattr(cls, name), str):
        raise in_class(cls, f'needs a tuple as its {name}, with a comma: ("{value}",)')


def require_rule(cls: type, name: str, arguments: tuple[str, ...], member: Any = None) -> None:
    """`member` is one of several rules, if the class has a tuple of them under this name."""
    member = member or inspect.getattr_static(cls, name)
    member = getattr(member, "__func__", member)  # from under @staticmethod
    if not inspect.isfunction(function := inspect.unwrap(member)):
        raise in_class(cls, f"needs an @abm.rule function of ({', '.join(arguments)}) as its {name}, not {member!r}")
    place = f"{function.__code__.co_filename}, line {function.__code__.co_firstlineno}"
    if function is member:
        shown = function.__qualname__.rpartition("<locals>.")[2]
        raise InputError(f"{place}: put @abm.rule above {shown}, so that it is compiled")
    if not _can_take(function, function.__code__, arguments):
        wanted, found = ", ".join(arguments), ", ".join(inspect.signature(function).parameters)
        raise InputError(f"{place}: {cls.__name__}.{name} must take ({wanted}), not ({found})")


@functools.lru_cache(1024)
def _can_take(function: Any, _version: Any, arguments: tuple[str, ...]) -> bool:
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError:
        return False
    return True
