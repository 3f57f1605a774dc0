"""Options that are choices. A rule compares one with a text, and the compiler makes that a comparison of numbers."""

import dataclasses
import operator
from typing import Any

from numba.core import types
from numba.core.imputils import lower_builtin
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import models, register_model, typeof_impl, unbox

from abm.errors import InputError, suggest


@dataclasses.dataclass(frozen=True)
class Chosen:
    number: int
    texts: tuple[str, ...]

    def _form(self) -> tuple:
        return Chosen, self.texts


class _ChosenType(types.Type):
    def __init__(self, texts: tuple[str, ...]) -> None:
        self.texts = texts
        super().__init__(f"one of {texts}")


typeof_impl.register(Chosen)(lambda chosen, _: _ChosenType(chosen.texts))


@register_model(_ChosenType)
class _Layout(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _ChosenType) -> None:
        super().__init__(manager, kind, manager.lookup(types.int64).get_value_type())


@unbox(_ChosenType)
def _unbox(_: _ChosenType, chosen: Any, c: Any) -> Any:
    number = c.pyapi.object_getattr_string(chosen, "number")
    native = c.unbox(types.int64, number)
    c.pyapi.decref(number)
    return native


def _compare(operation: Any, symbol: str) -> None:
    @infer_global(operation)
    class Comparison(AbstractTemplate):
        prefer_literal = True

        def generic(self, arguments: tuple, _: dict) -> Any:
            for chosen, text in (arguments, arguments[::-1]):
                if isinstance(chosen, _ChosenType) and isinstance(text, types.StringLiteral):
                    if (wanted := text.literal_value) not in chosen.texts:
                        raise InputError(f"there is no choice {wanted!r}. {suggest(wanted, chosen.texts)}")
                    return types.boolean(*arguments)
            return None

    @lower_builtin(operation, _ChosenType, types.StringLiteral)
    @lower_builtin(operation, types.StringLiteral, _ChosenType)
    def compare(context: Any, builder: Any, signature: Any, values: list) -> Any:
        side = int(isinstance(signature.args[1], _ChosenType))
        wanted = signature.args[side].texts.index(signature.args[1 - side].literal_value)
        return builder.icmp_signed(symbol, values[side], values[side].type(wanted))


_compare(operator.eq, "==")
_compare(operator.ne, "!=")
