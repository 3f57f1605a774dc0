"""The picture that a model gets from its declarations: shaded cells, and a marker for each agent."""

import itertools
from collections.abc import Collection
from typing import Any

import numpy as np

from abm import scene as look
from abm.scene import Bars, Cells, Details, Layer, Markers, Scene

SHAPES: tuple[Any, ...] = ("circle", "triangle", "square", "star")
COLOURS = (*look.CURVES, look.SKY, look.RED, look.BLACK, look.YELLOW)
DEEPEST_SHADE = 0.35  # pale enough for markers to show
MOST_LISTED = 4  # agents, in a cell's details
MOST_SITUATIONS = 6  # likewise


def grid_scene(model: Any) -> Scene:
    """An agent has its kind's shape, and the colour of its last flag that is set, or else of its kind."""
    grid, state, layout, rows = model.places, model.state, model.declarations, model.living_rows
    colours, population = _colours(model), state.population
    layers: list[Layer] = [Cells("wall", look.DARK_GREY, grid.closed.reshape(grid.height, -1))] * bool(
        grid.closed.any()
    )
    for name in (name for name, value in layout.cells.items() if value.shown):
        values = getattr(state, name).reshape(grid.height, grid.width)
        lowest, highest = min(float(values.min()), 0), float(values.max())
        layers.append(Cells(name, colours[name], DEEPEST_SHADE * (values - lowest) / (highest - lowest or 1)))
    crowd = np.bincount(state.place[rows], minlength=len(grid))
    rows = rows[look.sampled(population.id[rows])]
    points = grid.xy(state.place[rows]) + 0.6 * (crowd[state.place[rows], None] > 1) * look.scatter(population.id[rows])
    size = float(np.clip(25 / max(grid.width, grid.height), 0.2, 0.7))
    for kind, (name, shape) in enumerate(zip(_kind_names(model), itertools.cycle(SHAPES))):
        of_kind = population.kind[rows] == kind
        layers.append(Markers(name, colours[name], points[of_kind], shape, size))
        for flag in (flag for flag, value in layout.values_by_kind[kind].items() if value.shown and value.is_flag):
            label = flag if len(layout.agent_classes) == 1 else f"{name}: {flag}"
            layers.append(Markers(label, colours[flag], points[of_kind & state.agents[flag][rows]], shape, size))
    return Scene(layers, (grid.width, grid.height))


def details(model: Any, cell: int) -> Details:
    """With the policy of the cell's first agent, if that is short enough to list."""
    state, layout, rows = model.state, model.declarations, model.living_rows
    rows = rows[state.place[rows] == cell]
    rows = rows[np.argsort(state.population.id[rows])]  # the eldest first, so that the list is steady
    facts: dict[str, Any] = {name: float(getattr(state, name)[cell]) for name in layout.cells}
    counts = np.bincount(state.population.kind[rows], minlength=len(layout.agent_classes))
    facts |= dict(zip(_kind_names(model), counts.tolist(), strict=True))
    for row in rows[:MOST_LISTED]:
        facts |= {f"{_name_of(model, row)}: {name}": value for name, value in _numbers(model, row).items()}
    bars = [
        Bars(
            f"{_name_of(model, row)} in situation {situation}",
            [
                (f"action {action}", chance)
                for action, chance in enumerate(model.probabilities(row, situation).tolist())
            ],
        )
        for row in rows[:1]
        for situation in _few_situations(model, row)
    ]
    return Details("Cell {},{}".format(*model.places.coordinate(cell)), model.places.xy(cell), facts, bars)


# For a model with a picture of its own: what a subclass of it declares as `shown` should still show.


def shown_facts(model: Any, row: int, but: Collection[str] = ()) -> dict[str, float]:
    """The agent's shown values, for its `Details`."""
    values = model.declarations.values_by_kind[model.state.population.kind[row]]
    return {name: value for name, value in _numbers(model, row).items() if values[name].shown and name not in but}


def shown_markers(
    model: Any, rows: np.ndarray, points: np.ndarray, size: Any = 0.3, but: Collection[str] = ()
) -> list[Layer]:
    """A star on each of these agents for each shown flag that it has."""
    flags = [name for name, value in model.declarations.summaries.items() if value.is_flag and name not in but]
    layers: list[Layer] = []
    for flag, colour in zip(flags, itertools.cycle((look.BLACK, look.YELLOW, look.GREEN))):
        has_it = model.state.agents[flag][rows]
        layers.append(Markers(flag, colour, points[has_it], "star", size[has_it] if np.ndim(size) else size))
    return layers


def _colours(model: Any) -> dict[str, str]:
    """As in its chart."""
    layout = model.declarations
    shown = [name for name, value in (layout.cells | layout.summaries).items() if value.shown]
    return dict(zip(dict.fromkeys([*model.chart.metrics, *_kind_names(model), *shown]), itertools.cycle(COLOURS)))


def _kind_names(model: Any) -> list[str]:
    return model.declarations.kinds or [model.declarations.agent_classes[0].__name__.lower()]


def _numbers(model: Any, row: int) -> dict[str, float]:
    values = model.declarations.values_by_kind[model.state.population.kind[row]]
    columns = {name: value.column(model.state) for name, value in values.items()}
    return {name: float(column[row]) for name, column in columns.items() if column.ndim == 1}


def _few_situations(model: Any, row: int) -> range:
    minds, kind = model._storage.minds, model.state.population.kind[row]
    count = len(minds.settings_of(kind).actions) if minds else 0
    return range(count if count <= MOST_SITUATIONS else 0)


def _name_of(model: Any, row: int) -> str:
    population = model.state.population
    return f"{model.declarations.agent_classes[population.kind[row]].__name__} {population.id[row]}"
