"""The base model: Mesa's face on a state of arrays that compiled rules advance."""

import functools
import inspect
import io
import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, ClassVar

import mesa
import numpy as np
from mesa.discrete_space import DiscreteSpace

import abm
from abm.engine import mistakes
from abm.engine.rules import Caller, rule
from abm.engine.streams import as_seed
from abm.errors import InputError, suggest
from abm.kit.agent import Agent, idle
from abm.params import Params
from abm.scene import CURVES, Chart, Scene
from abm.spaces.places import NOWHERE, Places

# Both are in agent-ticks.
LONG_STEP = 30_000  # enough to hide what a Mesa step costs
LONGEST_CALL = 500_000  # few enough that Ctrl-C is answered at once


class _AllMetrics:
    """The chart of a model that declares none: its first metrics, as many as there are colours."""

    def __get__(self, model: Any, model_class: Any) -> Chart:
        return Chart("value", (model or model_class).metric_names[: len(CURVES)])


@rule
def nothing(state: Any) -> None:
    pass


class Model(mesa.Model):
    """A subclass names its parameters, agents and metrics, and builds its state.

    `rng` is the seed. `agent_class` is a subclass of the model's own agent class. One Mesa step is `ticks_per_step`
    ticks and one row of the data collector; see `run` for when that is left out. All other keywords are parameters.
    """

    params_class: ClassVar[type[Params]] = Params
    agent_class: type[Agent] = Agent
    end_tick: ClassVar[Callable[[Any], None]] = nothing  # the rule that follows the agents' own, as end_tick(state)
    metric_names: ClassVar[tuple[str, ...]] = ()  # each is a property
    chart: Chart = _AllMetrics()  # type: ignore[assignment]
    default_ticks: int = 1000  # long enough to show the model's point
    ticks_per_row = 1  # the fewest between the rows that `abm run --out` stores: more, where metrics are costly
    places: Places
    _tick_rules: ClassVar[tuple[str, ...]] = ("end_tick",)
    _state_needs: ClassVar[tuple[str, ...]] = ("clock", "place")

    def __init__(
        self,
        *,
        rng: int | np.random.Generator | None = None,
        ticks_per_step: int | None = None,
        agent_class: type[Agent] | None = None,
        **options: Any,
    ) -> None:
        self.seed = as_seed(rng)
        super().__init__(rng=self.seed)
        self.params: Any = self.params_class(**options)
        self.ticks_per_step = None if ticks_per_step is None else _count(ticks_per_step, 1, "ticks_per_step")
        if agent_class is not None:
            if not (isinstance(agent_class, type) and issubclass(agent_class, self.agent_class)):
                raise InputError(f"must be a subclass of {self.agent_class.__name__}", "agent_class")
            self.agent_class = agent_class
        self.call, self._loops = Caller(), Caller(trusting=True)
        self.input_files: list[Path] = []
        # A signal handler or another thread may set this, to stop in mid-step, after a whole tick.
        self.interrupted = False
        self._step_length: int | None = None
        self._views: dict[int, Agent] | None = None  # by row
        self._row_on_offer: int | None = None
        self._grid: DiscreteSpace | None = None

        self._check_rules()
        with mistakes.explaining_options(self):
            self.state = self.build()
        self._check_state()
        if self._agents_override("__init__"):
            self._make_agents()  # a user's __init__ may draw numbers or move the agent, so it cannot wait
        self.advance(0)  # finds or compiles the code now, so that any fault in it shows here
        self.datacollector = mesa.DataCollector({name: name for name in ("tick", *self.metric_names)})
        self.datacollector.collect(self)

    def build(self) -> Any:
        """Set `places` and return the state: a NamedTuple with at least `clock` ([tick]) and `place` ([agent])."""
        raise mistakes.in_class(type(self), "needs a method build(self), which returns its state")

    def scene(self) -> Scene:
        raise mistakes.in_class(type(self), "needs a method scene(self) to be drawn")

    @property
    def agent_classes(self) -> tuple[type[Agent], ...]:
        return (self.agent_class,)

    def _agents_override(self, method: str) -> bool:
        return any(getattr(cls, method) is not getattr(Agent, method) for cls in self.agent_classes)

    def _check_rules(self) -> None:
        for name in self._tick_rules:
            mistakes.require_rule(type(self), name, ("state",))
        for cls in self.agent_classes:
            if cls is Agent:
                raise mistakes.in_class(type(self), "needs an agent_class, whose rule says what each agent does")
            if cls.rule is idle and cls.step is Agent.step:
                raise mistakes.in_class(cls, "does nothing. Give it rule = an @abm.rule function of (state, row)")
            mistakes.require_rule(cls, "rule", ("state", "row"))

    def _check_state(self) -> None:
        cls = type(self)
        if missing := [name for name in self._state_needs if not hasattr(self.state, name)]:
            raise mistakes.in_class(cls, f"must return a state from build(self) that has {' and '.join(missing)}")
        if not hasattr(self, "places"):
            raise mistakes.in_class(cls, "must set self.places in build(self)")
        mistakes.require_tuple(cls, "metric_names")
        for name in {*self.chart.metrics} - {*self.metric_names}:
            raise mistakes.in_class(cls, f"has no metric {name!r} for its chart. {suggest(name, self.metric_names)}")
        for name in self.metric_names:
            if inspect.isfunction(getattr(cls, name, None)):
                raise mistakes.in_class(cls, f"needs @property above its metric {name}")
            if not (hasattr(cls, name) or hasattr(cls, "__getattr__") or hasattr(self, name)):
                raise mistakes.in_class(cls, f"has no property for its metric {name!r}. {suggest(name, vars(cls))}")

    def _repr_png_(self) -> bytes | None:
        """How a notebook displays a model: as a still picture, if it has a scene."""
        if type(self).scene is Model.scene:
            return None
        image = io.BytesIO()
        abm.draw(self).savefig(image, format="png", dpi=80)  # loaded on first use, so the engine needs no Matplotlib
        return image.getvalue()

    @property
    def tick(self) -> int:
        return int(self.state.clock[0])

    def metrics(self) -> dict[str, float | None]:
        """What the model measures, from its state alone. A value that does not exist is None."""
        return {name: getattr(self, name) for name in self.metric_names}

    def tables(self) -> dict[str, Any]:
        """Further results, as DataFrames by name. `abm run --out` stores each as NAME.parquet."""
        return {}

    def result_files(self) -> dict[str, str]:
        """Further results, as text by file name. `abm run --out` stores each."""
        return {}

    def step(self) -> None:
        self.advance(self._step_length or self.ticks_per_step or 1)
        self.datacollector.collect(self)

    def run(self, ticks: int | None = None) -> None:
        """Take Mesa steps until `ticks` more have passed, cutting the last step short if need be.

        With no `ticks_per_step`, the steps are long, for speed, and make at most 1,000 rows of data. But they are
        single ticks if you have overridden `step` or have events pending, since those count in steps.
        """
        ticks = self.default_ticks if ticks is None else _count(ticks, 0, "ticks")
        end = self.tick + ticks
        long_step = 10 ** math.ceil(math.log10(max(LONG_STEP / self._turns_per_tick(), ticks / 1000, 1)))
        try:
            while self.running and not self.interrupted and (left := end - self.tick) > 0:
                self._step_length = min(self.ticks_per_step or (1 if self._counts_steps() else long_step), left)
                self.step()
                if self.tick == end - left and self.running and not self.interrupted:
                    raise InputError(f"{type(self).__name__}.step must call super().step(), which makes the ticks pass")
        finally:
            self._step_length = None

    def fast_forward(self, ticks: int) -> None:
        """As `run`, for callers that do not read the data collector: metrics can cost more than the ticks between."""
        if self.ticks_per_step or self._counts_steps() or type(self).run is not Model.run:
            self.run(ticks)
        elif self.running:
            self.advance(ticks)

    def _turns_per_tick(self) -> int:
        return len(self.state.place)

    def _counts_steps(self) -> bool:
        return type(self).step is not Model.step or len(self._event_list) > 1  # one event is the next step itself

    def advance(self, ticks: int) -> None:
        """The ticks within one step: in the compiled loop, unless the agents have a `step` of their own."""
        if self._agents_override("step"):
            for _ in range(ticks):
                if self.interrupted:
                    break
                self.agents_by_type[self.agent_class].do("step")
                self.call(_tick_closer(type(self).end_tick), self.state)
                self._follow_rows()
            return
        loop = tick_loop(self.agent_class.rule, type(self).end_tick)
        at_once = max(LONGEST_CALL // self._turns_per_tick(), 1)
        try:
            for done in range(0, ticks or 1, at_once):
                self._loops(loop, self.state, min(at_once, ticks - done))
                if self.interrupted:
                    break
        finally:
            self._follow_rows()

    # Mesa's agents and cells are slow to make and most runs need neither, so they are made when first asked for.

    @property
    def grid(self) -> DiscreteSpace:
        if self._grid is None:
            self._grid = self.places.to_mesa(self.random)
            self._make_agents()
            self.refresh_cells()
        return self._grid

    def refresh_cells(self) -> None:
        """Bring Mesa's cells, if there are any, up to date with the open links and the agents' places."""
        if self._grid is not None:
            self.places.connect_cells(self._grid, self.open_links())
            self._follow_rows()

    def open_links(self) -> np.ndarray:
        return np.ones(len(self.places.target), bool)

    @property
    def has_cells(self) -> bool:
        return self._grid is not None

    @property
    def agents(self) -> Any:
        self._make_agents()
        return super().agents

    @property
    def agents_by_type(self) -> Any:
        self._make_agents()
        return super().agents_by_type

    @property
    def agent_types(self) -> list[type]:
        return list(self.agents_by_type)

    def register_agent(self, agent: mesa.Agent) -> None:
        self._make_agents()  # so that ids follow the rows, whatever other agents a user adds
        super().register_agent(agent)

    def remove_all_agents(self) -> None:
        self._make_agents()
        super().remove_all_agents()

    def next_row(self) -> int:
        """The row that the agent now being made will view."""
        row, self._row_on_offer = self._row_on_offer, None
        if row is None:
            raise InputError(f"{type(self).__name__} makes its own agents: set how many through its parameters")
        return row

    def _make_agents(self) -> None:
        if self._views is None:
            self._views = {}
            for row in self._rows_in_use():
                self._views[row] = self._new_agent(row)

    def _rows_in_use(self) -> Iterable[int]:
        return range(len(self.state.place))

    def _new_agent(self, row: int) -> Agent:
        self._row_on_offer = row
        return self._class_of(row)(self)

    def _class_of(self, row: int) -> type[Agent]:
        return self.agent_class

    def _follow_rows(self) -> None:
        if self.has_cells and self._views:
            for agent in self._views.values():
                agent.follow_row()


@functools.cache
def _tick_closer(end_tick: Callable[[Any], None]) -> Callable[[Any], None]:
    @rule
    def close_tick(state: Any) -> None:
        end_tick(state)
        state.clock[0] += 1

    return close_tick


@functools.cache
def tick_loop(step_agent: Callable[[Any, int], None], end_tick: Callable[[Any], None]) -> Callable[[Any, int], None]:
    close_tick = _tick_closer(end_tick)

    @rule
    def run_ticks(state: Any, ticks: int) -> None:
        for _ in range(ticks):
            for row in range(len(state.place)):
                if state.place[row] > NOWHERE:  # unlike !=, this spares the rule its checks for a negative index
                    step_agent(state, row)
            close_tick(state)

    return run_ticks


def _count(value: Any, least: int, option: str) -> int:
    whole = isinstance(value, int | np.integer) or (isinstance(value, float) and value.is_integer())
    if not whole or value < least:
        raise InputError(f"must be a whole number of at least {least}, not {value!r}", option)
    return int(value)
