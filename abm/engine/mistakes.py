"""Checks on a user's classes and rules, whose messages point to the file and the line."""

import contextlib
import ctypes
import difflib
import dis
import inspect
import random
import sys
import traceback
from collections.abc import Iterator
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numba import _helperlib
from numba.core.dispatcher import Dispatcher

from abm.engine.fingerprint import is_built_in
from abm.errors import InputError, suggest

NO_ALLOCATION = "Use a tuple or a loop, or keep an array in the state."
_CONTAINERS = {"BUILD_LIST": "list", "BUILD_MAP": "dict", "BUILD_CONST_KEY_MAP": "dict", "BUILD_SET": "set"}
_TWISTER_BYTES = 4 * (1 + 624 + 1)  # Numba keeps a position, 624 words and whether it has a spare normal number
_GLOBAL_GENERATORS = random._inst, np.random.mtrand._rand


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
    before = _global_generators()
    yield
    after = _global_generators()
    for name in (name for name in before if before[name] != after[name]):
        code = getattr(function, "__code__", None)
        place = f"{code.co_filename}, line {code.co_firstlineno}: in {code.co_name} or what it calls, " if code else ""
        raise InputError(f"{place}a draw from {name} escapes the run's seed. Draw from {remedy}")


def _global_generators() -> dict[str, Any]:
    numpys = np.random.get_state(legacy=False)  # noqa: NPY002
    words = [part.tobytes() if isinstance(part, np.ndarray) else part for part in numpys["state"].values()]
    numbas = _helperlib.rnd_get_py_state_ptr(), _helperlib.rnd_get_np_state_ptr()
    return {
        "the module random": random.getstate(),
        "np.random": (words, numpys["has_gauss"]),
        "Numba's own generator": [ctypes.string_at(address, _TWISTER_BYTES) for address in numbas],
    }


def require_tuple(cls: type, name: str) -> None:
    if isinstance(value := getattr(cls, name), str):
        raise in_class(cls, f'needs a tuple as its {name}, with a comma: ("{value}",)')


def require_rule(cls: type, name: str, arguments: tuple[str, ...]) -> None:
    member = inspect.getattr_static(cls, name)
    member = getattr(member, "__func__", member)  # from under @staticmethod
    if not inspect.isfunction(function := inspect.unwrap(member)):
        raise in_class(cls, f"needs an @abm.rule function of ({', '.join(arguments)}) as its {name}, not {member!r}")
    place = f"{function.__code__.co_filename}, line {function.__code__.co_firstlineno}"
    if function is member:
        shown = function.__qualname__.rpartition("<locals>.")[2]
        raise InputError(f"{place}: put @abm.rule above {shown}, so that it is compiled")
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError:
        wanted, found = ", ".join(arguments), ", ".join(inspect.signature(function).parameters)
        raise InputError(f"{place}: {cls.__name__}.{name} must take ({wanted}), not ({found})") from None


def check_rule(function: Any) -> None:
    """Refuse what Numba would accept in silence, or would refuse without saying where."""
    refuse_unseeded(function, "the run's stream, with abm.uniform, abm.below or abm.normal")
    for step, name, value in _globals_used(function):
        if isinstance(value, _Missing):
            near = difflib.get_close_matches(step.argval, value.known)
            raise _at(function, step, f"{name} is not defined." + f" {suggest(step.argval, near)}" * bool(near))
        if isinstance(value, np.random.Generator | random.Random):
            raise _at(function, step, f"{name} escapes the run's seed. Draw with abm.uniform, abm.below or abm.normal")
    for step in dis.get_instructions(function.__code__):
        if step.opname in _CONTAINERS:
            raise _at(function, step, f"a rule cannot make a {_CONTAINERS[step.opname]}. {NO_ALLOCATION}")


def refuse_unseeded(function: Any, remedy: str) -> None:
    """Python's and NumPy's global generators work anywhere, even in compiled code, and spoil a run silently."""
    for helper in _with_helpers(function):
        for step, name, value in _globals_used(helper):
            if any(getattr(value, "__self__", None) is generator for generator in _GLOBAL_GENERATORS):
                raise _at(helper, step, f"{name} escapes the run's seed. Draw from {remedy}")


def refuse_writing(function: Any, array: str, remedy: str) -> None:
    """Refuse `anything.ARRAY[index] = value` in a user's rule, and in those that it calls."""
    for helper in _with_helpers(function):
        steps: Any = list(dis.get_instructions(helper.__code__))
        stores = {(step.positions.lineno, step.positions.col_offset) for step in steps if step.opname == "STORE_SUBSCR"}
        for step in steps:
            start = step.positions.lineno, step.positions.col_offset
            if (step.opname, step.argval) == ("LOAD_ATTR", array) and start in stores and None not in start:
                raise _at(helper, step, f"a rule must not assign to state.{array}. {remedy}")


def _at(function: Any, step: Any, fault: str) -> InputError:
    return InputError(f"{function.__code__.co_filename}, line {step.positions.lineno}: {fault}")


def _with_helpers(function: Any) -> list[Any]:
    """The function and the compiled functions that it reaches, as far as they are the user's."""
    found = [] if is_built_in(function) else [inspect.unwrap(function)]
    for known in found:
        for _, _, value in _globals_used(known):
            is_compiled = isinstance(getattr(value, "__dict__", {}).get("dispatcher", value), Dispatcher)
            if is_compiled and not is_built_in(value) and inspect.unwrap(value) not in found:
                found.append(inspect.unwrap(value))
    return found


class _Missing(NamedTuple):
    known: list[str]


def _globals_used(function: Any) -> Iterator[tuple[dis.Instruction, str, Any]]:
    """Each with its dotted name and its value, followed through modules."""
    outer, name, value = function.__builtins__ | function.__globals__, "", None
    for step in dis.get_instructions(function.__code__):
        if step.opname == "LOAD_GLOBAL":
            name, value = step.argval, outer[step.argval] if step.argval in outer else _Missing([*outer])
        elif step.opname == "LOAD_ATTR" and isinstance(value, ModuleType):
            name = f"{name}.{step.argval}"
            value = getattr(value, step.argval) if hasattr(value, step.argval) else _Missing(dir(value))
        else:
            value = None
            continue
        yield step, name, value
