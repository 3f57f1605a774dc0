"""The picture that every GridModel has: shaded cells, and a marker for each agent, coloured as in its chart."""

import functools
import itertools
from typing import Any

import numpy as np

from abm import scene as look
from abm.scene import Cells, Details, Layer, Markers, Scene

SHAPES: tuple[Any, ...] = ("circle", "triangle", "square", "star")
COLOURS = (*look.CURVES, look.SKY, look.RED, look.BLACK, look.YELLOW)
DEEPEST_SHADE = 0.35  # pale enough for markers to show
MOST_LISTED = 4  # agents, in a cell's details


def scene(model: Any, kinds: list[str], shown: list[str], flags: list[str]) -> Scene:
    """An agent has its kind's shape, and the colour of its last flag that is set, or else of its kind."""
    grid, state, rows = model.places, model.state, model.living_rows
    colours = dict(zip(dict.fromkeys([*model.chart.metrics, *kinds, *shown, *flags]), itertools.cycle(COLOURS)))
    layers: list[Layer] = []
    for name in shown:
        values = getattr(state, name).reshape(grid.height, grid.width)
        lowest, highest = min(float(values.min()), 0), float(values.max())
        layers.append(Cells(name, colours[name], DEEPEST_SHADE * (values - lowest) / (highest - lowest or 1)))
    rows = rows[look.sampled(state.population.id[rows])]
    in_company = state.residents.counts[state.place[rows]].sum(axis=1, keepdims=True) > 1
    points = grid.xy(state.place[rows]) + 0.6 * in_company * look.scatter(state.population.id[rows])
    size = float(np.clip(25 / max(grid.width, grid.height), 0.2, 0.7))
    for number, (name, shape) in enumerate(zip(kinds, itertools.cycle(SHAPES))):
        of_kind = state.residents.entries["kind"][rows] == number
        layers.append(Markers(name, colours[name], points[of_kind], shape, size))
        for flag in filter(functools.partial(hasattr, model.agent_classes[number]), flags):
            label = flag if len(kinds) == 1 else f"{name}: {flag}"
            layers.append(Markers(label, colours[flag], points[of_kind & state.agents[flag][rows]], shape, size))
    return Scene(layers, (grid.width, grid.height))


def pick(model: Any, point: np.ndarray) -> int | None:
    return look.cell_at(point, model.places.width, model.places.height)


def details(model: Any, cell: int, kinds: dict[str, list[str]], layers: list[str]) -> Details:
    """`kinds` gives the names of each kind's values."""
    state = model.state
    facts = {name: float(getattr(state, name)[cell]) for name in layers}
    facts |= dict(zip(kinds, state.residents.counts[cell].tolist(), strict=True))
    for row in rows_in(model, cell)[:MOST_LISTED]:
        number, who = state.residents.entries["kind"][row], name_of(model, row)
        facts |= {f"{who}: {name}": float(state.agents[name][row]) for name in list(kinds.values())[number]}
    return Details("Cell {},{}".format(*model.places.coordinate(cell)), model.places.xy(cell), facts)


def rows_in(model: Any, cell: int) -> np.ndarray:
    """The eldest first, so that the same agents are listed from frame to frame."""
    rows = model.living_rows
    rows = rows[model.state.place[rows] == cell]
    return rows[np.argsort(model.state.population.id[rows])]


def name_of(model: Any, row: int) -> str:
    number = model.state.residents.entries["kind"][row]
    return f"{model.agent_classes[number].__name__} {model.state.population.id[row]}"
