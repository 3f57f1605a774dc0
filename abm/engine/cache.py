"""The compile cache: one file of machine code per fingerprint, in the user's cache folder."""

import contextlib
import functools
import io
import logging
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.environment import Environment
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from abm.engine.fingerprint import fingerprint

_loaded: dict[str, CompileResult] = {}


def cache_folder() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()) / "learning-abm"


@global_compiler_lock
def entry_point(function: Any, signature: tuple, options: dict[str, Any], sources: str) -> Callable[..., Any]:
    """`function` compiled for `signature`, from memory, the disk or the compiler. `sources` is its fingerprint."""
    if sources not in _loaded:
        name = f"{function.__name__}_{fingerprint(sources, _machine())}"
        path = cache_folder() / f"{name}.bin"
        _loaded[sources] = _load(path) or _save(path, _compile(function, name, signature, options))
    return _loaded[sources].entry_point


def _machine() -> tuple:
    cpu = cpu_target.target_context.codegen().magic_tuple()
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    return cpu, versions, numba.config.BOUNDSCHECK, repr(numba.config.OPT)


def _compile(function: Any, name: str, signature: tuple, options: dict[str, Any]) -> CompileResult:
    _announce()
    # Symbols are shared by the whole process: under one name, two cached versions of a rule would collide.
    renamed = FunctionType(function.__code__, function.__globals__, name, function.__defaults__, function.__closure__)
    renamed.__qualname__ = name
    return numba.njit(signature, no_cfunc_wrapper=True, **options)(renamed).overloads[signature]


@functools.cache
def _announce() -> None:
    logging.getLogger("abm").warning("Compiling, which takes some seconds the first time only...")


class _Writer(pickle.Pickler):
    """Leaves out Numba's types. Calling needs none, and they refer to classes that may not be importable."""

    def persistent_id(self, value: Any) -> str | None:
        return "type" if isinstance(value, numba.types.Type) else None

    def reducer_override(self, value: Any) -> Any:
        """Nor does it need the module that a rule came from, which a worker on another machine will not have."""
        if isinstance(value, Environment):
            rebuild, (_, *rest) = value.__reduce__()
            return rebuild, (__name__, *rest)
        return NotImplemented


class _Reader(pickle.Unpickler):
    def persistent_load(self, _: str) -> None:
        return None


def _load(path: Path) -> CompileResult | None:
    try:
        parts = _Reader(io.BytesIO(path.read_bytes())).load()
    except (OSError, EOFError, pickle.UnpicklingError):
        return None
    rtsys.initialize(cpu_target.target_context)
    return CompileResult._rebuild(cpu_target.target_context, *parts)


def _save(path: Path, result: CompileResult) -> CompileResult:
    if result.library.has_dynamic_globals:  # it holds addresses that only this process can use
        return result
    draft = path.with_name(f".{uuid.uuid4().hex}")
    with contextlib.suppress(OSError):  # with nowhere to write, each process compiles for itself
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            _Writer(file).dump(result._reduce())
        draft.replace(path)  # another process sees the whole file or none
    return result
