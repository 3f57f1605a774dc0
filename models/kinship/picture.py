"""The kinship population's scene: altruists and the selfish, and on the grid the land of the largest families."""

from typing import Any

import numpy as np

from abm.engine import scene as look
from abm.engine.scene import Cells, Layer, Markers, Scene

FAMILY_COLOURS = (look.GREEN, look.YELLOW, look.PINK, look.SKY, look.DARK_GREY)
MOST_MARKERS = 20_000  # of a larger population, a sample is shown


def scene(model: Any) -> Scene:
    grid, state, rows = model.places, model.state, model.living_rows
    layers = _families(model, rows) if model.params.spatial else []
    ids = state.individuals["id"][rows]
    rows = rows[ids % (len(rows) // MOST_MARKERS + 1) == 0]
    shown = state.individuals[rows]
    points = grid.xy(state.place[rows]) + _spot_in_cell(shown["id"])
    size = float(np.clip(14 / np.sqrt(model.params.capacity), 0.1, 0.7))
    layers += [
        Markers("altruist", look.BLUE, points[shown["altruist"] != 0], size=size),
        Markers("selfish", look.RED, points[shown["altruist"] == 0], "triangle", size=size),
    ]
    return Scene(layers, (grid.width, grid.height))


def _families(model: Any, rows: np.ndarray) -> list[Layer]:
    """Each of the largest families shades a cell by its share of the residents."""
    grid, place, family = model.places, model.state.place[rows], model.state.individuals["family"][rows]
    residents = np.maximum(np.bincount(place, minlength=len(grid)), 1)
    names, sizes = np.unique(family, return_counts=True)
    largest = np.sort(names[np.argsort(-sizes, kind="stable")[: len(FAMILY_COLOURS)]])  # by name, for steady colours
    layers: list[Layer] = []
    for name, colour in zip(largest.tolist(), FAMILY_COLOURS, strict=False):
        share = np.bincount(place[family == name], minlength=len(grid)) / residents
        layers.append(Cells(f"family {name}", colour, 0.5 * share.reshape(grid.height, grid.width)))
    return layers


def _spot_in_cell(ids: np.ndarray) -> np.ndarray:
    """An offset from the cell's centre that an individual keeps for life. Drawing must not use the run's stream."""
    return 0.9 * (np.outer(ids, (0.7548776662466927, 0.5698402909980532)) % 1 - 0.5)  # Roberts' even scatter
