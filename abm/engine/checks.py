"""Checks that rules make on what they are given. Code that is all our own leaves them out: see `rules.compiled`."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from abm.errors import InputError

integer: Any = np.int64  # with one type for all rows and cells, a rule that takes them is compiled once


@intrinsic
def checking(_: Any) -> Any:
    """Whether this code has its checks. The compiler drops whatever hangs on it being false."""

    def emit(context: Any, *_: Any) -> Any:
        return context.get_constant(types.boolean, bool(context.enable_boundscheck))

    return types.boolean(), emit


@intrinsic(prefer_literal=True)
def checked(_: Any, index: types.Type, count: types.Type, fault: types.Type) -> Any:
    """`index` as a 64-bit integer, if it is from 0 to `count` − 1. Otherwise an IndexError says `fault`."""
    if not isinstance(index, types.Integer | types.Boolean):
        raise InputError(f"rows, cells, situations and actions are whole numbers, not {index}. Use // or int().")

    def emit(context: Any, builder: Any, _: Any, values: list) -> Any:
        number = context.cast(builder, values[0], index, types.int64)
        limit = context.cast(builder, values[1], count, types.int64)
        # With these promises, the compiler drops Numba's own handling of this index: one comparison is left.
        builder.assume(builder.icmp_signed(">=", limit, limit.type(0)))
        if context.enable_boundscheck:
            with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", number, limit)):
                context.call_conv.return_user_exc(builder, IndexError, (fault.literal_value,))
        builder.assume(builder.icmp_signed(">=", number, number.type(0)))
        return number

    return types.int64(index, count, fault), emit


@intrinsic
def likely(_: Any, condition: types.Type) -> Any:
    """The condition, with a hint that it mostly holds. The compiler then saves its registers for that case."""

    def emit(context: Any, builder: Any, _: Any, values: list) -> Any:
        with cgutils.if_unlikely(builder, builder.not_(values[0])):
            mark = cgutils.get_or_insert_function(builder.module, ir.FunctionType(ir.VoidType(), []), "llvm.sideeffect")
            builder.call(mark, [])  # no instruction, but an empty branch would be dropped with its hint
        return values[0]

    return types.boolean(types.boolean), emit


@intrinsic(prefer_literal=True)
def refuse(_: Any, cure: types.Type) -> Any:
    """Stops the compilation of any rule that could get here."""
    raise InputError(cure.literal_value)
