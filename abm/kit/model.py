"""The model: Mesa's face on a state of arrays, a space, kinds of agent, a schedule and minds."""

import operator
from collections.abc import Callable
from typing import Any, ClassVar

import mesa
import numpy as np
from mesa.discrete_space import DiscreteSpace

from abm.engine import mistakes
from abm.engine.rules import Caller
from abm.engine.streams import as_seed, new_stream
from abm.engine.struct import Bundle
from abm.errors import InputError
from abm.kit import bridge, checks
from abm.kit.agent import Agent, computed
from abm.kit.changes import Changes
from abm.kit.composing import nothing, rules_by_kind
from abm.kit.declarations import total
from abm.kit.layout import Layout, layout_of
from abm.kit.options import ModelOptions
from abm.kit.schedule import DeclaredSchedule, Schedule
from abm.kit.stepping import Stepping
from abm.kit.storage import Storage
from abm.params import Params
from abm.scene import CURVES, Chart, Scene
from abm.spaces.grid import OpenGrid
from abm.spaces.places import Places


class _AllMetrics:
    """The chart of a model that declares none: its first metrics, as many as there are colours."""

    def __get__(self, model: Any, model_class: Any) -> Chart:
        return Chart("value", (model or model_class).metric_names[: len(CURVES)])


class Model(mesa.Model):
    """A subclass declares its kinds and its values, and adds the first agents in `populate`.

    `rng` is the seed. `agent_class` is a subclass of one of the model's agent classes. One Mesa step is
    `ticks_per_step` ticks and one row of the data collector; see `run` for when that is left out. `changes` plans new
    options, each as "slip=0.5@1000". All other keywords are options.
    """

    params_class: ClassVar[type[Params]] = Params
    agent_class: type[Agent] = Agent  # of a model that declares no kinds
    begin_tick: ClassVar[Any] = nothing  # a rule of (state), before the agents' turns
    cell_rule: ClassVar[Any] = nothing  # of (state, cell), for each open cell after them; or a tuple, as stages
    end_tick: ClassVar[Any] = nothing  # of (state), last of all
    births_per_agent: ClassVar[int] = 1  # the most in one tick. Room is made beforehand; exceeding it is an error.
    metric_names: tuple[str, ...] = ()  # each is a property. The kinds and the shown values are added.
    chart: Chart = _AllMetrics()  # type: ignore[assignment]
    default_ticks: int = 1000  # long enough to show the model's point
    ticks_per_row = 1  # the fewest between the rows that `abm run --out` stores: more, where metrics are costly
    params: Any
    places: Places
    running: bool
    datacollector: Any
    _storage: Storage | None = None
    _is_built = False
    _watched: frozenset[str] = frozenset()  # the names whose assignment is not plain. Mesa assigns others in each step.

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        checks.check_names(cls, Model, layout := Layout(cls, None))  # not kept: an unpickled class is still empty
        declared = tuple(name for name in layout.metric_names if name not in cls.metric_names)
        cls.metric_names = (
            (*declared, *cls.metric_names) if "metric_names" in vars(cls) else (*cls.metric_names, *declared)
        )

    def __init__(
        self,
        *,
        rng: Any = None,
        ticks_per_step: int | None = None,
        agent_class: type[Agent] | None = None,
        **options: Any,
    ) -> None:
        scenario_seed = bridge.take_scenario(options)
        self.seed = as_seed(scenario_seed if rng is None else rng)
        replaceable = ("step", "run", "advance", "metrics")
        self._steps = Stepping(
            self, {name for name in replaceable if getattr(type(self), name) is not getattr(Model, name)}
        )
        bridge.start(self, self.seed, self._steps.whole_step, self._steps.step_and_time)
        self._options = ModelOptions(self, options)
        self.given = self._options.given  # with the seed, this builds the run afresh. `params` adds what it settles.
        self.ticks_per_step = None if ticks_per_step is None else _count(ticks_per_step, 1, "ticks_per_step")
        self.declarations = layout_of(type(self), agent_class)
        if agent_class is not None:
            checks.check_names(type(self), Model, self.declarations)
            self.agent_class = agent_class
            self.metric_names = tuple(dict.fromkeys([*self.metric_names, *self.declarations.metric_names]))
        self.call = Caller()
        # A signal handler or another thread may set this, to stop in mid-step, after a whole tick.
        self.interrupted = False
        self._views, self._timetable = bridge.Views(self), Changes(self)

        checks.check_rules(self)
        with mistakes.explaining_options(self):
            self.state: Any = self.build()
        if self._storage is None:
            self._take_own_state()
        checks.check_metrics(self)
        self._options.plan_changes()
        if self._schedule.overrides("__init__"):
            self._views.make_agents()  # a user's __init__ may draw numbers or move the agent, so it cannot wait
        self._is_built = True
        self._watched = frozenset(["params", *self._options.names, *self.declarations.summaries])
        self.advance(0)  # finds or compiles the code now, so that any fault in it shows here
        self._steps.begin()

    # What a subclass writes.

    def make_places(self) -> Places:
        """The space. By default it is one cell, in which all are well mixed."""
        return OpenGrid(((0, 0),), 1, 1, torus=False, hexagonal=False)

    def extra_state(self) -> dict[str, Any]:
        """Further arrays, numbers, structs or logs that rules see in the state, by name."""
        return {}

    def populate(self) -> None:
        """Call `add`, and set the cells' values in `self.state`. Draw from `self.rng`."""
        if self.declarations.has_agents:
            raise mistakes.in_class(type(self), "needs a method populate(self), which adds the first agents")

    def build(self) -> Any:
        """Make the state from the declarations.

        A world that is no population may instead set `places` and return a NamedTuple of its own, with at least
        `clock` ([tick]) and `place` ([agent]).
        """
        self.places = self.make_places()
        self._storage = Storage(self)
        self._schedule: Schedule = DeclaredSchedule(self, self._storage)
        self._storage.extend(self.extra_state())
        with mistakes.refusing_unseeded_draws("self.rng", type(self).populate):
            self.populate()
        return self.state

    def scene(self) -> Scene:
        raise mistakes.in_class(type(self), "needs a method scene(self) to be drawn")

    def tables(self) -> dict[str, Any]:
        """Further results, as DataFrames by name. `abm run --out` stores each as NAME.parquet."""
        return {}

    def result_files(self) -> dict[str, str]:
        """Further results, as text by file name. `abm run --out` stores each."""
        return {}

    def work_per_tick(self) -> int:
        """In turns of an ordinary agent. Weigh costly turns, so that Ctrl-C is still answered at once."""
        cells = len(self.places) * bool(self.declarations.flowing or type(self).cell_rule is not nothing)
        return max(cells + (self.state.population.counts.size if self._storage else len(self.state.place)), 1)

    def open_links(self) -> np.ndarray:
        """[link]: whether Mesa's cells show it. After a change, call `refresh_cells`."""
        return np.ones(len(self.places.target), bool)

    def link_attribute(self, name: str) -> np.ndarray:
        """[link]: the first values of a `per_link` that names this attribute."""
        raise mistakes.in_class(type(self), f"has no network whose links could have a {name}")

    def set_link(self, source: Any, target: Any, is_open: bool) -> None:
        """What Mesa's `grid.add_connection` and `grid.remove_connection` do."""
        raise InputError(f"the links of {type(self).__name__} are fixed when it is made")

    # Agents.

    def add(self, agent_class: type[Agent], count: int = 1, *, cells: Any = None, **values: Any) -> np.ndarray:
        """The rows of new agents, in random cells unless those are given. A value is one for all, or one for each."""
        with mistakes.blaming_caller():
            if self._storage is None:
                raise InputError(f"{type(self).__name__} makes its own agents: set how many through its parameters")
            was_extinct = self.extinct
            rows = self._storage.add(self.declarations.kind_of(agent_class), count, cells, values)
        self.running = self.running or bool(was_extinct and count)
        self._views.follow()
        return rows

    def agent_rules(self, **arguments: tuple[str, ...]) -> Any:
        """For `extra_state`: rules that the agent classes name, and that a subclass can so replace.

        With `{"own": self.agent_rules(pay_rule=("state", "row"))}`, a rule calls `state.own.pay_rule(state, row)`.
        """
        for cls in self.declarations.agent_classes:
            for name, expected in arguments.items():
                mistakes.require_rule(cls, name, expected)
        return Bundle.of(rules_by_kind, self.declarations.agent_classes, tuple(arguments))

    @computed
    def living_rows(self) -> np.ndarray:
        return self.state.population.living_rows if self._storage else np.flatnonzero(self.state.place >= 0)

    @computed
    def population(self) -> int:
        return int(self.state.population.totals.sum()) if self._storage else len(self.living_rows)

    @computed
    def extinct(self) -> int:
        """1 if all have died, else 0."""
        return int(not self.state.population.totals.any() if self._storage else not len(self.living_rows))

    def rows_with(self, name: str) -> np.ndarray:
        """The rows of the living agents whose kinds declare this per_agent value."""
        rows, has_it = (
            self.state.population.living_rows,
            [name in values for values in self.declarations.values_by_kind],
        )
        return rows if all(has_it) else rows[np.array(has_it)[self.state.population.kind[rows]]]

    def probabilities(self, agent: Agent | int, situation: Any = 0) -> np.ndarray:
        """The chance that an agent, or the one in a row, takes each action. Several situations' come end to end."""
        if isinstance(agent, Agent):
            agent.require_alive()
        return self._minds().probabilities(agent.row if isinstance(agent, Agent) else operator.index(agent), situation)

    def unsettle(self) -> None:
        """The world has changed: rewards that have shrunk by `abm.Episodic(settling=...)` are whole again."""
        for mind in self._minds().minds:
            mind.feedback.unsettle()

    def observations(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The ids of the living in order, the situation that each is in now, and their masks as [agent, action]."""
        return self._minds().observations()

    # Options.

    def settle(self, **options: Any) -> None:
        """Put what the model has worked out, such as a map's width, into `params`. `given` stays as it was."""
        self._options.settle(options)

    def set(self, **options: Any) -> None:
        """Change options from the next tick on. The change is added to `given`, which so still repeats the run."""
        self._options.set(options)

    def first_options(self) -> tuple[Any, tuple[str, ...]]:
        """The settled options as they were before any change, and the changes that have been planned or made."""
        return self.params.model_copy(update=self._options.first_values), self._options.changes

    def schedule_change(self, tick: int, change: Callable[..., Any], *arguments: Any, waits: bool = False) -> None:
        """Call `change(*arguments)` once this many ticks have passed. If it `waits`, not before the next one begins."""
        self._timetable.plan(_count(tick, self.tick if self._is_built else 0, "tick"), change, arguments, waits)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self._watched:
            super().__setattr__(name, value)
        elif name in self.declarations.summaries:
            raise InputError(f"{mistakes.caller()}: {name} is measured from the agents, and cannot be assigned")
        elif not self._options.take_assignment(name, value):
            super().__setattr__(name, value)

    def __getattr__(self, name: str) -> Any:
        if "declarations" in vars(self) and not hasattr(type(self), name):
            if value := self.declarations.summaries.get(name):
                added = total(values := self.state.agents[value.name][self.rows_with(value.name)])
                return added if value.is_flag else added / len(values) if len(values) else None
            if self._is_built and name in self._options.names:
                return getattr(self.params, name)
        return super().__getattribute__(name)

    # Running.

    @property
    def tick(self) -> int:
        return int(self.state.clock[0])

    def metrics(self) -> dict[str, float | None]:
        """What the model measures, from its state alone. A value that does not exist is None."""
        return {name: getattr(self, name) for name in self.metric_names}

    def step(self) -> None:
        self._steps.step()

    def run(self, ticks: int | None = None) -> None:
        """Take Mesa steps until `ticks` more have passed, cutting the last step short if need be.

        With no `ticks_per_step`, the steps are long, for speed, and make at most 1,000 rows of data. But they are
        single ticks if you have overridden `step` or have events pending, since those count in steps.
        """
        self._steps.run(self.default_ticks if ticks is None else _count(ticks, 0, "ticks"))

    def fast_forward(self, ticks: int) -> None:
        """As `run`, for callers that do not read the data collector: metrics can cost more than the ticks between."""
        if self.ticks_per_step or self._steps.counts_steps() or "run" in self._steps.overridden:
            self.run(ticks)
        elif self.running:
            self.advance(ticks)

    def advance(self, ticks: int) -> None:
        """The ticks within one step, and the changes that are planned for them."""
        end = self.tick + ticks
        while True:
            self._timetable.make_due(is_beginning=self.tick < end and not self.interrupted)
            pause = int(min(end, self._timetable.next_tick))
            self._schedule.run(pause - self.tick)
            if self.tick < pause or self.interrupted or pause == end or (self._storage and not self.running):
                break
        self._timetable.make_due(is_beginning=False)

    # Mesa's side.

    @property
    def grid(self) -> DiscreteSpace:
        return self._views.make_space()

    @property
    def has_cells(self) -> bool:
        return self._views.space is not None

    def refresh_cells(self) -> None:
        """Bring Mesa's cells, if there are any, up to date with the open links and the agents' places."""
        self._views.connect()

    @property
    def agents(self) -> Any:
        self._views.make_agents()
        return super().agents

    @property
    def agents_by_type(self) -> Any:
        self._views.make_agents()
        return super().agents_by_type

    @property
    def agent_types(self) -> list[type]:
        return list(self.agents_by_type)

    def register_agent(self, agent: mesa.Agent) -> None:
        self._views.make_agents()  # so that ids follow the rows, whatever other agents a user adds
        super().register_agent(agent)
        self._views.number(agent)

    def remove_all_agents(self) -> None:
        self._views.make_agents()
        super().remove_all_agents()

    def reset_rng(self, rng: Any = None) -> None:
        """Start all the model's draws afresh, the rules' too: from a new seed, or else from its own."""
        seed = self.seed if rng is None else as_seed(rng)
        self.rng = np.random.default_rng(seed)
        self.random.seed(seed)
        if hasattr(self.state, "stream"):
            self.state.stream[:] = new_stream(seed)

    def _take_own_state(self) -> None:
        checks.check_own_state(self)
        has_stages = len(self.declarations.agent_classes[0].stages()) > 1
        if self.declarations.declares_anything or has_stages or type(self).begin_tick is not nothing:
            self._storage = Storage(self, self.state)
        self._schedule = DeclaredSchedule(self, self._storage) if self._storage else Schedule(self)

    def _add_by_hand(self, agent_class: type[Agent], place: int | None, values: dict[str, Any]) -> int:
        with self._views.paused():
            return int(self.add(agent_class, 1, cells=place, **values)[0])

    def _minds(self) -> Any:
        if not (self._storage and self._storage.minds):
            raise InputError(f"the agents of {type(self).__name__} have no minds: its options need a learner")
        return self._storage.minds


def _count(value: Any, least: int, option: str) -> int:
    whole = isinstance(value, int | np.integer) or (isinstance(value, float) and value.is_integer())
    if not whole or value < least:
        raise InputError(f"must be a whole number of at least {least}, not {value!r}", option)
    return int(value)
