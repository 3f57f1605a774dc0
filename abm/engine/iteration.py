"""`for` over a struct.

`_first(self)` returns a cursor, which is a number or a tuple of them. `_following(self, cursor)` returns the next
index and the cursor after it, or None at the end. The item is `self[index]`, or the index if there is no such thing.
"""

from typing import Any

from numba.core import cgutils, types
from numba.core.imputils import RefType, iternext_impl, lower_builtin
from numba.extending import models, register_model


class Cursor(types.SimpleIteratorType):
    def __init__(self, struct: Any) -> None:
        self.struct = struct
        self.position = types.unliteral(struct.signature("_first").return_type)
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


def lower_iteration(struct_type: type) -> None:
    @lower_builtin("getiter", struct_type)
    def begin(context: Any, builder: Any, signature: Any, values: list) -> Any:
        kind, struct = signature.return_type, signature.args[0]
        first = struct.call(context, builder, "_first", (), values)
        cursor = context.make_helper(builder, kind)
        cursor.struct = values[0]
        cursor.at = cgutils.alloca_once_value(
            builder, context.cast(builder, first, struct.signature("_first").return_type, kind.position)
        )
        return cursor._getvalue()


@lower_builtin("iternext", Cursor)
@iternext_impl(RefType.UNTRACKED)
def _advance(context: Any, builder: Any, signature: Any, values: list, result: Any) -> None:
    kind = signature.args[0]
    cursor, returned = context.make_helper(builder, kind, values[0]), kind.struct.signature("_following", kind.position)
    step = kind.struct.call(context, builder, "_following", (kind.position,), [cursor.struct, builder.load(cursor.at)])
    step = context.make_helper(builder, returned.return_type, step)
    result.set_valid(found := cgutils.as_bool_bit(builder, step.valid))
    with builder.if_then(found, likely=True):
        item, after = cgutils.unpack_tuple(builder, step.data)
        builder.store(context.cast(builder, after, returned.return_type.type[1], kind.position), cursor.at)
        if kind.struct.method("__getitem__"):
            item = kind.struct.call(
                context, builder, "__getitem__", (returned.return_type.type[0],), [cursor.struct, item]
            )
        result.yield_(item)
