"""What every registered model must do, as a Mesa model and as a seeded simulation."""

import copy
import gc
import pickle
import weakref

import mesa
import pytest
from mesa.discrete_space import Cell

from abm import InputError, rule
from abm.models import Baldwin, Bandit, Colonies, Game, Hunt, Kinship, Markov, Tsp
from abm.registry import registered

MODELS = {name: entry.load() for name, entry in registered("model").items()}
LEARNING = {name: model for name, model in MODELS.items() if "learner" in model.params_class.model_fields}
SMALL = {Kinship: {"capacity": 200, "spatial": True, "move_chance": 0.1}}  # quick to run, and with cells to move among
SMALL |= {Markov: {"problem": "random", "players": 2, "actions": 3}}  # seldom in the same state twice
SMALL |= {Baldwin: {"population": 20, "mutation": 0.05}}
SMALL |= {Hunt: {"joint": True}}  # or the prey would walk into an idle hunter, who would then start anew
ONLY_IN = {"cala": ["bandit"], "matrices": ["bandit"], "jal": ["game"], "periodical": ["game"]}
SMALL |= {Tsp: {"cities": 12, "ants": 2, "local_search": "none"}, Colonies: {"demo": "pareto", "nodes": 12, "ants": 1}}


@pytest.fixture(params=MODELS.values(), ids=MODELS)
def model_class(request):
    return request.param


def new(model_class, **options):
    small = next((small for base, small in SMALL.items() if issubclass(model_class, base)), {})
    return model_class(**small | options)


def is_mortal(model):
    return isinstance(model, Kinship)


def after(ticks, model):
    model.run(ticks=ticks)
    return model


def cells_agree_with_agents(model):
    listed = [(agent.unique_id, cell) for cell in model.grid.all_cells for agent in cell.agents]
    return sorted(listed, key=lambda pair: pair[0]) == [(agent.unique_id, agent.cell) for agent in model.agents]


def pairing(name, learner):
    """Each pairing is a compilation. `make test` tries only a few of them."""
    usual = "q" if name == "hunt" else "lri"
    quick = learner in (None, usual) or learner in ONLY_IN or (name in ("ants", "adhoc") and learner == "q")
    return pytest.param(name, learner, marks=[] if quick else [pytest.mark.exhaustive])


@pytest.mark.parametrize(
    ("name", "learner"),
    [pairing(name, learner) for name in MODELS for learner in (registered("learner") if name in LEARNING else [None])],
)
def test_one_seed_gives_one_run_however_it_is_cut(name, learner, snapshot):
    model_class, options = MODELS[name], {"learner": learner} if learner else {}
    if name not in ONLY_IN.get(learner, [name]):
        with pytest.raises(InputError, match=f"{learner} cannot run here: it needs"):
            new(model_class, **options)
        return
    whole = after(3000, new(model_class, rng=1, **options))
    assert whole.tick == 3000
    for ticks_per_step in (1, 7, 5000) if learner in (None, "lri") else (77,):
        cut = after(1766, after(1234, new(model_class, rng=1, ticks_per_step=ticks_per_step, **options)))
        assert snapshot(cut.state) == snapshot(whole.state)
        assert cut.metrics() == whole.metrics()
    assert snapshot(after(3000, new(model_class, rng=2, **options)).state) != snapshot(whole.state)


def test_an_unseeded_run_can_be_repeated_from_its_seed(model_class, snapshot):
    model = after(100, new(model_class))
    assert snapshot(after(100, new(model_class, rng=model.seed)).state) == snapshot(model.state)
    assert new(model_class).seed != model.seed


def test_a_subclass_that_calls_super_gives_the_same_run(model_class, snapshot):
    class Counting(model_class.agent_class):
        def __init__(self, model):
            super().__init__(model)
            self.steps, self.born_in = 0, self.cell

        def step(self):
            self.steps += 1
            super().step()

    model = new(model_class, rng=1, agent_class=Counting)
    ticks = 150 if is_mortal(model) else 2500  # a dozen generations
    assert snapshot(after(ticks, model).state) == snapshot(after(ticks, new(model_class, rng=1)).state)
    assert {agent.steps + getattr(agent, "born", 0) for agent in model.agents} == {ticks}
    assert cells_agree_with_agents(model)


@rule
def stand_still(state, row):
    pass


@pytest.mark.parametrize(
    "override",
    [{"step": lambda self: None}, pytest.param({"rule": stand_still}, marks=pytest.mark.exhaustive)],
    ids=["step", "rule"],
)
def test_a_subclass_that_does_something_else_is_obeyed(model_class, override):
    model = new(model_class, rng=1, agent_class=type("Idle", (model_class.agent_class,), override))
    if isinstance(model, Markov):  # its state moves on whatever the agents do, but idle ones learn nothing
        before = model.chances(0, 2).tolist()
        assert after(50, model).chances(0, 2).tolist() == before
    else:
        before = model.agents.get("cell")
        assert after(50, model).agents.get("cell") == before
    assert model.tick == 50


@pytest.mark.parametrize(
    "model_class",
    [
        pytest.param(model, id=name, marks=[] if name == "adhoc" else [pytest.mark.exhaustive])
        for name, model in LEARNING.items()
    ],
)
def test_a_users_learner_runs_and_its_edits_count(model_class, root, write, snapshot):
    text = (root / "examples" / "urn.py").read_text()

    def weights(source):
        model = after(30_000, new(model_class, learner=f"{write('own.py', source)}:Urn", rng=1))
        return (model.state.minds.bank if hasattr(model.state, "minds") else model.state.learner).weight.values

    assert weights(text).max() > 1
    assert weights(text.replace("+= self.bonus", "+= 0 * self.bonus")).max() == 1


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
@pytest.mark.parametrize("with_cells", [False, True])
def test_a_copy_made_in_mid_run_continues_identically(model_class, clone, with_cells, snapshot):
    model = after(1500, new(model_class, rng=1))
    if with_cells:
        assert cells_agree_with_agents(model)
    twin = clone(model)
    assert snapshot(after(2000, twin).state) != snapshot(model.state)
    assert snapshot(after(2000, model).state) == snapshot(twin.state)
    assert twin.datacollector.get_model_vars_dataframe().equals(model.datacollector.get_model_vars_dataframe())
    assert cells_agree_with_agents(twin)


def test_a_pickle_continues_in_another_process(write, python):
    models = [after(1500, new(model_class, rng=1)) for model_class in MODELS.values()]
    write("models.pickle", pickle.dumps(models))
    script = "import pickle\nfor m in pickle.load(open('models.pickle', 'rb')):\n"
    script += "    m.run(3000); print(m.state.stream.tolist())"
    assert python("-c", script).stdout.splitlines() == [str(after(3000, one).state.stream.tolist()) for one in models]


def test_steps_and_time_work_as_in_mesa(model_class):
    model = new(model_class, rng=1, ticks_per_step=10)
    assert isinstance(model, mesa.Model)
    model.step()
    model.run_for(3)
    model.run(ticks=25)
    table = model.datacollector.get_model_vars_dataframe()
    assert (model.time, model.tick) == (7, 65)
    assert table["tick"].tolist() == [0, 10, 20, 30, 40, 50, 60, 65]
    assert list(table) == ["tick", *model.metrics()]


def test_run_takes_long_steps_unless_something_counts_them(model_class):
    model = new(model_class, rng=1)
    most = 200 if is_mortal(model) else 20  # more agents, so fewer ticks hide the cost of a step
    assert after(20_000, model).time <= most
    assert model.tick == 20_000

    class Watched(model_class):
        def step(self):
            super().step()
            self.running = self.tick < 30

    with pytest.raises(InputError, match=r"must call super\(\).step"):
        new(type("Stuck", (model_class,), {"step": lambda self: None})).run(5)
    assert after(20_000, new(Watched, rng=1)).tick == 30

    model, seen = new(model_class, rng=1), []

    def note():
        seen.append(model.tick)

    model.schedule_event(note, at=123)
    assert after(20_000, model).time < 130 + most
    assert seen == [123]


def test_agents_and_cells_are_made_on_request_and_follow_the_run(model_class):
    model = after(100, new(model_class, rng=1))
    assert not model.has_cells
    held = model.agents
    ids = model.state.population.id[model.living_rows] if is_mortal(model) else range(1, len(model.state.place) + 1)
    assert held.get("unique_id") == sorted(ids)
    assert not model.has_cells
    assert all(isinstance(agent, mesa.Agent) and isinstance(agent.cell, Cell) for agent in held)
    before = held.get("cell")
    assert (after(100, model).agents.get("cell") != before) != isinstance(model, Game | Bandit)  # who sit still
    assert cells_agree_with_agents(model)


def test_agent_data_can_be_collected(model_class):
    model = new(model_class, rng=1, ticks_per_step=5)
    model.datacollector = mesa.DataCollector(
        {"agents": lambda model: model.population if is_mortal(model) else len(model.state.place)},
        agent_reporters={"at": lambda agent: agent.cell.coordinate},
    )
    table = after(15, model).datacollector.get_agent_vars_dataframe()
    assert table.groupby(level=0).size().tolist() == model.datacollector.model_vars["agents"]
    assert table.index.unique(level=0).tolist() == [1, 2, 3]
    assert table.loc[3, "at"].tolist() == [agent.cell.coordinate for agent in model.agents]


def test_a_removed_agent_takes_no_further_part(model_class):
    model = new(model_class, rng=1)
    count, gone = len(model.agents), next(iter(model.agents))
    cell = gone.cell
    gone.remove()
    assert len(model.agents) == count - 1
    assert gone not in after(3000, model).agents
    assert len(model.agents) == (model.population if is_mortal(model) else count - 1)
    assert gone.cell is None
    assert cells_agree_with_agents(model)
    with pytest.raises(InputError, match="removed"):
        gone.cell = cell


def test_a_finished_model_is_freed(model_class):
    model = after(100, new(model_class, rng=1))
    assert cells_agree_with_agents(model)
    references = weakref.ref(model), weakref.ref(model.state.clock)
    del model
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_fast_forward_is_run_without_the_rows(model_class, snapshot):
    class Stopping(model_class):
        def step(self):
            super().step()
            self.running = self.tick < 30

    model, stopping = new(model_class, rng=1), new(Stopping, rng=1)
    for each in (model, stopping):
        each.fast_forward(100)
    twin = after(100, new(model_class, rng=1))
    assert (model.metrics(), snapshot(model.state)) == (twin.metrics(), snapshot(twin.state))
    assert (model.datacollector.model_vars["tick"], stopping.tick) == ([0], 30)
