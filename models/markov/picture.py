"""A Markov game's scene: the states, the traffic between them under the present policies, and the automata."""

import math
from typing import Any

import numpy as np

from abm import scene as look
from abm.models.markov import exact
from abm.models.portraits import probability_bars
from abm.scene import Arrows, Bars, Cells, Details, Layer, Links, Markers, Scene

COLOURS = (look.BLUE, look.RED, look.PINK, look.ORANGE, look.SKY)
MOST_ON_RING = 40  # states; more are drawn as the cells of a grid
MOST_BARS = 24
RADIUS = 1.5


def scene(model: Any) -> Scene:
    problem = model.problem
    points, policy = _points(len(problem.states)), model.chances(0, len(problem.views))
    now = Markers("present state", look.BLACK, points[model.state.current], size=0.6)
    if len(points) > MOST_ON_RING:
        sureness = _sureness(problem, policy)
        return Scene([Cells("how sure the automata are", look.BLUE, sureness), now], sureness.shape[::-1])
    shares = exact.long_run(problem, policy)[0]
    states = Markers("state, by share of time", look.ORANGE, points, size=0.7 + 1.6 * shares**0.5)
    names = Markers("", look.ORANGE, points + 0.08 * shares[:, None] ** 0.5, size=0.1, names=problem.states)
    return Scene([*_traffic(problem, policy, shares, points), *_automata(problem, policy), names, states, now])


def pick(model: Any, point: np.ndarray, near: float) -> int | None:
    distances = np.hypot(*(_points(len(model.problem.states)) - point).T)
    return int(distances.argmin()) if distances.min() <= max(near, 0.7) else None


def details(model: Any, state: int) -> Details:
    problem = model.problem
    bars = [
        Bars(
            f"Agent {agent + 1}, which sees {problem.views[slot]}",
            list(zip(problem.action_names(slot), model.chances(slot, 1), strict=True)),
            COLOURS[agent % len(COLOURS)],
        )
        for agent, slot in enumerate([] if problem.terminal[state] else problem.slot[:, state])
    ]
    return Details(f"State {problem.states[state]}", _points(len(problem.states))[state], bars=bars)


def _points(states: int) -> np.ndarray:
    if states > MOST_ON_RING:
        return np.stack(np.divmod(np.arange(states), math.ceil(states**0.5))[::-1], axis=1)
    angle = 0.75 * np.pi - 2 * np.pi * np.arange(states) / states  # clockwise from the top left
    return RADIUS * np.stack([np.cos(angle), np.sin(angle)], axis=1)


def _sureness(problem: Any, policy: np.ndarray) -> np.ndarray:
    """[y, x]: from faint, where a state's automata choose at random, to 1, where all have settled."""
    even = 1 / np.diff(problem.first_choice)
    lead = (np.maximum.reduceat(policy, problem.first_choice[:-1]) - even) / np.where(even < 1, 1 - even, 1)
    shade, width = 0.1 + 0.9 * lead[problem.slot].mean(axis=0), math.ceil(len(problem.states) ** 0.5)
    return np.pad(shade, (0, -len(shade) % width)).reshape(-1, width)


def _traffic(problem: Any, policy: np.ndarray, shares: np.ndarray, points: np.ndarray) -> list[Layer]:
    """An arrow for each move, the bolder the more often it is made. A ring is a move that stays in its state."""
    row = np.repeat(np.arange(len(problem.first_move) - 1), np.diff(problem.first_move))
    source = problem.row_state[row]
    often = shares[source] * policy[problem.choice].prod(axis=0)[row] * problem.chance
    pair, count = source * len(points) + problem.next_state, len(points) ** 2
    flow, paid = np.bincount(pair, often, count), np.bincount(pair, often * problem.reward.mean(axis=1), count)
    pays_well = paid > flow * paid.sum()
    layers: list[Layer] = []
    for label, colour, kind in (("move", look.DARK_GREY, ~pays_well), ("pays above average", look.GREEN, pays_well)):
        shown = np.flatnonzero(kind & (flow > 0.003 * flow.max()))
        (start, end), weight = np.divmod(shown, len(points)), (flow[shown] / flow.max()) ** 0.6
        away = start != end
        here, there = points[start[away]], points[end[away]]
        along = (there - here) / np.hypot(*(there - here).T)[:, None]
        aside, gap = 0.04 * along[:, ::-1] * (1, -1), along * min(0.17, 2 / len(points))  # so that both ways show
        turn = np.linspace(0, 2 * np.pi, 17)
        rings = 1.14 * points[start[~away], None] + 0.13 * np.stack([np.cos(turn), np.sin(turn)], axis=1)
        layers += [
            Arrows(label, colour, here + gap + aside, there - gap + aside, weight[away]),
            Links("", colour, rings[:, :-1].reshape(-1, 2), rings[:, 1:].reshape(-1, 2), weight[~away].repeat(16) / 2),
        ]
    return layers


def _automata(problem: Any, policy: np.ndarray) -> list[Layer]:
    """Bars for the automata that have a choice, if they are few. A click on a state shows its own in any case."""
    sizes, owner = np.diff(problem.first_choice), problem.owner
    slots = np.flatnonzero(sizes > 1)
    if sizes[slots].sum() > MOST_BARS:
        return []
    layers, top = [], RADIUS
    left = RADIUS + 0.075 * np.clip(max(map(len, problem.states)), 7, 40)  # clear of the states' names
    line = 2 * RADIUS / max(sizes[slots].sum() + 0.6 * len(slots), 8)
    for slot in slots:
        agent, height = owner[slot], line * sizes[slot]
        title = f"agent {agent + 1}'s chances" if slot == slots[owner[slots] == agent][0] else ""
        names = [f"in {problem.views[slot]}, action {name}" for name in problem.action_names(slot)]
        chances, colour = policy[problem.choices(slot)], COLOURS[agent % len(COLOURS)]
        layers += probability_bars(title, names, chances, colour, np.array([left, top]), height)
        top -= height + 0.6 * line
    return layers
