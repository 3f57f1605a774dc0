"""Gives any Mesa model the face of ours, so that one runner serves both."""

import ast
import contextlib
import copy
import copyreg
import dis
import functools
import inspect
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, ClassVar

import mesa
import numpy as np
import pydantic
from mesa.experimental.scenarios import Scenario

from abm.engine.streams import as_seed
from abm.errors import InputError
from abm.kit.model import Model
from abm.params import Params

SIMPLE_TYPES = {"int": int, "float": float, "bool": bool, "str": str}


class MesaAdapter:
    """A tick is one of the model's steps, and the metrics are its DataCollector's model variables."""

    wrapped_class: ClassVar[type]
    scenario_class: ClassVar[type | None]
    params_class: ClassVar[type[Params]]
    default_ticks, ticks_per_row = 1000, 1

    def __init__(self, *, rng: int | None = None, **options: Any) -> None:
        self.seed, self.params = as_seed(rng), self.params_class(**options)
        self.tick, self.interrupted = 0, False
        given = {name: value for name, value in self.params if name in options}
        self.input_files = [Path(value) for _, value in self.params if names_a_file(value)]
        # Models often draw from these unawares, as NetworkX's generators do.
        random.seed(self.seed)
        np.random.seed(self.seed % 2**32)  # noqa: NPY002
        self.model = self._build(copy.deepcopy(given))  # a model may change a list or graph that its replicates share
        held = [getattr(self.model, "datacollector", None), *vars(self.model).values()]
        theirs = next((value for value in held if isinstance(value, mesa.DataCollector)), None)
        if theirs is None:
            raise InputError(f"{self.wrapped_class.__name__} has no DataCollector, so there is nothing to measure")
        self._theirs, self._model_reporters = theirs, theirs.model_reporters
        self._row_is_current, self._collects_first = False, _collects_first(self.wrapped_class)
        self.agent_reporters = theirs.agent_reporters
        self.agenttype_reporters = theirs.agenttype_reporters

    def _build(self, options: dict[str, Any]) -> mesa.Model:
        takes = inspect.signature(self.wrapped_class).parameters
        if self.scenario_class:
            direct = {name: options.pop(name) for name in list(options) if name in takes}
            return self.wrapped_class(scenario=self.scenario_class(rng=self.seed, **options), **direct)
        if keyword := next((name for name in ("rng", "seed") if name in takes), None):
            return self.wrapped_class(**options, **{keyword: self.seed})
        return _seeded(self.wrapped_class, self.seed)(**options)

    @property
    def running(self) -> bool:
        return self.model.running

    @property
    def agents(self) -> Any:
        return self.model.agents

    def fast_forward(self, ticks: int) -> None:
        for _ in range(ticks):
            if self.interrupted or not self.running:
                break
            rows = self._rows()
            self.model.step()
            self._row_is_current = self._rows() > rows and not self._collects_first
            self.tick += 1

    def _rows(self) -> int:
        return len(next(iter(self._theirs.model_vars.values()), ()))

    def metrics(self) -> dict[str, Any]:
        """The row that the model collected in its last step, unless that is a step old: many collect before they move.

        Only the model's own row holds a count that it resets after collecting, such as this step's births.
        """
        if self._row_is_current:
            return {name: values[-1] for name, values in self._theirs.model_vars.items()}
        collector = mesa.DataCollector(self._model_reporters)
        try:
            collector.collect(self.model)
        except Exception:
            if self.tick:
                raise
            return dict.fromkeys(self._model_reporters)  # they may need what the first step sets up
        return {name: values[0] for name, values in collector.model_vars.items()}

    def tables(self) -> dict[str, Any]:
        return {}

    def result_files(self) -> dict[str, str]:
        return {}


