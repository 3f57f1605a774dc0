"""What a result depends on beyond its settings: input files, code and libraries. And whether a sweep may resume."""

import enum
import hashlib
import importlib.metadata
import platform
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import pydantic

from abm.engine.fingerprint import fingerprint, globals_read
from abm.errors import InputError
from abm.experiments.record import plain, text_of
from abm.registry import is_users

DECISIVE = ("learning-abm", "mesa", "numba", "numpy")  # another version of one of these may give other numbers
_BOOKKEEPING = ("__", "_abc_", "_datasets", "_scenario_defaults")  # what Python and Mesa keep on a class


def versions() -> dict[str, str]:
    libraries = (*DECISIVE, "networkx", "scipy", "pandas", "pyarrow")
    return {"python": platform.python_version()} | {name: importlib.metadata.version(name) for name in libraries}


def file_hashes(paths: Iterable[Path]) -> dict[str, str]:
    return {path.as_posix(): _hash(path.read_bytes()) for path in paths}


class Code:
    """Hashes, by name, of the code that some classes and functions stand on, and the user's modules among it."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self.hashes: dict[str, str] = {}
        self.modules: dict[str, ModuleType] = {}
        self._described: set[int] = set()
        self._seen: dict[int, Any] = {}
        for root in roots:
            self._follow(root, is_root=True)

    def _follow(self, value: Any, is_root: bool = False) -> None:
        value = getattr(value, "__wrapped__", value) if callable(value) and not isinstance(value, type) else value
        if isinstance(value, str | int | float | None) or id(value) in self._seen:
            return
        self._seen[id(value)] = value
        if isinstance(value, Mapping | list | tuple):
            for item in value.values() if isinstance(value, Mapping) else value:
                self._follow(item, is_root)
        elif isinstance(value, ModuleType):
            self._follow_module(value)
        elif isinstance(value, type | FunctionType):
            self._follow_definition(value, is_root)
        else:
            self._follow(type(value), is_root and isinstance(value, pydantic.BaseModel))

    def _follow_definition(self, value: Any, is_root: bool) -> None:
        module = sys.modules.get(value.__module__)
        file = getattr(module, "__file__", None)
        if value.__module__ == "__main__" or module is None:
            # A script's or a notebook's other lines, such as the call that asks for more runs, may change freely.
            self.hashes[f"{value.__module__}:{value.__qualname__}"] = _hash(repr(self._describe(value)).encode())
        elif is_users(module):
            self._follow(module)
        elif is_root and file:
            sources = sorted(Path(file).parent.glob("*.py"))
            self.hashes[module.__package__ or value.__module__] = _hash(b"".join(map(_source, sources)))
        for base in getattr(value, "__bases__", ()):
            self._follow(base, is_root and base.__module__.startswith("abm."))

    def _follow_module(self, module: ModuleType) -> None:
        if is_users(module):
            self.modules[module.__name__] = module
            loaded = vars(module).get("__source__")
            self.hashes[module.__name__] = _hash(
                loaded.replace(b"\r", b"") if loaded else _source(Path(str(module.__file__)))
            )
            for name, value in list(vars(module).items()):
                # A package gains its submodules as attributes whenever anything imports them.
                submodule = isinstance(value, ModuleType) and value.__name__.startswith(f"{module.__name__}.")
                if not name.startswith("__") and not submodule:
                    self._follow(value)

    def _describe(self, value: Any) -> Any:
        """Bytecode, and the data that it reads. Other definitions are followed, and get hashes of their own."""
        match value:
            case type():
                own = {k: v for k, v in vars(value).items() if not k.startswith(_BOOKKEEPING) or callable(v)}
                own = {k: v for k, v in own.items() if not k.startswith("__pydantic") and k != "model_config"}
                defaults = {name: field.default for name, field in getattr(value, "model_fields", {}).items()}
                return [base.__name__ for base in value.__bases__], self._data(own | defaults)
            case FunctionType():
                read = globals_read(value)
                cells = zip(value.__code__.co_freevars, value.__closure__ or (), strict=True)
                enclosed = {name: cell.cell_contents for name, cell in cells if name != "__class__"}
                return fingerprint(value.__code__), self._data(
                    [read, enclosed, value.__defaults__, value.__kwdefaults__]
                )
        return None

    def _data(self, value: Any) -> Any:
        if isinstance(value, property):
            value = value.fget, value.fset
        value = getattr(value, "__func__", None) or getattr(value, "func", value)
        if isinstance(value, Mapping):
            return [(str(key), self._data(item)) for key, item in value.items()]
        if isinstance(value, list | tuple):
            return [self._data(item) for item in value]
        if isinstance(value, ModuleType | CodeType) or callable(value):
            self._follow(value)
            function = getattr(value, "__wrapped__", value)
            lambda_code = isinstance(function, FunctionType) and function.__name__ == "<lambda>" and function.__code__
            return getattr(value, "__name__", None), lambda_code and fingerprint(lambda_code)
        if type(value).__module__ == "__main__" or is_users(sys.modules.get(type(value).__module__)):
            if id(value) in self._described:
                return None
            self._described.add(id(value))
            self._follow(type(value))
            return str(value) if isinstance(value, enum.Enum) else self._data(getattr(value, "__dict__", repr(value)))
        return type(value).__name__ if " at 0x" in str(value) else plain(value)


def check_resumable(old: dict[str, Any], new: dict[str, Any], folder: Path) -> None:
    """Only more runs, values and cases may be added: anything else would mix results that do not belong together."""
    if change := next(_changes(old, new), None):
        raise InputError(f"cannot resume the sweep in {folder}: {change}. Put it back, or choose a new folder.")


def _changes(old: dict[str, Any], new: dict[str, Any]) -> Any:
    def differences(before: dict, after: dict, names: Iterable[str], prefix: str = "") -> Any:
        for name in names:
            was, now = (text_of(side[name]) if side.get(name) is not None else "not set" for side in (before, after))
            if was != now:
                yield f"{prefix}{name} was {was}, and is now {now}"

    if old.get("kind") != "sweep":
        yield "it holds a single run"
    yield from differences(old, new, ("format", "model", "seed", "seeds", "ticks", "every", "agents"))
    yield from differences(old["versions"], new["versions"], DECISIVE, "the version of ")
    yield from differences(old["settings"], new["settings"], old["settings"] | new["settings"])
    if old["runs"] > new["runs"]:
        yield f"it has {old['runs']} runs of each setting, not {new['runs']}"
    if old["vary"].keys() != new["vary"].keys():
        yield f"it varies {', '.join(old['vary']) or 'nothing'}"
    for name, values in old["vary"].items():
        for value in sorted(set(map(text_of, values)) - set(map(text_of, new["vary"][name]))):
            yield f"the value {value} of {name} has been left out"
    if new["cases"] and not old["cases"]:
        yield "it has no cases"
    for label, options in old["cases"].items():
        if label not in new["cases"]:
            yield f"the case {label} has been left out"
        yield from differences(options, new["cases"][label], options | new["cases"][label], f"in case {label}, ")
    for kind, noun in (("inputs", "file"), ("code", "code of")):
        for name, digest in old[kind].items():
            if new[kind].get(name) != digest:
                yield f"the {noun} {name} has changed"


def _source(path: Path) -> bytes:
    return path.read_bytes().replace(b"\r", b"")


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
