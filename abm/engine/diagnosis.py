"""Says why a statement of a rule cannot be compiled, from the statement and the types of its parts."""

import difflib
import inspect
import operator
import random
import re
from types import ModuleType
from typing import Any

import numpy as np
from numba.core import ir, ir_utils, typeinfer, types
from numba.core.errors import NumbaError, NumbaRuntimeError, UnsupportedBytecodeError
from numba.core.targetconfig import ConfigStack

from abm.errors import suggest

_NO_ALLOCATION = "Use a tuple or a loop, or keep an array in the state."
_MAKES_AN_ARRAY = f"a rule cannot make an array or a list. {_NO_ALLOCATION}"
_ESCAPES = "escapes the run's seed. Draw from the run's stream, with abm.uniform, abm.below or abm.normal"
_CONTAINERS = {"build_list": "list", "build_map": "dict", "build_set": "set"}
_UNSUPPORTED = {"STORE_GLOBAL": "assign to a global", "LOAD_SUPER_ATTR": "call super()", "IMPORT_NAME": "import"}
_GENERATORS = random.Random, np.random.Generator, np.random.RandomState


def named(function: ir.FunctionIR, part: Any) -> tuple[str, Any]:
    """The dotted name by which a rule reaches something, and its value if that is known before the run."""
    if isinstance(part, ir.Var):
        return named(function, ir_utils.guard(ir_utils.get_definition, function, part))
    if isinstance(part, ir.Global | ir.FreeVar):
        return part.name, part.value
    if isinstance(part, ir.Expr) and part.op == "getattr":
        owner, value = named(function, part.value)
        is_known = isinstance(value, (ModuleType, *_GENERATORS))
        return f"{owner}.{part.attr}".lstrip("."), getattr(value, part.attr, None) if is_known else None
    return part.name if isinstance(part, ir.Arg) else "", None


def of_container(part: Any) -> str | None:
    if isinstance(part, ir.Global | ir.FreeVar) and isinstance(part.value, list | dict | set):
        return _unusable(part.name, part.value)
    kind = isinstance(part, ir.Expr) and _CONTAINERS.get(part.op)
    return f"a rule cannot make a {kind}. {_NO_ALLOCATION}" if kind else None


def of_draw(function: ir.FunctionIR, step: Any) -> str:
    called = getattr(getattr(step, "value", None), "func", None)
    return f"{named(function, called)[0] or 'this line'} {_ESCAPES}"


def of_lowering(function: ir.FunctionIR, type_of: dict[str, Any], step: Any, error: Exception) -> str:
    if isinstance(step, ir.SetAttr) and isinstance(type_of[step.target.name], types.Record):
        return f"the field {step.attr} cannot hold {plain(type_of[step.value.name])}."
    if isinstance(step, ir.SetAttr):
        return _no_assigning(step.attr)
    name, value = named(function, getattr(step, "value", None))
    if isinstance(value, _GENERATORS):
        return f"{name} {_ESCAPES}"
    if isinstance(error, NumbaRuntimeError):
        return _MAKES_AN_ARRAY
    is_call = isinstance(getattr(step, "value", None), ir.Expr) and step.value.op == "call"
    if is_call and (called := named(function, step.value.func)[0]):
        return f"{called} cannot be compiled here. If it makes an array, a rule cannot do that. {_NO_ALLOCATION}"
    return in_numbas_words(error)


def of_other(error: Exception, variables: dict[str, Any]) -> str:
    """A failure that is not one of Numba's errors, from the variables of the function that raised it."""
    if isinstance(error, KeyError) and isinstance(record := variables.get("self"), types.Record):
        return f"there is no field {error.args[0]!r}. {suggest(error.args[0], record.fields)}"
    if isinstance(error, AttributeError) and isinstance(error.obj, ModuleType):
        return _not_defined(f"{error.obj.__name__}.{error.name}", dir(error.obj))
    if isinstance(error, UnsupportedBytecodeError) and (operation := getattr(variables.get("inst"), "opname", None)):
        return f"a rule cannot {_UNSUPPORTED.get(operation, f'use this part of Python ({operation})')}"
    return f"this cannot be compiled ({type(error).__name__}: {in_numbas_words(error)})"


def of_typing(function: ir.FunctionIR, inference: Any, step: Any, error: NumbaError) -> str:
    def type_of(variable: ir.Var) -> Any:
        return inference.typevars[variable.name].type

    match step:
        case None:
            return _of_globals(function, inference, error) or in_numbas_words(error)
        case typeinfer.GetAttrConstraint():
            return _no_attribute(named(function, step.value)[0], type_of(step.value), step.attr)
        case typeinfer.SetAttrConstraint():
            return _no_assigning(step.attr)
        case typeinfer.SetItemConstraint() | typeinfer.StaticSetItemConstraint():
            if isinstance(array := type_of(step.target), types.Array) and not array.mutable:
                name, value = named(function, step.target)
                hint = " Keep what changes in the state, not in a global." * (value is not None)
                return f"{name or 'this array'} cannot be changed by a rule.{hint}"
            parts = step.target, getattr(step, "index_var", step.index), step.value
            return _no_such_operation(operator.setitem, "setitem", [type_of(part) for part in parts])
        case typeinfer.StaticGetItemConstraint() if step.fallback:
            return of_typing(function, inference, step.fallback, error)
        case typeinfer.IntrinsicCallConstraint():
            arguments = [type_of(argument) for argument in step.args]
            if _works_if_it_may_allocate(inference, step):
                return _MAKES_AN_ARRAY
            return _no_such_operation(step.func, getattr(step.func, "__name__", step.func), arguments)
        case typeinfer.CallConstraint():
            name, called = named(function, ir.Var(None, step.func, step.loc))
            owner = getattr(getattr(inference.typevars[step.func].type, "this", None), "python_class", None)
            method = getattr(owner, name.rpartition(".")[2], None)
            if isinstance(getattr(called, "__self__", None), _GENERATORS):
                return f"{name} {_ESCAPES}"
            if misfit := _misfit(name.rpartition(".")[2], method or called, bool(method), step):
                return misfit
            if _works_if_it_may_allocate(inference, step):
                return _MAKES_AN_ARRAY
            return _no_such_operation(called, name, [type_of(argument) for argument in step.args])
    return in_numbas_words(error)


