"""Turns a failure to compile into the user's file and line, and a sentence. Numba's own report runs to pages."""

import re
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import CodeType
from typing import Any

from numba.core import ir, types
from numba.core.rewrites import Rewrite, register_rewrite
from numba.core.types.abstract import _typecache

from abm.engine import fault_lines
from abm.engine.mistakes import NO_ALLOCATION
from abm.errors import InputError, suggest

_PLACE = re.compile(r'^\s*File "(.+)", line (\d+)|(?:^\s*During: .* at|Raised from) (.+) \((\d+)\)$', re.MULTILINE)
_ASSIGNING = "a rule can change what an array holds, as in x[0] = 1, but cannot assign to"
_UNSUPPORTED = {"STORE_GLOBAL": "assign to a global", "LOAD_SUPER_ATTR": "call super()", "IMPORT_NAME": "import"}


_returning_rows: set[CodeType] = set()


def expect_row(function: Any) -> None:
    """Have this rule refused if it returns a number or nothing. Otherwise its caller would fail, in our code."""
    _returning_rows.add(function.function.__code__)


@register_rewrite("after-inference")
class _CheckReturn(Rewrite):
    def __init__(self, state: Any) -> None:
        code, returned = state.func_ir.func_id.code, state.return_type
        if code in _returning_rows and isinstance(returned, types.Number | types.NoneType):
            fault = f"{code.co_name} must return a row, with a number for each action, not {_plain(str(returned))}"
            raise InputError(f"{code.co_filename}, line {code.co_firstlineno}: {fault}")


def explain(error: Exception) -> str:
    report = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    reason = _reason(error, report)
    users_files = {Path(code.co_filename).resolve(): code.co_filename for code in fault_lines.users_rules.values()}
    for file, line in _places(error, report):
        if name := users_files.get(Path(file).resolve()):
            return f"{name}, line {line}: {reason}"
    place = next((f"{file}, line {line}" for file, line in _places(error, report)), "a rule")
    return f"cannot compile {place}: {reason}"


def _places(error: Exception, report: str) -> Iterator[tuple[str, int]]:
    """Innermost first. An error that is not Numba's own names no place, but Numba's frames know where they were."""
    for found in _PLACE.finditer(report):
        yield found[1] or found[3], int(found[2] or found[4])
    for variables in _frames(error):
        if isinstance(place := getattr(variables.get("self"), "__dict__", {}).get("loc"), ir.Loc):
            yield place.filename, place.line


def _frames(error: Exception) -> list[dict[str, Any]]:
    return [frame.f_locals for frame, _ in traceback.walk_tb(error.__traceback__)][::-1]


def _reason(error: Exception, report: str) -> str:
    if isinstance(error, KeyError) and isinstance(record := _frames(error)[0].get("self"), types.Record):
        return f"there is no field {report}. {suggest(error.args[0], record.fields)}"
    if re.search(r"NRT required but not enabled|function (empty|_ol_array_allocate)\b|_empty_nd|>>> array\(", report):
        return f"a rule cannot make an array or a list. {NO_ALLOCATION}"
    if "Cannot modify readonly array" in report:
        return "this array cannot be changed. Keep what changes in the state, not in a global."
    lines = [line.strip() for line in re.sub(r"found for signature:\s*>>>", "for", report).splitlines()]
    first = next((line for line in lines if line and not line.startswith(("Failed in nopython", "- Resolution"))), "")
    if found := re.match(r"Unknown attribute '(\w+)' of type (.+)", first):
        if known := _attributes(found[2]):
            return f"there is no field {found[1]!r}. {suggest(found[1], known)}"
        return f"{_plain(found[2])} has no attribute {found[1]!r} in a rule."
    if found := re.match(r"Untyped global name '(\w+)'.*<class '(.+)'>", first):
        if found[2] == "function":
            return f"{found[1]} is a plain function. Put @abm.rule above it, so that it is compiled too."
        return f"{found[1]} is a {found[2]}, and a rule can read only numbers, tuples, arrays and other rules."
    if found := re.match(r"Cannot bind .* to signature '(.*)' due to \"TypeError: (.*)\"", first):
        bare = re.sub(r"\[.*?\]+|: [\w.| ]+| -> .*|self, |self(?=\))", "", found[1])
        called = re.search(r"resolving callee type: .*?(?:<function (?:\S+\.)?|, ')(\w+)", report)
        return f"{called[1] if called else 'the rule'} takes {bare}: {found[2]}"
    if found := re.match(r"No definition for lowering .*\.(\w+) = |Cannot resolve setattr: .*\)\.(\w+) = ", first):
        return f"{_ASSIGNING} .{found[1] or found[2]}"
    if found := re.match(r"Use of unsupported opcode \((\w+)\)", first):
        return f"a rule cannot {_UNSUPPORTED.get(found[1], f'use this part of Python ({found[1]})')}"
    if found := re.match(r"No implementation of function .* for (\w+)(\(.*)", first):
        return _no_such_operation(found[1], _plain(found[2]))
    return _plain(first.partition(" Raised from")[0])[:300]


def _no_such_operation(name: str, arguments: str) -> str:
    reason = f"cannot work out {name}{arguments}."
    if re.search(r"\bnone\b", arguments):
        return f"{reason} Does a rule lack a return?"
    if name in ("getitem", "setitem"):
        return f"{reason} Check the arguments, the number of indices, and that each is whole: use // and not /."
    return f"{reason} Check the types of the arguments."


def _plain(text: str) -> str:
    return re.sub(r"Literal\[(\w+)\]\(.*?\)", r"\1", re.sub(r"#[0-9a-f]{32}", "", text))


def _attributes(type_name: str) -> list[str]:
    known: Any = next((kind for reference in list(_typecache) if str(kind := reference()) == type_name), None)
    python_class = getattr(known, "python_class", None)
    methods = [name for name in dir(python_class) if not name.startswith("_") and python_class and known.method(name)]
    return [*getattr(known, "fields", ()), *methods]
