"""Where batches run: in this process, in local worker processes, or on a Dask cluster."""

import gc
import os
import signal
import threading
import time
import warnings
from concurrent.futures import Future
from typing import Any

import loky
import numpy as np
import psutil

from abm.errors import InputError
from abm.experiments.job import Job, Parcel

# loky replaces a worker that has grown by 300 MB, and suspects a leak. Compiling a few models is enough for that.
warnings.filterwarnings("ignore", "A worker was restarted", module="loky")


class Pool:
    """This process alone. The others have the same methods."""

    crashes: tuple[type[BaseException], ...] = ()  # what a future raises when its worker has died

    def __init__(self, job: Job) -> None:
        self.job, self._threshold = job, gc.get_threshold()
        _tune_garbage_collection()

    def capacity(self) -> int:
        """How many batches to have under way."""
        return 1

    def submit(self, positions: np.ndarray, seeds: np.ndarray) -> Future:
        future: Future = Future()
        future.set_result(self.job.perform(positions, seeds))
        return future

    def close(self) -> None:
        gc.unfreeze()
        gc.set_threshold(*self._threshold)


class LocalPool(Pool):
    """loky starts fresh interpreters on every system, and does not run the user's script again in them."""

    crashes = (loky.process_executor.BrokenProcessPool,)

    def __init__(self, parcel: Parcel, workers: int) -> None:
        self.parcel, self.workers = parcel, workers
        self._start()

    def _start(self) -> None:
        self.executor = loky.ProcessPoolExecutor(
            self.workers, initializer=_settle_in, initargs=(self.parcel, os.getpid())
        )

    def capacity(self) -> int:
        return 2 * self.workers  # so that the next batch is always waiting

    def submit(self, positions: np.ndarray, seeds: np.ndarray) -> Future:
        try:
            return self.executor.submit(_perform, positions, seeds)
        except self.crashes:
            self.close()
            self._start()
            return self.executor.submit(_perform, positions, seeds)

    def close(self) -> None:
        self.executor.shutdown(kill_workers=True)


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
        self._counted = -float("inf"), 0

    def capacity(self) -> int:
        if time.monotonic() - self._counted[0] > 2:  # a queueing system starts and ends workers as it sees fit
            self._counted = time.monotonic(), len(self.client.nthreads())
        return 2 * max(self._counted[1], 1)

    def submit(self, positions: np.ndarray, seeds: np.ndarray) -> Future:
        return self.executor.submit(_perform_remotely, self.parcel, positions, seeds)

    def close(self) -> None:
        self.executor.shutdown(wait=False)
        if not self.borrowed:
            self.client.close()


def _perform_remotely(parcel: list[Parcel], positions: np.ndarray, seeds: np.ndarray) -> Any:
    return parcel[0].perform(positions, seeds)


_parcel: Parcel


def _settle_in(parcel: Parcel, parent: int) -> None:
    global _parcel
    _parcel = parcel
    become_worker(parent)


def become_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a terminal sends Ctrl-C to all; the parent decides
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    _tune_garbage_collection()


def _tune_garbage_collection() -> None:
    """Every finished Mesa model is cyclic garbage. Collect it often, without searching the libraries each time."""
    gc.freeze()
    gc.set_threshold(700)  # Python's own; the command line raises it for its imports


def _die_with(parent: int) -> None:
    try:
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    finally:
        os._exit(1)


def _perform(positions: np.ndarray, seeds: np.ndarray) -> Any:
    return _parcel.perform(positions, seeds)
