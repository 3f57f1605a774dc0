"""The hunt's scene: the animals, what the hunters see, and the move that each would make from each cell."""

from typing import Any

import numpy as np

from abm import NOWHERE, Stream, rule, shown_facts, shown_markers
from abm import scene as look
from abm.models.hunt.constants import NO_ACTION
from abm.models.hunt.ground import moves_on
from abm.models.hunt.senses import known_prey, knows_of_prey, view_from
from abm.scene import Arrows, Bars, Cells, Details, Layer, Markers, Scene

COLOURS = (look.BLUE, look.ORANGE, look.GREEN, look.PINK)  # more hunters than this look alike
SIDES = ("above", "below", "left", "right")
WIDEST_WITH_ARROWS = 30


def scene(model: Any) -> Scene:
    state, grid, params = model.state, model.places, model.params
    hunters, spots = model.living_rows, _spots(model)
    captors = state.agents["capture_place"]
    captors = captors[captors != NOWHERE]
    layers: list[Layer] = [Cells("in sight", look.LIGHT_GREY, 0.35 * _seen(model))]
    markers = [
        Markers("last captors", look.LIGHT_GREY, grid.xy(captors), "square", size=0.8),
        Markers("scout", look.DARK_GREY, grid.xy(state.scouts), "triangle", size=1),
        Markers("prey", look.RED, grid.xy(state.prey), "star", size=1.3),
    ]
    if params.hunters > len(COLOURS):
        markers.append(Markers("hunter", look.BLUE, spots[hunters], size=0.7))
    else:
        for hunter in hunters.tolist():
            if params.size <= WIDEST_WITH_ARROWS:
                layers.append(_policy(model, hunter, spots[hunter] - grid.xy(state.place[hunter])))
            markers.append(Markers(f"hunter {hunter + 1}", COLOURS[hunter], spots[[hunter]], size=1.2))
    return Scene(
        [*layers, *markers, *shown_markers(model, hunters, spots[hunters], size=0.5)], (params.size, params.size)
    )


def hunter_at(model: Any, point: np.ndarray, near: float) -> int | None:
    distance = np.where(model.state.place == NOWHERE, np.inf, np.hypot(*(_spots(model) - point).T))
    return int(distance.argmin()) if distance.min() <= max(near, 0.5) else None


def details(model: Any, hunter: int) -> Details:
    state, title = model.state, f"Hunter {hunter + 1}"
    if state.place[hunter] == NOWHERE:
        return Details(title, None)
    colour = COLOURS[hunter if model.params.hunters <= len(COLOURS) else 0]
    moves = [look.direction(move) for move in moves_on(model.params.surround)]
    views, bars = _views_from(model, hunter, state.place[[hunter]]), []
    facts: dict[str, str | float] = {}
    best = model.choices(views)[hunter, 0]
    facts["best move"] = "no preference" if best == NO_ACTION else moves[best]
    facts["reward so far"] = round(float(state.agents["earned"][hunter]), 1)
    facts |= shown_facts(model, hunter)
    if model.params.partners != "modules" and model.captures < (model.params.trials or np.inf):
        chances = model.probabilities(hunter, views[0, 0])
        bars.append(Bars("Its next move", list(zip(moves, chances, strict=True)), colour))
    if (sides := state.agents["sides"][hunter]).any():
        bars.append(Bars("Its side of the prey, lately", list(zip(SIDES, sides / sides.sum(), strict=True)), colour))
    return Details(title, _spots(model)[hunter], facts, bars)


def _spots(model: Any) -> np.ndarray:
    """Each hunter has its own spot within a cell, so that neither it nor its arrows hide another's."""
    count = model.params.hunters
    if count > len(COLOURS):
        return model.places.xy(model.state.place) + 0.6 * look.scatter(np.arange(count))
    turn = 2 * np.pi * (np.arange(count) / count + 1 / 8)
    return model.places.xy(model.state.place) + 0.28 * (count > 1) * np.stack([np.cos(turn), np.sin(turn)], axis=1)


def _seen(model: Any) -> np.ndarray:
    """The cells that any hunter or scout sees, as [y, x]."""
    state, params = model.state, model.params
    seen = np.zeros((params.size, params.size), bool)
    for cells, depth in ((state.place[model.living_rows], params.depth), (state.scouts, params.scout_depth)):
        span = np.arange(-min(depth, params.size), min(depth, params.size) + 1)
        for x, y in model.places.xy(np.unique(cells)):
            rows, columns = (
                np.arange(params.size).take(at + span, mode="wrap" if params.surround else "clip") for at in (y, x)
            )
            seen[np.ix_(rows, columns)] = True
    return seen


def _policy(model: Any, hunter: int, shift: np.ndarray) -> Arrows:
    """The hunter's best move from each cell in which it would know of a prey, with everyone else where they are."""
    cells = np.arange(len(model.places))
    views = _views_from(model, hunter, cells)
    best = model.choices(views)[hunter]
    moves = moves_on(model.params.surround)[best]
    shown = knows_of_prey(model.state.senses, views) & ~np.isin(cells, model.state.prey)
    shown &= (best != NO_ACTION) & moves.any(axis=1)
    centres, half = model.places.xy(cells[shown]) + shift, 0.17 * moves[shown]
    return Arrows("" if hunter else "best move from there", COLOURS[hunter], centres - half, centres + half, 0.9)


def _views_from(model: Any, hunter: int, cells: np.ndarray) -> np.ndarray:
    views = np.zeros((len(cells), model.modules), np.int64)
    model.call(_fill_views, model.state, hunter, cells.astype(np.int64), model.state.stream.copy(), views)
    return views


@rule
def _fill_views(state: Any, hunter: int, cells: np.ndarray, stream: Stream, views: np.ndarray) -> None:
    for row, here in enumerate(cells):
        prey = known_prey(state, hunter, here, stream)
        for module in range(views.shape[1]):
            views[row, module] = view_from(state, hunter, here, prey, module)
