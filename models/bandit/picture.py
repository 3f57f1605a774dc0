"""The bandit's scene: the automaton's probabilities and, for two actions, their path over the mean dynamics."""

from typing import Any

import numpy as np

from abm import scene as look
from abm.models.portraits import phase_portrait, probability_bars
from abm.scene import Layer, Links, Markers, Scene
from abm.theory.automata import linear_drift


def scene(model: Any) -> Scene:
    if model.is_continuous:
        return Scene(_hill(model))
    penalties = np.array(model.state.environment.penalties)
    names = [f"action {action} (fails {penalty:.0%})" for action, penalty in enumerate(penalties)]
    bars = probability_bars("chance", names, model.probabilities(), look.BLUE, np.array([1.45, 1]), 1.0)
    return Scene([*(_portrait(model, penalties) if model.path else []), *bars])


def _portrait(model: Any, penalties: np.ndarray) -> list[Layer]:
    """Across is time, on a logarithmic scale, and up the chance of action 0."""
    ticks, chance = np.array([*model.path, model.position()]).T
    last = 10 ** max(np.ceil(np.log10(model.tick + 1)), 4) if model.tick > 10_000 else 10_000
    points = np.stack(np.meshgrid(*[np.linspace(0.05, 0.95, 10)] * 2), axis=-1).reshape(-1, 2)
    ratio = getattr(model.params.learner, "penalty_ratio", 0)
    up = linear_drift(np.stack([points[:, 1], 1 - points[:, 1]], axis=1), 1 - penalties, ratio)[:, 0]
    path = np.stack([np.log1p(ticks) / np.log1p(last), chance], axis=1)
    corners = ("always action 1", f"tick {last:,.0f}", "", "always action 0")
    return phase_portrait(points, np.stack([np.zeros_like(up), up], axis=1), path, look.GREEN, corners)


def _hill(model: Any) -> list[Layer]:
    (mean, deviation), peak, width = model.probabilities(), model.params.peak, model.params.width
    first, last = min(peak - 4 * width, mean - 3 * deviation), max(peak + 4 * width, mean + 3 * deviation)
    x = np.linspace(first, last, 300)

    def curve(label: str, colour: str, centre: float, spread: float) -> Links:
        points = np.stack([2 * (x - first) / (last - first), np.exp(-0.5 * ((x - centre) / spread) ** 2)], axis=1)
        return Links(label, colour, points[:-1], points[1:], 0.5)

    tops = np.array([[2 * (centre - first) / (last - first), height] for centre, height in ((peak, 1), (mean, 0))])
    return [
        curve("mean reward", look.DARK_GREY, peak, width),
        curve("where it tries", look.BLUE, mean, deviation),
        Markers("", look.BLACK, tops, size=0.3, names=(f"peak at {peak:.3g}", f"mean {mean:.3g}")),
    ]
