"""Whether a message from the source, passed from node to node, gets to the sink."""

from typing import Any, NamedTuple

import numpy as np

from abm import GridPlaces, rule


class Radio(NamedTuple):
    source: int
    sink: int
    reach: int
    width: int
    x: np.ndarray  # [cell]
    y: np.ndarray
    ring: np.ndarray  # [cell]: one bit, for how many hops from the source it lies
    rings_between: int  # the bits of all rings between the source and the sink
    last_answer: np.ndarray  # [0]
    unheard: np.ndarray  # scratch, [cell]: a node stands here that the message has not reached
    heard: np.ndarray  # scratch: the cells that it has reached, in order


def new_radio(grid: GridPlaces, source: int, sink: int, reach: int) -> Radio:
    x, y = grid.xy(np.arange(len(grid))).T.copy()
    hops = np.minimum(-(-np.maximum(abs(x - x[source]), abs(y - y[source])) // reach), 62)
    return Radio(
        source=source,
        sink=sink,
        reach=reach,
        width=grid.width,
        x=x,
        y=y,
        ring=np.append(1 << hops, 0),  # the last is for a node that has gone
        rings_between=sum(1 << ring for ring in range(1, hops[sink])),
        last_answer=np.array([hops[sink] <= 1]),
        unheard=np.zeros(len(grid) + 1, bool),  # likewise
        heard=np.zeros(len(grid) + 2, np.int64),
    )


@rule
def in_reach(radio: Radio, a: int, b: int) -> bool:
    return max(abs(radio.x[a] - radio.x[b]), abs(radio.y[a] - radio.y[b])) <= radio.reach


@rule
def is_linked(radio: Radio, place: Any, nodes: Any) -> bool:
    """Two shortcuts spare most floods: nothing changes unless a node moves, and a message cannot skip a ring."""
    moved, empty_rings = False, radio.rings_between
    for node in range(len(place)):
        moved |= place[node] != nodes[node].last_place
        empty_rings &= ~radio.ring[_or_spare(radio, place[node])]
        nodes[node].last_place = place[node]
    if moved:
        radio.last_answer[0] = empty_rings == 0 and _flood(radio, place)
    return radio.last_answer[0]


@rule
def _or_spare(radio: Radio, cell: int) -> Any:
    """As an index. A node that has gone gets the spare one after the last cell."""
    return min(np.uint64(cell), np.uint64(len(radio.x)))


@rule
def _flood(radio: Radio, place: Any) -> bool:
    for node in range(len(place)):
        radio.unheard[_or_spare(radio, place[node])] = True
    radio.heard[0], passed_on, heard = radio.source, 0, 1
    while passed_on < heard and not in_reach(radio, radio.heard[passed_on], radio.sink):
        heard = _broadcast(radio, place, radio.heard[passed_on], heard)
        passed_on += 1
    for node in range(len(place)):
        radio.unheard[_or_spare(radio, place[node])] = False
    return passed_on < heard


@rule
def _broadcast(radio: Radio, place: Any, sender: int, heard: int) -> int:
    """Add the nodes in reach to those that have heard, going through the nodes or the nearby cells: the fewer."""
    reach = radio.reach
    if len(place) <= (2 * reach + 1) ** 2:
        for cell in place:
            heard = _listen(radio, cell, heard, in_reach(radio, sender, cell))
    else:
        x, y, height = radio.x[sender], radio.y[sender], radio.y[-1] + 1
        for row in range(max(y - reach, 0), min(y + reach + 1, height)):
            for column in range(max(x - reach, 0), min(x + reach + 1, radio.width)):
                heard = _listen(radio, row * radio.width + column, heard, True)
    return heard


@rule
def _listen(radio: Radio, cell: int, heard: int, near: bool) -> int:
    # No branch: while nodes roam, the processor cannot guess who hears.
    hears = near & radio.unheard[cell]
    radio.unheard[cell] ^= hears
    radio.heard[heard] = cell
    return heard + hears
