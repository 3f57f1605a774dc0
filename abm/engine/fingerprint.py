"""A hash of everything that goes into compiled code.

Numba's own cache watches one file, so it runs stale code when a function in another file changes. This follows
the loaded code instead: its instructions, the constants it reads and the rules it calls, wherever they were defined.
"""

import dis
import enum
import functools
import hashlib
import operator
import sys
import sysconfig
import uuid
import weakref
from collections.abc import Iterator
from pathlib import Path
from types import BuiltinFunctionType, CodeType, EllipsisType, FunctionType, ModuleType, NoneType
from typing import Any

import numpy as np
from numba.core import types
from numba.core.dispatcher import Dispatcher
from numba.core.typing.templates import builtin_registry
from numba.extending import _Intrinsic

from abm.engine.recall import depend_on, watched

# No rule names the engine's extensions of Numba, so its files count whole, but for those that only explain mistakes.
_ONLY_EXPLAIN = ("compile_errors", "diagnosis", "mistakes")
_ENGINE_FILES = [path for path in sorted(Path(__file__).parent.glob("*.py")) if path.stem not in _ONLY_EXPLAIN]
_ENGINE = hashlib.sha256(b"".join(path.read_bytes() for path in _ENGINE_FILES)).hexdigest()
_COVERED_BY_VERSION = ("builtins", "math", "cmath", "_operator", "llvmlite", "numba", "numpy")
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_PLAIN = {NoneType, EllipsisType, bool, int, float, complex, str, bytes, range}  # their repr says all
_USERS_CODE, _ABSENT = object(), object()

type Definition = FunctionType | Dispatcher | type

_settled: weakref.WeakKeyDictionary[Definition, str] = weakref.WeakKeyDictionary()
_compiled_from: weakref.WeakKeyDictionary[Dispatcher, str] = weakref.WeakKeyDictionary()
_tokens: dict[int, tuple[str, Any]] = {}


class IndescribableError(TypeError):
    """A value whose changes a fingerprint would miss."""


def is_built_in(definition: Any) -> bool:
    return _package(definition) == "abm"


def fingerprint(*values: Any) -> str:
    """Changes when the values do, or any code or constant that they reach. It refuses what it cannot describe.

    A rule that reads such a value still runs, but its fingerprint holds in this process alone.
    """
    return _hash([_ENGINE, _Walk().describe(values)])


def reaches_users_code(*values: Any) -> bool:
    walk = _Walk()
    walk.describe(values)
    return _USERS_CODE in walk.hangs_on


