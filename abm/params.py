"""Parameters are declared once, with type, range, default and help. Everything else derives from that."""

import re
from typing import Annotated, Any, ClassVar, TypeVar

import pydantic

from abm import nested
from abm.errors import InputError, suggest


class Params(pydantic.BaseModel):
    """Checked, unchangeable settings. A bad one raises an InputError that names it."""

    model_config = pydantic.ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        validate_default=True,
        arbitrary_types_allowed=True,
        defer_build=True,
    )
    largest_integer: ClassVar[float] = 10**18  # rules count in 64 bits, and the sum of two settings must still fit
    # Options that rules do not see. List those whose type varies, or the rules are compiled anew for each type.
    setup_only: ClassVar[tuple[str, ...]] = ()

    def __init__(self, **options: Any) -> None:
        try:
            super().__init__(**options)
        except pydantic.ValidationError as error:
            try:
                super().__init__(**options | self._read_as_tuples(options, error))
            except pydantic.ValidationError as remaining:
                raise self._explain(remaining.errors()[0]) from None
        for name, field in type(self).model_fields.items():
            if field.annotation is not Any and _largest_integer(value := getattr(self, name)) > self.largest_integer:
                raise InputError(f"should lie within ±{self.largest_integer:g}, not {value}", name)

    @classmethod
    def _read_as_tuples(cls, options: dict[str, Any], error: pydantic.ValidationError) -> dict[str, Any]:
        """Only the options that were refused, so that a field's own validator has the first say."""
        refused = {
            problem["loc"][0] for problem in error.errors() if problem["loc"] and problem["type"] != "value_error"
        }
        fields = {name: field for name, field in cls.model_fields.items() if name in refused & options.keys()}
        return {name: nested.from_text(options[name], field.annotation) for name, field in fields.items()}

    @classmethod
    def _explain(cls, problem: Any) -> InputError:
        option = str(problem["loc"][0]) if problem["loc"] else None
        cause = problem.get("ctx", {}).get("error")
        if isinstance(cause, InputError):
            return InputError(cause.reason, ".".join(filter(None, [option, cause.option])) or None)
        if problem["type"] == "extra_forbidden" and option == "seed":
            return InputError("as in Mesa, give the seed as rng", option)
        if problem["type"] == "extra_forbidden":
            return InputError(f"there is no such option. {suggest(str(option), cls.model_fields)}", option)
        if problem["type"] == "missing":
            return InputError("needs a value", option)
        if problem["type"] in ("int_parsing", "float_parsing"):
            return InputError(_no_number(str(problem["input"]), whole=problem["type"] == "int_parsing"), option)
        return InputError(f"{problem['msg'].removeprefix('Input ')}, not {problem['input']!r}", option)


def _largest_integer(value: Any) -> int:
    if isinstance(value, tuple | list):
        return max(map(_largest_integer, value), default=0)
    return abs(value) if isinstance(value, int) else 0


def _no_number(text: str, whole: bool) -> str:
    """Why text is not a number, and what to write in its place."""
    cures = []
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}([,.'\s]\d{3})+", text := text.strip()):
        cures.append(re.sub(r"[,.'\s]", "", text))
    if not whole and re.fullmatch(r"[-+]?\d*,\d+", text):
        cures.append(text.replace(",", "."))
    advice = f"Write {' or '.join(cures)}" if cures else f"Write one like {1234 if whole else 1234.5}"
    return f"{text!r} is not a {'whole ' * whole}number. {advice}, with no marks between thousands."


def as_cell(value: Any) -> tuple[int, int]:
    """A cell from `x,y`, `[x,y]` or a pair of whole numbers."""
    parts = value.strip("[]() ").split(",") if isinstance(value, str) else value
    try:
        x, y = (int(str(part)) for part in parts)
    except (TypeError, ValueError):
        raise InputError(f"a cell is written x,y with whole numbers, not {value!r}") from None
    return x, y


Cell = Annotated[tuple[int, int], pydantic.BeforeValidator(as_cell)]


CHANGEABLE = "changeable"  # a text, which still compares equal once a sweep has pickled the options' class
_Type = TypeVar("_Type")
Changeable = Annotated[_Type, CHANGEABLE]  # as in `slip: Changeable[float]`: an option that may change during a run


def declared[T](cls: type, sort: type[T]) -> dict[str, T]:
    """The attributes of a class and its bases that are of one sort, in the order of their declaration."""
    members = {name: member for base in reversed(cls.__mro__) for name, member in vars(base).items()}
    return {name: member for name, member in members.items() if isinstance(member, sort)}
