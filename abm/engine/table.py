"""Tables indexed [slot, action], whose rows may differ in length."""

import dataclasses
from typing import Any

import numpy as np
from numba.core import cgutils, types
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
        values, index = _narrowed(self.values, self.index(action))
        return values[index]

    @rule
    def __setitem__(self, action: int, value: Any) -> None:
        values, index = _narrowed(self.values, self.index(action))
        values[index] = value

    @rule
    def _first(self) -> int:
        return 0

    @rule
    def _following(self, action: int) -> tuple[int, int] | None:
        return (action, action + 1) if action < self.size else None

    @rule
    def index(self, action: int) -> Any:
        # In a loop over the row, the compiler proves that this holds and drops it.
        if action < 0 or action >= _size_inside(self.values, self.first, self.size):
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


# Checked code tests a whole row against its array, and not each entry, so that a loop over the row tests only once.


def _is_checked(context: Any, values: types.Type) -> bool:
    return bool(context.enable_boundscheck) and isinstance(values, types.Array) and values.ndim == 1


@intrinsic
def _size_inside(_: Any, values: types.Type, first: types.Type, size: types.Type) -> Any:
    """`size`, or 0 if a row of that size would stick out of the array."""

    def emit(context: Any, builder: Any, _: Any, given: list) -> Any:
        array, start, count = given
        if not _is_checked(context, values):
            return count
        length = builder.extract_value(context.make_array(values)(context, builder, array).shape, 0)
        starts_inside = builder.icmp_unsigned("<=", start, length)
        ends_inside = builder.icmp_unsigned("<=", count, builder.sub(length, start))
        return builder.select(builder.and_(starts_inside, ends_inside), count, count.type(0))

    return types.int64(values, types.int64, types.int64), emit


@intrinsic
def _narrowed(_: Any, values: types.Type, index: types.Type) -> Any:
    """The same entry, as index 0 of an array of one. The compiler then drops Numba's own check of the index."""

    def emit(context: Any, builder: Any, signature: Any, given: list) -> Any:
        if _is_checked(context, values):
            array, zero = context.make_array(values)(context, builder, given[0]), given[1].type(0)
            array.data = cgutils.get_item_pointer(context, builder, values, array, [given[1]])
            array.shape = cgutils.pack_array(builder, [zero.type(1)])
            given = [array._getvalue(), zero]
        return context.make_tuple(builder, signature.return_type, given)

    return types.Tuple([values, types.uint64])(values, types.uint64), emit


@intrinsic
def _read_constant(_: Any, array: types.Array, index: types.Type) -> Any:
    """array[index], with the promise that no rule writes to it. The compiler then reads it once, not in every loop."""

    def emit(context: Any, builder: Any, _: Any, values: list) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        value = builder.load(builder.gep(data, [values[1]]))
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    return array.dtype(array, types.intp), emit
