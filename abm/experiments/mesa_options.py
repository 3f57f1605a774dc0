"""A plain Mesa model's options: its constructor's keywords, and the fields of its Scenario."""

import ast
import contextlib
import inspect
import sys
import typing
from typing import Annotated, Any

import pydantic
from mesa.experimental.scenarios import Scenario

from abm.errors import InputError
from abm.experiments.mesa_seeding import handed_to_mesa
from abm.params import Params

SIMPLE_TYPES = {"int": int, "float": float, "bool": bool, "str": str}
_EMPTY = inspect.Parameter.empty


def params_class_of(model_class: type, scenario: type | None) -> type[Params]:
    parameters = inspect.signature(model_class).parameters
    declared = {p.name: (p.annotation, p.default) for p in _named(parameters) if p.name not in ("rng", "seed")}
    open_ended = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    if scenario:
        del declared["scenario"]
        hints = {
            name: hint
            for base in reversed(scenario.__mro__[:-1])
            for name, hint in inspect.get_annotations(base).items()
        }
        own = {name: hint for name, hint in hints.items() if not name.startswith("_") and name != "rng"}
        declared |= {name: (hint, getattr(scenario, name, _EMPTY)) for name, hint in own.items()}
        open_ended = not own
    fields: dict[str, Any] = {name: _field(*declaration) for name, declaration in declared.items()}
    return pydantic.create_model(model_class.__name__, __base__=_AnyOptions if open_ended else _Options, **fields)


def scenario_class_of(model_class: type) -> type | None:
    """The Scenario class that the keyword `scenario` takes. None if there is none, or it is an ordinary option."""
    parameters = inspect.signature(model_class).parameters
    if (parameter := parameters.get("scenario")) is None:
        return None
    hint = parameter.annotation
    with contextlib.suppress(NameError, TypeError):  # it may be text, and name what only a type checker imports
        hint = typing.get_type_hints(model_class.__init__)["scenario"] if isinstance(hint, str) else hint  # type: ignore[misc]
    stated = _scenarios([hint, *typing.get_args(hint), type(parameter.default)])
    if specific := [kind for kind in stated if kind is not Scenario]:
        return specific[0]
    if not stated and parameter.default is not None and parameter.default is not _EMPTY:
        return None

    # The signature does not say. So see which scenario the model makes if it gets none, and whether it uses ours.
    required = {p.name: None for p in _named(parameters) if p.default is _EMPTY}
    made = handed_to_mesa(model_class, required | {"scenario": None}).get("scenario")
    beside = _scenarios(getattr(sys.modules.get(model_class.__module__), "__dict__", {}).values())
    candidates = _scenarios([type(made)]) or [kind for kind in beside if kind is not Scenario] or [Scenario]
    ours = Scenario.__new__(candidates[0])
    Scenario.__init__(ours, rng=12345)
    handed = handed_to_mesa(model_class, required | {"scenario": ours})
    if not stated and handed.get("scenario") is not ours and handed.get("rng") is not ours.rng:
        return None
    if len(candidates) > 1:
        raise InputError(
            f"{model_class.__name__} does not say which Scenario it takes. "
            f"Annotate its keyword, as in `scenario: {candidates[0].__name__}`."
        )
    return candidates[0]


def _scenarios(candidates: Any) -> list[type]:
    return [kind for kind in candidates if isinstance(kind, type) and issubclass(kind, Scenario)]


def _named(parameters: Any) -> list[inspect.Parameter]:
    return [p for p in parameters.values() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


def _literal(value: Any) -> Any:
    """Text from a command line or a CSV file, as the Python value that it spells, if any."""
    if not isinstance(value, str):
        return value
    try:
        return ast.literal_eval({"true": "True", "false": "False", "none": "None"}.get(value.lower(), value))
    except (ValueError, SyntaxError):
        return value


def _number(value: Any) -> Any:
    if isinstance(value := _literal(value), str):
        if value.lstrip("+-") == "inf":
            return float(value)
        raise InputError(f"should be a number, not {value!r}")
    return value


def _whole_if_possible(value: Any) -> Any:
    """pandas turns the whole numbers in a column with gaps into floats."""
    number = _number(value)
    return int(number) if isinstance(number, float) and number.is_integer() else number


def _field(annotation: Any, default: Any) -> tuple:
    kind: Any = SIMPLE_TYPES.get(getattr(annotation, "__name__", str(annotation))) if default is not None else None
    if kind is None and isinstance(default, str):
        kind = Any
    elif kind is None:
        convert = (
            _whole_if_possible if type(default) is int else _number if isinstance(default, int | float) else _literal
        )
        kind = Annotated[Any, pydantic.BeforeValidator(convert)]
    return kind, ... if default is _EMPTY else default


class _Options(Params):
    model_config = pydantic.ConfigDict(validate_default=False, allow_inf_nan=True, protected_namespaces=())
    largest_integer = float("inf")  # plain Python counts without limit


class _AnyOptions(_Options):
    model_config = pydantic.ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Annotated[Any, pydantic.BeforeValidator(_literal)]]
