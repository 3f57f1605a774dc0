"""Structs: ordinary Python objects whose attributes and `@rule` methods also work inside rules.

This is what lets one loop serve every learner: the loop is compiled against the learner's class.
"""

import dataclasses
import functools
import inspect
import operator
from collections.abc import Callable, Iterator
from typing import Any, TypeGuard

import numba
import numpy as np
from numba.core import cgutils, types
from numba.core.imputils import lower_builtin, lower_constant, lower_getattr_generic, lower_setattr_generic
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.extending import NativeValue, models, register_model, typeof_impl, unbox

from abm.engine.fingerprint import fingerprint, reaches_users_code
from abm.engine.iteration import Cursor, lower_iteration
from abm.engine.recall import form_of
from abm.engine.rules import Rule
from abm.errors import InputError

_OPERATORS = {"__getitem__": operator.getitem, "__setitem__": operator.setitem, "__len__": len}


class Struct:
    """Rules see every attribute but text. They can change what an array holds, but cannot assign an attribute.

    Some rules of a struct have a meaning of their own:

    - `__getitem__`, `__setitem__` and `__len__`, as in Python.
    - `_first(self)` and `_following(self, cursor)` make it iterable: see iteration.py.
    - `_seen_from(self, owner)` is what a rule gets in its place, when it is an attribute of `owner`.

    If `_lender` names an attribute that is a record, its fields count as the struct's own, and can be assigned.
    If that is an array of records, each column goes through the rule `_lent(self, column, its_index)`.
    `_why_absent` may give, by name, the message for a rule that asks for an attribute that this one lacks.
    """

    def _form(self) -> tuple:
        fields = vars(self)
        return type(self), *fields, *map(form_of, fields.values())


class Bundle(Struct):
    """Rules that are chosen when a model is made. They take no `self`.

    Rules cannot be pickled, so a bundle keeps the call that makes it.
    """

    __slots__ = ("recipe",)
    recipe: tuple

    @staticmethod
    def of(make: Callable[..., dict[str, Any]], *arguments: Any) -> Any:
        bundle = _bundle_class(tuple(make(*arguments).items()))()
        bundle.recipe = make, *arguments
        return bundle

    def __reduce__(self) -> tuple:
        return Bundle.of, self.recipe


@functools.cache
def _bundle_class(rules: tuple[tuple[str, Any], ...]) -> type:
    return type("Rules", (Bundle,), dict(rules))


def arrays_in(value: Any) -> Iterator[np.ndarray]:
    """Every array in some structs and tuples, however deep."""
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, tuple | Struct):
        for field in value if isinstance(value, tuple) else vars(value).values():
            yield from arrays_in(field)


class StructType(types.Type):
    def __init__(self, python_class: type, fields: dict[str, types.Type]) -> None:
        self.python_class, self.fields = python_class, fields
        for name in (
            name for base in python_class.__mro__ for name, member in vars(base).items() if type(member) is Rule
        ):
            _lower_method(name)
        self.holds_users_code = reaches_users_code(python_class, *fields.values())
        # With the code in the name, a redefined class is a new type, and all that uses it is compiled afresh.
        super().__init__(f"{python_class.__name__}#{fingerprint(python_class, tuple(fields.items()))}")

    def method(self, name: str) -> types.Dispatcher | None:
        member = getattr(self.python_class, name, None)
        return member._numba_type_ if isinstance(member, Rule) else None

    def signature(self, name: str, *arguments: types.Type) -> Any:
        """That of a method, which this compiles."""
        method: Any = self.method(name)
        return method.get_call_type(cpu_target.typing_context, (self, *arguments), {})

    def call(self, context: Any, builder: Any, name: str, arguments: tuple, values: list) -> Any:
        return _call(context, builder, self.method(name), self.signature(name, *arguments), values)

    @property
    def lent(self) -> dict[str, types.Type]:
        lender = self.fields.get(getattr(self.python_class, "_lender", None) or "")
        record = lender.dtype if isinstance(lender, types.Array) else lender
        return (
            {}
            if record is None
            else {name: cpu_target.typing_context.resolve_getattr(lender, name) for name in record.fields}
        )

    @property
    def key(self) -> Any:
        return self.name, self.python_class


class IterableStructType(StructType, types.IterableType):
    @property
    def iterator_type(self) -> Cursor:
        return Cursor(self)


def struct_type(python_class: type, fields: dict[str, types.Type]) -> StructType:
    if known := _own_types.get(key := (python_class, *fields.items())):
        return known
    made = (IterableStructType if hasattr(python_class, "_following") else StructType)(python_class, fields)
    if not made.holds_users_code:  # which may change while the process runs
        _own_types[key] = made
    return made


_own_types: dict[tuple, StructType] = {}
lower_iteration(IterableStructType)


def constructible[T](cls: type[T]) -> type[T]:
    """Let rules create instances of a struct that is a dataclass."""
    names = [field.name for field in dataclasses.fields(cls)]  # type: ignore[arg-type]

    class Constructor(AbstractTemplate):
        key = cls

        def generic(self, arguments: tuple, _: dict) -> Any:
            return struct_type(cls, dict(zip(names, arguments, strict=True)))(*arguments)

    for name, member in inspect.getmembers_static(cls):  # known before any compilation that creates one begins
        if type(member) is Rule:
            _lower_method(name)
    infer_global(cls, types.Function(Constructor))

    @lower_builtin(cls, types.VarArg(types.Any))
    def construct(context: Any, builder: Any, signature: Any, values: list) -> Any:
        return _assemble(context, builder, signature.return_type, values)

    return cls


