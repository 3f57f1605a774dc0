"""Where batches run: in this process, in local worker processes, or on a Dask cluster."""

import contextlib
import gc
import os
import pickle
import shutil
import signal
import tempfile
import threading
import time
import uuid
import warnings
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import IO, Any

import loky
import numpy as np
import psutil

from abm.errors import InputError
from abm.experiments.job import Job, News, Send
from abm.experiments.parcel import Parcel
from abm.experiments.signals import regularly

# loky replaces a worker that has grown by 300 MB, and suspects a leak. Compiling a few models is enough for that.
warnings.filterwarnings("ignore", "A worker was restarted", module="loky")


class Pool:
    """This process alone. The others have the same methods."""

    crashes: tuple[type[BaseException], ...] = ()  # what a future raises when its worker has died
    listener: Send

    def __init__(self, job: Job) -> None:
        self.job, self._threshold = job, gc.get_threshold()
        _tune_garbage_collection()

    def capacity(self) -> int:
        """How many batches to have under way."""
        return 1

    def submit(self, positions: np.ndarray, seeds: np.ndarray) -> Future:
        future: Future = Future()
        future.set_result(self.job.perform(positions, seeds, self.listener))
        return future

    def deliver(self) -> None:
        """Hand the listener all news that has arrived. That of a batch which has ended is complete."""

    def close(self) -> None:
        gc.unfreeze()
        gc.set_threshold(*self._threshold)


class LocalPool(Pool):
    """loky starts fresh interpreters on every system, and does not run the user's script again in them.

    A batch's news goes through a file. Unlike a shared pipe, that is still readable if its writer is killed.
    """

    crashes = (loky.process_executor.BrokenProcessPool,)

    def __init__(self, parcel: Parcel, workers: int) -> None:
        self.parcel, self.workers = parcel, workers
        self._folder = tempfile.mkdtemp(prefix="abm-news-")
        self._news: dict[Future, IO[bytes]] = {}
        self._start()

    def _start(self) -> None:
        self.executor = loky.ProcessPoolExecutor(
            self.workers, initializer=_settle_in, initargs=(self.parcel, os.getpid(), self._folder)
        )

    def capacity(self) -> int:
        return 2 * self.workers  # so that the next batch is always waiting

    def submit(self, positions: np.ndarray, seeds: np.ndarray) -> Future:
        (path := Path(self._folder, uuid.uuid4().hex)).touch()
        try:
            future = self.executor.submit(_perform, positions, seeds, path)
        except self.crashes:
            self.executor.shutdown(kill_workers=True)
            self._start()
            future = self.executor.submit(_perform, positions, seeds, path)
        self._news[future] = path.open("rb")
        return future

    def deliver(self) -> None:
        for future, file in list(self._news.items()):
            has_ended = future.done()
            for news in _whole_records(file):
                self.listener(news)
            if has_ended:
                self._news.pop(future).close()
                with contextlib.suppress(PermissionError):  # on Windows, while a dying worker has it open
                    Path(file.name).unlink()

    def close(self) -> None:
        self.executor.shutdown(kill_workers=True)
        for file in self._news.values():
            file.close()
        shutil.rmtree(self._folder, ignore_errors=True)


class DaskPool(Pool):
    def __init__(self, parcel: Parcel, scheduler: Any) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError("this needs Dask: pip install 'learning-abm[dask]'", "scheduler") from None
        self.crashes = (distributed.KilledWorker,)
        self.borrowed = isinstance(scheduler, distributed.Client)
        try:
            self.client = (
                scheduler if self.borrowed else distributed.Client(scheduler, timeout=10, set_as_default=False)
            )
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {scheduler}: {error}", "scheduler") from error
        # As a task's result, the parcel reaches each worker once, and is made again if the one that holds it dies.
        self.parcel = self.client.submit(list, (parcel,), key=f"abm-parcel-{parcel.name}")
        self.executor = self.client.get_executor(pure=False)
        self._news = distributed.Queue(f"abm-news-{parcel.name}", self.client)
        self._counted = -float("inf"), 0

    def capacity(self) -> int:
        if time.monotonic() - self._counted[0] > 2:  # a queueing system starts and ends workers as it sees fit
            self._counted = time.monotonic(), len(self.client.nthreads())
        return 2 * max(self._counted[1], 1)

    def submit(self, positions: np.ndarray, seeds: np.ndarray) -> Future:
        return self.executor.submit(_perform_remotely, self.parcel, positions, seeds, self._news.name)

    def deliver(self) -> None:
        for bundle in self._news.get(batch=True):
            for news in pickle.loads(bundle):
                self.listener(news)

    def close(self) -> None:
        self.executor.shutdown(wait=False)
        self._news.close()
        if not self.borrowed:
            self.client.close()


def _perform_remotely(parcel: list[Parcel], positions: np.ndarray, seeds: np.ndarray, queue_name: str) -> float:
    """News goes in bundles, since the scheduler could not take a message for each short run."""
    import distributed

    queue = distributed.Queue(queue_name, distributed.get_client())
    waiting: deque[News] = deque()

    def post() -> None:
        if bundle := [waiting.popleft() for _ in range(len(waiting))]:
            queue.put(pickle.dumps(bundle))

    with contextlib.closing(queue), regularly(post):
        return parcel[0].perform(positions, seeds, waiting.append)


_parcel: Parcel


def _settle_in(parcel: Parcel, parent: int, scratch: str) -> None:
    global _parcel
    _parcel = parcel
    become_worker(parent, scratch)


def become_worker(parent: int, scratch: str | None = None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a terminal sends Ctrl-C to all; the parent decides
    threading.Thread(target=_die_with, args=(parent, scratch), daemon=True).start()
    _tune_garbage_collection()


def _tune_garbage_collection() -> None:
    """Every finished Mesa model is cyclic garbage. Collect it often, without searching the libraries each time."""
    gc.freeze()
    gc.set_threshold(700)  # Python's own; the command line raises it for its imports


def _die_with(parent: int, scratch: str | None) -> None:
    try:
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    finally:
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)


def _perform(positions: np.ndarray, seeds: np.ndarray, path: Path) -> float:
    with path.open("ab") as file:

        def send(news: News) -> None:
            record = pickle.dumps(news)
            file.write(len(record).to_bytes(8) + record)
            file.flush()

        return _parcel.perform(positions, seeds, send)


def _whole_records(file: IO[bytes]) -> Iterator[News]:
    """Those written so far. The file's position stays before one that is still being written."""
    end = os.fstat(file.fileno()).st_size
    while (start := file.tell()) + 8 <= end:
        if start + 8 + (size := int.from_bytes(file.read(8))) > end:
            file.seek(start)
            return
        yield pickle.loads(file.read(size))
