"""Schelling's segregation (1971): a mild wish for like neighbours sorts a town.

Try: abm view examples/schelling.py:Schelling
"""

from pydantic import Field

import abm


class SchellingParams(abm.GridParams):
    width: int = 40
    height: int = 40
    agents_count: int = Field(1000, ge=0, description="How many people there are, in two equal groups.")
    radius: int = Field(1, ge=1, description="How many cells far a person looks.")
    needed: abm.Changeable[int] = Field(3, ge=0, description="How many of their own group a person wants in sight.")


@abm.rule
def settle(state, row):
    me, alike = state.agents[row], 0
    for other in state.people.near(row, state.params.radius):
        alike += state.agents[other].newcomer == me.newcomer
    me.content = alike >= state.params.needed
    if not me.content:
        abm.move(state, row, abm.random_empty_cell(state))


class Person(abm.GridAgent):
    rule = settle
    content = abm.per_agent(False, shown=True)
    newcomer = abm.per_agent(False, shown=True)


class Schelling(abm.GridModel):
    params_class, default_ticks = SchellingParams, 20
    capacity, diagonal, births_per_agent = 1, True, 0
    people = abm.kind(Person)

    def populate(self):
        count = self.params.agents_count
        self.add(Person, count // 2)
        self.add(Person, count - count // 2, newcomer=True)
