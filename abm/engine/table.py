"""Tables indexed [slot, action], whose rows may differ in length."""

import dataclasses
from typing import Any

import numpy as np
from numba.core import types
from numba.extending import intrinsic

from abm.engine.rules import rule
from abm.engine.struct import Struct, constructible


@constructible
@dataclasses.dataclass
class Row(Struct):
    """One slot's entries: a view, not a copy."""

    values: Any
    first: int
    size: int

    @rule
    def __len__(self) -> int:
        return self.size

    @rule
    def __getitem__(self, action: int) -> Any:
        return self.values[self.index(action)]

    @rule
    def __setitem__(self, action: int, value: Any) -> None:
        self.values[self.index(action)] = value

    @rule
    def _first(self) -> int:
        return 0

    @rule
    def _following(self, action: int) -> tuple[int, int] | None:
        return (action, action + 1) if action < self.size else None

    @rule
    def index(self, action: int) -> Any:
        # In a loop over the row, the compiler proves that this holds and drops it.
        if action < 0 or action >= self.size:
            raise IndexError("there is no such action or neighbour")
        return np.uint64(self.first + action)


@dataclasses.dataclass
class Table(Struct):
    """Rows laid end to end, so that one hub does not pad every row of a network."""

    values: Any  # an array, or Lanes
    start: np.ndarray  # slot s has values[start[s]:start[s + 1]]; never changes

    @rule
    def size(self, slot: int) -> int:
        if np.uint64(slot) >= np.uint64(len(self.start) - 1):
            raise IndexError("there is no such slot or cell")
        return _read_constant(self.start, slot + 1) - _read_constant(self.start, slot)

    @rule
    def row(self, slot: int) -> Row:
        size = self.size(slot)
        return Row(self.values, _read_constant(self.start, slot), size)

    @rule
    def __getitem__(self, index: tuple[int, int]) -> Any:
        return self.row(index[0])[index[1]]

    @rule
    def __setitem__(self, index: tuple[int, int], value: Any) -> None:
        self.row(index[0])[index[1]] = value


def row_starts(sizes: Any) -> np.ndarray:
    """The `start` of a table whose rows have these sizes."""
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64, copy=False)


@intrinsic
def _read_constant(_: Any, array: types.Array, index: types.Type) -> Any:
    """array[index], with the promise that no rule writes to it. The compiler then reads it once, not in every loop."""

    def emit(context: Any, builder: Any, _: Any, values: list) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        value = builder.load(builder.gep(data, [values[1]]))
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    return array.dtype(array, types.intp), emit
