"""An experiment's design: which settings are run, how often, and with which seeds."""

import hashlib
import itertools
import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import mesa
import numpy as np
import pandas as pd
from pydantic import Field, field_validator

from abm import registry
from abm.engine.streams import SEED_LIMIT, new_stream
from abm.errors import InputError
from abm.experiments.measure import RESERVED, Plan
from abm.experiments.mesa_adapter import MesaAdapter, adapted
from abm.experiments.record import keywords_for, plain, text_of
from abm.kit.model import Model
from abm.kit.options import checked_changes, read_change, take_changes
from abm.memory import require_memory
from abm.params import Params


def model_class_of(given: Any) -> type:
    if isinstance(given, str):
        return registry.find("model", given, mesa.Model)
    if not (isinstance(given, type) and issubclass(given, mesa.Model)):
        raise InputError(f"must be a Mesa model's class or name, not {given!r}")
    return given


class Experiment(Params):
    """Every case is crossed with every combination of the values in `vary`, and run `runs` times."""

    largest_integer = math.inf  # a seed may be longer than a setting

    model: Any
    settings: dict[str, Any] = Field(default_factory=dict)
    vary: dict[str, list[Any]] = Field(default_factory=dict)
    cases: dict[str, dict[str, Any]] = Field(default_factory=dict)
    runs: int = Field(1, ge=1)
    ticks: int | None = Field(None, ge=0, lt=2**62)
    seed: int | None = Field(None, ge=0, lt=SEED_LIMIT)
    seeds: list[Annotated[int, Field(ge=0, lt=SEED_LIMIT)]] | None = None  # each run's own, in every setting
    every: Annotated[int, Field(ge=1, lt=2**62)] | list[Annotated[int, Field(ge=0)]] | None = None
    agents: bool | list[str] = False
    collect_final: bool = False

    @property
    def plan(self) -> Plan:
        return Plan(self.ticks, self.every, self.agents, self.collect_final)

    def model_post_init(self, _: Any) -> None:
        if self.seeds and len(self.seeds) != self.runs:
            raise InputError(f"there are {len(self.seeds)} for {self.runs} runs", "seeds")

    @field_validator("model")
    @classmethod
    def _as_class(cls, given: Any) -> type:
        return model_class_of(given)

    @field_validator("vary", mode="before")
    @classmethod
    def _as_lists(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        lists = {}
        for name, values in given.items():
            several = isinstance(values, Iterable) and not isinstance(values, str | Mapping | Params)
            lists[name] = [_native(value) for value in values] if several else []
            if not lists[name]:
                raise InputError(f"{name} needs a list of one value or more, not {values!r}")
        return lists

    @field_validator("cases", mode="before")
    @classmethod
    def _as_labelled(cls, given: Any) -> Any:
        """A table has a row per case. Its labels are its column `case`, or else its index. Gaps are left out."""
        if isinstance(given, pd.DataFrame):
            table = given.set_index("case") if "case" in given else given
            if not len(table) or not table.index.is_unique:
                raise InputError("the table needs one row or more, each with a label of its own")
            rows = table.astype(object).where(table.notna(), None).to_dict("index")
            given = {label: {k: _native(v) for k, v in row.items() if v is not None} for label, row in rows.items()}
        return {str(label): options for label, options in given.items()} if isinstance(given, Mapping) else given


@dataclass(frozen=True, slots=True)
class Point:
    """One case with one combination of the varied values."""

    case: str | None
    options: dict[str, Any]  # its own, beyond the experiment's settings

    @property
    def key(self) -> str:
        return json.dumps([self.case, sorted((name, text_of(value)) for name, value in self.options.items())])

    def __str__(self) -> str:
        own = [f"{name}={text_of(value)}" for name, value in self.options.items()]
        return ", ".join([f"case {self.case}"] * (self.case is not None) + own)


class Design:
    """The experiment with its values checked and converted. Position run × len(points) + point names one run."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.model_class = experiment, adapted(experiment.model)
        in_cases = list(dict.fromkeys(name for options in experiment.cases.values() for name in options))
        _check_names(experiment, in_cases)
        cases: dict[Any, dict[str, Any]] = dict(experiment.cases.items() or [(None, {})])
        count = len(cases) * math.prod(map(len, experiment.vary.values()))
        require_memory(count * (1500 + 60 * experiment.runs), f"{count:,} settings of {experiment.runs:,} runs each")
        self.points: list[Point] = []
        self.settings: dict[str, Any] = {}
        for (label, options), *values in itertools.product(cases.items(), *experiment.vary.values()):
            point = Point(label, options | dict(zip(experiment.vary, values, strict=True)))
            converted = self._converted(point)
            self.settings |= {name: converted[name] for name in experiment.settings.keys() - point.options.keys()}
            self.points.append(Point(label, {name: converted[name] for name in point.options}))
        self.columns = ["case"] * bool(experiment.cases) + in_cases + list(experiment.vary)
        self.model_name = registry.name_of("model", experiment.model)
        self.keys = [point.key for point in self.points]
        if len(set(self.keys)) < len(self.keys):
            twice = self.points[pd.Index(self.keys).duplicated().argmax()]
            raise InputError(f"these settings come up twice: {twice}. Use runs for replicates.", "vary")

    def rename_files(self, former: Mapping[str, str]) -> None:
        """Call files by the names that they had when the sweep began, so that labels and seeds stay as they were."""

        def renamed(value: Any) -> Any:
            if isinstance(value, list | tuple):
                return [renamed(item) for item in value]
            if isinstance(value, Mapping):
                return {key: renamed(item) for key, item in value.items()}
            if not isinstance(text := plain(value), str):
                return value
            file = next((name for name in former if text == name or text.startswith(f"{name}:")), None)
            return former[file] + text.removeprefix(file) if file else value

        self.model_name, self.settings = renamed(self.model_name), renamed(self.settings)
        self.points = [Point(point.case, renamed(point.options)) for point in self.points]
        self.keys = [point.key for point in self.points]

    def __len__(self) -> int:
        return self.experiment.runs * len(self.points)

    def seeds(self, seed: int) -> np.ndarray:
        """By position. Each depends on the experiment's seed, its point and its run's number, and on nothing else."""
        if self.experiment.seeds:
            return np.repeat(np.array(self.experiment.seeds, np.int64), len(self.points))
        digests = b"".join(hashlib.sha256(f"{seed} {key}".encode()).digest()[:8] for key in self.keys)
        starts = np.arange(self.experiment.runs, dtype=np.uint64)[:, None] + np.frombuffer(digests, "<u8")
        if issubclass(self.model_class, MesaAdapter):
            return _scrambled(starts.ravel().astype(np.uint32)).astype(np.int64)  # np.random.seed takes no more
        blocks = np.array_split(starts.ravel(), len(self) // 10_000 + 1)
        return np.concatenate([new_stream(block)[0] >> np.uint64(11) for block in blocks]).astype(np.int64)

    def describe(self) -> dict[str, Any]:
        """The design as experiment.json holds it."""
        experiment = self.experiment
        distinct = {name: {text_of(p.options[name]): p.options[name] for p in self.points} for name in experiment.vary}
        cases = {p.case: {k: p.options[k] for k in experiment.cases[p.case]} for p in self.points if p.case is not None}
        return {
            "model": self.model_name,
            "settings": plain(dict(sorted(self.settings.items()))),
            "vary": {name: [stored(value) for value in values.values()] for name, values in distinct.items()},
            "cases": {label: {name: stored(value) for name, value in own.items()} for label, own in cases.items()},
            "runs": experiment.runs,
            **experiment.plan._asdict(),
        } | ({"seeds": experiment.seeds} if experiment.seeds else {})

    def _converted(self, point: Point) -> dict[str, Any]:
        """Its options as the model's parameters hold them, so that "0.10" on a command line is 0.1 in Python."""
        options = self.experiment.settings | point.options
        try:
            keywords, params_class = keywords_for(options), self.model_class.params_class
            changes = take_changes(params_class, keywords) if issubclass(self.model_class, Model) else ()
            params = params_class(**keywords)
            for change in changes:
                checked_changes(params, keywords, read_change(change)[1])
        except InputError as error:
            raise blamed_on(point, error) from error
        converted = {}
        for name, given in options.items():
            owner, _, setting = name.partition(".")
            value = getattr(params, owner) if owner in keywords else given
            if setting:
                value = value[setting] if isinstance(value, Mapping) else getattr(value, setting)
            elif isinstance(value, Params):  # a learner, which the world has completed with its defaults
                value = _own_settings(value, given) if isinstance(given, str) else given
            converted[name] = value
        return converted


def _scrambled(words: np.ndarray) -> np.ndarray:
    """MurmurHash3's last step. It maps 32 bits one to one, so no two runs of a setting share a seed."""
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        words = (words ^ (words >> shift)) * np.uint32(factor)
    return words


def _own_settings(learner: Params, text: str) -> Any:
    """The learner that `lri` or `lri(rate=0.5)` names, with no settings but those."""
    named = {name: getattr(learner, name) for name in re.findall(r"(\w+)\s*=", text.partition("(")[2])}
    return type(learner)(**named) if named else type(learner)


def stored(value: Any) -> Any:
    """An option's value in a table: a number, a truth value or text."""
    return value if isinstance(value, int | float) and math.isfinite(value) else text_of(value)


def blamed_on(point: Point, error: InputError) -> InputError:
    return InputError(f"{error.reason} (with {point})" if str(point) else error.reason, error.option)


def _check_names(experiment: Experiment, in_cases: list[str]) -> None:
    for name in [*experiment.vary, *in_cases]:
        if name in RESERVED:
            raise InputError(f"{name} is the sweep's own, and cannot differ between its settings", "vary")
        if name in experiment.vary and (name in in_cases or name in experiment.settings):
            raise InputError(f"{name} is varied, so it cannot also be set", "vary")


def _native(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
