"""Congestion, by the Bureau of Public Roads' formula: time = empty time × (1 + b × (flow / capacity) ^ power)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from abm import InputError, Struct, blame, rule
from abm.formats.text import folded
from abm.models.colonies.params import ColoniesParams
from abm.models.walking.terrain import NetworkTerrain, Terrain


@rule
def delay(flow: Any, at_capacity: Any, capacity: Any, power: Any) -> Any:
    """The time that its flow adds to a link."""
    return at_capacity * (flow / capacity) ** power


@dataclass
class Roads(Struct):
    """Each array is [link]."""

    at_capacity: np.ndarray  # the delay when the flow equals the capacity
    capacity: np.ndarray
    power: np.ndarray

    def delays(self, flow: np.ndarray) -> np.ndarray:
        return delay.function(flow, self.at_capacity, self.capacity, self.power)  # type: ignore[attr-defined]


@rule
def add_flow(state: Any, colony: int, link: int, load: float) -> None:
    roads, flow = state.roads, state.flow.values
    state.colony_flow[colony, link] += load
    flow[link] += load
    own = delay(flow[link], roads.at_capacity[link], roads.capacity[link], roads.power[link])
    # One more trip delays all the others by flow × d(delay)/d(flow), which is power × delay.
    state.felt_delay.values[link] = own * (1 + roads.power[link]) if state.params.objective == "marginal" else own


def roads_of(params: ColoniesParams, terrain: Terrain, all_trips: float) -> Roads:
    empty = np.zeros(len(terrain.cost))
    b, capacity, power = empty + 1, empty + params.capacity, empty + 1
    if isinstance(terrain, NetworkTerrain) and {"b", "power"} <= set(map(folded, terrain.network.attributes)):
        with blame("network"):
            b, capacity, power = map(terrain.attribute, ("b", "capacity", "power"))
    varies = (terrain.time * b > 0) & (power > 0)
    roads = Roads(terrain.time * b, np.where(varies, capacity, 1), power * varies)
    with np.errstate(all="ignore"):
        jammed = ~(roads.delays(empty + all_trips) < 1e200)
    if jammed.any():
        link = jammed.argmax()
        ends = map(terrain.describe, (terrain.places.source[link], terrain.places.target[link]))
        reason = f"has a capacity of {capacity[link]:g} and a power of {power[link]:g}, so its time has no bound"
        raise InputError(
            "the link from {} to {} ".format(*ends) + f"{reason}. For a constant time, set b to 0.", "network"
        )
    return roads
