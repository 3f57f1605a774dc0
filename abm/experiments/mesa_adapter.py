"""Gives any Mesa model the face of ours, so that one runner serves both."""

import copy
import functools
import inspect
import secrets
from typing import Any, ClassVar

import pandas as pd

from abm.engine.streams import as_seed
from abm.experiments.collectors import Collectors
from abm.experiments.mesa_options import params_class_of, scenario_class_of
from abm.experiments.mesa_seeding import SEED_BITS, build_seeded, seed_keyword
from abm.kit.model import Model
from abm.params import Params


class MesaAdapter:
    """A tick is one of the model's steps, and the metrics are the last row that its own collectors hold."""

    wrapped_class: ClassVar[type]
    scenario_class: ClassVar[type | None]
    params_class: ClassVar[type[Params]]
    default_ticks, ticks_per_row = 1000, 1

    def __init__(self, *, rng: int | None = None, **options: Any) -> None:
        self.seed = secrets.randbits(SEED_BITS) if rng is None else as_seed(rng)
        self.params, self.interrupted = self.params_class(**options), False
        self._given = {name: value for name, value in self.params if name in options}
        self.start()

    def start(self) -> None:
        """Build the model afresh."""
        keywords = copy.deepcopy(self._given)  # a model may change a list or graph that its replicates share
        keyword = seed_keyword(self.wrapped_class)
        if self.scenario_class:
            takes = inspect.signature(self.wrapped_class).parameters
            fields = {name: keywords.pop(name) for name in list(keywords) if name not in takes}
            keywords["scenario"] = self.scenario_class(rng=self.seed, **fields)
        elif keyword:
            keywords[keyword] = self.seed
        self.model = build_seeded(self.wrapped_class, keywords, self.seed, bool(self.scenario_class or keyword))
        self.tick, self.collectors = 0, Collectors(self.model)
        self.has_collected = self.collectors.notice(0, thorough=True)

    @property
    def running(self) -> bool:
        return self.model.running

    @property
    def agents(self) -> Any:
        return self.model.agents

    def step(self) -> None:
        self.model.step()
        self.tick += 1
        self.has_collected |= self.collectors.notice(self.tick, thorough=self.tick == 1)

    def metrics(self) -> dict[str, Any]:
        return self.collectors.last_row()

    def tables(self) -> dict[str, pd.DataFrame]:
        return self.collectors.tables()

    def result_files(self) -> dict[str, str]:
        return {}


@functools.cache
def adapted(model_class: Any) -> Any:
    """One of our model classes as it is, or an adapter for any other."""
    if issubclass(model_class, Model):
        return model_class
    scenario = scenario_class_of(model_class)
    params = params_class_of(model_class, scenario)
    members = {"wrapped_class": model_class, "scenario_class": scenario, "params_class": params}
    return type(model_class.__name__, (MesaAdapter,), members)
