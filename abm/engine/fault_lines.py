"""Finds the line of a user's rule at which compiled code failed. Numba's own errors do not say.

Each exit that a line takes on an error first writes a number for that line. Code that does not fail pays nothing.
"""

import ctypes
import dataclasses
import zlib
from collections.abc import Callable
from types import CodeType
from typing import Any

import llvmlite.binding
from llvmlite import ir as llvm
from numba.core import callconv, ir, types
from numba.core.imputils import lower_constant
from numba.extending import models, register_model, typeof_impl

from abm.errors import InputError

_SYMBOL, _LINE_BITS = "abm_fault_line", 20
_SUCCESS = callconv.RETCODE_OK, callconv.RETCODE_NONE
_noted = ctypes.c_int64()
llvmlite.binding.add_symbol(_SYMBOL, ctypes.addressof(_noted))

_users_rules: dict[int, CodeType] = {}


class RuleIndexError(InputError, IndexError):
    """An index out of range in a user's rule."""


def watch(code: CodeType) -> None:
    _users_rules[_number(code)] = code


def is_users(code: CodeType) -> bool:
    return _number(code) in _users_rules


def naming_the_line(entry_point: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        try:
            return entry_point(*arguments)
        except Exception as error:
            (number, offset), _noted.value = divmod(_noted.value, 1 << _LINE_BITS), 0
            if number not in _users_rules or not isinstance(error, IndexError | InputError):
                raise
            failure = error
        return _raise_at(_users_rules[number], offset, failure)

    return call


def _raise_at(code: CodeType, offset: int, error: Exception) -> None:
    """Raise it again as if that line had, so that a traceback ends there."""
    line = code.co_firstlineno + offset
    reason = f"{code.co_filename}, line {line}: {getattr(error, 'reason', error)}"
    sort = RuleIndexError if isinstance(error, IndexError) else InputError
    stand_in = compile("\n" * (line - 1) + "raise error", code.co_filename, "exec").replace(co_name=code.co_name)
    exec(stand_in, {"error": sort(reason, getattr(error, "option", None))})


def _number(code: CodeType) -> int:
    """The same wherever the rule stands in whatever file, since cached machine code outlives such changes."""
    return 1 + zlib.crc32(repr((code.co_qualname, code.co_names, code.co_code, code.co_linetable)).encode())


@dataclasses.dataclass
class _Mark:
    """A constant that follows a statement. Lowering it is our chance to amend that statement's exits."""

    line: int


class _MarkType(types.Opaque):
    pass


register_model(_MarkType)(models.OpaqueModel)
typeof_impl.register(_Mark)(lambda *_: _MarkType("mark"))


def mark_statements(function: ir.FunctionIR) -> None:
    code = function.func_id.code
    for block in function.blocks.values() if is_users(code) else ():
        steps, block.body = block.body, []
        for step in steps:
            block.append(step)
            if _can_fail(step):
                mark = _Mark(_number(code) << _LINE_BITS | step.loc.line - code.co_firstlineno)
                target = block.scope.redefine("$mark", step.loc)
                block.append(ir.Assign(ir.Global("mark", mark, step.loc), target, step.loc))


def _can_fail(step: ir.Stmt) -> bool:
    operation = isinstance(step, ir.Assign) and isinstance(step.value, ir.Expr) and step.value.op
    return isinstance(step, ir.SetItem | ir.StaticSetItem) or operation in ("call", "getitem", "static_getitem")


@lower_constant(_MarkType)
def _amend_exits(context: Any, builder: Any, _: Any, mark: _Mark) -> Any:
    word = llvm.IntType(64)
    noted = builder.module.globals.get(_SYMBOL) or llvm.GlobalVariable(builder.module, word, _SYMBOL)
    for block in builder.function.blocks:
        exit = block.terminator
        if isinstance(exit, llvm.Ret) and not hasattr(exit, "marked") and exit.return_value not in _SUCCESS:
            exit.marked = True
            before = llvm.IRBuilder(block)
            before.position_before(exit)
            inner = before.load(noted)  # a rule that this one called has said more exactly
            before.store(before.select(before.icmp_signed("==", inner, word(0)), word(mark.line), inner), noted)
    return context.get_dummy_value()