def of_our_rule(function: ir.FunctionIR, inference: Any, step: Any, reason: str) -> str:
    """It failed for this reason on what a user's rule gave it."""
    if type(step) is not typeinfer.CallConstraint:
        return reason
    given = ", ".join(plain(inference.typevars[argument.name].type) for argument in step.args)
    return f"{named(function, ir.Var(None, step.func, step.loc))[0]} does not work on ({given}): {reason}"


def in_numbas_words(error: Exception) -> str:
    return plain(getattr(error, "msg", error)).strip().partition("\n")[0][:300]


def plain(shown: Any) -> str:
    """A type or a message, without colours or the hashes in the names of structs."""
    shown = types.unliteral(shown) if isinstance(shown, types.Type) else shown
    return re.sub(r"\x1b\[[\d;]*m|#[0-9a-f]{32}", "", str(shown))


def _of_globals(function: ir.FunctionIR, inference: Any, error: NumbaError) -> str | None:
    steps = (step for block in function.blocks.values() for step in block.find_insts(ir.Assign))
    for part in (step.value for step in steps if step.loc is error.loc):
        if isinstance(part, ir.Global) and part.value is ir.UNDEFINED:
            return _not_defined(part.name, function.func_id.func.__globals__ | function.func_id.func.__builtins__)
        if isinstance(part, ir.Global | ir.FreeVar):
            try:
                inference.context.resolve_value_type(part.value)
            except (ValueError, NumbaError):
                return _unusable(part.name, part.value)
    return None


def _not_defined(name: str, known: Any) -> str:
    last = name.rpartition(".")[2]
    near = difflib.get_close_matches(last, list(known))
    return f"{name} is not defined." + f" {suggest(last, near)}" * bool(near)


def _unusable(name: str, value: Any) -> str:
    if isinstance(getattr(value, "__self__", value), _GENERATORS) or value is np.random.default_rng:
        return f"{name} {_ESCAPES}"
    if inspect.isfunction(value):
        return f"{name} is a plain function. Put @abm.rule above it, so that it is compiled too."
    if callable(value):
        return f"Numba cannot compile {name}."
    return f"{name} is a {type(value).__name__}, and a rule can read only numbers, tuples, arrays and other rules."


def _no_attribute(name: str, kind: Any, attribute: str) -> str:
    if isinstance(kind, types.Module):
        name, module = f"{name or kind.pymod.__name__}.{attribute}", kind.pymod
        return _unusable(name, getattr(module, attribute))
    if reason := getattr(getattr(kind, "python_class", None), "_why_absent", {}).get(attribute):
        return reason
    members = inspect.getmembers_static(kind.python_class) if hasattr(kind, "python_class") else []
    methods = [name for name, member in members if hasattr(member, "dispatcher") and not name.startswith("_")]
    holder = kind.dtype if isinstance(kind, types.Array) else kind
    if fields := [
        name for name in (*getattr(holder, "fields", ()), *getattr(kind, "lent", ()), *methods) if name[0] != "_"
    ]:
        return f"there is no field {attribute!r}. {suggest(attribute, fields)}"
    return f"{plain(kind)} has no attribute {attribute!r} in a rule."


def _no_assigning(attribute: str) -> str:
    return f"a rule can change what an array holds, as in x[0] = 1, but cannot assign to .{attribute}"


def _misfit(name: str, called: Any, is_method: bool, call: Any) -> str | None:
    """What is wrong with the number or the names of the arguments that a rule is given."""
    if not inspect.isfunction(function := getattr(called, "__wrapped__", None)) or call.vararg:
        return None
    parameters = list(inspect.signature(function).parameters.values())[is_method:]
    try:
        inspect.Signature(parameters).bind(*call.args, **dict(call.kws))
    except TypeError as error:
        return f"{name} takes ({', '.join(parameter.name for parameter in parameters)}): {error}"
    return None


def _works_if_it_may_allocate(inference: Any, step: Any) -> bool:
    flags = ConfigStack().top().copy()
    flags.nrt = True
    inference.context.callstack._fail_cache.clear()
    with ConfigStack().enter(flags):
        try:
            step(inference)
        except NumbaError:
            return False
    return True


def _no_such_operation(operation: Any, name: str, arguments: list[Any]) -> str:
    if operation == "getiter":
        return f"a rule cannot loop over {plain(arguments[0])}. Loop over a range, a tuple or an array."
    reason = f"cannot work out {name}({', '.join(map(plain, arguments))})."
    if types.none in arguments:
        return f"{reason} Does a rule lack a return?"
    if operation is float and arguments == [types.boolean]:
        return f"{reason} Multiply the flag by 1.0."
    if operation in (operator.getitem, operator.setitem):
        return f"{reason} Check the arguments, the number of indices, and that each is whole: use // and not /."
    return f"{reason} Check the types of the arguments."
