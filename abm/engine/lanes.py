"""Lanes: one rule, compiled for a single run or for LANES runs at once, with identical results.

A pack is LANES numbers that arithmetic treats as one. Hand a rule `Lanes` where it would have had an array, and what
it reads is a pack. It cannot branch on one, so a rule that opts in uses `where` in place of `if`. Packed comparisons
give 0.0 or 1.0, and a packed action is a whole number held as a float.
"""

import dataclasses
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import lower_builtin, lower_cast
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, models, overload, register_model

from abm.engine.rules import CHECKED, rule
from abm.engine.struct import Struct, StructType

LANES = 16


@dataclasses.dataclass
class Lanes(Struct):
    """Stands in for a one-dimensional array of float64 or uint64, with a copy per lane."""

    array: np.ndarray  # [index, lane]

    @classmethod
    def copies_of(cls, array: np.ndarray) -> "Lanes":
        return cls(np.repeat(array[:, None], LANES, axis=1))

    @rule
    def __getitem__(self, index: int) -> Any:
        return _load(self.array, index)

    @rule
    def __setitem__(self, index: int, value: Any) -> None:
        _store(self.array, index, value)


class Pack(types.Type):
    def __init__(self, element: types.Type) -> None:
        self.element = element
        super().__init__(f"Pack({element})")

    def unify(self, _: Any, other: types.Type) -> "Pack | None":
        """A variable that starts as a plain 0 may go on to hold a pack."""
        return self if isinstance(other, types.Number | types.Boolean) else None


REALS, WORDS = Pack(types.float64), Pack(types.uint64)


@register_model(Pack)
class _Layout(models.PrimitiveModel):
    def __init__(self, manager: Any, pack: Pack) -> None:
        super().__init__(manager, pack, ir.VectorType(manager.lookup(pack.element).get_value_type(), LANES))


@lower_cast(types.Number, Pack)
@lower_cast(types.Boolean, Pack)
def _spread(context: Any, builder: Any, number: types.Type, pack: Pack, value: Any) -> Any:
    first = context.cast(builder, value, number, pack.element)
    vector = builder.insert_element(context.get_value_type(pack)(None), first, ir.IntType(32)(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), LANES)(None))


def _within(context: Any, builder: Any, view: Any, index: Any) -> Any:
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, index, builder.extract_value(view.shape, 0))
    return index


def _address(context: Any, builder: Any, array: types.Array, value: Any, index: Any) -> Any:
    view = context.make_array(array)(context, builder, value)
    first = builder.gep(view.data, [builder.mul(_within(context, builder, view, index), index.type(LANES))])
    return builder.bitcast(first, context.get_value_type(Pack(array.dtype)).as_pointer())


@intrinsic
def _load(_: Any, array: types.Array, index: types.Type) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: list) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_address(context, builder, array, *values), align=8, typ=vector)

    return Pack(array.dtype)(array, types.intp), emit


@intrinsic
def _store(_: Any, array: types.Array, index: types.Type, value: types.Type) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: list) -> Any:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=8)
        return context.get_dummy_value()

    return types.none(array, types.intp, Pack(array.dtype)), emit


def _lift(pack: Pack, emit: Callable[..., Any], *functions: Callable[..., Any], arity: int = 2) -> None:
    """Define `functions` for operands of which at least one is a `pack`. Plain numbers are spread over the lanes."""

    class Lifted(AbstractTemplate):
        def generic(self, operands: tuple, _: dict) -> Any:
            return pack(*[pack] * arity) if pack in operands and len(operands) == arity else None

    for function in functions:
        infer_global(function)(Lifted)
        lower_builtin(function, *[pack] * arity)(lambda context, builder, _, values: emit(builder, *values))


def _compare(symbol: str) -> Callable[..., Any]:
    ordered = symbol != "!="  # as for plain floats, NaN differs from everything
    compare = _Builder.fcmp_ordered if ordered else _Builder.fcmp_unordered
    return lambda builder, x, y: builder.select(compare(builder, symbol, x, y), x.type([1.0] * LANES), x.type(None))


_Builder = ir.IRBuilder
_lift(REALS, _Builder.fadd, operator.add, operator.iadd)
_lift(REALS, _Builder.fsub, operator.sub, operator.isub)
_lift(REALS, _Builder.fmul, operator.mul, operator.imul)
_lift(REALS, _Builder.fdiv, operator.truediv, operator.itruediv)
_lift(REALS, _Builder.fneg, operator.neg, arity=1)
_lift(REALS, _compare("<"), operator.lt)
_lift(REALS, _compare("<="), operator.le)
_lift(REALS, _compare(">"), operator.gt)
_lift(REALS, _compare(">="), operator.ge)
_lift(REALS, _compare("=="), operator.eq)
_lift(REALS, _compare("!="), operator.ne)
_lift(WORDS, _Builder.add, operator.add)
_lift(WORDS, _Builder.xor, operator.xor)
_lift(WORDS, _Builder.or_, operator.or_)
_lift(WORDS, _Builder.shl, operator.lshift)
_lift(WORDS, _Builder.lshr, operator.rshift)


