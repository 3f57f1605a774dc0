"""A game's scene: each player's probabilities and, for two actions each, their path over the mean dynamics."""

from typing import Any

import numpy as np

from abm import scene as look
from abm.models.portraits import phase_portrait, probability_bars
from abm.scene import Layer, Scene
from abm.theory.automata import linear_drift

COLOURS = (look.BLUE, look.RED, look.PINK, look.ORANGE, look.SKY, look.BLACK)


def scene(model: Any) -> Scene:
    table, layers = model.table, _portrait(model) if model.path else []
    height = 1 / len(table.shape)
    for player, (names, chances) in enumerate(zip(table.actions, model.probabilities(), strict=True)):
        top = np.array([1.45, 1 - player * height])
        layers += probability_bars(
            f"player {player + 1}", list(names), chances, COLOURS[player % len(COLOURS)], top, 0.85 * height
        )
    return Scene(layers)


def _portrait(model: Any) -> list[Layer]:
    """Across is the first player's chance of its first action, and up the second's."""
    low, high = model.state.reward_range
    beta = (model.table.payoffs - low) / (high - low or 1)
    points = np.stack(np.meshgrid(*[np.linspace(0.05, 0.95, 10)] * 2), axis=-1).reshape(-1, 2)
    first, second = (np.stack([points[:, player], 1 - points[:, player]], axis=1) for player in (0, 1))
    ratios = [getattr(learner, "penalty_ratio", 0) for learner in model.learners]
    across = linear_drift(first, second @ beta[..., 0].T, ratios[0])[:, 0]
    up = linear_drift(second, first @ beta[..., 1], ratios[-1])[:, 0]
    rows, columns = model.table.actions
    corners = tuple(f"{rows[a]}, {columns[b]}" for a, b in ((1, 1), (0, 1), (0, 0), (1, 0)))
    return phase_portrait(
        points, np.stack([across, up], axis=1), np.array([*model.path, model.position()]), look.GREEN, corners
    )
