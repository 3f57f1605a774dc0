"""From the plan to what each ant carries, and to the arrays that the rules read."""

import math
from typing import Any

import numpy as np

import abm
from abm import InputError
from abm.models.colonies.front import Fronts
from abm.models.colonies.params import CONGESTION
from abm.models.colonies.world import Plan
from abm.models.walking.terrain import Terrain

MOST_PATHS = 500  # on one front


def attributes_of(plan: Plan) -> list[str]:
    """The link attributes that any objective names."""
    return list(dict.fromkeys(name for objective in plan.objectives for name in objective if name != CONGESTION))


def front_ends(plan: Plan) -> list[tuple[int, int]]:
    """The nest and food of each Pareto front. It takes two attributes to make one."""
    return list(dict.fromkeys(plan.pairs[["nest", "food"]].tolist())) if len(attributes_of(plan)) > 1 else []


def errand_bytes(plan: Plan, terrain: Terrain, action_type: np.dtype) -> int:
    ants, route = sum(plan.pairs["ants"].tolist()), len(terrain.places) * action_type.itemsize
    per_link = 8 * (3 * len(plan.names) + len(attributes_of(plan)) + 10)
    return ants * (route + 200) + len(front_ends(plan)) * MOST_PATHS * route + per_link * len(terrain.cost)


def link_attributes(plan: Plan, terrain: Terrain) -> np.ndarray:
    """[link, attribute]"""
    attributes = np.zeros((len(terrain.cost), len(attributes_of(plan))))
    for column, name in enumerate(attributes_of(plan)):
        try:
            attributes[:, column] = terrain.attribute(name)
        except InputError as error:
            raise InputError(f"in an objective: {error}", "colonies") from None
    return attributes


def weights_of(plan: Plan, names: list[str]) -> np.ndarray:
    """[colony, name]"""
    return np.array([[objective.get(name, 0.0) for name in names] for objective in plan.objectives])


def empty_fronts(plan: Plan, attributes: np.ndarray, places: int, action_type: np.dtype) -> Fronts:
    count, axes = len(front_ends(plan)), attributes.shape[1]
    costs, actions = np.zeros((count, MOST_PATHS, axes)), np.zeros((count, MOST_PATHS, places), action_type)
    return Fronts(attributes, np.zeros(count, np.int64), costs, actions, np.zeros(axes))


def errands_of(plan: Plan) -> dict[str, Any]:
    """The values of all the ants, by name."""
    pairs, ends = plan.pairs, front_ends(plan)
    values: dict[str, Any] = {name: pairs[name] for name in ("colony", "nest", "food")}
    values["front"] = [ends.index(pair) if ends else 0 for pair in pairs[["nest", "food"]].tolist()]
    # Loads are whole numbers of a tiny grain, so that flows gain and lose them with no rounding error.
    grain = math.ulp(2 * pairs["trips"].sum())
    values["load"] = np.maximum(np.rint(pairs["trips"] / pairs["ants"] / grain), 1) * grain
    return {name: np.repeat(each, pairs["ants"]) for name, each in values.items()}


def new_dice(count: int, rng: np.random.Generator) -> np.ndarray:
    """[ant, word]: a random stream for each."""
    return abm.new_stream(rng.integers(2**53, size=count)).T
