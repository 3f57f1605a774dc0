"""What the pictures of `ants` and `colonies` share: where each place is drawn, and what a click picks."""

from typing import Any

import networkx as nx
import numpy as np
from scipy.sparse import csgraph, csr_array

from abm import scene as look
from abm import shown_facts
from abm.models.walking.terrain import MapTerrain, NetworkTerrain
from abm.theory.shortest_paths import link_matrix

MOST_NAMES = 60  # more labels than this are a blot
MOST_FOR_SPRINGS = 1500  # nodes; the better layout takes time and memory that grow with the square
MOST_LISTED = 4  # ants, in a place's details
MOST_BARS = 12  # a hub's least likely links are left out

type Picked = tuple[int] | tuple[int, int]  # a place, or the ends of a link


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


def facts_about_ants(model: Any, place: int) -> dict[str, Any]:
    """How many are in a place, and any values that a subclass shows, for the first few."""
    rows = np.flatnonzero(model.state.place == place)
    facts: dict[str, Any] = {"ants here": len(rows)}
    for row in rows[:MOST_LISTED]:
        ant = f"ant {model.state.population.id[row]}"
        facts |= {f"{ant}: {name}": value for name, value in shown_facts(model, row).items()}
    return facts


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
