"""What results depend on beyond their settings: input files, code and libraries."""

import contextlib
import importlib.metadata
import platform
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from abm.errors import InputError
from abm.experiments.definitions import UNKNOWN, Definitions, leaves
from abm.experiments.reads import Reads, absolute, code_digest, digest_of, is_results
from abm.experiments.record import plain

DECISIVE = ("learning-abm", "mesa", "numba", "numpy")  # another version of one of these may give other numbers
_KINDS = {"inputs": ("the file", digest_of), "code": ("the code of", code_digest)}


def versions() -> dict[str, str]:
    libraries = (*DECISIVE, "networkx", "scipy", "pandas", "pyarrow")
    return {"python": platform.python_version()} | {name: importlib.metadata.version(name) for name in libraries}


class Sources:
    """The digests of the inputs and the code behind the runs in one results folder.

    A file goes by its path from the working folder if it lies there, and by its first name if it has moved since.
    """

    def __init__(self, model: type, options: Iterable[Any], folder: Path) -> None:
        self._here, self._folder = absolute("."), absolute(folder)
        self._outputs: set[str] = set()  # what the runs write, and the folders that hold it
        self._first_names: dict[str, str] = {}
        values = list(leaves(options))
        code = Definitions([model, *values])
        self.modules = list(code.modules.values())
        texts = dict.fromkeys(plain(value) for value in values if isinstance(value, str | Path))
        self.paths = {text: absolute(text) for text in texts if self._names_an_input(text)}
        self.digests: dict[str, dict[str, str]] = {
            "inputs": {self._name(path): found for path in self.paths.values() if (found := digest_of(path))},
            "code": code.digests | {self._name(path): found for path, found in code.files.items()},
        }
        # The file that each text in the design stands for.
        files = {getattr(module, "__given_as__", module.__name__): absolute(module.__file__) for module in self.modules}
        self.named = {text: self._name(path) for text, path in (self.paths | files).items()}

    def describe(self) -> dict[str, Any]:
        return {kind: dict(sorted(found.items())) for kind, found in (self.digests | {"named": self.named}).items()}

    def take(self, reads: Reads) -> None:
        """Add what a run has read and written. It is refused if an earlier run read something else there."""
        for name in map(self._name, reads.written):
            folders = [folder.as_posix() for folder in PurePosixPath(name).parents]
            self._outputs |= (written := {name, *folders, *(f"{folder}/" for folder in folders[:1])})
            for output in written:
                self.digests["inputs"].pop(output, None)
                self.digests["code"].pop(output, None)
        for kind, (noun, _) in _KINDS.items():
            for path, found in getattr(reads, kind).items():
                counts = (name := self._name(path)) not in self._outputs and not self._is_ours(path)
                counts &= path not in reads.fresh or name in self.digests[kind]
                if counts and self.digests[kind].setdefault(name, found) != found:
                    raise InputError(
                        f"{noun} {name} has changed since the sweep began. The runs from before that are kept. "
                        "Put it back and resume, or choose a new folder."
                    )

    def former_texts(self, old: dict[str, Any]) -> dict[str, str]:
        """For each file that the design names differently now, how it was named in the stored description."""
        before, now, was_named = (
            old["inputs"] | old["code"],
            self.digests["inputs"] | self.digests["code"],
            old.get("named", {}),
        )
        gone = {text: before.get(name) for text, name in was_named.items() if text not in self.named}
        former = {}
        for text, name in self.named.items():
            same = [earlier for earlier, found in gone.items() if found and found == now.get(name)]
            if text not in was_named and same:
                former[text] = same[0]
                del gone[same[0]]
        return former

    def changes(self, old: dict[str, Any], remote: bool) -> Iterator[str]:
        """How the sources differ from the stored ones. If there is no difference, these are taken over."""
        former, was_named = self.former_texts(old), old.get("named", {})
        pairs = ((was_named.get(former.get(text, text)), name) for text, name in self.named.items())
        moves = {was: name for was, name in pairs if was and was != name}
        for kind, (noun, digest_now) in _KINDS.items():
            now = self.digests[kind]
            newcomers = {found: name for name, found in now.items() if name not in old[kind]}
            stored = {name: found for name, found in old[kind].items() if name not in self._outputs}
            for name, was in stored.items():
                place = moves.get(name) or (name if name in now else _moved_along(name, moves))
                found = now.get(place) or digest_now(place)
                if found != was and name not in now and name not in moves and was in newcomers:
                    place, found = newcomers[was], was
                if was.startswith(UNKNOWN):
                    yield f"{noun} {name} may have changed, as {was.partition(': ')[2]}"
                elif found != was and not (remote and found is None and Path(name).is_absolute()):
                    yield f"{noun} {name} {'has changed' if found or kind == 'code' else 'is gone'}"
                elif place != name:
                    self._first_names[place] = name
            self.digests[kind] = {name: found for name, found in now.items() if name not in self._first_names} | stored
        self.named = {text: name for text, name in self.named.items() if text not in former} | was_named

    def _name(self, path: str) -> str:
        name = path.removeprefix(f"{self._here}/")
        return self._first_names.get(name, name)

    def _is_ours(self, path: str) -> bool:
        """The results, and the folders around them or around the working folder, fill up with no effect on a run."""
        path = path.removesuffix("/") + "/"
        return path.startswith(f"{self._folder}/") or any(
            f"{own}/".startswith(path) for own in (self._folder, self._here)
        )

    def _names_an_input(self, text: str) -> bool:
        with contextlib.suppress(OSError, ValueError):
            return Path(text).exists() and not self._is_ours(absolute(text)) and not is_results(Path(text))
        return False


def _moved_along(name: str, moves: dict[str, str]) -> str:
    """Where a file is now, if it was in or beside one that has moved, and has gone with it."""
    for was, now in moves.items():
        for source, target in ((Path(was), Path(now)), (Path(was).parent, Path(now).parent)):
            if Path(name).is_relative_to(source) and (place := target / Path(name).relative_to(source)).exists():
                return place.as_posix() + "/" * name.endswith("/")
    return name
