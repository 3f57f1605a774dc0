"""What a visitor can do to a model, without the browser."""

import contextlib
import io
import json
import shlex
import zipfile

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from abm.errors import InputError
from abm.models import AdHoc, Ants, Hunt, Kinship
from abm.models.adhoc import Node
from abm.registry import registered
from abm.scene import Inspectable, Markers
from abm.visualization.viewer import exports
from abm.visualization.viewer.controls import Control, main_options
from abm.visualization.viewer.frames import frame
from abm.visualization.viewer.history import POINTS, History
from abm.visualization.viewer.session import Session
from abm.visualization.viewer.settings import build, opening_settings


@pytest.fixture
def ants():
    with contextlib.closing(Session(Ants(rng=1), {})) as session:
        yield session


@pytest.fixture
def repeats(abm_command):
    def repeats(session):
        command, _ = exports.command(session)
        return json.loads(abm_command(*shlex.split(command)[1:], "--json").out)["metrics"] == session.model.metrics()

    return repeats


def upload(session, option, name, text):
    (path := session.upload_path(name)).write_text(text)
    session.load(option, path)
    return path


def play(session, ticks):
    end = session.model.tick + ticks
    while session.model.tick < end:
        session.advance(end - session.model.tick)
        frame(session)


@pytest.mark.parametrize("name", registered("model"))
def test_watching_and_inspecting_leave_a_run_as_the_command_gives_it(name, repeats):
    model_class = registered("model")[name].load()
    session = Session(build(model_class, opening_settings(model_class)))
    play(session, 100)
    if isinstance(session.model, Inspectable):
        markers = [layer for layer in session.model.scene().layers if isinstance(layer, Markers) and len(layer.points)]
        session.pick(*markers[-1].points[0], 0.01)
        details = session.details()
        assert np.abs(details.point - markers[-1].points[0]).max() <= 0.5
        assert all(0 <= share <= 1 for bars in details.bars for _, share in bars.shares)
    play(session, 200)
    json.dumps(frame(session)[0], allow_nan=False)
    assert repeats(session)


def test_a_learners_settings_leave_room_for_the_models_own():
    main = main_options(Session(Hunt(rng=1)).controls)
    assert main == ["seed", "learner", "learner.rate", "hunters", "prey", "depth", "share", "joint", "surround"]


def test_the_inspector_shows_the_automata_themselves(ants):
    play(ants, 5000)
    ants.pick(2.2, 10.9, 0.1)
    shares, policy = dict(ants.details().bars[0].shares), ants.model.policy((2, 11))
    assert (shares["up right"], shares["left"]) == (policy[3, 10], policy[1, 11])
    assert ants.details().closed is None  # the nest

    adhoc = Session(AdHoc(rng=1))
    adhoc.model.run()
    adhoc.pick(*adhoc.model.places.xy(adhoc.model.state.place[1]), 0.1)
    assert dict(adhoc.details().bars[1].shares)["stay"] > 0.99
    adhoc.pick(9, 9, 0.1)
    assert adhoc.details() is None


def test_the_inspector_follows_an_individual_until_it_dies():
    session = Session(build(Kinship, opening_settings(Kinship) | {"seed": 1}))
    play(session, 50)
    assert session.model.params.spatial
    altruists = next(layer for layer in session.model.scene().layers if layer.label.startswith("altruist"))
    session.pick(*altruists.points[altruists.size.argmax()], 0.1)
    richest = max(session.model.agents.select(lambda one: one.altruist), key=lambda one: one.energy)
    details = session.details()
    assert (details.facts["energy"], dict(details.bars[0].shares)["tax rate"]) == (richest.energy, richest.tax_rate)
    while richest.alive:
        play(session, 10)
    assert session.details().title == f"Individual {richest.unique_id:,} has died"


@pytest.mark.parametrize("toggles", [1, 2, 3])
@pytest.mark.parametrize("cell", [(20, 4), (25, 11)], ids=["open", "wall"])
def test_edits_within_one_tick_are_repeated(ants, repeats, cell, toggles):
    play(ants, 2000)
    ants.pick(*cell, 0.1)
    was_closed = ants.details().closed
    for _ in range(toggles):
        ants.toggle()
    assert ants.details().closed == was_closed ^ toggles % 2
    play(ants, 3000)
    assert repeats(ants)


def test_closing_a_link_reroutes_the_colony(ants, repeats, write):
    ring = "source,target\n" + "".join(f"n{node},n{(node + 1) % 7}\n" for node in range(7))
    write("ring.csv", ring)
    upload(ants, "network", "ring.csv", ring)
    play(ants, 2000)
    route = next(layer for layer in ants.model.scene().layers if layer.label == "likeliest route")
    ants.pick(*(route.starts[1] + route.ends[1]) / 2, 0.01)
    ants.toggle()
    play(ants, 5000)
    assert (len(route.starts), ants.model.policy_cost) == (3, 4)
    assert repeats(ants)
    assert "holds ring.csv" in exports.command(ants)[1]


