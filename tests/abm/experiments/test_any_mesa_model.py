"""A sweep stores what a plain Mesa model's own collectors hold after a direct run with the row's seed."""

import itertools
import json
import random

import mesa
import numpy as np
import pandas as pd
import pytest
from mesa import examples
from mesa.discrete_space import CellAgent, OrthogonalMooreGrid
from mesa.experimental.scenarios import Scenario

import abm

QUICK = {"ticks": 3, "seed": 1, "workers": 1}
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::RuntimeWarning")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_directly(model, ticks, after_each=lambda: None):
    for _ in range(ticks):
        if model.running:
            model.step()
            after_each()
    return model


def assert_same(stored, own):
    """`own` is one of Mesa's DataFrames. A list or a graph in it is put together again from the stored columns."""
    assert len(stored) == len(own)
    for name in own:
        for row, value in zip(stored.to_dict("records"), own[name], strict=True):
            if isinstance(row.get(name), str) and isinstance(value, list):
                assert json.loads(row[name]) == value
            elif isinstance(value, list):
                assert [v for column, v in row.items() if column.startswith(f"{name}[") and v == v] == value
            elif hasattr(value, "edges"):
                assert len(json.loads(row[name])["edges"]) == len(value.edges)
            else:
                assert pd.isna(row[name]) if pd.isna(value) else row[name] == value


def assert_stored(folder, model):
    collector, (runs, series) = model.datacollector, abm.load(folder)
    assert runs["error"].tolist() == [None]
    assert_same(series, collector.get_model_vars_dataframe())
    assert_same(runs, collector.get_model_vars_dataframe().tail(1))
    agents = abm.load_table(folder, "agents").rename(columns={"tick": "Step", "agent": "AgentID"})
    if collector.agent_reporters:
        assert_same(agents, collector.get_agent_vars_dataframe().reset_index())
    for kind in collector.agenttype_reporters:
        own = collector.get_agenttype_vars_dataframe(kind).reset_index()
        assert_same(agents[agents["agent_class"] == kind.__name__], own)
    for name in collector.tables:
        assert_same(abm.load_table(folder, name), collector.get_table_dataframe(name))


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.exhaustive)


SMALL = {
    "BoltzmannWealth": {"n": 10},
    "Schelling": {"width": 5, "height": 5},
    "WolfSheep": {"width": 5, "height": 5, "initial_sheep": 9, "initial_wolves": 3},
    "EpsteinCivilViolence": {"width": 8, "height": 8, "citizen_vision": 1, "cop_vision": 1},
    "PdGrid": {"width": 5, "height": 5},
    "SugarscapeG1mt": {"initial_population": 30},
    "MultiLevelAllianceModel": {"n": 8},
    "VirusOnNetwork": {"num_nodes": 20},
}
SCENARIOS = {
    "BoltzmannWealth": examples.basic.boltzmann_wealth_model.model.BoltzmannScenario,
    "Schelling": examples.basic.schelling.model.SchellingScenario,
    "WolfSheep": examples.advanced.wolf_sheep.model.WolfSheepScenario,
    "EpsteinCivilViolence": examples.advanced.epstein_civil_violence.model.EpsteinScenario,
    "BoidFlockers": examples.basic.boid_flockers.model.BoidsScenario,
}
WITHOUT_COLLECTOR = {"BoidFlockers": "position", "ConwaysGameOfLife": "state"}


def example(name, seed, **options):
    random.seed(seed)  # VirusOnNetwork draws its graph from this
    if name in SCENARIOS:
        direct = {key: options.pop(key) for key in list(options) if not hasattr(SCENARIOS[name], key)}
        return getattr(examples, name)(scenario=SCENARIOS[name](rng=seed, **options), **direct)
    return getattr(examples, name)(rng=seed, **options)


