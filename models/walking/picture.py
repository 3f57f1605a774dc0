"""What the pictures of `ants` and `colonies` share: where each place is drawn, and what a click picks."""

from typing import Any

import numpy as np

from abm import scene as look
from abm import shown_facts
from abm.models.walking.terrain import MapTerrain, NetworkTerrain

MOST_NAMES = 60  # more labels than this are a blot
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
    return (
        terrain.places.xy(np.arange(len(terrain.places))) if isinstance(terrain, MapTerrain) else terrain.places.points
    )
