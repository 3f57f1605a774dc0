"""Observes which files a run reads, runs as code and writes, through Python's audit events."""

import contextlib
import functools
import hashlib
import importlib.util
import os
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import Any

from abm import registry

# What these read is their own business: caches, metadata, and source for error messages.
_MACHINERY = (
    "importlib._bootstrap",
    "importlib.metadata",
    "linecache",
    "numba.",
    "abm.engine",
    "abm.registry",
    __name__,
)
_OWN_FOLDERS = [
    Path(str(importlib.util.find_spec(name).origin)).parent  # type: ignore[union-attr]
    for name in ("abm", "abm.models", "abm.visualization")
]
_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_CLOCK_STEP = 10_000_000  # nanoseconds, by which the time on a file may lag


@dataclass
class Reads:
    """Digests by absolute path. A folder whose files were listed has a slash at its end."""

    inputs: dict[str, str] = field(default_factory=dict)
    code: dict[str, str] = field(default_factory=dict)
    written: set[str] = field(default_factory=set)
    fresh: set[str] = field(default_factory=set)  # inputs that changed during the run: it may have written them from C


class Watcher:
    """Watches one run after another. It hashes a file again only if the file has been touched."""

    def __init__(self, ignored: str | None = None) -> None:
        self._ignored = ("/proc/", "/sys/", *([absolute(ignored)] if ignored else []))
        self._code: dict[str, str] = {}  # a module stays loaded, so it counts for all later runs
        self._digests: dict[str, tuple[Any, str | None]] = {}

    @contextlib.contextmanager
    def watching(self) -> Iterator[Reads]:
        """What the block did is known once it has ended."""
        _listen()
        self._reads, self._began = Reads(), time.time_ns()
        self._seen: set[str] = set()
        self._changeable: dict[str, Any] = {}
        _watchers.append(self)
        try:
            yield self._reads
        finally:
            _watchers.remove(self)
            self._reads.written |= {path for path, before in self._changeable.items() if _state(path) != before}
            self._reads.code = dict(self._code)

    def hear(self, event: str, arguments: tuple, caller: FrameType) -> None:
        if event in ("exec", "import"):  # the second names a file only for a compiled extension
            file = getattr(arguments[0], "co_filename", None) if event == "exec" else arguments[1]
            if (path := self._users(file)) and (digest := code_digest(path)):
                self._code[path] = digest
        elif (path := self._users(arguments[0])) and _is_for_the_model(caller):
            flags = arguments[2] if event == "open" else os.O_RDWR
            if event in ("os.listdir", "os.scandir"):
                self._read(f"{path}/")
            elif event in ("os.mkdir", "os.remove") or flags & _WRITING:
                self._reads.written.add(path)
            elif event == "os.rename":
                self._reads.written |= {path, absolute(arguments[1])}
            else:
                self._read(path)
                if flags & os.O_RDWR:  # as databases are opened, often just to be read
                    self._changeable.setdefault(path, _state(path))

    def _users(self, file: Any) -> str | None:
        if isinstance(file, str | bytes | os.PathLike) and is_users_file(path := absolute(file)):
            return None if path.startswith(self._ignored) else path
        return None

    def _read(self, path: str) -> None:
        if path in self._seen or not (state := _state(path)):
            return
        self._seen.add(path)
        if self._began - _CLOCK_STEP < state[0] <= time.time_ns():
            self._reads.fresh.add(path)
        if path.endswith("/") or path in self._reads.fresh or self._digests.get(path, (None,))[0] != state:
            self._digests[path] = state, digest_of(path) if path.endswith("/") or Path(path).is_file() else None
        if digest := self._digests[path][1]:
            self._reads.inputs[path] = digest


def absolute(path: Any) -> str:
    """Links stay as they are, since one may be pointed at another file."""
    return os.path.abspath(os.fsdecode(path)).replace(os.sep, "/")  # noqa: PTH100


@functools.lru_cache(4096)
def is_users_file(path: str) -> bool:
    return not registry.is_installed(Path(path)) and not any(map(Path(path).is_relative_to, _OWN_FOLDERS))


def digest_of(name: str) -> str | None:
    """Of a file's content, of all the files in a folder, or, after a slash, of a folder's list of names."""
    path = Path(name)
    with contextlib.suppress(OSError):
        if name.endswith("/"):
            return digest(repr([entry.name for entry in _entries(path)]).encode())
        if path.is_dir():
            return digest(repr([(f.relative_to(path).as_posix(), digest_of(str(f))) for f in files_in(path)]).encode())
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def code_digest(name: str) -> str | None:
    with contextlib.suppress(OSError):
        return digest(Path(name).read_bytes().replace(b"\r", b""))
    return None


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def files_in(path: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """The file itself, or those in the folder at any depth."""
    if path.is_file():
        yield path
    elif path.is_dir() and (real := path.resolve()) not in above:  # a link may lead back up
        for entry in _entries(path):
            yield from files_in(entry, above | {real})


def is_results(path: Path) -> bool:
    return (path / "experiment.json").is_file() and (path / "runs").is_dir()


def _entries(folder: Path) -> list[Path]:
    """But for those that come and go by themselves."""
    return sorted(p for p in folder.iterdir() if not (p.name.startswith((".", "__pycache__")) or is_results(p)))


def _state(path: str) -> tuple[int, ...] | None:
    with contextlib.suppress(OSError):
        found = Path(path).stat()
        return found.st_mtime_ns, found.st_ctime_ns, found.st_size, found.st_ino
    return None


def _is_for_the_model(frame: FrameType | None) -> bool:
    """Going up the calls, does the user's code or the run itself come before any machinery?"""
    while frame:
        module, file = str(frame.f_globals.get("__name__")), frame.f_code.co_filename
        if module.startswith(_MACHINERY) or module == "abm.experiments.store":
            return False
        if module.startswith(("abm.experiments", "abm.cli")) or (
            not file.startswith("<frozen") and is_users_file(file)
        ):
            return True
        frame = frame.f_back
    return False


_watchers: list[Watcher] = []
_EVENTS = frozenset(
    ["open", "os.listdir", "os.scandir", "os.mkdir", "os.remove", "os.rename", "sqlite3.connect", "exec", "import"]
)


def _hook(event: str, arguments: tuple) -> None:
    if event in _EVENTS and _watchers:
        with contextlib.suppress(OSError, ValueError):  # a bad path is for its user to trip over
            for watcher in list(_watchers):
                watcher.hear(event, arguments, sys._getframe(1))


@functools.cache
def _listen() -> None:
    sys.addaudithook(_hook)  # for good: Python cannot remove one
