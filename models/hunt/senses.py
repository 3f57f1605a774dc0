"""What a hunter sees, and which of its situations that is."""

from typing import Any, NamedTuple

import numpy as np

from abm import NOWHERE, Stream, below, rule
from abm.models.hunt.ground import offset
from abm.models.hunt.params import HuntParams


class Senses(NamedTuple):
    """A sighting is an offset, numbered row by row, or "nothing", which comes last. A view combines sightings."""

    extent: int  # the longest offset that can be seen or reported
    sightings: int
    partners: int  # how many of them a view includes
    views: int  # for each module


def new_senses(params: HuntParams) -> Senses:
    farthest = params.size // 2 if params.surround else params.size - 1
    extent = farthest if params.share == "sensation" or params.scouts else min(params.depth, farthest)
    sightings = (2 * extent + 1) ** 2 + 1
    partners = {"ignored": 0, "observed": params.hunters - 1, "modules": 1}[params.partners]
    return Senses(extent, sightings, partners, sightings ** (1 + partners))


def knows_of_prey(senses: Senses, views: np.ndarray) -> np.ndarray:
    """For views given as [situation, module]."""
    return views[:, 0] // senses.sightings**senses.partners < senses.sightings - 1


@rule
def observe(state: Any, hunter: int) -> None:
    here = state.place[hunter]
    prey = known_prey(state, hunter, here, state.stream)
    for module in range(state.views.shape[1]):
        state.views[hunter, module] = view_from(state, hunter, here, prey, module)


@rule
def first_view(state: Any, hunter: int) -> int:
    """What its first module would see now, which is all that a hunter without modules sees."""
    for word in range(len(state.stream)):  # ties are drawn from a copy, so that looking does not change the run
        state.spare_stream[word] = state.stream[word]
    here = state.place[hunter]
    return view_from(state, hunter, here, known_prey(state, hunter, here, state.spare_stream), 0)


@rule
def view_from(state: Any, hunter: int, here: int, prey: int, module: int) -> int:
    """The sighting of the prey, and then those of the module's partners, as the digits of one number."""
    senses, hunters, view = state.senses, len(state.place), sighting(state, here, prey)
    for partner in range(hunter + 1 + module, hunter + 1 + module + senses.partners):
        there = state.place[partner if partner < hunters else partner - hunters]
        known = there != NOWHERE and (
            state.params.share == "sensation" or in_sight(state, here, there, state.params.depth)
        )
        view = view * senses.sightings + sighting(state, here, there if known else NOWHERE)
    return view


@rule
def known_prey(state: Any, hunter: int, here: int, stream: Stream) -> int:
    """The cell of the prey that it sees from here; failing that, the first that a scout reports, or else a partner."""
    params, scouts = state.params, len(state.scouts)
    prey = nearest_prey(state, here, params.depth, stream)
    for source in range(scouts + (params.share == "sensation") * len(state.place)):
        lookout = state.scouts[source] if source < scouts else state.place[source - scouts]
        if prey == NOWHERE and lookout != NOWHERE and source != scouts + hunter:
            prey = nearest_prey(state, lookout, params.scout_depth if source < scouts else params.depth, stream)
    return prey


@rule
def nearest_prey(state: Any, here: int, depth: int, stream: Stream) -> int:
    """Of those in sight, the fewest moves away. Ties are broken at random."""
    nearest, least, tied = NOWHERE, np.iinfo(np.int64).max, 0
    for prey in state.prey:
        dx, dy = offset(state.ground, here, prey)
        distance = abs(dx) + abs(dy)
        if distance <= least and in_sight(state, here, prey, depth):
            tied = tied + 1 if distance == least else 1
            if tied == 1 or below(tied, stream) == 0:
                nearest, least = prey, distance
    return nearest


@rule
def in_sight(state: Any, here: int, there: int, depth: int) -> bool:
    dx, dy = offset(state.ground, here, there)
    return max(abs(dx), abs(dy)) <= depth


@rule
def sighting(state: Any, here: int, there: int) -> int:
    if there == NOWHERE:
        return state.senses.sightings - 1
    (dx, dy), extent = offset(state.ground, here, there), state.senses.extent
    return (dy + extent) * (2 * extent + 1) + dx + extent


@rule
def situation_of(state: Any, module: int, view: int) -> int:
    return module * state.senses.views + view