@functools.cache
def adapted(model_class: Any) -> Any:
    """One of our model classes as it is, or an adapter for any other."""
    if issubclass(model_class, Model):
        return model_class
    parameters = inspect.signature(model_class).parameters
    named = [p for p in parameters.values() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    declared = {p.name: (p.annotation, p.default) for p in named if p.name not in ("rng", "seed", "scenario")}
    open_ended = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    scenario = _scenario_class(model_class, parameters["scenario"]) if "scenario" in parameters else None
    if scenario:
        hints = {
            name: hint
            for base in reversed(scenario.__mro__[:-1])
            for name, hint in inspect.get_annotations(base).items()
        }
        own = {name: hint for name, hint in hints.items() if not name.startswith("_")}
        declared |= {name: (hint, getattr(scenario, name, inspect.Parameter.empty)) for name, hint in own.items()}
        open_ended = not own
    fields: dict[str, Any] = {name: _field(*declaration) for name, declaration in declared.items()}
    params = pydantic.create_model(model_class.__name__, __base__=_AnyOptions if open_ended else _Options, **fields)
    members = {"wrapped_class": model_class, "scenario_class": scenario, "params_class": params}
    return type(model_class.__name__, (MesaAdapter,), members)


@contextlib.contextmanager
def leaving_no_trace() -> Iterator[None]:
    """Put back the global generators, and drop the class that each Mesa grid registers for ever with copyreg."""
    python, numpy, known = random.getstate(), np.random.get_state(), set(copyreg.dispatch_table)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002
        for added in [kind for kind in copyreg.dispatch_table if kind not in known and kind.__name__ == "GridCell"]:
            del copyreg.dispatch_table[added]


def names_a_file(value: Any) -> bool:
    with contextlib.suppress(OSError, ValueError):
        return isinstance(value, str | Path) and bool(Path(value).suffix) and Path(value).is_file()
    return False


@functools.cache
def _collects_first(model_class: type) -> bool:
    """Does `step` call anything after its last `collect`, or show none? Then its row may be out of date."""
    step = inspect.unwrap(model_class.step)  # type: ignore[attr-defined]
    steps = list(dis.get_instructions(step))
    collects = [index for index, instruction in enumerate(steps) if instruction.argval == "collect"]
    return not collects or sum(instruction.opname.startswith("CALL") for instruction in steps[collects[-1] :]) > 1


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
    return kind, ... if default is inspect.Parameter.empty else default


class _Options(Params):
    model_config = pydantic.ConfigDict(validate_default=False, allow_inf_nan=True, protected_namespaces=())
    largest_integer = float("inf")  # plain Python counts without limit


class _AnyOptions(_Options):
    model_config = pydantic.ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Annotated[Any, pydantic.BeforeValidator(_literal)]]


def _scenario_class(model_class: type, parameter: inspect.Parameter) -> type:
    """The class that the signature names, else the one that the constructor mentions, else its module's only one."""

    def scenarios(candidates: Any) -> list[type]:
        return [c for c in candidates if isinstance(c, type) and issubclass(c, Scenario) and c is not Scenario]

    constructor: Any = inspect.unwrap(model_class.__init__)  # type: ignore[misc]
    hint = parameter.annotation
    mentioned = [constructor.__globals__.get(name) for name in constructor.__code__.co_names]
    found = scenarios([hint, *getattr(hint, "__args__", ()), type(parameter.default), *mentioned])
    beside = scenarios(getattr(sys.modules.get(model_class.__module__), "__dict__", {}).values())
    return found[0] if found else beside[0] if len(beside) == 1 else Scenario


def _seeded(model_class: type, seed: int) -> type:
    """For a model with no way to take a seed: slip one in between its constructor and Mesa's."""

    class Seeded(mesa.Model):
        def __init__(self, *arguments: Any, **keywords: Any) -> None:
            super().__init__(*arguments, **{key: keywords[key] for key in keywords.keys() - {"seed", "rng"}}, rng=seed)

    return type(model_class.__name__, (model_class, Seeded), {})
