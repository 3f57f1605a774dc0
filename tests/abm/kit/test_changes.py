"""Options that change during a run, and the queue that serves them."""

import json
import pickle

import pytest

import abm
from abm import InputError
from abm.models import AdHoc, Kinship


def after(ticks, model):
    model.run(ticks)
    return model


def assign(model):
    model.slip = 0.5


def replace_params(model):
    model.params = model.params.model_copy(update={"slip": 0.5})


@pytest.mark.parametrize("change", [assign, replace_params, lambda model: model.set(slip="0.5")])
def test_every_way_to_change_an_option_gives_the_planned_run(change, snapshot):
    model = after(100_000, AdHoc(rng=1))
    assert model.link_rate > 0.9
    change(model)
    assert after(3000, model).link_rate < 0.5
    assert (model.slip, model.params.slip, model.given) == (0.5, 0.5, {"changes": ("slip=0.5@100000",)})
    planned = pickle.loads(pickle.dumps(after(777, AdHoc(rng=1, **model.given))))
    assert snapshot(after(103_000 - 777, planned).state) == snapshot(model.state)


def test_a_change_at_tick_0_is_an_option(snapshot):
    assert snapshot(after(99, AdHoc(rng=1, changes="slip=1@0")).state) == snapshot(
        after(99, AdHoc(rng=1, slip=1)).state
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("nodes=4@5", "nodes: cannot change during a run. These can: slip"),
        ("slip=2@5", "slip: should be less than or equal to 1"),
        ("slp=1@5", "Did you mean 'slip'"),
        ("slip=1", "OPTION=VALUE@TICK"),
        ("slip@5", "OPTION=VALUE@TICK"),
    ],
)
def test_a_bad_change_is_refused_before_the_run(change, message, abm_command):
    for words in (["run"], ["sweep", "--out", "out"]):
        done = abm_command(words[0], "adhoc", "--set", change, *words[1:])
        assert done.status == 2
        assert message in done.err


def test_an_option_that_cannot_change_is_refused_and_nothing_changes():
    model = AdHoc(rng=1)
    with pytest.raises(InputError, match="nodes: cannot change"):
        model.set(slip=0.5, nodes=4)
    with pytest.raises(InputError, match="width: cannot change"):
        model.width = 9
    assert (model.params.slip, model.params.width, model.given) == (0, 5, {})


def test_what_was_given_is_kept_apart_from_what_was_settled():
    model = AdHoc(width=7)
    assert (model.given, model.params.sink) == ({"width": 7}, (6, 4))


def test_a_changed_option_reaches_the_genes():
    model = Kinship(rng=1, capacity=200, altruists=0, altruism_mutation=0, changes="altruism_mutation=1@20")
    assert after(20, model).altruist_share == 0
    assert all(agent.altruist == (agent.born == 21) for agent in after(1, model).agents)
    assert model.altruist_share > 0


def test_changes_come_in_order_and_one_that_waits_comes_with_the_next_tick():
    model, seen = AdHoc(rng=1), []
    for tick, name, waits in ((5, "waiting", True), (5, "first", False), (2, "early", False), (5, "second", False)):
        model.schedule_change(tick, lambda name: seen.append((name, model.tick)), name, waits=waits)
    model.run(5)
    assert seen == [("early", 2), ("first", 5), ("second", 5)]
    model.run(3)
    assert seen[3:] == [("waiting", 5)]
    with pytest.raises(InputError, match="at least 8"):
        model.schedule_change(7, print)


def test_the_commands_take_changes(abm_command):
    words = ["adhoc", "--ticks", 102_000, "--set", "slip=0.5@100000"]
    record = json.loads(abm_command("run", *words, "--seed", 1, "--json", "--out", "one").out)
    assert record["metrics"] == after(102_000, AdHoc(rng=1, changes=record["changes"])).metrics()
    assert record["metrics"]["link_rate"] < 0.5

    assert abm_command("sweep", *words, "--runs", 2, "--workers", 1, "--out", "two").status == 0
    for row in abm.load("two")[0].itertuples():
        assert row.link_rate == after(102_000, AdHoc(rng=row.seed, changes=record["changes"])).link_rate
