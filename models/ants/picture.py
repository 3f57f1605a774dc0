"""The ants' scene: the ground, trails as bold as the automata's probabilities, and the ants. It answers clicks."""

from typing import Any

import networkx as nx
import numpy as np
from scipy.sparse import csgraph, csr_array

from abm import scene as look
from abm.learners import policy
from abm.models.ants.terrain import MapTerrain, NetworkTerrain
from abm.scene import Bars, Cells, Details, Layer, Links, Markers, Scene
from abm.spaces.places import NOWHERE
from abm.theory.shortest_paths import link_matrix

FAINTEST = 0.05  # a link gets a trail once it is this much likelier than at the start
MOST_NAMES = 60  # more labels than this are a blot
MOST_FOR_SPRINGS = 1500  # nodes; the better layout takes time and memory that grow with the square
MOST_ANTS = MOST_TRAILS = 20_000  # are shown; of the trails, the boldest
MOST_BARS = 12  # a hub's least likely links are left out

type Picked = tuple[int] | tuple[int, int]  # a place, or the ends of a link


def scene(model: Any) -> Scene:
    terrain, places = model.terrain, model.places
    on_map = isinstance(terrain, MapTerrain)
    xy, source = place_points(terrain), places.source

    def links(label: str, colour: str, chosen: Any, weight: Any) -> Links:
        return Links(label, colour, xy.take(source[chosen], 0), xy.take(places.target[chosen], 0), weight)

    chances = policy.chances(model.call, model.state.learner, 0, len(places), model.state.way.values)
    trodden = np.flatnonzero(chances > (FAINTEST + 1 / np.maximum(model.state.ways_open, 1))[source])
    if len(trodden) > MOST_TRAILS:
        trodden = trodden[np.argpartition(chances[trodden], -MOST_TRAILS)[-MOST_TRAILS:]]
    ants = np.flatnonzero(model.state.place != NOWHERE)[:MOST_ANTS]
    crowd = look.scatter(ants) * (0.7 if on_map else 0.02 * np.ptp(xy, axis=0).max())
    ant_size = float(np.clip(8 / np.sqrt(len(ants) + 1), 0.15, 0.35))
    layers: list[Layer] = []
    if on_map:
        layers.append(Cells("wall", look.DARK_GREY, terrain.closed_places.reshape(places.height, places.width)))
    else:
        layers.append(links("link", look.LIGHT_GREY, ~terrain.closed_links, 0.15))
    layers.append(links("chance of taking a link", look.SKY, trodden, 0.45 * chances[trodden] ** 2))
    layers.append(links("likeliest route", look.ORANGE, model.policy_links(), 1.0))
    layers.append(links("closed link", look.RED, np.flatnonzero(terrain.closed_links), 0.6))
    if not on_map:
        names = tuple(terrain.labels) if len(places) <= MOST_NAMES else ()
        layers.append(Markers("", look.DARK_GREY, xy, size=0.2, names=names))
        layers.append(Markers("closed node", look.RED, xy[terrain.closed_places], "triangle", size=0.7))
    layers += [
        Markers(f"nest: {terrain.describe(model.nest)}", look.BLUE, xy[[model.nest]], "square", size=1),
        Markers(f"food: {terrain.describe(model.food)}", look.GREEN, xy[[model.food]], "star", size=1),
        Markers("ant", look.BLACK, xy[model.state.place[ants]] + crowd, size=ant_size),
    ]
    return Scene(layers, (places.width, places.height) if on_map else None)


def pick(model: Any, point: np.ndarray, near: float) -> Picked | None:
    """A map's cell, or a network's node, or failing that its link."""
    places = model.places
    if isinstance(model.terrain, MapTerrain):
        cell = look.cell_at(point, places.width, places.height)
        return None if cell is None else (cell,)
    offset = place_points(model.terrain) - point
    if (distance := np.hypot(*offset.T)).min() <= near:
        return (int(distance.argmin()),)
    start, along = offset[places.source], offset[places.target] - offset[places.source]
    share = np.clip(-(start * along).sum(axis=1) / np.maximum((along**2).sum(axis=1), 1e-300), 0, 1)
    distance = np.hypot(*(start + share[:, None] * along).T)
    # Of a link and its way back, take the one that starts nearer the pointer.
    link = (distance + 1e-6 * near * share).argmin()
    return (int(places.source[link]), int(places.target[link])) if distance[link] <= near else None