@pytest.mark.parametrize(
    ("name", "options", "ticks"),
    [(name, options, 3) for name, options in SMALL.items()]
    + [slow(name, {}, 12) for name in examples.__all__ if name not in WITHOUT_COLLECTOR],
)
def test_mesas_examples(abm_command, name, options, ticks):
    has_agents = bool(example(name, 0, **options).datacollector.agent_reporters)
    recorded = {"every": 1, "agents": has_agents, "out": "out", "ticks": ticks}
    seed = int(abm.sweep(getattr(examples, name), **options, **QUICK | recorded)["seed"][0])
    model = example(name, seed, **options)
    never_collects = name == "MultiLevelAllianceModel"
    assert_stored("out", run_directly(model, ticks, lambda: never_collects and model.datacollector.collect(model)))

    words = [f"--{option}={value}" for option, value in options.items()]
    abm_command("run", f"mesa.examples:{name}", *words, "--ticks", ticks, "--seed", seed, "--out", "one")
    assert abm.load("one").series.equals(abm.load("out").series)


@pytest.mark.parametrize(("name", "variable"), WITHOUT_COLLECTOR.items())
def test_mesas_examples_with_no_collector_give_their_agents_attributes(name, variable):
    options = {"width": 6, "height": 6} | ({"population_size": 5} if variable == "position" else {})
    with pytest.raises(abm.InputError, match="has no DataCollector"):
        abm.sweep(getattr(examples, name), **options, **QUICK)
    seed = int(abm.sweep(getattr(examples, name), agents=[variable], out="out", **options, **QUICK)["seed"][0])
    values = run_directly(example(name, seed, **options), 3).agents.get(variable)
    assert (
        abm.load_table("out", "agents").filter(like=variable).to_numpy().ravel().tolist() == np.ravel(values).tolist()
    )


class Hen(mesa.Agent):
    eggs = 0


class Fox(mesa.Agent):
    eggs = None


class Farm(mesa.Model):
    """Its constructor and its step do what `first` and `each` spell. Its reporters draw numbers and count."""

    def __init__(self, first="", each="", rng=None):
        super().__init__(rng=rng)
        self.each, self.births, self.asked = each.split(), 0, 0
        Hen.create_agents(self, 2)
        Fox(self)
        self.datacollector = mesa.DataCollector(
            {"births": "births", "poll": lambda model: model.random.random(), "asked": self.ask},
            {"eggs": "eggs"},
            {Fox: {"luck": lambda fox: fox.rng.random()}},
            {"Hatched": ["step", "weight"]},
        )
        for action in first.split():
            getattr(self, action)()

    def ask(self):
        self.asked += 1
        return self.asked

    def step(self):
        for action in self.each:
            getattr(self, action)()

    def breed(self):
        self.births += 3
        Hen(self)
        for hen in self.agents_by_type[Hen]:
            hen.eggs += self.random.randrange(9)
        self.datacollector.add_table_row("Hatched", {"step": self.steps, "weight": self.random.random()})

    def collect(self):
        self.datacollector.collect(self)

    def reset(self):
        self.births = 0
        self.agents_by_type[Hen].set("eggs", 0)

    def seldom(self):
        if self.steps % 3 == 0:
            self.collect()

    def stop(self):
        self.running = self.steps < 4


class Heir(Farm):
    def step(self):
        super().step()


ACTIONS = ("breed", "collect", "reset", "seldom", "stop")
VARIATIONS = [
    (kind, first, " ".join(each), final)
    for count in (1, 2, 3)
    for each in itertools.product(ACTIONS, repeat=count)
    for kind, first, final in ((Farm, "", False), (Heir, "collect", False), (Farm, "", True))
]
QUICK_VARIATIONS = [
    (Heir, "", "breed collect reset", False),
    (Farm, "collect", "collect breed", True),
    (Farm, "", "breed seldom reset", False),
    (Farm, "", "breed", False),
    *random.Random(1).sample(VARIATIONS, 8),
]


