"""A job for another process, with the user's code and input files inside, so that no disk need be shared."""

import contextlib
import dataclasses
import importlib.metadata
import io
import pickle
import tempfile
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePath
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np

from abm.errors import InputError
from abm.experiments.job import Job, Send, one_at_a_time
from abm.experiments.reads import Watcher, files_in
from abm.experiments.record import plain


@dataclasses.dataclass
class Parcel:
    name: str
    version: str
    job: bytes
    files: dict[str, bytes]  # by their place in the worker's scratch folder
    places: dict[str, str]  # that place, for each text that names a file or a folder

    @classmethod
    def of(
        cls, job: Job, modules: Iterable[ModuleType], named: Mapping[str, str] = {}, read: Iterable[str] = ()
    ) -> "Parcel":
        """`named` has the path for each text that names one, and `read` those that building the model has read.

        A bare word may name a file by chance, and a folder may be for output. So these travel only if they were read.
        """
        with contextlib.ExitStack() as undo:
            for module in modules:
                if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                    cloudpickle.register_pickle_by_value(module)
                    undo.callback(cloudpickle.unregister_pickle_by_value, module)
            try:
                _Pickler(packed := io.BytesIO()).dump((job.model, job.settings, job.points, job.plan))
            except (pickle.PicklingError, TypeError) as error:
                raise InputError(f"the model cannot be sent to other processes ({error}). Use 1.", "workers") from error
        seen = [Path(name) for name in read]
        paths = {
            text: path
            for text, name in named.items()
            if ((path := Path(name)).suffix and path.is_file()) or any(file.is_relative_to(path) for file in seen)
        }
        folders = list(dict.fromkeys(path.parent for path in paths.values()))  # what lay side by side still does

        def place(file: Path, beside: Path) -> str:
            return f"{folders.index(beside.parent)}/{file.relative_to(beside.parent).as_posix()}"

        siblings = [file for file in seen if file.parent in folders and file.is_file()]
        files = {
            place(file, path): file.read_bytes() for path in [*paths.values(), *siblings] for file in files_in(path)
        }
        places = {text: place(path, path) for text, path in paths.items()}
        return cls(uuid.uuid4().hex, _version(), packed.getvalue(), files, places)

    def perform(self, positions: np.ndarray, seeds: np.ndarray, send: Send) -> float:
        with one_at_a_time:
            if self.name not in _opened:
                _opened.clear()
                _opened[self.name] = self._open()
            job, _ = _opened[self.name]
        return job.perform(positions, seeds, send)

    def _open(self) -> tuple[Job, Any]:
        if self.version != _version():
            raise InputError(f"a worker has learning-abm {_version()}, not {self.version}", "scheduler")
        scratch = tempfile.TemporaryDirectory(prefix="abm-") if self.places else None
        folder = scratch.name if scratch else ""
        for place, content in self.files.items():
            Path(folder, place).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, place).write_bytes(content)

        def localised(value: Any) -> Any:
            if type(value) in (list, tuple):
                return type(value)(map(localised, value))
            if type(value) is dict:
                return {key: localised(item) for key, item in value.items()}
            if isinstance(value, str | Path) and (text := plain(value)) in self.places:
                return type(value)(f"{folder}/{self.places[text]}" + "/" * text.endswith("/"))
            return value

        with (watcher := Watcher(ignored=folder)).watching():  # it may import the user's modules
            model, settings, points, plan = pickle.loads(self.job)
        job = Job(model, localised(settings), localised(points), plan)
        job.watcher = watcher
        return job, scratch


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """A Windows path cannot be made on Linux, nor the reverse, so a path travels as text."""
        if isinstance(value, PurePath):
            return Path, (value.as_posix(),)
        return super().reducer_override(value)


_opened: dict[str, tuple[Job, Any]] = {}


def _version() -> str:
    return importlib.metadata.version("learning-abm")
