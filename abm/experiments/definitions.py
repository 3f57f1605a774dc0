"""Finds the code that a model and its options stand on before they run: the user's files, and what has no file."""

import ast
import contextlib
import copyreg
import enum
import functools
import importlib.util
import sys
import uuid
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import FunctionType, MethodType, ModuleType
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from abm.engine.fingerprint import IndescribableError, fingerprint, globals_read
from abm.experiments.reads import absolute, code_digest, digest
from abm.experiments.record import plain
from abm.params import Params
from abm.registry import is_users

UNKNOWN = "unknown"  # starts the digest of what cannot be described, which equals no other
_BOOKKEEPING = ("_abc_", "_datasets", "__annotate", "__pydantic", "model_config")  # what libraries keep on a class
_DATA = (str, bytes, int, float, type(None), Path, np.generic, np.ndarray, nx.Graph, pd.DataFrame, pd.Series)


class Definitions:
    """In a script or a notebook only the definitions in use count, so that the call for more runs may change."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self.digests: dict[str, str] = {}  # of installed packages, and of definitions with no file
        self.files: dict[str, str] = {}  # the digests of the user's modules, by absolute path
        self.modules: dict[str, ModuleType] = {}
        self._described: dict[int, tuple[Any, Any]] = {}
        for root in leaves(roots):
            if not isinstance(root, _DATA):
                self._add_root(type(root) if isinstance(root, Params) else root)

    def _add_root(self, root: Any) -> None:
        if id(root) in self._described:
            return
        if isinstance(root, type) or hasattr(root, "__wrapped__"):
            self._describe(root)
        else:  # experiment.json holds only its name or its text, which may not say all
            self._add(
                f"the option {getattr(root, '__name__', type(root).__name__)}", lambda: self._describe(root), True
            )
        for cls in getattr(root, "__mro__", ()):
            module = sys.modules.get(cls.__module__)
            if (cls is root or cls.__module__.startswith("abm.")) and _has_file(module) and not is_users(module):
                sources = sorted(Path(str(module.__file__)).parent.glob("*.py"))  # type: ignore[union-attr]
                self.digests[module.__package__ or cls.__module__] = _digest_of_files(sources)  # type: ignore[union-attr]

    def _add(self, name: str, describe: Any, is_anonymous: bool = False) -> None:
        try:
            found = fingerprint(describe())
        except (IndescribableError, RecursionError) as error:
            self.digests[name] = f"{UNKNOWN} {uuid.uuid4().hex}: {error}"
        else:
            self.digests[f"{name} ({found[:8]})" if is_anonymous else name] = found

    def _add_module(self, module: Any) -> None:
        if is_users(module) and module.__name__ not in self.modules:
            self.modules[module.__name__], file = module, absolute(module.__file__)
            source = vars(module).get("__source__")  # as it was when it was run
            self.files[file] = digest(source.replace(b"\r", b"")) if source else str(code_digest(file))
            for name in _imports(module):
                self._add_module(sys.modules.get(name))  # one that is not loaded yet will be seen when it is

    def _describe(self, value: Any) -> Any:
        """The value as data that the engine's fingerprint takes."""
        if type(value) in (str, int, float, bool, type(None)):
            return value
        if id(value) not in self._described:
            self._described[id(value)] = value, "itself"
            self._described[id(value)] = value, self._describe_afresh(value)
        return self._described[id(value)][1]

    def _describe_afresh(self, value: Any) -> Any:
        match value:
            case ModuleType():
                self._add_module(value)
                return value.__name__
            case type() | FunctionType():
                return self._definition(value)
            case enum.Enum():
                return self._describe((type(value), value.name, value.value))
            case list() | tuple():
                return [self._describe(item) for item in (type(value), *value)]
            case set() | frozenset():
                return sorted(fingerprint(self._describe(item)) for item in value)
            case Mapping():
                return self._describe(list(value.items()))
            case property():
                return self._describe((value.fget, value.fset))
            case functools.cached_property():
                return self._describe(value.func)
            case MethodType():
                return self._describe((value.__func__, value.__self__))
            case Path():
                return value.name  # what it holds is seen when it is read
            case nx.Graph() | pd.DataFrame() | pd.Series():
                return plain(value)
            case _ if hasattr(value, "__wrapped__"):  # a rule, a static or class method, or a cached function
                return self._describe(value.__wrapped__)
        with contextlib.suppress(IndescribableError):
            return fingerprint(value)
        library = sys.modules.get(type(value).__module__)
        shared = vars(library) if _has_file(library) and not is_users(library) else {}
        if names := [name for name, held in shared.items() if held is value]:  # such as a global generator
            return type(value).__module__, names[0]
        try:  # any other object is what pickle would make it from
            parts = copyreg.dispatch_table.get(type(value), lambda held: held.__reduce_ex__(4))(value)
        except Exception as error:
            raise IndescribableError(f"it reads a {type(value).__name__}, whose changes cannot be seen") from error
        return self._describe([list(part) if isinstance(part, Iterator) else part for part in parts])

    def _definition(self, value: Any) -> Any:
        home = value.__globals__.get("__name__") if isinstance(value, FunctionType) else value.__module__
        module, name = sys.modules.get(str(home)), f"{home}:{value.__qualname__}"
        bases = self._describe(list(getattr(value, "__bases__", ())))
        if _has_file(module) or home in sys.builtin_module_names:
            self._add_module(module)
            made_to_order = isinstance(value, FunctionType) and is_users(module)
            return value.__qualname__, self._describe(_held(value) if made_to_order else vars(value).get("__wrapped__"))
        if "<" in name:  # a lambda or a closure, which others may share its name with
            return self._content(value)
        self._add(name, lambda: (bases, self._content(value)))
        return name

    def _content(self, value: Any) -> Any:
        if isinstance(value, FunctionType):
            return fingerprint(value.__code__), self._describe([globals_read(value), _held(value)])
        members = {
            name: member
            for name, member in vars(value).items()
            if not name.startswith(_BOOKKEEPING) and (callable(member) or not name.startswith("__"))
        }
        defaults = [
            (n, field.default, field.default_factory) for n, field in getattr(value, "model_fields", {}).items()
        ]
        return self._describe([members, defaults])


def leaves(values: Iterable[Any]) -> Iterator[Any]:
    """The values, with lists and dicts taken apart."""
    for value in values:
        if isinstance(value, Mapping | list | tuple | set | frozenset):
            yield from leaves(value.values() if isinstance(value, Mapping) else value)
        else:
            yield value


def _digest_of_files(paths: Iterable[Path]) -> str:
    return digest(repr([code_digest(str(path)) for path in paths]).encode())


def _has_file(module: Any) -> bool:
    return getattr(module, "__name__", "__main__") != "__main__" and bool(getattr(module, "__file__", None))


def _held(function: FunctionType) -> list:
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    enclosed = {name: cell.cell_contents for name, cell in cells if name != "__class__"}
    return [enclosed, function.__defaults__, function.__kwdefaults__]


def _imports(module: ModuleType) -> Iterator[str]:
    """All that its import statements may load, wherever in the file they stand."""
    with contextlib.suppress(OSError, SyntaxError, ValueError, ImportError):  # it may be a compiled extension
        for node in ast.walk(ast.parse(Path(str(module.__file__)).read_bytes())):
            if isinstance(node, ast.Import):
                names = [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                source = importlib.util.resolve_name("." * node.level + (node.module or ""), module.__package__)
                names = [f"{source}.{alias.name}" for alias in node.names]
            else:
                continue
            for parts in (name.split(".") for name in names):
                yield from (".".join(parts[:end]) for end in range(1, len(parts) + 1))
