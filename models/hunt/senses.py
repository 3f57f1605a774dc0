"""What a hunter sees, and which of its learner's slots that is."""

import numpy as np

from abm import NOWHERE, below, rule
from abm.models.hunt.ground import offset
from abm.models.hunt.params import HuntParams
from abm.models.hunt.state import Senses, State


def new_senses(params: HuntParams) -> Senses:
    farthest = params.size // 2 if params.surround else params.size - 1
    mutual = params.share == "sensation"
    extent = farthest if mutual or params.scouts else min(params.depth, farthest)
    sightings = (2 * extent + 1) ** 2 + 1
    partners = {"ignored": 0, "observed": params.hunters - 1, "modules": 1}[params.partners]
    return Senses(params.depth, params.scout_depth, mutual, extent, sightings, partners, sightings ** (1 + partners))


def knows_of_prey(senses: Senses, views: np.ndarray) -> np.ndarray:
    """For views given as [situation, module]."""
    return views[:, 0] // senses.sightings**senses.partners < senses.sightings - 1


@rule
def observe(state: State, hunter: int) -> None:
    """Each module's view is the sighting of the prey, and then those of its partners, as the digits of one number."""
    senses, here, hunters = state.senses, state.place[hunter], len(state.place)
    prey, partner = sighting(state, here, known_prey(state, hunter)), hunter
    for module in range(state.views.shape[1]):
        view = prey
        for _ in range(senses.partners):
            partner = partner + 1 if partner + 1 < hunters else 0
            there = state.place[partner]
            known = there != NOWHERE and (senses.mutual or in_sight(state, here, there, senses.depth))
            view = view * senses.sightings + sighting(state, here, there if known else NOWHERE)
        state.views[hunter, module] = view


@rule
def known_prey(state: State, hunter: int) -> int:
    """The cell of the prey that it sees; failing that, the first that a scout reports, or else a partner."""
    senses, scouts = state.senses, len(state.scouts)
    prey = nearest_prey(state, state.place[hunter], senses.depth)
    for source in range(scouts + senses.mutual * len(state.place)):
        lookout = state.scouts[source] if source < scouts else state.place[source - scouts]
        if prey == NOWHERE and lookout != NOWHERE:
            prey = nearest_prey(state, lookout, senses.scout_depth if source < scouts else senses.depth)
    return prey


@rule
def nearest_prey(state: State, here: int, depth: int) -> int:
    """Of those in sight, the fewest moves away. Ties are broken at random."""
    nearest, least, tied = NOWHERE, np.iinfo(np.int64).max, 0
    for prey in state.prey:
        dx, dy = offset(state.ground, here, prey)
        distance = abs(dx) + abs(dy)
        if distance <= least and in_sight(state, here, prey, depth):
            tied = tied + 1 if distance == least else 1
            if tied == 1 or below(tied, state.stream) == 0:
                nearest, least = prey, distance
    return nearest


@rule
def in_sight(state: State, here: int, there: int, depth: int) -> bool:
    dx, dy = offset(state.ground, here, there)
    return max(abs(dx), abs(dy)) <= depth


@rule
def sighting(state: State, here: int, there: int) -> int:
    if there == NOWHERE:
        return state.senses.sightings - 1
    (dx, dy), extent = offset(state.ground, here, there), state.senses.extent
    return (dy + extent) * (2 * extent + 1) + dx + extent


@rule
def slot_of(state: State, hunter: int, module: int, view: int) -> int:
    owner = 0 if state.sharing.one_policy else hunter
    return (owner * state.views.shape[1] + module) * state.senses.views + view
