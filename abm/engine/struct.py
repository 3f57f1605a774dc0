"""Structs: ordinary Python objects whose attributes and `@rule` methods also work inside rules.

This is what lets one loop serve every learner: the loop is compiled against the learner's class.
"""

import dataclasses
import functools
import operator
from typing import Any

import numba
from numba.core import cgutils, types
from numba.core.imputils import lower_builtin, lower_constant, lower_getattr_generic
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.extending import NativeValue, models, register_model, typeof_impl, unbox

from abm.engine.fingerprint import fingerprint, is_built_in
from abm.engine.rules import Rule

_OPERATORS = {"__getitem__": operator.getitem, "__setitem__": operator.setitem, "__len__": len}


class Struct:
    """Rules see every attribute but text. They can change what an array holds, but cannot assign an attribute."""


class StructType(types.Type):
    def __init__(self, python_class: type, fields: dict[str, types.Type]) -> None:
        self.python_class, self.fields = python_class, fields
        for name in (
            name for base in python_class.__mro__ for name, member in vars(base).items() if type(member) is Rule
        ):
            _lower_method(name)
        # With the code in the name, a redefined class is a new type, and all that uses it is compiled afresh.
        code = _built_in_fingerprint(python_class) if is_built_in(python_class) else fingerprint(python_class)
        super().__init__(f"{python_class.__name__}#{fingerprint(code, tuple(fields.items()))}")

    def method(self, name: str) -> types.Dispatcher | None:
        member = getattr(self.python_class, name, None)
        return member._numba_type_ if isinstance(member, Rule) else None

    @property
    def key(self) -> Any:
        return self.name, self.python_class


_built_in_fingerprint = functools.cache(fingerprint)


def constructible[T](cls: type[T]) -> type[T]:
    """Let rules create instances of a struct that is a dataclass."""
    names = [field.name for field in dataclasses.fields(cls)]  # type: ignore[arg-type]

    class Constructor(AbstractTemplate):
        key = cls

        def generic(self, arguments: tuple, _: dict) -> Any:
            return StructType(cls, dict(zip(names, arguments, strict=True)))(*arguments)

    StructType(cls, {})  # its methods must be known before a compilation that creates one begins
    infer_global(cls, types.Function(Constructor))

    @lower_builtin(cls, types.VarArg(types.Any))
    def construct(context: Any, builder: Any, signature: Any, values: list) -> Any:
        return _assemble(context, builder, signature.return_type, values)

    return cls


# The rest tells Numba how to type, store and call a struct.


@typeof_impl.register(Struct)
def _typeof(struct: Struct, _: Any) -> StructType:
    fields = {name: numba.typeof(value) for name, value in vars(struct).items() if not isinstance(value, str)}
    return StructType(type(struct), fields)


@register_model(StructType)
class _Layout(models.StructModel):
    def __init__(self, manager: Any, struct: StructType) -> None:
        super().__init__(manager, struct, list(struct.fields.items()))


def _assemble(context: Any, builder: Any, struct: StructType, values: list) -> Any:
    made = cgutils.create_struct_proxy(struct)(context, builder)
    for name, value in zip(struct.fields, values, strict=True):
        setattr(made, name, value)
    return made._getvalue()


@unbox(StructType)
def _unbox(struct: StructType, python_object: Any, c: Any) -> NativeValue:
    values, failed = [], cgutils.false_bit
    for name, field in struct.fields.items():
        attribute = c.pyapi.object_getattr_string(python_object, name)
        native = c.unbox(field, attribute)
        c.pyapi.decref(attribute)
        values.append(native.value)
        failed = c.builder.or_(failed, native.is_error)
    return NativeValue(_assemble(c.context, c.builder, struct, values), is_error=failed)


@lower_constant(StructType)
def _constant(context: Any, builder: Any, struct: StructType, value: Struct) -> Any:
    values = [context.get_constant_generic(builder, field, vars(value)[name]) for name, field in struct.fields.items()]
    return _assemble(context, builder, struct, values)


@infer_getattr
class _Attributes(AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> types.Type | None:
        method: Any = struct.method(name)
        if method is None:
            return struct.fields.get(name)

        class Call(AbstractTemplate):
            key = (StructType, name)

            def generic(self, arguments: tuple, keywords: dict) -> Any:
                return method.get_call_type(self.context, (struct, *arguments), keywords).as_method()

        return types.BoundFunction(Call, struct)


@lower_getattr_generic(StructType)
def _field(context: Any, builder: Any, struct: StructType, value: Any, name: str) -> Any:
    return getattr(cgutils.create_struct_proxy(struct)(context, builder, value=value), name)


@functools.cache
def _lower_method(name: str) -> None:
    @lower_builtin(_OPERATORS.get(name, (StructType, name)), StructType, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, values: list) -> Any:
        method = context.get_function(signature.args[0].method(name), signature)
        context.add_linking_libs(getattr(method, "libs", ()))
        return method(builder, values)


def _type_operator(name: str) -> None:
    @infer_global(_OPERATORS[name])
    class Operator(AbstractTemplate):
        def generic(self, arguments: tuple, _: dict) -> Any:
            struct, *rest = map(types.unliteral, arguments)
            indexed_by_integers = not rest or isinstance(rest[0], types.Integer | types.BaseTuple)
            if isinstance(struct, StructType) and indexed_by_integers and (method := struct.method(name)):
                return method.get_call_type(self.context, (struct, *rest), {})
            return None


for _name in _OPERATORS:
    _type_operator(_name)
