"""No rule can crash the interpreter or see a dead agent as living, whatever values it uses or writes."""

import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import abm
from abm.engine.struct import arrays_in
from abm.registry import registered

WILD = st.sampled_from([-1, -2, 2**31 - 1, 2**31, 2**32, 2**32 + 1, -(2**31), 2**62, -(2**63), 10**9, 99])
NUMBERS = st.integers(0, 11) | WILD
OPERATIONS = 25


@abm.rule
def attraction(state, cell):
    return state.ants.count(cell)


@abm.rule
def meddle(state, operation, a, b, c):
    if operation == 0:
        abm.move(state, a, b)
    elif operation == 1:
        state.place[a] += b
    elif operation == 2:
        abm.die(state, a)
    elif operation == 3:
        abm.spawn(state, a, b)
    elif operation == 4:
        abm.move(state, b, abm.random_neighbour(state, a))
    elif operation == 5:
        abm.move(state, b, abm.best_neighbour(state, a, attraction))
    elif operation == 6:
        abm.die(state, state.ants.pick(a, state.stream))
    elif operation == 7:
        abm.die(state, state.bees.member(a, b))
    elif operation == 8:
        for other in state.ants.at(a):
            abm.die(state, other if b % 2 else c)
    elif operation == 9:
        state.agents[a] = state.agents[b]
    elif operation == 10:
        state.sugar[state.place[a]] = state.neighbours[b, c]
    elif operation == 11:
        state.memory[a, b] = state.toll[b, c]
    elif operation == 12:
        abm.learn(state, a, b, abm.choose(state, a, b), 1.0, c)
    elif operation == 13:
        abm.learn(state, a, 0, b, c)
    elif operation == 14:
        abm.teach(state, a, b)
    elif operation == 15:
        abm.review(state, a, b, 0.0, c)
    elif operation == 16:
        abm.commit(state, a, b, c, 0.0)
    elif operation == 17:
        abm.fetch_mind(state, a, b, c > 0)
    elif operation == 18:
        state.agents.one[a] = abm.is_alive(state, b, c) or True
    elif operation == 19:
        for other in state.bees.near(a, b):
            abm.die(state, other)
            abm.die(state, c)
    elif operation == 20:
        abm.move(state, a, abm.step_toward(state, b, c))
    elif operation == 21:
        abm.spawn(state, a, cell=abm.cell_at(state, b, c))
    elif operation == 22:
        for cell in abm.cells_near(state, a, b):
            state.sugar[cell] = abm.crowd(state, c) + abm.distance(state, cell, c)
    elif operation == 23:
        abm.average_minds(state, a)
    else:
        abm.chances(state, a, b)[c] = 0.5


@abm.rule
def take_roll(state, seen):
    """seen[way, row]: whether that way of looking shows the row as living."""
    for row in state.population:
        seen[0, row] += 1
    for kind in (state.ants, state.bees):
        for row in kind:
            seen[1, row] += 1
            for other in kind.near(row, 9):
                seen[1, other] += state.place[other] < 0
        for cell in range(len(state.sugar)):
            for row in kind.at(cell):
                seen[2, row] += state.place[row] == cell
            for index in range(kind.count(cell)):
                seen[3, kind.member(cell, index)] += 1
        for row in range(len(state.place)):
            seen[4, row] += kind.has(row)
    records = 0
    for agent in state.agents:
        records += agent.one
    return records, state.agents.one.sum(), state.population.total(), state.ants.total() + state.bees.total()


@abm.rule
def rest(state, row):
    pass


class Ant(abm.Agent):
    rule = rest
    one = abm.per_agent(1)
    memory = abm.per_agent_array(0.0, 3)


class Bee(Ant):
    pass


class Garden(abm.LearningGridModel):
    situations, actions, feedback = 2, np.array([2, 3]), abm.Continuing()
    ants, bees = abm.kind(Ant), abm.kind(Bee)
    sugar, toll = abm.per_cell(0), abm.per_link(0.0)

    def populate(self):
        self.add(Ant, 5)
        self.add(Bee, 3)


def test_observations_name_the_kind_that_has_no_situation_rule():
    with pytest.raises(abm.InputError, match="Ant needs a situation_rule"):
        Garden(width=3, height=3).observations()


@settings(max_examples=300)
@given(st.integers(0, 99), st.lists(st.tuples(st.integers(0, OPERATIONS), NUMBERS, NUMBERS, NUMBERS), max_size=25))
def test_whatever_the_operations_are_given_the_living_and_only_they_are_seen(seed, calls):
    model = Garden(width=3, height=3, rng=seed)
    dead = set()
    model.call(meddle, model.state, 0, 0, 4, 0)  # a failure to compile must not pass for a refusal
    for operation, *arguments in calls:
        if operation == OPERATIONS:
            model.run(1)
        else:
            with contextlib.suppress(abm.InputError):
                model.call(meddle, model.state, operation, *arguments)
        ids, lives = model.state.population.id, model.state.place >= 0
        dead |= set(ids[~lives])
        assert not dead & set(ids[lives])
        assert (model.state.place[lives] < 9).all()
        seen = np.zeros((5, len(lives)), int)
        ones = model.state.agents["one"][lives].sum()
        assert model.call(take_roll, model.state, seen) == (ones, ones, lives.sum(), lives.sum())
        assert (seen == lives).all()


@abm.rule
def drift(state, row):
    state.place[row] += 1


def test_a_node_that_walks_off_the_grid_is_an_error_with_its_line():
    from abm.models.adhoc import AdHoc, Node

    with pytest.raises(abm.InputError, match=r"test_safety\.py, line \d+: there is no such cell"):
        AdHoc(agent_class=type("Drifting", (Node,), {"rule": drift})).run(30)


def in_users_rule(built_in):
    @abm.rule
    def users_rule(state, row):
        built_in(state, row)

    return users_rule


def whole_numbers_in(state):
    arrays = [array for array in arrays_in(state) if array.flags.writeable and array.size and array is not state.clock]
    columns = [array[name] if name else array for array in arrays for name in array.dtype.names or [None]]
    return [column for column in columns if column.dtype.kind in "iu"]


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.exhaustive] * (name != "adhoc")) for name in registered("model")]
)
def test_our_rules_survive_any_index_that_a_users_rule_may_have_written(name):
    """Without the checks, this ends in a segmentation fault."""
    model_class, rng, refused = registered("model")[name].load(), np.random.default_rng(1), 0
    stages = tuple(map(in_users_rule, model_class.agent_class.stages()))
    agent_class = type("Own", (model_class.agent_class,), {"rule": stages if len(stages) > 1 else stages[0]})
    for index in range(len(whole_numbers_in(model_class(rng=1).state))):
        for wild in (-5, 250, 2**30, -(2**31)):
            model = model_class(rng=index, agent_class=agent_class)
            column = whole_numbers_in(model.state)[index]
            column[rng.random(column.shape) < 0.5] = np.array(wild).astype(column.dtype)
            try:
                model.advance(3)
            except (ValueError, IndexError):
                refused += 1
    assert refused or name in ("game", "bandit")  # whose states hold no index
