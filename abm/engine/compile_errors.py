"""Turns a failure to compile into the user's file and line, and a sentence. Numba's own report runs to pages."""

import contextlib
import re
import traceback
from collections.abc import Iterator
from types import CodeType
from typing import Any, NamedTuple

from numba.core import ir, types
from numba.core.errors import ForceLiteralArg, NumbaError, UnsupportedBytecodeError
from numba.core.typeinfer import TypeInferer

from abm.engine import diagnosis, fault_lines
from abm.errors import InputError


class _Fault(NamedTuple):
    code: CodeType
    line: int
    reason: str


# Numba may get over a failure by trying other types, so a failure must stay its own error. On the way out it keeps
# only the text of that error. So we add a tag to the text, by which we find our explanation again.
_faults: list[_Fault] = []
_TAG = re.compile(r"<abm fault (\d+)>")
_returning_rows: set[CodeType] = set()


def expect_row(function: Any) -> None:
    """Have this rule refused if it returns a number or nothing. Otherwise its caller would fail, in our code."""
    _returning_rows.add(function.function.__code__)


def check_return(state: Any) -> None:
    code, returned = state.func_id.code, state.return_type
    if code in _returning_rows and isinstance(returned, types.Number | types.NoneType):
        fault = f"{code.co_name} must return a row, with a number for each action, not {diagnosis.plain(returned)}"
        raise at(code, code.co_firstlineno, InputError(fault))


def at(code: CodeType, line: int, error: InputError) -> InputError:
    """The error, placed at the innermost rule of the user's that it passes through."""
    if fault_lines.is_users(code) and not hasattr(error, "line"):
        error.reason = f"{code.co_filename}, line {line}: {error.reason}"
        error.args = error.reason, *error.args[1:]
        vars(error)["line"] = line
    return error


@contextlib.contextmanager
def locating(code: CodeType) -> Iterator[None]:
    """Surrounds the compilation of one rule."""
    try:
        yield
    except ForceLiteralArg:
        raise
    except InputError as error:
        at(code, _line(code, error), error)
        raise
    except NumbaError as error:
        if not _tagged(error):
            _tag(error, _Fault(code, _line(code, error), diagnosis.in_numbas_words(error)))
        raise
    except Exception as error:
        raise at(code, _line(code, error), InputError(diagnosis.of_other(error, _frames(error)[-1]))) from error


def note_typing(state: Any, error: NumbaError) -> None:
    """Explain why a rule's types do not work out. If that is the fault of a user's rule that it calls, say so."""
    code = state.func_id.code
    inference = next((own["self"] for own in _frames(error) if isinstance(own.get("self"), TypeInferer)), None)
    step, cause = _failing_step(inference, error)
    line = step.loc.line if step else _line(code, error)
    if not (inner := _tagged(cause)):
        _tag(error, _Fault(code, line, diagnosis.of_typing(state.func_ir, inference, step, cause)))
    elif fault_lines.is_users(code) and not fault_lines.is_users(inner.code):
        _tag(error, _Fault(code, line, diagnosis.of_our_rule(state.func_ir, inference, step, inner.reason)))
    else:
        _tag(error, inner)


def explain(error: NumbaError) -> str:
    if not (fault := _tagged(error)):
        return f"cannot compile a rule: {diagnosis.in_numbas_words(error)}"
    place = f"{fault.code.co_filename}, line {fault.line}"
    return f"{place}: {fault.reason}" if fault_lines.is_users(fault.code) else f"cannot compile {place}: {fault.reason}"


def _failing_step(inference: Any, error: NumbaError) -> tuple[Any, NumbaError]:
    """Numba does not say which step of its inference failed, so we take them again."""
    steps = inference.constraints.constraints if inference else ()
    for step in (step for step in steps if step.loc is error.loc):
        try:
            step(inference)
        except NumbaError as cause:
            return step, cause
    return None, error


def _tag(error: NumbaError, fault: _Fault) -> None:
    error.add_context(f"<abm fault {len(_faults)}>")
    _faults.append(fault)


def _tagged(error: NumbaError) -> _Fault | None:
    numbers = _TAG.findall(str(error))
    return _faults[int(numbers[-1])] if numbers else None


def _line(code: CodeType, error: Exception) -> int:
    """The line of this code at which Numba stood. An error may not say, but Numba's frames know."""
    frames, own = _frames(error), {line for *_, line in code.co_lines()}
    if isinstance(error, UnsupportedBytecodeError) and "inst" in frames[-1]:
        return frames[-1]["inst"].lineno
    places = [getattr(error, "loc", None), *(getattr(each.get("self"), "__dict__", {}).get("loc") for each in frames)]
    lines = (place.line for place in places if isinstance(place, ir.Loc) and place.filename == code.co_filename)
    return next((line for line in lines if line in own), code.co_firstlineno)


def _frames(error: Exception) -> list[dict[str, Any]]:
    """The variables of each, outermost first."""
    return [frame.f_locals for frame, _ in traceback.walk_tb(error.__traceback__)]