# The rest tells Numba how to type, store and call a struct.


@typeof_impl.register(Struct)
def _typeof(struct: Struct, _: Any) -> StructType:
    fields = {name: numba.typeof(value) for name, value in vars(struct).items() if not isinstance(value, str)}
    return struct_type(type(struct), fields)


@register_model(StructType)
@register_model(IterableStructType)
class _Layout(models.StructModel):
    def __init__(self, manager: Any, struct: StructType) -> None:
        super().__init__(manager, struct, list(struct.fields.items()))


def _assemble(context: Any, builder: Any, struct: StructType, values: list) -> Any:
    made = cgutils.create_struct_proxy(struct)(context, builder)
    for position, value in enumerate(values):
        made[position] = value
    return made._getvalue()


@unbox(StructType)
def _unbox(struct: StructType, python_object: Any, c: Any) -> NativeValue:
    values, failed = [], cgutils.false_bit
    attributes = c.pyapi.object_getattr_string(python_object, "__dict__")  # past any property of the same name
    for name, field in struct.fields.items():
        attribute = c.pyapi.dict_getitem_string(attributes, name)
        with c.builder.if_then(cgutils.is_null(c.builder, attribute), likely=False):
            c.pyapi.err_set_string("PyExc_TypeError", f"a {struct.python_class.__name__} has lost its {name}")
            c.builder.ret(c.pyapi.get_null_object())
        native = c.unbox(field, attribute)
        values.append(native.value)
        failed = c.builder.or_(failed, native.is_error)
    c.pyapi.decref(attributes)
    return NativeValue(_assemble(c.context, c.builder, struct, values), is_error=failed)


@lower_constant(StructType)
def _constant(context: Any, builder: Any, struct: StructType, value: Struct) -> Any:
    values = [context.get_constant_generic(builder, field, vars(value)[name]) for name, field in struct.fields.items()]
    return _assemble(context, builder, struct, values)


@infer_getattr
class _Attributes(AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> types.Type | None:
        if struct.method(name) is None:
            return _attribute_type(struct, name)
        if issubclass(struct.python_class, Bundle):
            return struct.method(name)

        class Call(AbstractTemplate):
            key = (StructType, name)

            def generic(self, arguments: tuple, keywords: dict) -> Any:
                method: Any = struct.method(name)
                return method.get_call_type(self.context, (struct, *arguments), keywords).as_method()

        return types.BoundFunction(Call, struct)


def _attribute_type(struct: StructType, name: str) -> types.Type | None:
    if _is_view(field := struct.fields.get(name)):
        return field.signature("_seen_from", struct).return_type
    if field is None and (field := struct.lent.get(name)) is not None and struct.method("_lent"):
        return struct.signature("_lent", field, types.intp).return_type
    return field


def _is_view(field: Any) -> TypeGuard[StructType]:
    return isinstance(field, StructType) and field.method("_seen_from") is not None


@lower_getattr_generic(StructType)
def _attribute(context: Any, builder: Any, struct: Any, value: Any, name: str) -> Any:
    fields = cgutils.create_struct_proxy(struct)(context, builder, value=value)
    if _is_view(field := struct.fields.get(name)):
        return field.call(context, builder, "_seen_from", (struct,), [fields[_position(struct, name)], value])
    if field is not None:
        return fields[_position(struct, name)]
    if struct.method(name):
        return context.get_dummy_value()
    kind, lender = struct.fields[struct.python_class._lender], fields[_position(struct, struct.python_class._lender)]
    lent = context.get_getattr(kind, name)(context, builder, kind, lender, name)
    if not struct.method("_lent"):
        return lent
    index = context.get_constant(types.intp, list(struct.lent).index(name))
    return struct.call(context, builder, "_lent", (struct.lent[name], types.intp), [value, lent, index])


@lower_setattr_generic(StructType)
def _assign(context: Any, builder: Any, signature: Any, values: list, name: str) -> Any:
    struct, given = signature.args
    kind = struct.fields.get(getattr(struct.python_class, "_lender", None))
    if not isinstance(kind, types.Record) or name not in kind.fields:
        raise InputError(
            f"a rule cannot assign to .{name}. It can change what an array holds, or a value of abm.per_model"
        )
    lender = builder.extract_value(values[0], _position(struct, struct.python_class._lender))
    return context.get_setattr(name, types.none(kind, given))(builder, [lender, values[1]])


def _position(struct: StructType, name: str) -> int:
    return list(struct.fields).index(name)


def _call(context: Any, builder: Any, method: Any, signature: Any, values: list) -> Any:
    function = context.get_function(method, signature)
    context.add_linking_libs(getattr(function, "libs", ()))
    return function(builder, values)


@functools.cache
def _lower_method(name: str) -> None:
    @lower_builtin(_OPERATORS.get(name, (StructType, name)), StructType, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, values: list) -> Any:
        return _call(context, builder, signature.args[0].method(name), signature, values)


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
