"""The innermost steps of a search for neighbours. Each looks at up to WIDTH candidates at once, with no branch.

Those that pass go to the end of a buffer, which must have room for WIDTH more. The caller checks all the indices.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

WIDTH = 8


class _Vectors:
    """Emits code for the `size` entries of arrays from `start` on, or for the first WIDTH of them."""

    def __init__(self, context: Any, builder: Any, start: Any, size: Any) -> None:
        self.context, self.builder, self.start = context, builder, start
        lanes = ir.VectorType(size.type, WIDTH)(list(range(WIDTH)))
        self.present = builder.icmp_signed("<", lanes, self.spread(size))

    def spread(self, number: Any) -> Any:
        first = self.builder.insert_element(ir.VectorType(number.type, WIDTH)(None), number, cgutils.int32_t(0))
        return self.builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, WIDTH)(None))

    def spread_word(self, number: Any) -> Any:
        return self.spread(self.builder.trunc(number, cgutils.int32_t))

    def load(self, array: types.Array, value: Any) -> Any:
        """The absent are 0."""
        vector = ir.VectorType(self.context.get_data_type(array.dtype), WIDTH)
        address = self._address(array, value, self.start, vector)
        return self.call("masked.load", vector, address, self.present, vector(None), suffix=".p0")

    def keep(self, passes: Any, vectors: list, arrays: Any, values: list, count: Any) -> Any:
        """Append those that pass to the arrays, which hold `count` so far. It returns how many they hold then."""
        builder, columns = self.builder, list(zip(vectors, arrays, values, strict=True))
        bits = builder.zext(builder.bitcast(passes, ir.IntType(WIDTH)), count.type)
        if "+avx512vl" in self.context.codegen().magic_tuple()[2]:
            for vector, array, value in columns:
                kept = self.call("experimental.vector.compress", vector.type, vector, passes, vector.type(ir.Undefined))
                builder.store(kept, self._address(array, value, count, vector.type), align=4)
            return builder.add(count, builder.ctpop(bits))
        for lane in map(count.type, range(WIDTH)):  # LLVM's own stand-in for that instruction is much slower
            for vector, array, value in columns:
                item = builder.extract_element(vector, lane)
                builder.store(item, self._address(array, value, count, item.type))
            count = builder.add(count, builder.and_(builder.lshr(bits, lane), count.type(1)))
        return count

    def call(self, name: str, vector: ir.VectorType, *arguments: Any, suffix: str = "") -> Any:
        kind = ir.FunctionType(vector, [argument.type for argument in arguments])
        name = f"llvm.{name}.v{WIDTH}{vector.element.intrinsic_name}{suffix}"
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), arguments)

    def _address(self, array: types.Array, value: Any, index: Any, pointee: ir.Type) -> Any:
        data = self.context.make_array(array)(self.context, self.builder, value).data
        return self.builder.bitcast(self.builder.gep(data, [index]), pointee.as_pointer())


@intrinsic
def sieve_cells(_: Any, cells: Any, start: Any, size: Any, own: Any, rows: Any, count: Any) -> Any:
    """`cells` holds a row + 1, or 0. It keeps the rows but `own`, and returns the new count."""

    def emit(context: Any, builder: Any, _: Any, values: list) -> Any:
        vectors = _Vectors(context, builder, values[1], values[2])
        held = vectors.load(cells, values[0])
        found = builder.sub(held, held.type([1] * WIDTH))
        is_other = builder.icmp_unsigned("!=", found, vectors.spread_word(values[3]))
        passes = builder.and_(builder.icmp_unsigned("!=", held, held.type(None)), is_other)
        return vectors.keep(passes, [found], [rows], [values[4]], values[5])

    return types.intp(cells, types.intp, types.intp, types.intp, rows, types.intp), emit


@intrinsic
def sieve_points(_: Any, entries: Any, start: Any, size: Any, wanted: Any, buffer: Any, count: Any) -> Any:
    """`entries` is the arrays (rows, kinds, xs, ys). It keeps (row, dx, dy) of those wanted, and returns the new count.

    `wanted` is (own row, kind, square of the radius, x axis, y axis), and an axis is (centre, period, 1 / length).
    The period is the length on a torus, and otherwise 0.
    """

    def emit(context: Any, builder: Any, _: Any, values: list) -> Any:
        vectors = _Vectors(context, builder, values[1], values[2])
        rows, kinds, *coordinates = map(vectors.load, entries, cgutils.unpack_tuple(builder, values[0]))
        own, kind, square, *axes = cgutils.unpack_tuple(builder, values[3])
        gaps = []
        for coordinate, axis in zip(coordinates, axes, strict=True):
            centre, period, inverse = map(vectors.spread, cgutils.unpack_tuple(builder, axis))
            gap = builder.fsub(coordinate, centre)
            laps = vectors.call("rint", gap.type, builder.fmul(gap, inverse))
            gaps.append(builder.fsub(gap, builder.fmul(period, laps)))
        is_near = builder.fcmp_ordered("<=", builder.fadd(*map(builder.fmul, gaps, gaps)), vectors.spread(square))
        is_of_kind = builder.icmp_unsigned("==", kinds, vectors.spread_word(kind))
        is_other = builder.icmp_unsigned("!=", rows, vectors.spread_word(own))
        passes = builder.and_(builder.and_(is_of_kind, is_other), builder.and_(vectors.present, is_near))
        return vectors.keep(passes, [rows, *gaps], buffer, cgutils.unpack_tuple(builder, values[4]), values[5])

    axis = types.UniTuple(types.float64, 3)
    wanted = types.Tuple((types.intp, types.intp, types.float64, axis, axis))
    return types.intp(entries, types.intp, types.intp, wanted, buffer, types.intp), emit
