"""A table that rules append to. A model keeps room in each log of its `extra_state`."""

from typing import Any

import numpy as np

from abm.engine.rules import rule
from abm.engine.struct import Struct
from abm.errors import InputError
from abm.memory import require_memory


class Log(Struct):
    """Records of one dtype, at most `per_agent` of them for each living agent in a tick. With 0 it is off."""

    def __init__(self, dtype: Any, per_agent: int = 1) -> None:
        self.records = np.zeros(0, dtype)
        self.count = np.zeros(1, np.int64)
        self.per_agent = per_agent

    @property
    def written(self) -> np.ndarray:
        return self.records[: self.count[0]]

    @rule
    def append(self) -> Any:
        """A blank record, to be filled in."""
        if self.count[0] == len(self.records):
            raise InputError("a log got more records in one tick than its per_agent allows")
        self.count[0] += 1
        return self.records[self.count[0] - 1]

    @rule
    def has_room(self, agents: int) -> bool:
        return self.count[0] + agents * self.per_agent <= len(self.records)

    def make_room(self, agents: int, option: str) -> None:
        needed = int(self.count[0]) + agents * self.per_agent
        if needed > len(self.records):
            require_memory(2 * needed * self.records.itemsize, f"a log of {2 * needed:,} records", option)
            self.records = lengthened(self.written, 2 * needed)


def lengthened(array: np.ndarray, rows: int) -> np.ndarray:
    """A copy with zeros after it. The system lends memory for those only when they are first written."""
    longer = np.zeros((rows, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer
