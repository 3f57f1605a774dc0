"""LearningGridModel. Each model and learner is a compilation, so `make test` relies on the tutorial's example."""

import copy
import pickle

import numpy as np
import pytest

import abm
from abm.learners import TERMINAL, Automata
from abm.registry import registered

STEP = np.dtype([(name, int) for name in ("id", "situation", "action", "child")])


@abm.rule
def live(state, row):
    step = state.diary.append()
    step.id, step.situation = state.population.id[row], abm.below(3, state.stream)
    step.action = abm.choose(state, row, step.situation)
    reward = state.params.prize * (step.action == step.situation)
    abm.learn(state, row, step.situation, step.action, reward, step.action - 1)
    if abm.uniform(state.stream) < 0.05:
        child = abm.spawn(state, row)
        if abm.uniform(state.stream) < 0.5:
            abm.teach(state, row, child)
            step.child = state.population.id[child]
    elif abm.uniform(state.stream) < 0.03:
        abm.die(state, row)


class Pupil(abm.GridAgent):
    rule = live


class SchoolParams(abm.LearningGridParams):
    prize: float = 1.0


class School(abm.LearningGridModel):
    params_class = SchoolParams
    situations = actions = 3
    pupils = abm.kind(Pupil)

    def extra_state(self):
        return {"diary": abm.Log(STEP)}

    def populate(self):
        self.add(Pupil, 10)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"actions": 0}, "at least 1 as its actions"),
        ({"situations": 2.5}, "at least 1 as its situations"),
        ({"reward_range": (1, 0)}, r"\(lowest, highest\)"),
        ({"params_class": abm.GridParams}, "subclass of abm.LearningGridParams"),
        ({"situations": 10**13}, "automata"),
    ],
)
def test_a_wrong_declaration_is_refused(wrong, message):
    with pytest.raises(abm.InputError, match=message):
        type("Wrong", (School,), wrong)()


@pytest.mark.exhaustive
@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("learner", ["lri", "q(temperature=1, cooling=0.99)", "pheromone", "random"])
def test_each_agent_knows_what_a_lone_automaton_would_with_its_experience(learner, shared):
    model = type("Class", (School,), {"shared": shared})(learner=learner, rng=1)
    blank, lone, done = Automata(learner, [3] * 3), {}, 0
    for _ in range(120):
        model.run(1)
        for who, situation, action, child in model.state.diary.written[done:].tolist():
            mind = lone.setdefault(0 if shared else who, copy.deepcopy(blank))
            following = None if action - 1 == TERMINAL else action - 1
            mind.learn(situation, action, float(action == situation), following)
            if child and not shared:
                lone[child] = copy.deepcopy(mind)
        done = len(model.state.diary.written)
        for mind in (blank, *lone.values()):
            mind.end_tick()
    assert model.pupils > 30  # so the bank has grown
    assert model.state.population.counts.last_id > np.count_nonzero(model.state.population.id)  # and rows were reused
    for agent in model.agents:
        mind = lone.get(0 if shared else agent.unique_id, blank)
        for situation in range(3):
            assert model.probabilities(agent, situation) == pytest.approx(mind.probabilities(situation))


@pytest.mark.exhaustive
@pytest.mark.parametrize("learner", sorted({*registered("learner")} - {"cala", "matrices", "jal", "periodical"}))
def test_a_copy_goes_on_alike_whether_or_not_it_is_watched(learner):
    model = School(learner=learner, rng=1)
    model.run(40)
    twin = pickle.loads(pickle.dumps(model))
    for _ in range(40):
        assert len(twin.details(next(iter(twin.agents)).place).bars) == 3
        twin.run(1)
    model.run(40)
    assert (twin.state.diary.written == model.state.diary.written).all()


@pytest.mark.exhaustive
def test_a_reward_out_of_range_names_its_line():
    with pytest.raises(abm.InputError, match=r"test_learning_grid\.py, line 22: .*reward_range"):
        School(prize=2, rng=1).run(10)