class _Walk:
    """Describes values as plain data, and each definition once."""

    def __init__(self) -> None:
        self.seen: dict[Definition, tuple[str, set]] = {}
        self.hangs_on: set = set()  # of the definition at hand: a user's code, and callers that it calls in turn

    def describe(self, value: Any) -> Any:
        match value:  # the commonest first, since every model that is made comes through here
            case _ if type(value) in _PLAIN:
                return value
            case _ if type(value) is tuple:
                return [item if type(item) in _PLAIN else self.describe(item) for item in value]
            case _ if isinstance(type(value), type(types.Type)):
                return self._numba_type(value)
            case _ if _is_rule(value):
                return self._definition(value.dispatcher)
            case FunctionType() | type() | Dispatcher():
                return self._definition(value)
            case enum.Enum():
                return value.name, self.describe(value.value)
            case np.ndarray() | np.generic():
                if value.dtype.hasobject:
                    raise IndescribableError("a fingerprint cannot describe an array of objects")
                contents = _contents(value)
                if isinstance(value, np.ndarray | np.void):
                    depend_on(lambda: _contents(value) == contents)
                return contents
            case np.dtype():
                return value
            case tuple() | list():
                depend_on(lambda: isinstance(value, tuple))  # what may change unseen is described afresh each time
                return type(value).__name__, getattr(value, "_fields", ()), self.describe(tuple(value))
            case slice():
                return "slice", self.describe((value.start, value.stop, value.step))
            case frozenset() | set():
                depend_on(lambda: isinstance(value, frozenset))
                return "set", sorted(repr(self.describe(item)) for item in value)
            case dict():
                return "dict", self.describe(list(value.items()))
            case CodeType():
                return _code_hash(value)
            case _Intrinsic():
                return "intrinsic", self._definition(value._defn)
            case np.ufunc() | BuiltinFunctionType(__self__=ModuleType()):
                return getattr(value, "__module__", None), value.__name__
            case _ if _package(value) in _COVERED_BY_VERSION and _is_importable(value):
                return value.__module__, value.__name__
            case _ if is_built_in(value) and hasattr(value, "__wrapped__"):  # under functools.cache
                return self.describe(value.__wrapped__)
            case _ if any(base.__module__ == "abm.engine.struct" for base in type(value).__mro__):
                return self._definition(type(value)), self.describe(vars(value))
        raise IndescribableError(f"a fingerprint cannot describe a {type(value).__name__}")

    def _numba_type(self, value: Any) -> Any:
        if getattr(value, "holds_users_code", False):  # a struct's type
            self.hangs_on.add(_USERS_CODE)
        if (name := _name_that_says_all(value)) is not None:
            return name
        if isinstance(value, types.BaseTuple):
            named = getattr(value, "instance_class", tuple).__name__, getattr(value, "fields", ())
            return named, [self._numba_type(item) for item in value.types]
        return self._definition(value.dispatcher if isinstance(value, types.Dispatcher) else value.instance_class)

    def _definition(self, value: Definition) -> str:
        if settled := _settled.get(value):
            return settled
        if value not in self.seen:
            self.seen[value] = f"recursion {len(self.seen)}", {value}
            outer, self.hangs_on = self.hangs_on, set()
            try:
                self.seen[value] = self._hash_afresh(value), self.hangs_on - {value}
            except IndescribableError:
                del self.seen[value]
                raise
            finally:
                self.hangs_on = outer
        digest, hangs_on = self.seen[value]
        self.hangs_on |= hangs_on
        if not hangs_on:  # our own code stays as it was imported
            _settled[value] = digest
        return digest

    def _hash_afresh(self, value: Definition) -> str:
        name = value.__module__, value.__qualname__
        if not isinstance(value, Dispatcher) and _is_covered_by_version(str(value.__module__)):
            return _hash(name)
        if not is_built_in(value):
            self.hangs_on.add(_USERS_CODE)
        if isinstance(value, Dispatcher):
            digest = _hash([name, self._function(value.py_func), sorted(value.targetoptions.items())])
            _recompile_if_outdated(value, digest)
            return digest
        if isinstance(value, enum.EnumType):
            return _hash([name, self.describe(tuple(value))])
        if isinstance(value, type):
            methods = _rule_methods(value)
            if not is_built_in(value):
                depend_on(lambda: _rule_methods(value) == methods)
            return _hash([name, getattr(value, "_fields", ()), self.describe(methods)])
        if not is_built_in(value):  # Numba may reach it through any extension, which we cannot follow
            raise IndescribableError(f"a fingerprint cannot describe the plain function {value.__qualname__}")
        if Path(value.__code__.co_filename) in _ENGINE_FILES:
            own = [self._read(held) for held in (value.__defaults__, *_enclosed(value).values())]
        else:
            own = self._function(value)
        return _hash([name, own, [self._read(typer) for typer in _typers(value)]])

    def _function(self, function: FunctionType) -> list:
        look: Any = operator.call if is_built_in(function) else watched
        code, *defaults = (look(getattr, function, part) for part in ("__code__", "__defaults__", "__kwdefaults__"))
        described = [_code_hash(code), *map(self._read, defaults)]
        for is_global, name, attributes in _paths_read(code):
            value = look(function.__globals__.get, name, _ABSENT) if is_global else look(_in_cell, function, name)
            if value is not _ABSENT:
                described.append((name, self._read(value, attributes, code)))
        return described

    def _read(self, value: Any, attributes: tuple[str, ...] = (), reader: CodeType | None = None) -> Any:
        """A value that code reads. Of a module, only the attributes that it asks for count."""
        if not isinstance(value, ModuleType):
            try:
                return self.describe(value)
            except IndescribableError:
                return _token(value)
        if _is_covered_by_version(value.__name__):
            return value.__name__
        if value.__name__.partition(".")[0] != "abm":
            self.hangs_on.add(_USERS_CODE)
        if attributes:
            return self._read(watched(getattr, value, attributes[0], None), attributes[1:], reader)
        # The module is kept in a variable, so the code may ask it for any name that it knows.
        names = [name for inner in _nested(reader) for name in inner.co_names] if reader else []
        found = [(name, watched(getattr, value, name, _ABSENT)) for name in names]
        return [(name, self._read(held)) for name, held in found if held is not _ABSENT] if reader else _token(value)


