"""Shares runs out in batches, and sees that each is done once, whatever happens to the workers."""

import math
from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import NamedTuple

import numpy as np

from abm.experiments.job import Finished, News, Send
from abm.experiments.measure import Measured
from abm.experiments.pools import Pool
from abm.experiments.reads import Reads
from abm.experiments.signals import BEAT, uninterrupted

BATCH_SECONDS = 0.2  # long enough to hide the messages
MOST_ROWS = 50_000  # in what a batch brings back
SUSPECT, GUILTY = 2, 4  # after so many crashes a batch runs with no other, and a single run is given up


class Batch(NamedTuple):
    positions: np.ndarray
    crashes: int = 0


def dispatch(pool: Pool, todo: np.ndarray, seeds: np.ndarray, receive: Send, grain: int = 1) -> None:
    """Hands the news of each run to `receive`. `seeds` is by position. Batches are cut at multiples of `grain`."""
    again: deque[Batch] = deque()
    under_way: dict[Future, Batch] = {}
    done, size, rows_per_run = np.zeros(len(seeds), bool), grain, 1.0

    def rounded_up(count: int) -> int:
        return max(math.ceil(count / grain), 1) * grain

    def hear(news: News) -> None:
        nonlocal rows_per_run
        if not isinstance(news, Finished):
            if not done[news.position]:
                receive(news)
        elif not done[news.positions].any():  # Dask repeats a whole batch if its worker dies
            done[news.positions], rows_per_run = True, news.rows / len(news.positions)
            receive(news)

    pool.listener = hear
    try:
        while len(todo) or again or under_way:
            while (again or len(todo)) and len(under_way) < (capacity := pool.capacity()):
                if under_way and any(batch.crashes >= SUSPECT for batch in (*under_way.values(), *list(again)[:1])):
                    break
                if again:
                    batch = again.popleft()
                else:
                    count = rounded_up(min(size, len(todo) // capacity))  # smaller toward the end, to finish together
                    batch, todo = Batch(todo[:count]), todo[count:]
                under_way[pool.submit(batch.positions, seeds[batch.positions])] = batch

            ended = wait(under_way, timeout=BEAT, return_when=FIRST_COMPLETED).done
            with uninterrupted():
                pool.deliver()
            for future in ended:
                positions, crashes = under_way.pop(future)
                left = positions[~done[positions]]
                try:
                    seconds = future.result()
                except pool.crashes:
                    if len(left) == 1 and crashes + 1 >= GUILTY:
                        hear(Finished(left, Measured(error="the run killed its worker, time after time"), 0, Reads()))
                    else:  # halving finds the run that is to blame, if one is
                        again.extend(Batch(half, crashes + 1) for half in np.array_split(left, 2) if len(half))
                    continue
                in_time = (len(positions) - len(left)) * BATCH_SECONDS / max(seconds, 1e-6)
                size = rounded_up(int(min(in_time, MOST_ROWS / rows_per_run)))
                again.extend(Batch(left[start : start + size], crashes) for start in range(0, len(left), size))
    finally:
        with uninterrupted():
            pool.deliver()
