"""From the plan to the arrays that the rules read."""

import math

import numpy as np

from abm.engine.streams import SEED_LIMIT, new_stream
from abm.errors import InputError
from abm.models.ants.terrain import Terrain
from abm.models.colonies.front import Fronts
from abm.models.colonies.params import CONGESTION, ColoniesParams
from abm.models.colonies.roads import roads_of
from abm.models.colonies.rules import ERRAND, Errands
from abm.models.colonies.world import Plan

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
    return (
        ants * (route + 2 * ERRAND.itemsize + 200)
        + len(front_ends(plan)) * MOST_PATHS * route
        + per_link * len(terrain.cost)
    )


def errands_of(
    params: ColoniesParams, terrain: Terrain, plan: Plan, action_type: np.dtype, rng: np.random.Generator
) -> Errands:
    pairs, names, ends, places = plan.pairs, attributes_of(plan), front_ends(plan), len(terrain.places)
    attributes = np.zeros((len(terrain.cost), len(names)))
    for column, name in enumerate(names):
        try:
            attributes[:, column] = terrain.attribute(name)
        except InputError as error:
            raise InputError(f"in an objective: {error}", "colonies") from None
    weights = np.array([[objective.get(name, 0.0) for name in names] for objective in plan.objectives])

    of = np.zeros(len(pairs), ERRAND)
    of[["colony", "nest", "food"]] = pairs[["colony", "nest", "food"]]
    of["front"] = [ends.index(pair) for pair in pairs[["nest", "food"]].tolist()] if ends else 0
    # Loads are whole numbers of a tiny grain, so that flows gain and lose them with no rounding error.
    grain = math.ulp(2 * pairs["trips"].sum())
    of["load"] = np.maximum(np.rint(pairs["trips"] / pairs["ants"] / grain), 1) * grain
    of = np.repeat(of, pairs["ants"])

    costs, actions = (
        np.zeros((len(ends), MOST_PATHS, len(names))),
        np.zeros((len(ends), MOST_PATHS, places), action_type),
    )
    return Errands(
        of=of,
        route=np.zeros((len(of), places), action_type),
        streams=np.repeat(new_stream(rng.integers(SEED_LIMIT, size=len(of))).T[:, None], 2, axis=1).copy(),
        first_link=terrain.places.start,
        fixed_cost=weights @ attributes.T,
        congestion=np.array([objective.get(CONGESTION, 0.0) for objective in plan.objectives]),
        roads=roads_of(params, terrain, pairs["trips"].sum()),
        fronts=Fronts(attributes, np.zeros(len(ends), np.int64), costs, actions, np.zeros(len(names))),
    )
