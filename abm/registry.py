"""Finds models and learners by name. Any package can add its own through entry points."""

import ast
import functools
import importlib
import importlib.metadata
import importlib.util
import sys
import sysconfig
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from abm.errors import InputError, suggest

type Kind = Literal["model", "learner"]

_INSTALLED = tuple(Path(sysconfig.get_path(name)) for name in ("stdlib", "platstdlib", "purelib", "platlib"))


@functools.cache
def registered(kind: Kind) -> dict[str, importlib.metadata.EntryPoint]:
    return {entry.name: entry for entry in importlib.metadata.entry_points(group=f"abm.{kind}s")}


def summaries(kind: Kind) -> dict[str, str]:
    """Each name with the first line of its docstring, read from the source because importing it is slow."""
    found = {}
    for name, entry in sorted(registered(kind).items()):
        spec: Any = importlib.util.find_spec(entry.module)
        module = ast.parse(spec.loader.get_source(entry.module))
        classes = [node for node in module.body if isinstance(node, ast.ClassDef) and node.name == entry.attr]
        found[name] = (ast.get_docstring(classes[0] if classes else module) or "").partition("\n")[0]
    return found


def find[T](kind: Kind, name: str, base: type[T]) -> type[T]:
    """The subclass of `base` with a registered name, or named as `file.py:Name` or `package.module:Name`."""
    source, colon, attribute = name.rpartition(":")
    if colon:
        found = load(name)
    elif entry := registered(kind).get(name.lower()):
        found = entry.load()
    else:
        hint = f"Name the class too: {name}:Name" if name.endswith(".py") else suggest(name, sorted(registered(kind)))
        raise InputError(f"there is no {kind} {name!r}. {hint}")
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"{source or name} has no subclass of {base.__name__} called {attribute!r}")
    return found


def is_reference(value: Any) -> bool:
    """Does it name something in a Python file, or in a module that is in use? A node's name may hold a colon too."""
    source, _, attribute = value.rpartition(":") if isinstance(value, str) else ("", "", "")
    return attribute.isidentifier() and (source.endswith(".py") or source in sys.modules)


def load(reference: str) -> Any:
    """What `file.py:name` or `package.module:name` names."""
    source, _, attribute = reference.rpartition(":")
    module = _import(source)
    if not hasattr(module, attribute):
        raise InputError(f"{source} has nothing called {attribute!r}. {suggest(attribute, dir(module))}")
    return getattr(module, attribute)


def is_users(module: ModuleType | None) -> bool:
    """Is this a file of the user's own, rather than of an installed library?"""
    file = getattr(module, "__dict__", {}).get("__file__")
    if module is None or not file or module.__name__.partition(".")[0] in ("abm", "__main__"):
        return False
    return not is_installed(Path(file))


def is_installed(file: Path) -> bool:
    return "site-packages" in file.parts or any(map(file.is_relative_to, _INSTALLED))


def was_run_from_file(module: ModuleType) -> bool:
    return "__source__" in vars(module)


def name_of(kind: Kind, cls: type) -> str:
    """The name under which `find` gives this class."""
    for name, entry in registered(kind).items():
        if entry.attr == cls.__name__ and cls.__module__.startswith(entry.module):
            return name
    module = sys.modules.get(cls.__module__)
    return f"{getattr(module, '__given_as__', cls.__module__)}:{cls.__qualname__}"


def _import(source: str) -> ModuleType:
    try:
        return _run_file(Path(source).expanduser()) if source.endswith(".py") else importlib.import_module(source)
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == source]
        place, reason = f"{source}, line {lines[-1]}" if lines else source, f"{type(error).__name__}: {error}"
        if isinstance(error, SyntaxError) and error.filename:
            place, reason = f"{error.filename}, line {error.lineno}", f"{type(error).__name__}: {error.msg}"
        elif isinstance(error, InputError):
            if ", line " in error.reason:  # it knows a better place
                raise
            reason = str(error)
        raise InputError(f"cannot load {place}: {reason}") from error


def _run_file(path: Path) -> ModuleType:
    """The file as a module, run again whenever it has changed, or a neighbour that it imports has."""
    text, folder, name = path.read_bytes(), path.resolve().parent, path.stem
    # Its own name where that is free, so that pickles of its classes load wherever the file can be imported.
    while _origin(name) not in (None, str(path.resolve())):
        name += "_"
    before = vars(sys.modules[name]) if name in sys.modules else {}
    neighbours = before.get("__neighbours__", {})
    if before.get("__source__") == text and all(_text(module) == was for module, was in neighbours.items()):
        return sys.modules[name]
    for neighbour in neighbours:
        sys.modules.pop(neighbour.__name__, None)
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # as for a script
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(__file__=str(path.resolve()), __given_as__=str(path))
    known, writes_pyc, sys.dont_write_bytecode = set(sys.modules), sys.dont_write_bytecode, True
    try:  # not through .pyc files, which miss an edit within a second
        exec(compile(text, str(path), "exec"), vars(module))
    finally:
        sys.dont_write_bytecode = writes_pyc
        imported = [sys.modules[new] for new in sys.modules.keys() - known]
        vars(module)["__neighbours__"] = {new: _text(new) for new in imported if is_users(new)}
    vars(module)["__source__"] = text
    return module


def _text(module: ModuleType) -> bytes | None:
    return file.read_bytes() if (file := Path(str(module.__file__))).is_file() else None


def _origin(name: str) -> str | None:
    """The file that `import name` gives, if any."""
    if name in sys.modules:
        return getattr(sys.modules[name], "__file__", name)
    spec = importlib.util.find_spec(name) if name.isidentifier() else None
    return spec.origin if spec else None
