"""Layers that show probabilities: as bars, and as a path over their mean dynamics."""

import numpy as np

from abm.scene import BLACK, LIGHT_GREY, Arrows, Layer, Links, Markers


def probability_bars(
    title: str, names: list[str], chances: np.ndarray, colour: str, top: np.ndarray, height: float
) -> list[Layer]:
    """Bars that hang from `top` and reach up to 0.6 across, each with its action's name and chance."""
    starts = top - np.outer(np.arange(len(chances)) + 0.7, (0, height / len(chances)))
    labels = tuple(f"{name}: {chance:.2f}" for name, chance in zip(names, chances, strict=True))
    shown = chances > 0.004
    return [
        Links("", LIGHT_GREY, starts, starts + np.array([0.6, 0]), 0.2),
        Links(title, colour, starts[shown], starts[shown] + np.outer(chances[shown], (0.6, 0)), 1.0),
        Markers("", colour, starts, size=0.2, names=labels if height / len(chances) > 0.035 else ()),
    ]


def phase_portrait(
    points: np.ndarray, drift: np.ndarray, path: np.ndarray, colour: str, corners: tuple[str, ...]
) -> list[Layer]:
    """A path through the unit square, over arrows for the mean `drift` at `points`. Corners go anticlockwise."""
    square = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])
    speed = np.hypot(*drift.T)
    moving = speed > 1e-12
    strength = np.sqrt(speed[moving] / speed.max(initial=1e-12))
    half = 0.035 * drift[moving] / speed[moving, None] * (0.4 + 0.6 * strength[:, None])
    return [
        Links("", LIGHT_GREY, square, np.roll(square, 1, axis=0), 0.2),
        Arrows(
            "mean dynamics",
            "#8A9099",
            points[moving] - half,
            points[moving] + half,
            0.3 + 0.7 * strength,
        ),
        Links("path", colour, path[:-1], path[1:], 0.4),
        Markers("", LIGHT_GREY, square, size=0.3, names=corners),
        Markers("now", BLACK, path[-1:], size=0.7),
    ]