def details(model: Any, picked: Picked) -> Details:
    terrain, places, here = model.terrain, model.places, picked[0]
    on_map = isinstance(terrain, MapTerrain)
    xy, links = place_points(terrain), np.array(places.links_from(here), int)
    ways = model.state.way.values[links]
    chances = policy.chances(model.call, model.state.learner, here, 1, ways)
    if len(picked) == 2:
        link = places.link(*picked)
        title = f"Link from {terrain.describe(here)} to {terrain.describe(picked[1])}"
        facts = {terrain.weight: terrain.cost[link], "chance of taking it": chances[link - links[0]]}
        return Details(title, xy[list(picked)].mean(axis=0), facts, closed=bool(terrain.closed_links[link]))

    def name(there: int) -> str:
        return look.direction(xy[there] - xy[here]) if on_map else terrain.labels[there]

    likeliest = np.sort(np.argsort(-chances, kind="stable")[:MOST_BARS])
    shares = [(name(places.target[links[action]]), chances[action]) for action in likeliest if ways[action]]
    return Details(
        f"{'Cell' if on_map else 'Node'} {terrain.describe(here)}",
        xy[here],
        {"ants here": int(np.count_nonzero(model.state.place == here))},
        [Bars("Its automaton: where an ant goes next", shares)] if shares and here != model.food else [],
        closed=None if here in (model.nest, model.food) else bool(terrain.closed_places[here]),
    )


def place_points(terrain: MapTerrain | NetworkTerrain) -> np.ndarray:
    """[place, xy]"""
    return terrain.places.xy(np.arange(len(terrain.places))) if isinstance(terrain, MapTerrain) else _positions(terrain)


def _positions(terrain: NetworkTerrain) -> np.ndarray:
    """The network's own coordinates, completed where it has none. The terrain keeps them, so they stay put."""
    xy = terrain.positions
    unknown = ~np.isfinite(xy).all(axis=1)
    if unknown.any():
        one_way = link_matrix(terrain.places, np.ones(len(terrain.cost)), np.ones(len(terrain.cost), bool))
        neighbours = (one_way + one_way.T).sign()
        if unknown.mean() > 0.5:
            xy[:] = _layout(neighbours)
        else:  # each settles among its neighbours, a little to one side so that none hides another
            xy[unknown], rows = xy[~unknown].mean(axis=0), neighbours[np.flatnonzero(unknown)]
            for _ in range(50):
                xy[unknown] = (rows @ xy + xy[unknown]) / (rows.sum(axis=1)[:, None] + 1)
            xy[unknown] += _nudges(int(unknown.sum()), 0.04 * np.ptp(xy, axis=0).max())
    return xy


def _layout(neighbours: csr_array) -> np.ndarray:
    count = neighbours.shape[0]
    # Classical scaling of the hop counts to some pivots (Brandes and Pich, 2006).
    hops = csgraph.dijkstra(neighbours, indices=np.linspace(0, count - 1, min(count, 20)).astype(int)).T
    squares = np.nan_to_num(hops, posinf=hops[np.isfinite(hops)].max() + 1) ** 2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    axes, scales, _ = np.linalg.svd(centred, full_matrices=False)
    xy = axes[:, :2] * np.sqrt(scales[:2] / scales[0])
    xy += _nudges(count, 0.005 * np.ptp(xy))
    if count > MOST_FOR_SPRINGS:
        return xy
    springs = nx.spring_layout(nx.from_scipy_sparse_array(neighbours), pos=dict(enumerate(xy / np.ptp(xy))), seed=0)
    return np.array([springs[place] for place in range(count)])


def _nudges(count: int, length: float) -> np.ndarray:
    """Steps in ever new directions, a golden angle apart."""
    turn = np.pi * (3 - np.sqrt(5)) * np.arange(count)
    return length * np.stack([np.cos(turn), np.sin(turn)], axis=1)
