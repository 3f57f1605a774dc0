"""`for` over a struct.

`_first(self)` returns a cursor, which is a number or a tuple of them. `_following(self, cursor)` returns the next
index and the cursor after it, or None at the end. The item is `self[index]`, or the index if there is no such thing.

With `_is_buffered = True`, `_first(self, buffer)` also gets working space that lasts as long as this loop, so loops
can be nested. It is three arrays: of rows, and of two coordinates.
"""

from typing import Any

from numba.core import cgutils, types
from numba.core.imputils import RefType, iternext_impl, lower_builtin
from numba.extending import models, register_model

ROOM = 256  # in each array of a buffer
_BUFFER = types.Tuple((types.uint32[::1], types.float64[::1], types.float64[::1]))


class Cursor(types.SimpleIteratorType):
    def __init__(self, struct: Any) -> None:
        self.struct = struct
        self.buffers = (_BUFFER,) * getattr(struct.python_class, "_is_buffered", False)
        self.position = types.unliteral(struct.signature("_first", *self.buffers).return_type)
        index = struct.signature("_following", self.position).return_type.type[0]
        item = struct.signature("__getitem__", index).return_type if struct.method("__getitem__") else index
        super().__init__(f"iterator over {struct}", item)

    @property
    def key(self) -> Any:
        return self.struct


@register_model(Cursor)
class _Layout(models.StructModel):
    def __init__(self, manager: Any, cursor: Cursor) -> None:
        super().__init__(manager, cursor, [("struct", cursor.struct), ("at", types.EphemeralPointer(cursor.position))])


def _on_stack(context: Any, builder: Any) -> Any:
    arrays = []
    for kind in _BUFFER:
        array, item = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
        data, size = cgutils.alloca_once(builder, item, size=ROOM), cgutils.intp_t(context.get_abi_sizeof(item))
        shape = [cgutils.intp_t(ROOM)]
        context.populate_array(array, data=data, shape=shape, strides=[size], itemsize=size, meminfo=None)
        arrays.append(array._getvalue())
    return context.make_tuple(builder, _BUFFER, arrays)


def _keep(context: Any, builder: Any, cursor: Any, kind: Cursor, position: Any, its_type: types.Type) -> None:
    context.pack_value(builder, kind.position, context.cast(builder, position, its_type, kind.position), cursor.at)


def lower_iteration(struct_type: type) -> None:
    @lower_builtin("getiter", struct_type)
    def begin(context: Any, builder: Any, signature: Any, values: list) -> Any:
        kind, struct = signature.return_type, signature.args[0]
        buffers = [_on_stack(context, builder) for _ in kind.buffers]
        first = struct.call(context, builder, "_first", kind.buffers, [*values, *buffers])
        cursor = context.make_helper(builder, kind)
        cursor.struct = values[0]
        cursor.at = cgutils.alloca_once(builder, context.get_data_type(kind.position))
        _keep(context, builder, cursor, kind, first, struct.signature("_first", *kind.buffers).return_type)
        return cursor._getvalue()


@lower_builtin("iternext", Cursor)
@iternext_impl(RefType.UNTRACKED)
def _advance(context: Any, builder: Any, signature: Any, values: list, result: Any) -> None:
    kind = signature.args[0]
    cursor, returned = context.make_helper(builder, kind, values[0]), kind.struct.signature("_following", kind.position)
    step = kind.struct.call(
        context,
        builder,
        "_following",
        (kind.position,),
        [cursor.struct, context.unpack_value(builder, kind.position, cursor.at)],
    )
    step = context.make_helper(builder, returned.return_type, step)
    result.set_valid(found := cgutils.as_bool_bit(builder, step.valid))
    with builder.if_then(found, likely=True):
        item, after = cgutils.unpack_tuple(builder, step.data)
        _keep(context, builder, cursor, kind, after, returned.return_type.type[1])
        if kind.struct.method("__getitem__"):
            item = kind.struct.call(
                context, builder, "__getitem__", (returned.return_type.type[0],), [cursor.struct, item]
            )
        result.yield_(item)
