"""Closures and openings planned by the `close` and `open` parameters."""

import contextlib
from collections.abc import Collection
from typing import NamedTuple

from abm import InputError, blame, timed
from abm.models.walking.params import WalkingParams
from abm.models.walking.terrain import Terrain


class Change(NamedTuple):
    tick: int  # it happens once this many ticks have passed
    closed: bool
    where: tuple[str, ...]  # a place, or the two ends of a link


def planned_changes(params: WalkingParams, terrain: Terrain, ends: Collection[int]) -> list[Change]:
    changes = []
    for option, texts in (("close", params.close), ("open", params.open)):
        for text in texts:
            with blame(option):
                name, tick = timed(text, "PLACE@TICK or PLACE/PLACE@TICK")
                where = _place_or_link(name, terrain)
                if option == "close" and len(where) == 1:
                    check_closable(terrain.find(name), ends)
                changes.append(Change(tick, option == "close", where))
    return changes


def check_closable(place: int, ends: Collection[int]) -> None:
    if place in ends:
        raise InputError("the nest and the food cannot be closed")


def _place_or_link(name: str, terrain: Terrain) -> tuple[str, ...]:
    if "/" not in name:
        terrain.find(name)
        return (name,)
    with contextlib.suppress(InputError):  # a label may hold a slash
        terrain.find(name)
        return (name,)
    source, target = name.split("/", 1)
    terrain.find_link(source, target)
    return source, target
