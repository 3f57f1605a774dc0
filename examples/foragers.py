"""Foragers learn to follow the scent of food through rooms, and inherit how fast they learn.

docs/extending/study.md makes a study of it. Try: abm view examples/foragers.py:Foragers
"""

from typing import Any

from pydantic import Field

import abm

ROOMS = [
    "...........#............#...........",
    "...........#............#...........",
    "...........#........................",
    "........................#...........",
    "........................#...........",
    "...........#............#...........",
    "...........#............#...........",
    "####..###########..###########..####",
] * 3
STEPS = ((0, -1), (1, 0), (0, 1), (-1, 0))
BIRTH_ENERGY, MEAL = 200, 50  # a forager uses 1 in each tick


class ForagersParams(abm.LearningGridParams):
    map: abm.Map = Field(ROOMS, description="Walls: a Moving AI map or a text drawing.")
    learner: Any = Field("q", description="The learning rule. It needs a rate, unless it is `random`.")
    founders: int = Field(50, ge=1, description="How many foragers there are at first.")
    growth: abm.Changeable[float] = Field(0.002, ge=0, le=1, description="A cell's chance to grow food, in a tick.")
    rot: abm.Changeable[float] = Field(0.03, ge=0, le=1, description="The chance that food rots, in a tick.")
    spread: abm.Changeable[float] = Field(0.5, ge=0, le=1, description="The share of scent that drifts, in a tick.")
    fade: abm.Changeable[float] = Field(0.2, ge=0, le=1, description="The share of scent that is lost, in a tick.")
    mutation: abm.Changeable[float] = Field(0.1, ge=0, le=1, description="The chance that a child's rate mutates.")


@abm.rule
def grow_and_smell(state, cell):
    luck = abm.uniform(state.stream)
    state.food[cell] = luck >= state.params.rot if state.food[cell] else luck < state.params.growth
    state.scent[cell] += state.food[cell]


@abm.rule
def ahead(state, cell, direction):
    """Where a step leads: nowhere new, if a wall or the edge is in the way."""
    for other in state.neighbours.row(cell):
        if abm.offset(state, cell, other) == STEPS[direction]:
            return other
    return cell


@abm.rule
def sniff(state, row):
    """All that a forager perceives is the direction in which the scent is strongest."""
    cell, best = state.place[row], 0
    for direction in range(1, len(STEPS)):
        if state.scent[ahead(state, cell, direction)] > state.scent[ahead(state, cell, best)]:
            best = direction
    return best


@abm.rule
def forage(state, row):
    me, situation = state.agents[row], sniff(state, row)
    direction = abm.choose(state, row, situation)
    cell = ahead(state, state.place[row], direction)
    abm.move(state, row, cell)
    fed, state.food[cell] = state.food[cell], False
    abm.learn(state, row, situation, direction, reward=fed, next_situation=sniff(state, row))
    me.following = direction == situation
    me.energy += MEAL * fed - 1
    if me.energy <= 0:
        abm.die(state, row)
    elif me.energy >= 2 * BIRTH_ENERGY:
        me.energy //= 2
        abm.spawn(state, row)  # the child has its parent's rate, and has learned nothing


class Forager(abm.GridAgent):
    rule = forage
    energy = abm.per_agent(BIRTH_ENERGY)
    following = abm.per_agent(False, shown=True)  # whether its last step was toward the scent
    rate = abm.gene(0.0, 1.0, mutation="mutation", setting="rate", shown=True)


class Foragers(abm.LearningGridModel):
    params_class, default_ticks = ForagersParams, 20_000
    situations = actions = len(STEPS)
    cell_rule = grow_and_smell
    foragers = abm.kind(Forager)
    food = abm.per_cell(False)
    scent = abm.per_cell(0.0, spread="spread", fade="fade", shown=True)
    chart = abm.Chart("foragers", ("foragers", "following"))

    def populate(self):
        self.add(Forager, self.params.founders)
