"""The ants' scene: the ground, trails as bold as the automata's probabilities, and the ants. It answers clicks."""

from typing import Any

import numpy as np

from abm import scene as look
from abm import shown_markers
from abm.models.walking.picture import MOST_BARS, MOST_NAMES, Picked, facts_about_ants, place_points
from abm.models.walking.terrain import MapTerrain
from abm.scene import Bars, Cells, Details, Layer, Links, Markers, Scene

FAINTEST = 0.05  # a link gets a trail once it is this much likelier than at the start
MOST_ANTS = MOST_TRAILS = 20_000  # are shown; of the trails, the boldest


def scene(model: Any) -> Scene:
    terrain, places = model.terrain, model.places
    on_map = isinstance(terrain, MapTerrain)
    xy, source = place_points(terrain), places.source

    def links(label: str, colour: str, chosen: Any, weight: Any) -> Links:
        return Links(label, colour, xy.take(source[chosen], 0), xy.take(places.target[chosen], 0), weight)

    chances = model.probabilities(0, np.arange(len(places)))
    trodden = np.flatnonzero(chances > (FAINTEST + 1 / np.maximum(model.state.ways_open, 1))[source])
    if len(trodden) > MOST_TRAILS:
        trodden = trodden[np.argpartition(chances[trodden], -MOST_TRAILS)[-MOST_TRAILS:]]
    ants = model.living_rows[:MOST_ANTS]
    crowd = look.scatter(ants) * (0.7 if on_map else 0.02 * np.ptp(xy, axis=0).max())
    points = xy[model.state.place[ants]] + crowd
    ant_size = float(np.clip(8 / np.sqrt(len(ants) + 1), 0.15, 0.35))
    layers: list[Layer] = []
    if on_map:
        layers.append(Cells("wall", look.DARK_GREY, places.closed.reshape(places.height, places.width)))
    else:
        layers.append(links("link", look.LIGHT_GREY, ~terrain.closed_links, 0.15))
    layers.append(links("chance of taking a link", look.SKY, trodden, 0.45 * chances[trodden] ** 2))
    layers.append(links("likeliest route", look.ORANGE, model.policy_links(), 1.0))
    layers.append(links("closed link", look.RED, np.flatnonzero(terrain.closed_links), 0.6))
    if not on_map:
        names = tuple(terrain.labels) if len(places) <= MOST_NAMES else ()
        layers.append(Markers("", look.DARK_GREY, xy, size=0.2, names=names))
        layers.append(Markers("closed node", look.RED, xy[places.closed], "triangle", size=0.7))
    layers += [
        Markers(f"nest: {terrain.describe(model.nest_place)}", look.BLUE, xy[[model.nest_place]], "square", size=1),
        Markers(f"food: {terrain.describe(model.food_place)}", look.GREEN, xy[[model.food_place]], "star", size=1),
        Markers("ant", look.BLACK, points, size=ant_size),
        *shown_markers(model, ants, points, 2 * ant_size),
    ]
    return Scene(layers, (places.width, places.height) if on_map else None)


def details(model: Any, picked: Picked) -> Details:
    terrain, places, here = model.terrain, model.places, picked[0]
    on_map = isinstance(terrain, MapTerrain)
    xy, links = place_points(terrain), np.array(places.links_from(here), int)
    ways = model.state.way.values[links]
    chances = model.probabilities(0, here)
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
        facts_about_ants(model, here),
        [Bars("Its automaton: where an ant goes next", shares)] if shares and here != model.food_place else [],
        closed=None if here in model.ends else bool(places.closed[here]),
    )
