"""Agents who sit still, while their probabilities move."""

from typing import Any

import numpy as np

from abm import GridPlaces


def seats(agents: int) -> GridPlaces:
    """Mesa's agents stand in cells, so give them a row of seats."""
    return GridPlaces.joined_by([(0, 0)], np.ones((1, agents), bool))


def extend_path(model: Any) -> None:
    """Add the model's `position()` to its `path`, if it has one, and plan the next point.

    The points come at ever longer intervals, so that their number stays in the hundreds.
    """
    if (point := model.position()) is not None:
        model.path.append(point)
        model.schedule_change(model.tick + 1 + model.tick // 50, extend_path, model)
