"""Shares runs out in batches, and sees that each is done once, whatever happens to the workers."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import NamedTuple

import numpy as np

from abm.experiments.job import Task
from abm.experiments.measure import Measured
from abm.experiments.pools import Pool

BATCH_SECONDS = 0.2  # long enough to hide the messages, short enough that Ctrl-C loses little
LARGEST_BATCH = 1000
SUSPECT, GUILTY = 2, 4  # after so many crashes a batch runs with no other, and a single run is given up


class Batch(NamedTuple):
    positions: np.ndarray
    crashes: int = 0


def dispatch(pool: Pool, todo: np.ndarray, task: Callable[[int], Task]) -> Iterator[dict[int, Measured]]:
    """Yields results by position as they come in, and an empty dict now and then while none do."""
    again: deque[Batch] = deque()
    under_way: dict[Future, Batch] = {}
    size = 1
    while len(todo) or again or under_way:
        while (again or len(todo)) and len(under_way) < (capacity := pool.capacity()):
            if under_way and any(batch.crashes >= SUSPECT for batch in (*under_way.values(), *list(again)[:1])):
                break
            if again:
                batch = again.popleft()
            else:
                count = max(min(size, len(todo) // capacity), 1)  # smaller toward the end, so that all finish together
                batch, todo = Batch(todo[:count]), todo[count:]
            under_way[pool.submit([task(position) for position in batch.positions.tolist()])] = batch

        finished: dict[int, Measured] = {}
        for future in wait(under_way, timeout=0.25, return_when=FIRST_COMPLETED).done:
            positions, crashes = under_way.pop(future)
            try:
                results, seconds = future.result()
            except pool.crashes:
                if len(positions) == 1 and crashes + 1 >= GUILTY:
                    finished[int(positions[0])] = Measured(error="the run killed its worker, time after time")
                else:  # halving finds the run that is to blame, if one is
                    halves = np.array_split(positions, min(len(positions), 2))
                    again.extend(Batch(half, crashes + 1) for half in halves)
                continue
            finished |= zip(positions.tolist(), results, strict=False)
            size = int(np.clip(BATCH_SECONDS * len(results) / max(seconds, 1e-6), 1, LARGEST_BATCH))
            left = positions[len(results) :]
            again.extend(Batch(left[start : start + size], crashes) for start in range(0, len(left), size))
        yield finished
