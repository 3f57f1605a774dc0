"""The kinship population's scene: altruists and the selfish, and on the grid the land of the largest families."""

from typing import Any

import numpy as np

from abm import scene as look
from abm import shown_facts, shown_markers
from abm.scene import Bars, Cells, Details, Layer, Markers, Scene

FAMILY_COLOURS = (look.GREEN, look.YELLOW, look.PINK, look.SKY, look.DARK_GREY)
HALF_SIZE_ENERGY = 25


def scene(model: Any) -> Scene:
    grid, rows = model.places, _shown_rows(model)
    layers = _families(model, model.living_rows) if model.params.spatial else []
    shown, points = model.state.agents[rows], _points(model, rows)
    altruist, energy = shown["altruist"], np.maximum(shown["energy"], 0)
    # Winners of the hunt hold a hundred times what others do, so the size levels off.
    size = np.clip(12 / np.sqrt(model.params.capacity), 0.1, 0.7) * (0.45 + 1.2 * energy / (energy + HALF_SIZE_ENERGY))
    layers += [
        Markers("altruist (larger: more energy)", look.BLUE, points[altruist], size=size[altruist]),
        Markers("selfish", look.RED, points[~altruist], "triangle", size=size[~altruist]),
    ]
    return Scene([*layers, *shown_markers(model, rows, points, 0.6 * size)], (grid.width, grid.height))


def pick(model: Any, point: np.ndarray) -> int | None:
    """The id of the nearest individual. Its row would not do: that goes to another when it dies."""
    rows = _shown_rows(model)
    if not len(rows) or look.cell_at(point, model.places.width, model.places.height) is None:
        return None
    return int(model.state.agents["id"][rows[np.hypot(*(_points(model, rows) - point).T).argmin()]])


def details(model: Any, picked: int) -> Details:
    rows = model.living_rows
    if not len(rows := rows[model.state.agents["id"][rows] == picked]):
        return Details(f"Individual {picked:,} has died", None)
    one, params = model.state.agents[rows[0]], model.params
    facts = {"energy": one["energy"], "age": model.tick - one["born"], "children": one["offspring"]}
    facts["family"] = str(one["family"])
    largest = {
        "tax_rate": 1.0,
        "allowance": params.max_allowance,
        "poll_amount": params.max_poll,
        "hunt_stake": params.max_hunt_stake,
        "mating_stake": params.mating_energy,
    }
    facts |= shown_facts(model, rows[0], but=largest)
    genes = [(gene.replace("_", " "), one[gene] / (most or 1)) for gene, most in largest.items()]
    kind, colour = ("altruist", look.BLUE) if one["altruist"] else ("selfish", look.RED)
    title = f"Individual {picked:,}: {kind}"
    return Details(title, _points(model, rows)[0], facts, [Bars("Its genes, as shares of their ranges", genes, colour)])


def _shown_rows(model: Any) -> np.ndarray:
    rows = model.living_rows
    return rows[look.sampled(model.state.agents["id"][rows])]


def _points(model: Any, rows: np.ndarray) -> np.ndarray:
    """Each keeps its spot within a cell for life."""
    return model.places.xy(model.state.place[rows]) + 0.9 * look.scatter(model.state.agents["id"][rows])


def _families(model: Any, rows: np.ndarray) -> list[Layer]:
    """Each of the largest families shades a cell by its share of the residents."""
    grid, place, family = model.places, model.state.place[rows], model.state.agents["family"][rows]
    residents = np.maximum(np.bincount(place, minlength=len(grid)), 1)
    names, sizes = np.unique(family, return_counts=True)
    largest = np.sort(names[np.argsort(-sizes, kind="stable")[: len(FAMILY_COLOURS)]])  # by name, for steady colours
    layers: list[Layer] = []
    for name, colour in zip(largest.tolist(), FAMILY_COLOURS, strict=False):
        share = np.bincount(place[family == name], minlength=len(grid)) / residents
        layers.append(Cells(f"family {name}", colour, 0.35 * share.reshape(grid.height, grid.width)))
    return layers
