"""Where to draw a network's nodes, when it has coordinates for only some of them, or none."""

import networkx as nx
import numpy as np
from scipy.sparse import csgraph, csr_array

MOST_FOR_SPRINGS = 1500  # nodes; the better layout takes time and memory that grow with the square


def completed(source: np.ndarray, target: np.ndarray, known: np.ndarray) -> np.ndarray:
    """`known` is [node, xy], with NaN where it is not."""
    xy, unknown = known.astype(float), ~np.isfinite(known).all(axis=1)
    if not unknown.any():
        return xy
    one_way = csr_array((np.ones(len(source)), (source, target)), (len(xy), len(xy)))
    neighbours = (one_way + one_way.T).sign()
    if unknown.mean() > 0.5:
        return _layout(neighbours) if len(xy) > 2 else _nudges(len(xy), 1.0)
    # Each settles among its neighbours, a little to one side so that none hides another.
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
