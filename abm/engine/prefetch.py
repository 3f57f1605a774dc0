"""Fetching a slot's memory ahead of its use. It changes no result, only how long rules wait for large tables."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from abm.engine.struct import StructType
from abm.engine.table import Table

CACHE_LINE = 64  # bytes


@intrinsic
def prefetch(_: Any, struct: StructType, slot: types.Type) -> Any:
    """Have the processor load `[slot]` of each of the struct's arrays and tables. A useless address does no harm."""

    def emit(context: Any, builder: Any, _: Any, values: list) -> Any:
        def fields(of: StructType, value: Any) -> Any:
            return cgutils.create_struct_proxy(of)(context, builder, value=value)

        def address(array: types.Array, value: Any, index: Any) -> Any:
            return builder.gep(context.make_array(array)(context, builder, value).data, [index])

        for name, field in struct.fields.items():
            value = getattr(fields(struct, values[0]), name)
            if isinstance(field, types.Array):
                _fetch(builder, address(field, value, values[1]))
            elif isinstance(field, StructType) and field.python_class is Table:
                table = fields(field, value)
                for end in (values[1], builder.add(values[1], values[1].type(1))):  # a row may span two cache lines
                    first = builder.load(address(field.fields["start"], table.start, end))
                    _fetch(builder, address(field.fields["values"], table.values, first))
        return context.get_dummy_value()

    return types.none(struct, types.intp), emit


@intrinsic
def prefetch_row(_: Any, arrays: types.Type, row: types.Type) -> Any:
    """Have the processor load `[row]` of an array, or of each in a tuple: all of a record, or the start of a row."""

    def emit(context: Any, builder: Any, _: Any, values: list) -> Any:
        several = isinstance(arrays, types.BaseTuple)
        held = cgutils.unpack_tuple(builder, values[0]) if several else values[:1]
        for array, value in zip(arrays if several else [arrays], held, strict=True):
            view = context.make_array(array)(context, builder, value)
            size = context.get_abi_sizeof(context.get_data_type(array.dtype))
            stride = values[1].type(size) if array.ndim == 1 else builder.extract_value(view.strides, 0)
            start = cgutils.pointer_add(builder, view.data, builder.mul(values[1], stride))
            for offset in range(0, size, CACHE_LINE):
                _fetch(builder, cgutils.pointer_add(builder, start, offset))
        return context.get_dummy_value()

    return types.none(arrays, types.intp), emit


def _fetch(builder: Any, pointer: Any) -> None:
    word = ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(hint, [builder.bitcast(pointer, cgutils.voidptr_t), word(1), word(3), word(1)])