def test_it_says_when_no_command_can_repeat_the_run(ants):
    upload(ants, "network", "odd.csv", "source,target\na/1,b/2")
    ants.model.close("a/1", "b/2")
    unrecorded = Session(type("Mine", (Ants,), {"set_closed": lambda *_: None})())
    unrecorded.drag([[5, 5, 0.1]])
    cases = {
        "would be refused": ants,
        "edited by hand": unrecorded,
        "network was given as a Python object": Session(Ants(network=nx.path_graph(3))),
        "agents' class": Session(AdHoc(agent_class=type("Mine", (Node,), {}))),
    }
    for reason, session in cases.items():
        command, note = exports.command(session)
        assert not command
        assert reason in note


def test_a_new_world_drops_the_options_that_suited_only_the_old(ants):
    ants.change("nest", "1,1")
    ants.change("ants", "5")
    upload(ants, "map", "room.txt", "...\n...\n..F")
    assert ants.model.params.nest == (1, 1)
    upload(ants, "network", "net.csv", "source,target\na,b")
    assert (ants.errors, ants.model.params.map, ants.model.params.ants) == ({}, None, 5)
    ants.change("network", None)
    assert ants.model.params.nest == (2, 11)


def test_a_file_that_needs_another_option_waits_for_it(ants):
    model = ants.model
    upload(ants, "network", "net.csv", "source,target,weight\na,b,-1")
    assert ants.model is model
    assert ants.errors["network"].startswith("weight: net.csv, line 2")
    ants.change("weight", "hops")
    assert (ants.errors, ants.model.optimal_cost) == ({}, 1)


def test_a_bad_upload_does_not_replace_a_good_one_of_the_same_name(ants):
    good = upload(ants, "map", "../../a.txt", "N.F")
    upload(ants, "map", "a.txt", "")
    assert ants.errors == {"map": "a.txt is empty"}
    ants.reset()
    assert (ants.errors, ants.model.optimal_cost) == ({}, 2)
    ants.close()
    assert not good.exists()


@pytest.mark.parametrize("name", registered("model"))
def test_no_control_runs_code_or_reads_a_named_file(name, write, tmp_path, monkeypatch):
    script = write("planted.py", f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    monkeypatch.syspath_prepend(tmp_path)
    session = Session(registered("model")[name].load()(), {})
    model = session.model
    for option, control in session.controls.items():
        entries = [str(write("map.txt", "N.F"))] if control.kind == "file" else [f"{script}:Name", "planted:Name"]
        for entered in entries * (control.kind != "flag"):
            session.change(option, entered)
            assert option in session.errors
    assert session.model is model
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("entered", ["mine.csv", "a; mine.csv", "/no/such.csv", "a/../../such.csv", "~/such.csv"])
def test_a_text_control_takes_no_path(entered, write, tmp_path, monkeypatch):
    write("mine.csv", "1")
    monkeypatch.chdir(tmp_path)
    control = Control("game", "list", "")
    assert control.parse("n0::n1/b@5; .5") == ("n0::n1/b@5", ".5")
    with pytest.raises(InputError, match="cannot name a file"):
        control.parse(entered)


@pytest.mark.parametrize("seed", ["-1", "1.5", "9" * 5000])
def test_a_bad_seed_is_refused(ants, seed):
    ants.change("seed", seed)
    assert (list(ants.errors), ants.model.seed) == (["seed"], 1)


def test_the_data_includes_a_models_further_tables():
    model = Kinship(capacity=50, lives=True, rng=1)
    model.run(20)
    suffix, content = exports.data(model)
    with zipfile.ZipFile(io.BytesIO(content)) as folder:
        assert (suffix, folder.namelist()) == ("zip", ["series.csv", "lives.parquet"])
        assert pd.read_parquet(io.BytesIO(folder.read("lives.parquet"))).equals(model.tables()["lives"])


@pytest.mark.exhaustive
def test_reset_rebuilds_a_model_from_a_notebook():
    model = Ants(network=nx.cycle_graph(9), nest=0, food=3, learner={"name": "lrp", "rate": 0.3}, rng=4)
    session = Session(model)
    play(session, 500)
    session.reset()
    play(session, 500)
    assert session.model is not model
    assert session.model.metrics() == model.metrics()


@pytest.mark.parametrize("model_class", [Ants, AdHoc], ids=["logarithmic", "linear"])
def test_the_charts_history_stays_small_and_spans_the_run(model_class):
    model = model_class()
    history, metrics = History(model), model.metrics()
    for tick in range(50, 600_001, 50):
        history.add(tick, metrics)
    ticks = history.table[0]
    assert POINTS / 2 < len(ticks) <= 2 * POINTS
    assert (ticks[0], ticks[-1]) == (0, 600_000)
    assert np.count_nonzero(ticks < 60_000) >= 15
