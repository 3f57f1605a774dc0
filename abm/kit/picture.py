"""The picture that a model gets from its declarations: its space, shaded cells, and a marker for each agent."""

import itertools
from collections.abc import Collection
from typing import Any

import numpy as np

from abm import scene as look
from abm.scene import Bars, Cells, Details, Layer, Links, Markers, Scene
from abm.spaces.continuous import Plane
from abm.spaces.grid import GridPlaces

SHAPES: tuple[Any, ...] = ("circle", "triangle", "square", "star")
COLOURS = (*look.CURVES, look.SKY, look.RED, look.BLACK, look.YELLOW)
DEEPEST_SHADE = 0.35  # pale enough for markers to show
MOST_LISTED = 4  # agents, in a cell's details
MOST_SITUATIONS = 6  # likewise


def scene(model: Any) -> Scene:
    """An agent has its kind's shape, and the colour of its last flag that is set, or else of its kind."""
    places, state, layout, colours = model.places, model.state, model.declarations, _colours(model)
    shades = {name: _shade(getattr(state, name)) for name, value in layout.cells.items() if value.shown}
    rows = model.living_rows[look.sampled(state.population.id[model.living_rows])]
    points, frame = _agents_points(model, rows), None
    if isinstance(places, Plane):
        layers, size = _plane(model, rows, points), float(np.clip(6 / np.sqrt(len(rows) + 1), 0.15, 0.6))
    elif isinstance(places, GridPlaces):
        deepest = DEEPEST_SHADE if layout.has_agents else 1.0
        layers = [Cells("wall", look.DARK_GREY, _image(places, places.closed))] * bool(places.closed.any())
        layers += [Cells(name, colours[name], _image(places, deepest * shade)) for name, shade in shades.items()]
        frame = _image(places, places.closed).shape[::-1]
        size = float(np.clip(25 / max(places.width, places.height), 0.2, 0.7))
    else:
        size = float(np.clip(6 / np.sqrt(len(places)), 0.15, 0.8))
        layers = [*_links(model, colours), Markers("", look.LIGHT_GREY, places.points, size=size / 2)]
        for name, shade in shades.items():
            layers.append(
                Markers(name, colours[name], places.points[shade > 0], "square", size * (0.6 + shade[shade > 0]))
            )
    for kind, (name, shape) in enumerate(zip(_kind_names(model), itertools.cycle(SHAPES))):
        of_kind = state.population.kind[rows] == kind
        layers.append(Markers(name, colours[name], points[of_kind], shape, size))
        for flag in (flag for flag, value in layout.values_by_kind[kind].items() if value.shown and value.is_flag):
            label = flag if len(layout.agent_classes) == 1 else f"{name}: {flag}"
            layers.append(Markers(label, colours[flag], points[of_kind & state.agents[flag][rows]], shape, size))
    return Scene(layers, frame)


def pick(model: Any, point: np.ndarray, near: float) -> int | None:
    """A cell's number. In continuous space, an agent's id: its row may go to another."""
    places = model.places
    if isinstance(places, Plane):
        rows = model.living_rows
        gaps = np.hypot(*(_agents_points(model, rows) - point).T)
        return int(model.state.population.id[rows[gaps.argmin()]]) if gaps.min(initial=np.inf) <= near else None
    if isinstance(places, GridPlaces):
        if places.hexagonal:
            point = (point - (1.5 - round((point[1] - 0.5) / 2) % 2, 0.5)) / 2
        return look.cell_at(point, places.width, places.height)
    gaps = np.hypot(*(places.points - point).T)
    return int(gaps.argmin()) if gaps.min() <= near else None