@intrinsic
def where(context: Any, condition: types.Type, chosen: types.Type, otherwise: types.Type) -> Any:
    """`chosen if condition else otherwise`, lane by lane and without a branch."""
    packed = condition == REALS
    result = REALS if packed else context.unify_types(types.unliteral(chosen), types.unliteral(otherwise))

    def emit(context: Any, builder: Any, _: Any, values: list) -> Any:
        holds = builder.fcmp_unordered("!=", values[0], values[0].type(None)) if packed else values[0]
        return builder.select(holds, *values[1:])

    return result(REALS if packed else types.boolean, result, result), emit


def _reinterpret(source: Pack, target: Pack) -> Any:
    @intrinsic
    def reinterpret(_: Any, value: types.Type) -> Any:
        signature = target(source) if value == source else target.element(source.element)
        return signature, lambda context, b, _, values: b.bitcast(
            values[0], context.get_value_type(signature.return_type)
        )

    return reinterpret


bits_of, from_bits = _reinterpret(REALS, WORDS), _reinterpret(WORDS, REALS)


def _llvm_function(name: str, *operands: types.Type) -> Any:
    kind = REALS if REALS in operands else types.float64

    def emit(context: Any, builder: Any, _: Any, values: list) -> Any:
        signature = ir.FunctionType(values[0].type, [value.type for value in values])
        function = cgutils.get_or_insert_function(
            builder.module, signature, f"llvm.{name}.{f'v{LANES}' * (kind == REALS)}f64"
        )
        return builder.call(function, values)

    return kind(*[kind] * len(operands)), emit


@intrinsic
def square_root(_: Any, value: types.Type) -> Any:
    return _llvm_function("sqrt", value)


@intrinsic
def multiply_add(_: Any, a: types.Type, b: types.Type, c: types.Type) -> Any:
    """a·b + c with one rounding: one instruction on most processors, and the same result on all."""
    return _llvm_function("fma", a, b, c)


@intrinsic
def in_any_lane(_: Any, condition: types.Type) -> Any:
    """For raising errors. A result that hung on it would depend on the other lanes."""

    def emit(context: Any, builder: Any, _: Any, values: list) -> Any:
        if condition != REALS:
            return values[0]
        holds = builder.bitcast(builder.fcmp_unordered("!=", values[0], values[0].type(None)), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", holds, holds.type(0))

    return types.boolean(REALS if condition == REALS else types.boolean), emit


@intrinsic
def as_index(_: Any, value: types.Type) -> Any:
    """An action that was kept in an array of floats, fit to index with again."""
    return (REALS(REALS) if value == REALS else types.intp(types.intp)), lambda context, builder, _, values: values[0]


@intrinsic
def look_up(_: Any, array: types.Array, index: types.Type) -> Any:
    """array[index] in an ordinary array of floats, lane by lane."""

    def emit(context: Any, builder: Any, _: Any, values: list) -> Any:
        view = context.make_array(array)(context, builder, values[0])
        if index != REALS:
            return builder.load(builder.gep(view.data, [_within(context, builder, view, values[1])]))
        found, indices = values[1].type(None), builder.fptosi(values[1], ir.VectorType(ir.IntType(32), LANES))
        for lane in map(ir.IntType(32), range(LANES)):
            at = builder.sext(builder.extract_element(indices, lane), ir.IntType(64))
            value = builder.load(builder.gep(view.data, [_within(context, builder, view, at)]))
            found = builder.insert_element(found, value, lane)
        return found

    return (REALS(array, REALS) if index == REALS else types.float64(array, types.intp)), emit


@overload(operator.getitem, jit_options=CHECKED)
def _read_at_packed_action(row: Any, action: Any) -> Any:
    def read(row: Any, action: Any) -> Any:
        value = 0.0
        for j in range(len(row)):
            value = where(action == j, row[j], value)
        return value

    return read if isinstance(row, StructType) and action == REALS else None


@overload(operator.setitem, jit_options=CHECKED)
def _write_at_packed_action(row: Any, action: Any, value: Any) -> Any:
    def write(row: Any, action: Any, value: Any) -> Any:
        for j in range(len(row)):
            # Adding 0 keeps LLVM from making this a masked store, which is very slow on AMD's processors.
            row[j] = where(action == j, value, row[j]) + 0.0

    return write if isinstance(row, StructType) and action == REALS else None
