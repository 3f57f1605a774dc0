"""Stores the news of runs as it comes, for a sweep and for a single run."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from abm.experiments.job import Finished, News
from abm.experiments.measure import Measured
from abm.experiments.signals import regularly, uninterrupted
from abm.experiments.store import Store, run_keys
from abm.experiments.tables import POSITION, Tables, identified, joined, placed, tables_of

MOST_ROWS_HELD = 100_000
MOST_PARTS_AT_ONCE = 100
LONGEST_WAIT = 15  # seconds between writes


class Writer:
    """It writes from a thread of its own, so a finished run never waits for the next.

    `seeds` is by position, and `options` has a row for each of the `points`. `describe` gives experiment.json.
    """

    def __init__(
        self,
        results: Store,
        describe: Callable[[], dict[str, Any]],
        seeds: np.ndarray,
        options: dict[str, pa.Array] | None = None,
        points: int = 1,
    ) -> None:
        self.results, self._describe, self._identity = results, describe, (options or {}, points, seeds)
        self.lock = threading.RLock()  # for whoever changes what `describe` gives, too
        self._held: list[Finished] = []
        self._unfinished: dict[int, list[Tables]] = {}
        self._rows, self._unfinished_changed = 0, False
        self._described: dict[str, Any] | None = None
        self._failure: Exception | None = None
        self._started = self._written = time.monotonic()

    def recover(self, factors: list[str]) -> np.ndarray:
        """Make the folder ready to go on in. Returns the positions of the runs that it lacks."""
        positions, done = np.arange(len(self._identity[2])), self.results.recover(factors)
        if not len(done):
            return positions
        planned = identified(pa.table({POSITION: positions}), *self._identity)
        return positions[~np.isin(run_keys(planned, factors), done)]

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        try:
            with regularly(self._write_if_due):
                yield
        finally:
            self._write()

    def receive(self, news: News) -> None:
        with self.lock:
            if isinstance(news, Finished):
                self._held.append(news)
                self._rows += news.rows
                self._unfinished_changed |= self._unfinished.pop(news.positions[0], None) is not None
                if self._rows > MOST_ROWS_HELD or self._failure:
                    self._write()
            else:
                before = [] if news.is_first else self._unfinished.get(news.position, [])
                self._unfinished[news.position] = [*before, {"series": placed(news.rows, news.position)}]
                self._unfinished_changed = True

    def _write_if_due(self) -> None:
        # Ever less often, so that a long sweep does not leave a file for every second.
        if time.monotonic() - self._written > np.clip((self._written - self._started) / 50, 0.5, LONGEST_WAIT):
            self._write()

    def _write(self) -> None:
        with uninterrupted(), self.lock:
            if self._failure:
                raise self._failure
            try:
                if self._held:
                    self._write_finished()
                if self._unfinished_changed:
                    self._write_unfinished()
            except Exception as error:
                self._failure = error
                raise
            self._held, self._rows, self._unfinished_changed, self._written = [], 0, False, time.monotonic()

    def _write_finished(self) -> None:
        if (description := self._describe()) != self._described:  # first, so that it covers every stored run
            self.results.describe(description)
            self._described = description
        alone = {news.positions[0]: news.outcome for news in self._held if isinstance(news.outcome, Measured)}
        packs = [news.outcome for news in self._held if not isinstance(news.outcome, Measured)]
        held = joined([*packs, tables_of(alone)] if alone else packs)
        positions = {name: table[POSITION].to_numpy() for name, table in held.items()}
        # A part holds an unbroken stretch of runs, so that the parts in order give the rows in order. Scattered
        # runs, such as those of an added value, would make a file each: they go together, and `load` sorts them.
        breaks = np.flatnonzero(np.diff(positions["runs"]) > 1) + 1
        breaks = breaks if len(breaks) < MOST_PARTS_AT_ONCE else breaks[:0]
        for stretch in np.split(positions["runs"], breaks):
            part = {}
            for name, table in held.items():
                first, end = np.searchsorted(positions[name], [stretch[0], stretch[-1] + 1])
                if end > first:
                    part[name] = identified(table[first:end], *self._identity)
            self.results.add(stretch[0], part)

    def _write_unfinished(self) -> None:
        self._unfinished = {position: [joined(pieces)] for position, pieces in self._unfinished.items()}
        series = joined([whole for (whole,) in self._unfinished.values()]).get("series")
        self.results.set_unfinished(None if series is None else identified(series, *self._identity))
