"""Boltzmann wealth (Drăgulescu and Yakovenko 2002): fair gifts of one coin make a few rich and many penniless.

It has the rules and defaults of Mesa's example. Try: abm view examples/wealth.py:Wealth
"""

import numpy as np
from pydantic import Field

import abm


class WealthParams(abm.GridParams):
    width: int = 10
    height: int = 10
    people_count: int = Field(100, ge=1, description="How many people there are. Each starts with one coin.")


@abm.rule
def walk_and_give(state, row):
    cell, other = abm.random_neighbour(state, state.place[row]), row
    abm.move(state, row, cell)
    if state.agents[row].wealth > 0 and state.people.count(cell) > 1:
        while other == row:
            other = state.people.pick(cell, state.stream)
        state.agents[row].wealth -= 1
        state.agents[other].wealth += 1


@abm.rule
def take_census(state):
    """The Gini coefficient is half the mean gap between two people. A gap is the number of levels that part them."""
    state.holders[:] = 0
    for row in state.people:
        me = state.agents[row]
        me.penniless, me.rich = me.wealth == 0, me.wealth >= 3
        state.holders[me.wealth] += 1
    people, below, gaps = state.people.total(), 0, 0
    for count in state.holders:
        below += count
        gaps += below * (people - below)
    state.gini = gaps / (people * state.agents.wealth.sum())


class Person(abm.GridAgent):
    rule = walk_and_give
    wealth = abm.per_agent(1)
    penniless, rich = abm.per_agent(False, shown=True), abm.per_agent(False, shown=True)


class Wealth(abm.GridModel):
    params_class, default_ticks, diagonal, end_tick = WealthParams, 100, True, take_census
    people = abm.kind(Person)
    gini = abm.per_model(0.0, shown=True)
    chart = abm.Chart("people", ("penniless", "rich"))

    def extra_state(self):
        return {"holders": np.zeros(self.params.people_count + 1, int)}  # how many hold each number of coins

    def populate(self):
        self.add(Person, self.params.people_count)
