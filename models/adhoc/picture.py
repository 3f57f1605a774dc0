"""The ad hoc network's scene: nodes, radio links, the live route, and each node's policy."""

from typing import Any

import networkx as nx
import numpy as np
from scipy.spatial import KDTree

from abm import scene as look
from abm import shown_facts, shown_markers
from abm.scene import Arrows, Bars, Cells, Details, Layer, Links, Markers, Scene

NODE_COLOURS = (look.BLUE, look.RED, look.PINK, look.ORANGE, look.SKY)  # more nodes than this look alike


def scene(model: Any) -> Scene:
    grid, radio, place = model.places, model.state.radio, model.state.place
    nodes = model.living_rows
    stations = grid.xy(np.array([radio.source, radio.sink]))
    layers: list[Layer] = [
        Cells("wall", look.DARK_GREY, grid.closed.reshape(grid.height, grid.width)),
        *_radio_links(model, stations, place[nodes]),
    ]
    markers = [
        Markers("source", look.BLACK, stations[:1], "square", size=1),
        Markers("sink", look.BLACK, stations[1:], "star", size=1),
    ]
    if len(place) > len(NODE_COLOURS):
        markers.append(Markers("node", look.BLUE, grid.xy(place[nodes]), size=0.4))
    else:
        for node in nodes.tolist():
            # Each node has its own track through a cell, so that its arrows do not hide another's.
            shift = 0.6 / len(place) * (node - (len(place) - 1) / 2) * np.array([1, -1])
            layers.append(_policy(model, node, shift))
            markers.append(Markers(f"node {node + 1}", NODE_COLOURS[node], grid.xy(place[[node]]) + shift / 3, size=1))
    return Scene([*layers, *markers, *shown_markers(model, nodes, grid.xy(place[nodes]))], (grid.width, grid.height))


def details(model: Any, cell: int) -> Details:
    """The nodes' automata for one cell. Of many nodes, those that stand there come first."""
    grid, is_here = model.places, model.state.place == cell
    point, few = grid.xy(np.array(cell)), len(is_here) <= len(NODE_COLOURS)
    moves = [look.direction(step) for step in grid.xy(grid.target[grid.links_from(cell)]) - point]
    nodes = model.living_rows
    nodes = nodes if few else nodes[np.argsort(~is_here[nodes], kind="stable")[: len(NODE_COLOURS)]]
    here = nodes[is_here[nodes]].tolist()
    facts = {f"node {node + 1}: {name}": value for node in here for name, value in shown_facts(model, node).items()}
    bars = [
        Bars(
            f"Node {node + 1}'s automaton{' (it is here)' if is_here[node] else ''}",
            list(zip(moves, model.probabilities(node, cell), strict=True)),
            NODE_COLOURS[node if few else 0],
        )
        for node in (nodes.tolist() if moves else [])
    ]
    return Details("{} {},{}".format("Cell" if moves else "Wall", *point), point, facts, bars)


def _radio_links(model: Any, stations: np.ndarray, cells: np.ndarray) -> list[Layer]:
    points = np.concatenate([stations, model.places.xy(np.unique(cells))])
    pairs = KDTree(points).query_pairs(model.params.reach, p=np.inf, output_type="ndarray")
    graph = nx.empty_graph(len(points))
    graph.add_edges_from(pairs.tolist())
    route = points[nx.shortest_path(graph, 0, 1) if nx.has_path(graph, 0, 1) else []]
    return [
        Links("radio link", look.LIGHT_GREY, points[pairs[:, 0]], points[pairs[:, 1]]),
        Links("live route", look.GREEN, route[:-1], route[1:], weight=1),
    ]


def _policy(model: Any, node: int, shift: np.ndarray) -> Arrows:
    """An arrow for the likeliest action in each cell, unless that is to stay. The surer, the bolder."""
    grid = model.places
    chances = model.probabilities(node, np.arange(len(grid)))
    likeliest = np.lexsort((-chances, grid.source))[grid.start[:-1][grid.degree > 0]]
    shown = likeliest[grid.source[likeliest] != grid.target[likeliest]]
    here, there, chances = grid.xy(grid.source[shown]), grid.xy(grid.target[shown]), chances[shown]
    reach = (0.1 + 0.2 * chances[:, None]) * (there - here)
    label = f"node {node + 1}'s likeliest move"
    return Arrows(label, NODE_COLOURS[node], here + shift - reach, here + shift + reach, 0.3 + 0.7 * chances)
