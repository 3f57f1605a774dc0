"""Named numbers that rules can assign, and a struct's attributes by name."""

import functools
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import NativeValue, intrinsic, models, register_model, typeof_impl, unbox

from abm.engine.struct import StructType


class Values:
    """One record. Python and rules alike read and assign its fields as attributes."""

    def __init__(self, **initial: Any) -> None:
        layout = tuple((name, (array := np.asarray(value)).dtype, array.shape) for name, value in initial.items())
        vars(self)["_record"] = np.array(tuple(initial.values()), _record_type(layout))

    def __getattr__(self, name: str) -> Any:
        if name == "_record" or name not in self._record.dtype.fields:
            raise AttributeError(name)
        field = self._record[name]
        return field if field.ndim else field.item()

    def __setattr__(self, name: str, value: Any) -> None:
        self._record[name] = value

    def _form(self) -> tuple:
        return Values, self._record.dtype


@functools.cache
def _record_type(layout: tuple) -> np.dtype:
    return np.dtype(list(layout), align=True)


class _ValuesType(types.Record):
    pass


@register_model(_ValuesType)
class _Layout(models.PrimitiveModel):
    """Always an address. Numba would copy a record whenever a rule returns a struct that holds it."""

    def __init__(self, manager: Any, kind: _ValuesType) -> None:
        super().__init__(manager, kind, ir.ArrayType(ir.IntType(8), kind.size).as_pointer())


@functools.cache
def _type_of(dtype: np.dtype) -> _ValuesType:
    record = numba.from_dtype(dtype)
    return _ValuesType([(name, field._asdict()) for name, field in record.fields.items()], record.size, record.aligned)


typeof_impl.register(Values)(lambda values, _: _type_of(values._record.dtype))


@unbox(_ValuesType)
def _unbox(kind: _ValuesType, values: Any, c: Any) -> NativeValue:
    array, record = types.Array(numba.from_dtype(kind.dtype), 0, "C"), c.pyapi.object_getattr_string(values, "_record")
    native = c.unbox(array, record)
    c.pyapi.decref(record)
    return NativeValue(c.context.make_array(array)(c.context, c.builder, native.value).data, native.is_error)


@intrinsic(prefer_literal=True)
def replaced(_: Any, struct: StructType, name: types.StringLiteral, value: types.Type) -> Any:
    """The struct with another value for one attribute. The original stays as it is."""

    def emit(context: Any, builder: Any, _: Any, values: list) -> Any:
        cast = context.cast(builder, values[2], value, struct.fields[name.literal_value])
        return builder.insert_value(values[0], cast, list(struct.fields).index(name.literal_value))

    return struct(struct, name, value), emit


@intrinsic(prefer_literal=True)
def attribute(_: Any, struct: StructType, name: types.StringLiteral) -> Any:
    """getattr, for a name that is known when the rule is compiled."""

    def emit(context: Any, builder: Any, _: Any, values: list) -> Any:
        return builder.extract_value(values[0], list(struct.fields).index(name.literal_value))

    return struct.fields[name.literal_value](struct, name), emit
