"""The colonies' scene: each colony's traffic in its own colour, or road traffic by how jammed it is."""

from typing import Any

import numpy as np

from abm import scene as look
from abm import shown_markers
from abm.models.walking.picture import MOST_BARS, MOST_NAMES, Picked, facts_about_ants, place_points
from abm.models.walking.terrain import MapTerrain
from abm.scene import Bars, Cells, Details, Layer, Links, Markers, Scene

COLOURS = (look.ORANGE, look.BLUE, look.GREEN, look.PINK, look.SKY, look.RED, look.YELLOW, look.BLACK, look.DARK_GREY)
JAMS = ((0, "flowing", look.SKY), (1.25, "25% slower", look.ORANGE), (2, "twice as slow or worse", look.RED))
MOST_ANTS = 2000  # are shown
MOST_AUTOMATA = 4  # are shown for a place


def scene(model: Any) -> Scene:
    terrain, places, pairs = model.terrain, model.places, model.plan.pairs
    on_map, xy = isinstance(terrain, MapTerrain), place_points(terrain)
    starts, ends = xy.take(places.source, 0), xy.take(places.target, 0)
    spacing = 1.0 if on_map else 0.03 * np.ptp(xy, axis=0).max()

    layers: list[Layer] = []
    if on_map:
        layers.append(Cells("wall", look.DARK_GREY, places.closed.reshape(places.height, places.width)))
    else:
        layers.append(Links("link", look.LIGHT_GREY, starts, ends, 0.15))
    ants = model.living_rows[:: 1 + model.population // MOST_ANTS]
    points = xy[model.state.place[ants]] + 0.7 * spacing * look.scatter(ants)
    if model.plan.is_traffic:
        layers += _roads(model, starts, ends, spacing)
    else:
        layers += _rivals(model, starts, ends, spacing, model.state.agents["colony"][ants], points)
    layers += shown_markers(model, ants, points, 0.5)
    layers.append(Links("closed link", look.BLACK, starts[terrain.closed_links], ends[terrain.closed_links], 0.4))
    if not on_map:
        names = tuple(terrain.labels) if len(places) <= MOST_NAMES else ()
        layers.append(Markers("", look.DARK_GREY, xy, size=0.2, names=names))
        layers.append(Markers("closed node", look.RED, xy[places.closed], "triangle", size=0.7))
    size = 1 if len(pairs) < 10 else 0.5
    layers.append(Markers("nest", look.BLACK, xy[np.setdiff1d(pairs["nest"], pairs["food"])], "square", size))
    layers.append(
        Markers(
            "destination" if model.plan.is_traffic else "food", look.BLACK, xy[np.unique(pairs["food"])], "star", size
        )
    )
    return Scene(layers, (places.width, places.height) if on_map else None)


def _rivals(
    model: Any, starts: np.ndarray, ends: np.ndarray, spacing: float, colonies: np.ndarray, points: np.ndarray
) -> list[Layer]:
    """A trail is as bold as the share of the colony that uses it, and a little to one side, so that none is hidden."""
    names = model.plan.names
    trails: list[Layer] = []
    crowds: list[Layer] = []
    for colony, flow in enumerate(model.flows()):
        colour, used = COLOURS[colony % len(COLOURS)], np.flatnonzero(flow)
        aside = spacing * min(0.2, 1.8 / len(names)) * (colony - (len(names) - 1) / 2)
        share = flow[used] / model.plan.pairs["trips"][colony]
        trails.append(Links(names[colony], colour, starts[used] + aside, ends[used] + aside, 0.1 + 0.8 * share))
        crowds.append(Markers("", colour, points[colonies == colony], size=0.3))
    return trails + crowds


def _roads(model: Any, starts: np.ndarray, ends: np.ndarray, spacing: float) -> list[Layer]:
    """A road is as bold as its flow. Traffic keeps to the right."""
    flow, along = model.state.flow.values, ends - starts
    aside = 0.2 * spacing * along[:, ::-1] * [1, -1] / np.maximum(np.hypot(*along.T), 1e-300)[:, None]
    jam = np.digitize(model.times() / np.maximum(model.terrain.time, 1e-30), [least for least, _, _ in JAMS]) - 1
    layers: list[Layer] = []
    for level, (_, label, colour) in enumerate(JAMS):
        used = (jam == level) & (flow > 0)
        boldness = 0.05 + 0.95 * flow[used] / (flow.max() or 1)
        layers.append(Links(label, colour, (starts + aside)[used], (ends + aside)[used], boldness))
    return layers


def details(model: Any, picked: Picked) -> Details:
    terrain, places, here, names = model.terrain, model.places, picked[0], model.plan.names
    on_map, xy, links = isinstance(terrain, MapTerrain), place_points(terrain), np.array(places.links_from(here), int)
    if len(picked) == 2:
        link, title = places.link(*picked), f"Link from {terrain.describe(here)} to {terrain.describe(picked[1])}"
        facts = {
            "flow": model.state.flow.values[link],
            "time": model.times()[link],
            "when empty": terrain.time[link],
        }
        return Details(title, xy[list(picked)].mean(axis=0), facts, closed=bool(terrain.closed_links[link]))
    onward = [
        look.direction(xy[there] - xy[here]) if on_map else terrain.labels[there] for there in places.target[links]
    ]
    bars = []
    for colony in np.argsort(-model.flows()[:, links].sum(axis=1), kind="stable")[:MOST_AUTOMATA]:
        row = model.first_ant(colony)
        ways, chances = model.open_ways(row)[links], model.probabilities(row, here)
        likeliest = np.sort(np.argsort(-chances, kind="stable")[:MOST_BARS])
        if shares := [(onward[action], chances[action]) for action in likeliest if ways[action]]:
            bars.append(Bars(f"Colony {names[colony]}: where an ant goes next", shares, COLOURS[colony % len(COLOURS)]))
    return Details(
        f"{'Cell' if on_map else 'Node'} {terrain.describe(here)}",
        xy[here],
        facts_about_ants(model, here),
        bars,
        closed=None if here in model.ends else bool(places.closed[here]),
    )
