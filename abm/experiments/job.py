"""What a worker is sent once, and what it does with each batch of runs."""

import contextlib
import dataclasses
import importlib.metadata
import pickle
import tempfile
import threading
import time
import traceback
import uuid
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np

from abm.errors import InputError
from abm.experiments.measure import Measured, measure, recorded_before
from abm.experiments.mesa_adapter import adapted, leaving_no_trace
from abm.experiments.record import keywords_for
from abm.experiments.tables import Tables, joined, tables_of, tables_of_pack
from abm.kit.packed import PackableModel

PATIENCE = 0.5  # seconds, after which a worker hands back what it has, however much of its batch is left
FEWEST_PACKED = 4  # a pack takes as long as about this many runs alone, however few of its lanes are used
_one_at_a_time = threading.Lock()  # runs seed Python's and NumPy's global generators


@dataclasses.dataclass
class Job:
    model: type
    settings: dict[str, Any]
    points: list[dict[str, Any]]
    ticks: int | None
    every: int | list[int] | None
    agents: bool | list[str]
    _packers: dict[int, Any] = dataclasses.field(default_factory=dict)  # by point; a few, since each takes milliseconds

    def perform(self, positions: np.ndarray, seeds: np.ndarray) -> tuple[Tables, float]:
        """The results of as many of these runs as there is time for, and the seconds they took."""
        with _one_at_a_time, leaving_no_trace():
            start, points = time.perf_counter(), positions % len(self.points)

            def enough() -> bool:
                return time.perf_counter() - start > PATIENCE

            blocks: list[Tables] = []
            alone = np.ones(len(positions), bool)
            if issubclass(self.model, PackableModel) and not self.agents:
                order = np.argsort(points, kind="stable")
                for same in np.split(order, np.flatnonzero(np.diff(points[order])) + 1):
                    if blocks and enough():
                        break
                    if len(same) < FEWEST_PACKED:
                        continue
                    if block := self._run_packed(points[same[0]], positions[same], seeds[same], enough):
                        blocks.append(block)
                        alone[same] = False
            results: dict[int, Measured] = {}
            for position, point, seed in zip(*(row[alone].tolist() for row in (positions, points, seeds)), strict=True):
                if (blocks or results) and enough():
                    break
                results[position] = self._run(point, seed)
            if results:
                blocks.append(tables_of(list(results), list(results.values())))
            return joined(blocks), time.perf_counter() - start

    def _build(self, point: int, seed: int) -> Any:
        return adapted(self.model)(rng=seed, **keywords_for(self.settings | self.points[point]))

    def _run_packed(self, point: int, positions: np.ndarray, seeds: np.ndarray, enough: Any) -> Tables | None:
        """None if they must run one at a time: also after a failure, so that only the runs at fault get the error."""
        with contextlib.suppress(Exception):
            model = self._packers.get(point) or self._build(point, 0)
            if model.can_pack():
                if len(self._packers) < 64:
                    self._packers[point] = model
                ticks = model.default_ticks if self.ticks is None else self.ticks
                stops = [*recorded_before(ticks, self.every), ticks]
                found = model.replicates(seeds, stops, enough)
                done = len(next(iter(found[0].values())))
                return tables_of_pack(positions[:done], stops, found, keep_series=bool(self.every))
        return None

    def _run(self, point: int, seed: int) -> Measured:
        try:
            return measure(self._build(point, seed), self.ticks, self.every, self.agents)
        except (Exception, SystemExit) as error:
            frame, text = traceback.extract_tb(error.__traceback__)[-1], f"{type(error).__name__}: {error}"
            place = f"{Path(frame.filename).name}, line {frame.lineno}"
            return Measured(error=text if place in text else f"{text} ({place})")


@dataclasses.dataclass
class Parcel:
    """A job for another process, with the user's code and input files inside, so that no disk need be shared."""

    name: str
    version: str
    job: bytes
    files: dict[Path, bytes]

    @classmethod
    def of(cls, job: Job, modules: Iterable[ModuleType], files: Iterable[Path]) -> "Parcel":
        with contextlib.ExitStack() as undo:
            for module in modules:
                if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                    cloudpickle.register_pickle_by_value(module)
                    undo.callback(cloudpickle.unregister_pickle_by_value, module)
            try:
                packed = cloudpickle.dumps(job)
            except (pickle.PicklingError, TypeError) as error:
                raise InputError(f"the model cannot be sent to other processes ({error}). Use 1.", "workers") from error
        return cls(uuid.uuid4().hex, _version(), packed, {path: path.read_bytes() for path in files})

    def perform(self, positions: np.ndarray, seeds: np.ndarray) -> tuple[Tables, float]:
        with _one_at_a_time:
            if self.name not in _opened:
                _opened.clear()
                _opened[self.name] = self._open()
            job, _ = _opened[self.name]
        return job.perform(positions, seeds)

    def _open(self) -> tuple[Job, Any]:
        if self.version != _version():
            raise InputError(f"a worker has learning-abm {_version()}, not {self.version}", "scheduler")
        job, copies = pickle.loads(self.job), {}
        scratch = tempfile.TemporaryDirectory(prefix="abm-") if self.files else None
        folders = list({path.parent for path in self.files})  # files that lay side by side still do
        for path, content in self.files.items() if scratch else ():
            copies[path] = Path(scratch.name, str(folders.index(path.parent)), path.name)  # type: ignore[union-attr]
            copies[path].parent.mkdir(exist_ok=True)
            copies[path].write_bytes(content)
        for options in (job.settings, *job.points):
            for name, value in options.items():
                if isinstance(value, str | Path) and Path(value) in copies:
                    options[name] = type(value)(copies[Path(value)])
        return job, scratch


_opened: dict[str, tuple[Job, Any]] = {}


def _version() -> str:
    return importlib.metadata.version("learning-abm")
