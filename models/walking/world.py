"""From the parameters to the terrain, the nest and the food."""

import logging
from pathlib import Path

from abm import InputError, blame
from abm.formats.read_network import read_network
from abm.models.walking.params import WalkingParams
from abm.models.walking.terrain import MapTerrain, NetworkTerrain, Terrain
from abm.theory.shortest_paths import farthest, in_largest_component, link_matrix


def load_terrain(params: WalkingParams, built_in: Path, parallel: bool = False) -> Terrain:
    terrain: Terrain
    if params.network is None:
        with blame("map"):
            terrain = MapTerrain.read(built_in if params.map is None else params.map, params.weight)
    else:
        with blame("network"):
            terrain = NetworkTerrain.of(read_network(params.network, params.directed), params.weight, parallel)
    if params.directed and not terrain.directed:
        raise InputError("only an edge list can be read as one-way, and this world's links run both ways", "directed")
    return terrain


def nest_and_food(params: WalkingParams, terrain: Terrain) -> tuple[int, int]:
    """Those that are neither given nor marked on the map are put far apart, where a route joins them."""
    marks = terrain.marks if isinstance(terrain, MapTerrain) else {}
    nest = _given(terrain, marks.get("N") if params.nest is None else params.nest, "nest")
    food = _given(terrain, marks.get("F") if params.food is None else params.food, "food")
    if nest is None:
        backward = link_matrix(terrain.places, terrain.cost, terrain.open_links()).T.tocsr()
        if food is None and not backward.nnz:
            raise InputError("no two open places are linked, so any food would be unreachable")
        nest = farthest(backward, in_largest_component(backward.T.tocsr()) if food is None else food)
    if food is None:
        food = farthest(link_matrix(terrain.places, terrain.cost, terrain.open_links(nest)), nest)
    if nest == food:
        if params.nest is None or params.food is None:
            raise InputError(f"the food is unreachable: no route joins {terrain.describe(nest)} to another place")
        raise InputError(f"the food is in the same place as the nest, {terrain.describe(nest)}", "food")
    return nest, food


def _given(terrain: Terrain, name: object, option: str) -> int | None:
    if name is None:
        return None
    with blame(option):
        if terrain.places.closed[place := terrain.find(name)]:
            raise InputError(f"{terrain.describe(place)} is in a wall. A cell is column,row from 0,0 at the top left.")
    if isinstance(terrain, NetworkTerrain) and terrain.labels[place] != str(name) and str(name) in terrain.labels:
        other = terrain.describe(terrain.labels.index(str(name)))
        if str(terrain.places.nodes[place]) == str(name):  # as in NetworkX's GML, which numbers the nodes anew
            logging.getLogger("abm").warning(f"The {option} is node {terrain.describe(place)}, by its id, not {other}.")
    return place
