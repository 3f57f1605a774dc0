import io
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import mesa
import networkx as nx
import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from matplotlib.colors import to_rgb
from matplotlib.image import imread

import abm
from abm import scene as look
from abm.models import AdHoc, Ants
from abm.registry import registered


def layer(model, label):
    return next(layer for layer in model.scene().layers if layer.label == label)


@pytest.mark.parametrize("name", registered("model"))
@pytest.mark.parametrize("ticks", [[], ["--ticks", 0]], ids=["learned", "new"])
def test_every_model_renders(abm_command, name, ticks):
    assert abm_command("render", name, *ticks, "--seed", 1, "--out", "a.png").status == 0
    scene = imread("a.png")[:, :1000, :3]
    palette = (look.BLUE, look.ORANGE, look.GREEN, look.RED, look.DARK_GREY)  # before any step, there may be just walls
    assert sum(np.isclose(scene, to_rgb(colour), atol=0.01).all(axis=-1).sum() for colour in palette) > 200


def test_a_notebook_shows_a_model_as_a_still_picture():
    abm.load_ipython_extension(shell := SimpleNamespace(display_formatter=DisplayFormatter()))
    shown, _ = shell.display_formatter.format(AdHoc(rng=1))
    assert imread(io.BytesIO(shown["image/png"])).std() > 0


def test_a_picture_is_replaced_only_on_request(abm_command, write):
    write("a.svg", "mine")
    assert abm_command("render", "adhoc", "--ticks", 9, "--out", "a.svg").status == 2
    assert Path("a.svg").read_text() == "mine"
    assert abm_command("render", "adhoc", "--ticks", 9, "--out", "a.svg", "--force").status == 0
    assert ElementTree.parse("a.svg").getroot().tag.endswith("svg")


def test_users_text_stays_text(abm_command, write):
    network = write("a.csv", "source,target,$\\bad$\n$\\frac$,--><script>,1\n--><script>,_c,2")
    assert abm_command("render", "ants", "--network", network, "--weight", "$\\bad$", "--out", "a.svg").status == 0
    assert not [element for element in ElementTree.parse("a.svg").iter() if "script" in element.tag]


def test_the_ants_scene_shows_the_learned_route():
    model = Ants(rng=1)
    model.run(30_000)
    assert layer(model, "likeliest route").starts.tolist() == [list(cell) for cell in model.policy_path()[:-1]]
    assert abm.draw(model).axes[1].lines[0].get_ydata()[-1] == model.policy_cost


def test_a_model_with_the_users_own_collector_can_be_drawn():
    model = AdHoc(rng=1)
    model.datacollector = mesa.DataCollector(agent_reporters={"place": "place"})
    model.run(50)
    assert list(abm.draw(model).axes[1].lines[0].get_xdata()) == [50]


def test_the_adhoc_scene_shows_the_live_route():
    model = AdHoc(rng=1)
    model.run()
    assert layer(model, "live route").ends.tolist() == [[1, 1], [2, 2], [3, 3], [4, 4]]


@pytest.mark.parametrize("located", [0, 15])
def test_nodes_without_coordinates_get_places_of_their_own(located):
    graph = nx.disjoint_union(nx.balanced_tree(2, 3), nx.star_graph(3))
    graph.add_node(99)
    nx.set_node_attributes(graph, {node: (node, node**2 % 7) for node in range(located)}, "pos")
    points = layer(Ants(network=graph), "").points
    assert np.isfinite(points).all()
    assert len(np.unique(points.round(3), axis=0)) == len(graph)
