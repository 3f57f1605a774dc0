"""What a worker does with each batch of runs, and the news that it sends as it goes."""

import contextlib
import dataclasses
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from abm.experiments.measure import Measured, Plan, Recording, failure_of, recording_of
from abm.experiments.mesa_adapter import adapted
from abm.experiments.mesa_seeding import leaving_no_trace
from abm.experiments.reads import Reads, Watcher
from abm.experiments.record import keywords_for
from abm.experiments.signals import regularly
from abm.experiments.tables import Tables, tables_of, tables_of_pack
from abm.experiments.values import Row, table_of
from abm.kit.replicates import PackableModel

PATIENCE = 0.5  # seconds, after which a worker begins no more of its batch, so that others can share what is left
FEWEST_PACKED = 4  # a pack takes as long as about this many runs alone, however few of its lanes are used
one_at_a_time = threading.Lock()  # runs seed Python's and NumPy's global generators


class Finished(NamedTuple):
    """One run, or the runs of one setting that were packed in lanes."""

    positions: np.ndarray
    outcome: Measured | Tables
    seconds: float
    reads: Reads

    @property
    def error(self) -> str | None:
        return self.outcome.error if isinstance(self.outcome, Measured) else None

    @property
    def rows(self) -> int:
        if isinstance(self.outcome, Measured):
            return 1 + sum(map(len, self.outcome.tables.values()))
        return sum(map(len, self.outcome.values()))

    def tables(self) -> Tables:
        return tables_of({self.positions[0]: self.outcome}) if isinstance(self.outcome, Measured) else self.outcome


class UnderWay(NamedTuple):
    """More of the series of a run that has not ended."""

    position: int
    rows: pa.Table
    is_first: bool


type News = Finished | UnderWay
type Send = Callable[[News], None]


class SeriesSender:
    """Sends a run's series as it grows. It works from another thread, since one tick may take any time."""

    def __init__(self, send: Send) -> None:
        self._send, self._lock = send, threading.Lock()
        self.follow(0, None)

    def follow(self, position: int, recording: Recording | None) -> None:
        with self._lock:
            self._position, self._recording = position, recording
            self._series: list[Row] = []
            self._sent = 0

    def __call__(self) -> None:
        with self._lock:
            if self._recording and self._recording.series is not self._series:  # the run has begun, or begun again
                self._series, self._sent = self._recording.series, 0
            if rows := self._series[self._sent :]:
                self._send(UnderWay(self._position, table_of(rows, ["tick"]), is_first=not self._sent))
                self._sent += len(rows)


@dataclasses.dataclass
class Job:
    model: type
    settings: dict[str, Any]
    points: list[dict[str, Any]]
    plan: Plan

    def __post_init__(self) -> None:
        self.watcher = Watcher()
        self._packers: dict[int, Any] = {}  # by point; a few, since each takes milliseconds to build

    def build(self, point: int, seed: int) -> Any:
        return adapted(self.model)(rng=seed, **keywords_for(self.settings | self.points[point]))

    def packer(self, point: int, runs: int) -> Any:
        """A model that runs so many replicates of this point in lanes, or None if they must run one at a time.

        A pack has no agents and no tables to give.
        """
        if runs < FEWEST_PACKED or self.plan.agents or not issubclass(self.model, PackableModel):
            return None
        if point in self._packers:
            return self._packers[point]
        model = self.build(point, 0)
        packer = model if model.can_pack() and not model.tables() else None
        if len(self._packers) < 64:
            self._packers[point] = packer
        return packer

    def perform(self, positions: np.ndarray, seeds: np.ndarray, send: Send) -> float:
        """Do as many of these runs as there is time for, and send each as it ends. Returns the seconds taken."""
        with one_at_a_time, leaving_no_trace(), regularly(sender := SeriesSender(send)):
            start = time.perf_counter()

            def enough() -> bool:
                return time.perf_counter() - start > PATIENCE

            for news in self._runs(positions, seeds, sender, enough):
                send(news)
                if enough():
                    break
            return time.perf_counter() - start

    def _runs(self, positions: np.ndarray, seeds: np.ndarray, sender: SeriesSender, enough: Any) -> Iterator[Finished]:
        points, alone = positions % len(self.points), np.ones(len(positions), bool)
        order = np.argsort(points, kind="stable")
        for same in np.split(order, np.flatnonzero(np.diff(points[order])) + 1):
            if pack := self._run_packed(points[same[0]], positions[same], seeds[same], enough):
                alone[same] = False
                yield pack
        for position, point, seed in zip(*(row[alone].tolist() for row in (positions, points, seeds)), strict=True):
            yield self._run(position, point, seed, sender)

    def _run_packed(self, point: int, positions: np.ndarray, seeds: np.ndarray, enough: Any) -> Finished | None:
        """None if they must run one at a time: also after a failure, so that only the runs at fault get the error."""
        start = time.perf_counter()
        with contextlib.suppress(Exception), self.watcher.watching() as reads:
            if model := self.packer(point, len(seeds)):
                ticks, every = model.default_ticks if self.plan.ticks is None else self.plan.ticks, self.plan.every
                stops = [*self.plan.stops_before(ticks), ticks]
                found = model.replicates(seeds, stops, enough)
                done = positions[: len(next(iter(found[0].values())))]
                return Finished(
                    done, tables_of_pack(done, stops, found, bool(every)), time.perf_counter() - start, reads
                )
        return None

    def _run(self, position: int, point: int, seed: int, sender: SeriesSender) -> Finished:
        start, recording = time.perf_counter(), None
        with self.watcher.watching() as reads:
            try:
                recording = recording_of(self.build(point, seed), self.plan)
                sender.follow(position, recording)
                recording.advance(recording.ticks)
                measured = recording.finish()
            except (Exception, SystemExit) as error:
                measured = failure_of(error, recording)
                reads.inputs.clear()  # nothing is pooled with a failure, so a file that caused it may be mended
        sender.follow(position, None)
        return Finished(np.array([position]), measured, time.perf_counter() - start, reads)