def _hash(description: Any) -> str:
    return hashlib.sha256(repr(description).encode()).hexdigest()[:32]


def _contents(array: np.ndarray | np.generic) -> tuple:
    return type(array).__name__, array.dtype, array.shape, array.strides, hashlib.sha256(array.tobytes()).hexdigest()


@functools.lru_cache(4096)
def _name_that_says_all(kind: types.Type) -> str | None:
    return None if isinstance(kind, types.BaseTuple | types.Dispatcher | types.EnumMember) else _hash(kind.name)


def _token(value: Any) -> str:
    """Stands for this very object, so that no other process trusts the code. Keeping it keeps its id from reuse."""
    return _tokens.setdefault(id(value), (uuid.uuid4().hex, value))[0]


def _recompile_if_outdated(dispatcher: Dispatcher, digest: str) -> None:
    """It is, if a notebook has changed a constant that it reads, and it may be if Numba's own cache holds it."""
    if dispatcher not in _compiled_from:
        _compiled_from[dispatcher] = "" if dispatcher.stats.cache_path else digest
    if _compiled_from[dispatcher] != digest:
        _compiled_from[dispatcher] = digest
        dispatcher._compiler._failed_cache.clear()
        dispatcher.recompile()


def _package(definition: Any) -> str:
    return str(getattr(definition, "__module__", None)).partition(".")[0]


@functools.cache
def _is_covered_by_version(module: str) -> bool:
    package = module.partition(".")[0]
    if package in sys.stdlib_module_names:  # unless it is a user's file of the same name
        file = getattr(sys.modules.get(package), "__file__", _STANDARD_LIBRARY)
        return package in _COVERED_BY_VERSION or file.startswith(_STANDARD_LIBRARY)
    return package in _COVERED_BY_VERSION


def _is_importable(value: Any) -> bool:
    return getattr(sys.modules.get(value.__module__), getattr(value, "__name__", ""), None) is value


def _is_rule(member: Any) -> bool:
    return callable(member) and "dispatcher" in getattr(member, "__dict__", ())


def _rule_methods(cls: type) -> tuple[tuple[str, Any], ...]:
    members = {name: member for base in reversed(cls.__mro__[:-1]) for name, member in vars(base).items()}
    bare = ((name, member.fget if type(member) is property else member) for name, member in members.items())
    return tuple((name, member) for name, member in bare if _is_rule(member))


def _typers(function: FunctionType) -> list[Any]:
    """What Numba was told to call when it meets this plain function in a rule."""
    templates = [each for key, kind in builtin_registry.globals if key is function for each in kind.templates]
    return [getattr(each, "_overload_func", None) or getattr(each, "generic", None) for each in templates]


def _enclosed(function: FunctionType) -> dict[str, Any]:
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return {name: cell.cell_contents for name, cell in cells}


def _in_cell(function: FunctionType, name: str) -> Any:
    return _enclosed(function).get(name, _ABSENT)


@functools.lru_cache(4096)
def _code_hash(code: CodeType) -> str:
    arguments = code.co_argcount, code.co_kwonlyargcount, code.co_flags
    names = code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
    lines = code.co_linetable  # counted from the function's first, for fault_lines.py
    return _hash([code.co_code, code.co_exceptiontable, lines, arguments, names, _Walk().describe(code.co_consts)])


@functools.lru_cache(4096)  # disassembling would be half the cost of making a small model
def _paths_read(code: CodeType) -> list[tuple[bool, str, tuple[str, ...]]]:
    """Each outer name that the code reads: whether it is a global, and the attributes that follow it at once."""
    paths: list[tuple[bool, str, list[str]]] = []
    attributes: list[str] = []
    for step in (step for inner in _nested(code) for step in dis.get_instructions(inner)):
        if step.opname == "LOAD_ATTR" and not step.is_jump_target:
            attributes.append(step.argval)
        elif step.opname != "EXTENDED_ARG" or step.is_jump_target:
            attributes = []
            if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
                paths.append((step.opname == "LOAD_GLOBAL", step.argval, attributes))
    return list(dict.fromkeys((is_global, name, tuple(attributes)) for is_global, name, attributes in paths))


def globals_read(function: FunctionType) -> dict[str, Any]:
    names = (name for is_global, name, _ in _paths_read(function.__code__) if is_global)
    return {name: function.__globals__[name] for name in names if name in function.__globals__}


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
