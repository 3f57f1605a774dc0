"""What happens to cells and links: their own rules, values that spread and fade, and links that come and go."""

import functools
from typing import Any

import numpy as np

from abm.engine.checks import checked, refuse
from abm.engine.rules import rule
from abm.engine.values import attribute
from abm.errors import InputError
from abm.kit.composing import in_turn
from abm.kit.declarations import settled
from abm.kit.layout import Layout
from abm.spaces.hops import NO_SUCH_CELL


def flow_rates(model: Any) -> np.ndarray:
    """[value, (spread, fade)], at the model's present options."""
    flowing = model.declarations.flowing
    rates = np.array([(settled(value.spread, model), settled(value.fade, model)) for value in flowing], float)
    for value, own in zip(flowing, rates, strict=True):
        if not ((own >= 0) & (own <= 1)).all():
            raise InputError(f"{value.name} needs a spread and a fade from 0 to 1, not {own[0]:g} and {own[1]:g}")
    return rates


def cells_tick(layout: Layout, stages: tuple) -> Any:
    """The rule that follows the agents' turns."""
    return in_turn(
        *map(_in_each_cell, stages), *(_flowing(value.name, index) for index, value in enumerate(layout.flowing))
    )


@functools.cache
def _in_each_cell(act: Any) -> Any:
    @rule
    def all_act(state: Any) -> None:
        for cell in range(len(state.population.closed)):
            if not state.population.closed[cell]:
                act(state, cell)

    return all_act


@functools.cache
def _flowing(name: str, index: int) -> Any:
    @rule
    def flow(state: Any) -> None:
        _flow(attribute(state, name), state._shares, state.neighbours, state._flows[index, 0], state._flows[index, 1])

    return flow


@rule
def _flow(values: np.ndarray, gains: np.ndarray, neighbours: Any, spread: float, fade: float) -> None:
    """All at once, each cell shares out `spread` of its value equally among its neighbours. Then `fade` is lost."""
    for cell in range(len(values)):
        around = neighbours.row(cell)
        if values[cell] and spread and len(around):
            for other in around:
                gains[other] += values[cell] * spread / len(around)
            values[cell] *= 1 - spread
    for cell in range(len(values)):
        value, gains[cell] = (values[cell] + gains[cell]) * (1 - fade), 0.0
        values[cell] = value if abs(value) > 1e-100 else 0.0  # processors crawl through numbers much smaller


@rule
def link(state: Any, cell: int, other: int) -> None:
    """Join two nodes, both ways unless the network is directed. If they are joined already, nothing happens."""
    state._kinds.change_link(state, cell, other, True)


@rule
def unlink(state: Any, cell: int, other: int) -> None:
    """This changes the order of the nodes' neighbours, so leave any loop over them afterwards."""
    state._kinds.change_link(state, cell, other, False)


@functools.cache
def link_changer(values: tuple[tuple[str, Any], ...] | None) -> Any:
    """`values` has the name and the initial value of each `per_link`. It is None if the links are fixed."""
    if values is None:
        return _refuse_change
    copy = in_turn(*(_copying(name) for name, _ in values))
    begin = in_turn(*(_beginning(name, initial) for name, initial in values))

    @rule
    def change_link(state: Any, cell: int, other: int, is_wanted: bool) -> None:
        links = state.neighbours
        cell, other = checked(cell, len(links.sizes), NO_SUCH_CELL), checked(other, len(links.sizes), NO_SUCH_CELL)
        if cell == other:
            raise InputError("a node cannot be linked to itself")
        if is_wanted and not state._space.is_directed and links.position(other, cell) < 0:
            links.require_room(other)  # before either end has changed
        for _ in range(1 if state._space.is_directed else 2):
            position = links.position(cell, other)
            if is_wanted and position < 0:
                begin(state, links.append(cell, other))
            elif position >= 0 and not is_wanted:
                copy(state, position, links.shorten(cell, position))
            cell, other = other, cell
        state._space.forget()
        state.population.counts.link_changes += 1

    return change_link


@rule
def _refuse_change(state: Any, cell: int, other: int, is_wanted: bool) -> None:
    refuse("links can change only in a NetworkModel that has spare_links: how many each node may gain")


@functools.cache
def _copying(name: str) -> Any:
    @rule
    def copy(state: Any, position: int, source: int) -> None:
        values = attribute(state, name).values
        values[position] = values[source]

    return copy


@functools.cache
def _beginning(name: str, initial: Any) -> Any:
    @rule
    def begin(state: Any, position: int) -> None:
        attribute(state, name).values[position] = initial

    return begin
