"""The worlds that keep a state of their own take declarations all the same."""

import pytest

import abm
from abm.models import Bandit, Game, Markov, Tsp

SLOW = pytest.mark.exhaustive


@pytest.mark.parametrize(
    ("model_class", "options"),
    [
        pytest.param(Game, {"game": "battle"}, id="game"),
        pytest.param(Bandit, {}, id="bandit", marks=SLOW),
        pytest.param(Markov, {"reset_every": 7}, id="markov", marks=SLOW),
        pytest.param(Tsp, {"cities": 12, "ants": 2, "local_search": "none"}, id="tsp", marks=SLOW),
    ],
)
def test_a_subclass_declares_a_value_for_its_rule_and_the_run_is_otherwise_the_same(model_class, options):
    usual_turn = model_class.agent_class.rule

    @abm.rule
    def count_turn(state, row):
        usual_turn(state, row)
        state.agents[row].turns += 1

    class Counting(model_class.agent_class):
        rule = count_turn
        turns = abm.per_agent(0, shown=True)

    plain, model = model_class(rng=1, **options), model_class(rng=1, agent_class=Counting, **options)
    for each in (plain, model):
        each.run(30)
    assert model.metrics() == plain.metrics() | {"mean_turns": 30}
    assert model.datacollector.model_vars["mean_turns"][-1] == 30
    assert getattr(model, "path", None) == getattr(plain, "path", None)

    gone, *others = model.agents
    gone.remove()
    model.run(5)
    assert [agent.turns for agent in (gone, *others)] == [None] + [35] * len(others)
    with pytest.raises(abm.InputError, match="makes its own agents"):
        model.add(Counting)
