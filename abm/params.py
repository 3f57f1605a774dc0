"""Parameters are declared once, with type, range, default and help. Everything else derives from that."""

from typing import Annotated, Any

import pydantic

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

    def __init__(self, **options: Any) -> None:
        try:
            super().__init__(**options)
        except pydantic.ValidationError as error:
            raise self._explain(error.errors()[0]) from None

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
        return InputError(f"{problem['msg'].removeprefix('Input ')}, not {problem['input']!r}", option)


def as_cell(value: Any) -> tuple[int, int]:
    """A cell from `x,y`, `[x,y]` or a pair of whole numbers."""
    parts = value.strip("[]() ").split(",") if isinstance(value, str) else value
    try:
        x, y = (int(str(part)) for part in parts)
    except (TypeError, ValueError):
        raise InputError(f"a cell is written x,y with whole numbers, not {value!r}") from None
    return x, y


Cell = Annotated[tuple[int, int], pydantic.BeforeValidator(as_cell)]


def declared[T](cls: type, sort: type[T]) -> dict[str, T]:
    """The attributes of a class and its bases that are of one sort, in the order of their declaration."""
    members = {name: member for base in reversed(cls.__mro__) for name, member in vars(base).items()}
    return {name: member for name, member in members.items() if isinstance(member, sort)}