@pytest.mark.parametrize(("kind", "first", "each", "final"), QUICK_VARIATIONS + [slow(*v) for v in VARIATIONS])
def test_any_order_of_moving_collecting_and_resetting(kind, first, each, final):
    options = {"first": first, "each": each, "collect_final": final, **QUICK, "ticks": 7}
    runs = abm.sweep(kind, every=1, agents=True, out="out", **options)
    model = kind(first, each, rng=int(runs["seed"][0]))
    collects = {"collect", "seldom"} & {*first.split(), *each.split()}
    run_directly(model, 7, lambda: collects or model.collect())
    if final:
        model.collect()
    assert_stored("out", model)

    for every in (None, 5):  # recording changes nothing
        assert abm.sweep(kind, every=every, out=f"every-{every}", **options).equals(runs)
    series = abm.load("out").series
    kept = series["tick"] == series.groupby(np.ceil(series["tick"] / 5))["tick"].transform("max")
    assert abm.load("every-5").series.equals(series[kept].reset_index(drop=True))


class Timed(Farm):
    """It collects by events, twice in a step."""

    def __init__(self, rng=None):
        super().__init__(each="breed", rng=rng)
        self.schedule_recurring(self.collect, mesa.time.Schedule(interval=0.5))


def test_rows_from_events_count_in_the_tick_that_they_fall_in():
    seed = abm.sweep(Timed, every=1, out="out", **QUICK)["seed"][0]
    series = abm.load("out").series
    assert_same(series, run_directly(Timed(int(seed)), 3).datacollector.get_model_vars_dataframe())
    assert series["tick"].tolist() == [1, 1, 2, 2, 3, 3]


class Thrifty(Farm):
    def forget(self):
        for values in self.datacollector.model_vars.values():
            values.clear()


def test_a_model_that_drops_its_old_rows_still_gives_a_series():
    abm.sweep(Thrifty, each="breed forget collect", every=1, out="out", **QUICK)
    assert abm.load("out").series["births"].tolist() == [3, 6, 9]


def test_abm_run_collects_once_more_on_request(abm_command):
    words = ["run", f"{__file__}:Farm", "--each", "collect breed", "--ticks", 2, "--json"]
    births = [json.loads(abm_command(*words, *more).out)["metrics"]["births"] for more in ([], ["--collect-final"])]
    assert births == [3, 6]


def test_tables_with_nowhere_to_go_are_not_dropped_in_silence():
    with pytest.warns(UserWarning, match=r"tables \(Hatched\)"):
        abm.sweep(Farm, each="breed", **QUICK)


class Rover(CellAgent):
    chances = (0.25, 0.75)

    @property
    def whim(self):
        return self.random.random()


class Park(mesa.Model):
    def __init__(self, collect_final=1, rng=None):
        super().__init__(rng=rng)
        self.rover = Rover(self)
        self.rover.cell = OrthogonalMooreGrid((4, 4), random=self.random)[2, 3]
        self.rovers = mesa.DataCollector(agent_reporters={"id": "unique_id"})
        self.log = {
            "sums": mesa.DataCollector({"n": lambda _: collect_final, "long": lambda _: np.arange(40)}),
            "more": mesa.DataCollector({"n": "steps", "by": lambda _: {"fox": 2}}, tables={"runs": ["seed", "at"]}),
        }

    def step(self):
        self.log["more"].add_table_row("runs", {"seed": self.random.random(), "at": self.rover.cell})
        for collector in (self.rovers, *self.log.values()):
            collector.collect(self)