def details(model: Any, picked: int) -> Details:
    """With the policy of the first agent, if that is short enough to list."""
    state, layout, rows = model.state, model.declarations, model.living_rows
    facts: dict[str, Any] = {}
    if isinstance(model.places, Plane):
        if not len(rows := rows[state.population.id[rows] == picked]):
            return Details(f"Agent {picked:,} has died", None)
        title, point = _name_of(model, rows[0]), _agents_points(model, rows)[0]
        facts |= dict(zip("xy", state.place[rows[0]].tolist(), strict=True)) | _numbers(model, rows[0])
    else:
        rows = rows[state.place[rows] == picked]
        rows = rows[np.argsort(state.population.id[rows])]  # the eldest first, so that the list is steady
        name, point = model.places.coordinate(picked), _cells_points(model.places, np.array([picked]))[0]
        title = "Cell {},{}".format(*name) if isinstance(model.places, GridPlaces) else f"Node {name}"
        facts |= {name: float(getattr(state, name)[picked]) for name in layout.cells}
        counts = np.bincount(state.population.kind[rows], minlength=len(layout.agent_classes))
        facts |= dict(zip(_kind_names(model), counts.tolist(), strict=False))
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
    return Details(title, point, facts, bars)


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


def _shade(values: np.ndarray) -> np.ndarray:
    lowest, highest = min(float(values.min()), 0), float(values.max())
    return (values - lowest) / (highest - lowest or 1)


def _image(grid: GridPlaces, values: np.ndarray) -> np.ndarray:
    """[y, x]. Hexagons are drawn as bricks of two by two, which touch the same neighbours."""
    rows = values.reshape(grid.height, grid.width)
    if not grid.hexagonal:
        return rows
    bricks = np.pad(rows.repeat(2, axis=1), ((0, 0), (0, 1)))
    bricks[::2] = np.roll(bricks[::2], 1, axis=1)
    return bricks.repeat(2, axis=0)


def _cells_points(places: Any, cells: np.ndarray) -> np.ndarray:
    if not isinstance(places, GridPlaces):
        return places.points[cells]
    xy = places.xy(cells)
    return 2 * xy + 0.5 + np.outer(1 - xy[:, 1] % 2, (1, 0)) if places.hexagonal else xy


def _agents_points(model: Any, rows: np.ndarray) -> np.ndarray:
    """Those who share a cell are spread out in it."""
    places, state = model.places, model.state
    if isinstance(places, Plane):
        return state.place[rows] * (1, -1)  # y runs down the page, as on a grid
    cells, crowd = state.place[rows], np.bincount(state.place[model.living_rows], minlength=len(places))
    room = 0.6 if isinstance(places, GridPlaces) else 0.4 * np.ptp(places.points) / np.sqrt(len(places))
    return _cells_points(places, cells) + room * (crowd[cells, None] > 1) * look.scatter(state.population.id[rows])


def _plane(model: Any, rows: np.ndarray, points: np.ndarray) -> list[Layer]:
    extent, records = model.places.extent, model.state.agents[rows]
    corners = np.array([[0, 0], [1, 0], [1, -1], [0, -1]]) * (extent.width, extent.height)
    layers: list[Layer] = [Links("", look.LIGHT_GREY, corners, np.roll(corners, 1, axis=0), 0.2)]
    if all(hasattr(cls, "position") for cls in model.declarations.agent_classes):
        headings = np.stack([records["dx"], -records["dy"]], axis=-1) * 0.025 * max(extent.width, extent.height)
        layers.append(Links("heading", look.DARK_GREY, points, points + headings, 0.15))
    return layers


def _links(model: Any, colours: dict[str, str]) -> list[Layer]:
    places = model.places
    starts, ends = places.points[places.source], places.points[places.target]
    layers: list[Layer] = [Links("", look.LIGHT_GREY, starts, ends, 0.2)]
    for name in (name for name, value in model.declarations.links.items() if value.shown):
        shade = _shade(places.by_link(getattr(model.state, name)).astype(float)) if len(starts) else np.zeros(0)
        layers.append(Links(name, colours[name], starts[shade > 0], ends[shade > 0], shade[shade > 0]))
    return layers


def _colours(model: Any) -> dict[str, str]:
    """As in its chart."""
    layout = model.declarations
    shown = [name for name, value in (layout.cells | layout.links | layout.summaries).items() if value.shown]
    return dict(zip(dict.fromkeys([*model.chart.metrics, *_kind_names(model), *shown]), itertools.cycle(COLOURS)))


def _kind_names(model: Any) -> list[str]:
    layout = model.declarations
    return layout.kinds or [layout.agent_classes[0].__name__.lower()] * layout.has_agents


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
