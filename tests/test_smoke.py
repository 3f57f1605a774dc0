"""A little of everything that we ask of our dependencies. `make test-versions` runs it on their oldest and newest."""

import json
import re

import networkx as nx
import pytest
from PIL import Image

import abm
from abm import registry

# Old releases of two libraries may warn about each other.
pytestmark = [pytest.mark.exhaustive, pytest.mark.filterwarnings("default")]


@pytest.fixture
def succeed(abm_command):
    def succeed(*words):
        done = abm_command(*words)
        assert done.status == 0, done.err
        return done.out

    return succeed


@pytest.mark.parametrize("name", registry.registered("model"))
def test_a_model_is_run_stored_and_drawn(name, succeed, tmp_path):
    printed = json.loads(succeed("run", name, "--ticks", 20, "--seed", 1, "--out", "result", "--json"))
    assert printed["ticks"] == 20
    assert abm.load(tmp_path / "result").runs["ticks"].tolist() == [20]
    succeed("render", name, "--ticks", 20, "--seed", 1, "--out", "picture.png")
    with Image.open(tmp_path / "picture.png") as picture:
        assert len(set(picture.convert("L").tobytes())) > 10


def test_a_sweep_is_stored_resumed_and_reported(succeed, tmp_path):
    for runs in (2, 3):
        succeed(*f"sweep adhoc --vary slip=0,0.05 --runs {runs} --ticks 2000 --every 500 --seed 1 --out slips".split())
    assert abm.load(tmp_path / "slips").runs.groupby("slip").size().to_dict() == {0: 3, 0.05: 3}
    succeed("report", "slips", "--out", "paper")
    for kind in ("html", "csv", "tex"):
        assert "slip" in (tmp_path / "paper" / f"report.{kind}").read_text(encoding="utf-8")


def test_a_plain_mesa_model_is_swept():
    runs = abm.sweep("mesa.examples.basic.boltzmann_wealth_model.model:BoltzmannWealth", ticks=5, seed=1, workers=1)
    assert 0 < runs["Gini"].item() < 1


def test_a_network_is_read_and_its_shortest_way_found(succeed, tmp_path):
    roads = nx.Graph()
    roads.add_weighted_edges_from([("A", "B", 1), ("B", "C", 1), ("A", "C", 100)])
    nx.write_graphml(roads, tmp_path / "roads.graphml")
    nx.to_pandas_edgelist(roads).to_csv(tmp_path / "roads.csv", index=False)
    for file in ("roads.graphml", "roads.csv"):
        printed = succeed("run", "ants", "--network", file, "--nest", "A", "--food", "C", "--ticks", 20, "--json")
        assert json.loads(printed)["metrics"]["optimal_cost"] == 2


def test_a_game_is_analysed_and_a_film_made(succeed, tmp_path):
    assert json.loads(succeed("analyze", "game", "--game", "battle", "--json"))
    succeed("render", "game", "--ticks", 3, "--out", "film.gif")
    with Image.open(tmp_path / "film.gif") as film:
        assert film.n_frames > 1


def test_a_users_model_runs_and_its_mistake_is_named(succeed, abm_command, write, root):
    text = (root / "examples" / "wolf_sheep.py").read_text(encoding="utf-8")
    succeed("run", f"{write('right.py', text)}:WolfSheep", "--ticks", 5)
    for wrong, message in [(".enrgy", "Did you mean 'energy'"), (".energy += np.random.rand(); me.energy", "escapes")]:
        changed = "import numpy as np\n" + text.replace("me.energy -=", f"me{wrong} -=", 1)
        done = abm_command("run", f"{write('wrong.py', changed)}:WolfSheep")
        assert re.search(rf"wrong\.py, line \d+: .*{message}", done.err)


def test_the_rules_own_code_counts_on_this_python():
    values = abm.new_stream(1)
    assert [abm.rule(rule)(values) for rule in (lambda a: len(a[0:2]), lambda a: len(a[0:3]))] == [2, 3]
    assert abm.rule(lambda pair: (*pair, 1))((3, 2)) == (3, 2, 1)


def test_the_viewer_makes_its_widget_and_its_page(python):
    assert abm.view(abm.models.AdHoc(rng=1)) is not None
    script = "import abm.visualization.viewer.server as ours; ours._solara_app()\n"
    done = python("-c", script + "from solara.server import server; print(server.read_root('/'))")
    assert "<title>learning-abm" in done.stdout, done.stderr