def test_every_collector_counts_and_cells_and_lists_become_numbers():
    (run,) = abm.sweep(Park, collect_final=7, agents=["cell", "chances", "whim"], every=1, out="out", **QUICK).iloc
    assert run[["n", "log.more.n", "by[fox]"]].tolist() == [7, 3, 2]
    assert json.loads(run["long"]) == list(range(40))
    last = abm.load_table("out", "agents").iloc[-1]
    assert last[["cell[0]", "cell[1]", "chances[0]", "chances[1]"]].tolist() == [2, 3, 0.25, 0.75]
    table, model = abm.load_table("out", "runs_table"), run_directly(Park(rng=int(run["seed"])), 3)
    assert table["seed_metric"].tolist() == model.log["more"].tables["runs"]["seed"]  # although `whim` draws
    assert table["at[1]"].tolist() == [3] * 3


def test_a_sweep_stores_our_own_models_tables():
    options = {"capacity": 40, "lives": True}
    runs = abm.sweep("kinship", runs=2, out="out", **options, **QUICK | {"ticks": 40})
    model = abm.models.Kinship(rng=int(runs["seed"][1]), **options)
    model.run(40)
    lives = abm.load_table("out", "lives")
    assert_same(lives[lives["run"] == 1], model.tables()["lives"])


def test_a_subclass_of_ours_may_keep_tables_in_its_own_collector():
    class Logged(abm.models.AdHoc):
        def __init__(self, **options):
            super().__init__(**options)
            self.datacollector = mesa.DataCollector(tables={"log": ["tick"]})

        def step(self):
            super().step()
            self.datacollector.add_table_row("log", {"tick": self.tick})

    abm.sweep(Logged, out="out", **QUICK)
    assert abm.load_table("out", "log")["tick"].tolist() == [1, 2, 3]


class Weather(Scenario):
    rain: float = 0.5


class Base(mesa.Model):
    def report(self, **values):
        self.datacollector = mesa.DataCollector({name: lambda _, v=value: v for name, value in values.items()})


class Named(Base):
    def __init__(self, scenario: str = "wet", rng=None):
        super().__init__(rng=rng)
        self.report(got=scenario)


class NamedOrNone(Base):
    def __init__(self, scenario=None):
        super().__init__(scenario=Weather(rain={None: 0, "wet": 1}[scenario]))
        self.report(got=self.scenario.rain)


class MadeElsewhere(Base):
    def __init__(self, scenario=None):
        super().__init__(scenario=scenario or self.usual())
        self.report(got=self.scenario.rain)

    def usual(self):
        return Weather()


class Required(Base):
    def __init__(self, scenario):
        super().__init__(rng=scenario.rng)
        self.report(got=scenario.rain)


@pytest.mark.parametrize(
    ("model", "options", "got"),
    [
        (Named, {}, "wet"),
        (Named, {"scenario": "dry"}, "dry"),
        (NamedOrNone, {"scenario": "wet"}, 1),
        (MadeElsewhere, {}, 0.5),
        (MadeElsewhere, {"rain": "0.1"}, 0.1),
        (Required, {}, 0.5),
    ],
)
def test_scenario_is_mesas_only_if_the_model_takes_it_so(model, options, got):
    assert abm.sweep(model, **options, **QUICK)["got"].tolist() == [got]


class SeedsNumPy(Base):
    def __init__(self, seed=None):
        super().__init__(seed=seed)
        np.random.seed(seed)  # noqa: NPY002
        self.report(luck=np.random.random())  # noqa: NPY002


class PassesOn(SeedsNumPy):
    def __init__(self, **options):
        super().__init__(**options)


class Drops(Base):
    def __init__(self, seed=None):
        super().__init__()
        self.report(luck=self.random.random() + self.rng.random())


class CallsMesaByName(Base):
    def __init__(self):
        mesa.Model.__init__(self, rng=42)
        self.report(luck=self.random.random() + Drops().random.random())


@pytest.mark.parametrize("model", [SeedsNumPy, PassesOn, Drops, CallsMesaByName])
def test_a_seed_arrives_however_the_model_takes_it(model):
    first, second = (abm.sweep(model, runs=3, **QUICK) for _ in range(2))
    assert first.equals(second)
    assert first["luck"].nunique() == 3
    assert not any(row.error for row in first.itertuples())
