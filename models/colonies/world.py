"""From the parameters to the terrain, and to who travels where and at what cost."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from abm import InputError, blame
from abm.formats.experiment_file import read_toml
from abm.formats.read_network import read_network
from abm.formats.text import folded
from abm.formats.tntp import Demand
from abm.formats.trips import read_trips
from abm.models.colonies import demos
from abm.models.colonies.params import CONGESTION, ColoniesParams, Colony, checked_colonies
from abm.models.walking import world
from abm.models.walking.terrain import NetworkTerrain, Terrain

USUAL_SIZE = 32
BLENDS = 9  # colonies between two attributes
# More ants carry less each, so the flows are smoother. But every ant has a mark for every place.
DRIVERS_PER_PLACE, MOST_DRIVERS, MOST_MARKS = 2500, 40_000, 4_000_000
FEWEST_PER_COLONY = 250  # on average
PAIR = np.dtype([("colony", "i8"), ("nest", "i8"), ("food", "i8"), ("trips", "f8"), ("ants", "i8")])


class Plan(NamedTuple):
    names: list[str]  # [colony]
    objectives: list[dict[str, float]]  # [colony]
    pairs: np.ndarray  # of PAIR, in order of colony. A colony has one food, and in road traffic many nests.
    is_traffic: bool


def load_world(params: ColoniesParams, rng: np.random.Generator) -> tuple[Terrain, Plan]:
    built_in = params.network is None and params.map is None
    described = params.colonies is not None or params.between is not None
    if built_in and params.demo == "braess":
        params = params.model_copy(update={"network": demos.braess()})
    elif built_in and params.demo == "pareto":
        usual = {
            "nest": 0,
            "food": params.nodes - 1,
            "weight": "length",
            "between": None if described else "length,risk",
        }
        chosen = {name: value for name, value in usual.items() if getattr(params, name) is None}
        params = params.model_copy(update={"network": demos.random_network(params.nodes, rng), **chosen})
    colonies, demands = _described_colonies(params), demos.BRAESS_DEMAND
    if params.network is not None:
        with blame("network"):
            network = read_network(params.network, params.directed)
        if params.trips is not None:
            with blame("trips"):
                demands = read_trips(params.trips, network)
        unclear = params.weight is None and len(network.possible_weights()) > 1
        weight = _first_named(params, colonies) if unclear else params.weight
        params = params.model_copy(update={"network": network, "weight": weight})
    terrain = world.load_terrain(params, demos.MEADOW, parallel=True)
    if params.trips is not None or (params.demo == "braess" and not described):
        with blame("trips"):
            return terrain, _traffic(params, terrain, demands)
    if colonies:
        return terrain, _rivals(params, terrain, colonies)
    if params.between is not None:
        with blame("between"):
            colonies = _blends(params.between, terrain)
    elif built_in:
        colonies = [colony.model_copy(update={"size": params.ants or colony.size}) for colony in demos.RIVALS]
    else:
        hasty = Colony(name="hasty", objective={terrain.weight: 1})
        colonies = [hasty, Colony(name="shy", objective={terrain.weight: 1, CONGESTION: 1})]
    return terrain, _rivals(params, terrain, colonies)


def _described_colonies(params: ColoniesParams) -> list[Colony]:
    if not isinstance(path := params.colonies, Path):
        return [] if params.colonies is None else checked_colonies(params.colonies)
    with blame("colonies"):
        content = read_toml(path)
    try:
        if unknown := content.keys() - {"colony"}:
            raise InputError(f"{min(unknown)!r} has no meaning here. Begin each colony with [[colony]].")
        return checked_colonies(content.get("colony"))
    except InputError as error:
        raise InputError(f"{path}: {error}", "colonies") from None


def _first_named(params: ColoniesParams, colonies: list[Colony]) -> str | None:
    """Of several numbers on the links, traffic slows the first that an objective names."""
    names = params.between.split(",") if params.between else [name for one in colonies for name in one.objective]
    return next((name.strip() for name in names if folded(name) != CONGESTION), None)


def _blends(between: str, terrain: Terrain) -> list[Colony]:
    names = [name.strip() for name in between.split(",")]
    if len(set(map(folded, names))) != 2 or len(names) != 2:
        raise InputError(f"name two link attributes, as in length,risk, not {between!r}")
    scale = np.array([values.mean() if values.any() else 1.0 for values in map(terrain.attribute, names)])
    weights = np.linspace([1, 0], [0, 1], BLENDS) * scale[0] / scale
    return [
        Colony(name=str(number), objective=dict(zip(names, row, strict=True)))
        for number, row in enumerate(weights.tolist(), 1)
    ]


def _rivals(params: ColoniesParams, terrain: Terrain, colonies: list[Colony]) -> Plan:
    pairs = []
    for number, colony in enumerate(colonies):
        own = {end: getattr(colony, end) for end in ("nest", "food") if getattr(colony, end) is not None}
        try:
            nest, food = world.nest_and_food(params.model_copy(update=own), terrain)
        except InputError as error:
            raise InputError(f"colony {colony.name}: {error}", "colonies") if own else error from None
        size = colony.size or params.ants or USUAL_SIZE
        pairs.append((number, nest, food, colony.trips or size, size))
    return Plan([colony.name for colony in colonies], _objectives(colonies), np.array(pairs, PAIR), is_traffic=False)


def _objectives(colonies: list[Colony]) -> list[dict[str, float]]:
    """With each attribute spelled in one way, so that it is one axis of the front."""
    spelling = {CONGESTION: CONGESTION}
    objectives = [
        {spelling.setdefault(folded(name), name): weight for name, weight in colony.objective.items()}
        for colony in colonies
    ]
    for colony, objective in zip(colonies, objectives, strict=True):
        if len(objective) < len(colony.objective):
            raise InputError(f"colony {colony.name} weighs one attribute twice", "colonies")
    return objectives


def _traffic(params: ColoniesParams, terrain: Terrain, demands: list[Demand]) -> Plan:
    assert isinstance(terrain, NetworkTerrain)
    for end in ("nest", "food"):
        if getattr(params, end) is not None:
            raise InputError("in road traffic, the trips say where ants start and end. Leave this out.", end)
    place = {str(node): number for number, node in enumerate(terrain.places.nodes)}
    listed = []
    for origin, destination, trips, where in demands:
        if trips > 0:
            if unknown := [zone for zone in (origin, destination) if str(zone) not in place]:
                raise InputError(
                    f"{where}: unknown zone {unknown[0]}. No link of the network touches it, "
                    "so its trips have no route."
                )
            if str(origin) != str(destination):  # trips within a zone use no link
                listed.append((0, place[str(origin)], place[str(destination)], trips, 0))
    if not listed:
        raise InputError("there are no trips from one zone to another")
    pairs = np.sort(np.array(listed, PAIR), order=["food", "nest"])
    foods, pairs["colony"] = np.unique(pairs["food"], return_inverse=True)
    usual = min(DRIVERS_PER_PLACE * len(place), MOST_DRIVERS, MOST_MARKS // len(place))
    ants = params.ants or max(usual, FEWEST_PER_COLONY * len(foods))
    pairs["ants"] = np.maximum(np.rint(pairs["trips"] / pairs["trips"].sum() * ants), 1)
    names = [f"to_{terrain.places.nodes[food]}" for food in foods]
    return Plan(names, [{terrain.weight: 1.0, CONGESTION: 1.0}] * len(names), pairs, is_traffic=True)
