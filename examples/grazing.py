"""Wolves, sheep and grass, in the form on which frameworks are compared. Try: abm view examples/grazing.py:Grazing"""

from pydantic import Field

import abm

GRASS, MUTTON = 5, 13  # the energy in a meal


class GrazingParams(abm.GridParams):
    width: int = 25
    height: int = 25
    initial_sheep: int = Field(60, ge=0, description="How many sheep there are at first.")
    initial_wolves: int = Field(40, ge=0, description="How many wolves there are at first.")
    lamb_chance: abm.Changeable[float] = Field(0.2, ge=0, le=1, description="A sheep's chance of a lamb in a tick.")
    cub_chance: abm.Changeable[float] = Field(0.1, ge=0, le=1, description="A wolf's chance of a cub in a tick.")
    regrowth: int = Field(20, ge=1, description="How many ticks eaten grass takes to grow again.")


@abm.rule
def graze(state, row):
    cell = roam(state, row)
    if state.grown_at[cell] <= state.clock[0]:
        state.agents[row].energy += GRASS
        state.grown_at[cell] = state.clock[0] + state.params.regrowth
    starve_or_breed(state, row, state.params.lamb_chance)


@abm.rule
def hunt(state, row):
    prey = state.sheep.pick(roam(state, row), state.stream)
    if prey != abm.NOBODY:
        state.agents[row].energy += MUTTON
        abm.die(state, prey)
    starve_or_breed(state, row, state.params.cub_chance)


@abm.rule
def roam(state, row):
    cell = abm.random_neighbour(state, state.place[row])
    abm.move(state, row, cell)
    state.agents[row].energy -= 1
    return cell


@abm.rule
def starve_or_breed(state, row, chance):
    me = state.agents[row]
    if me.energy < 0:
        abm.die(state, row)
    elif abm.uniform(state.stream) < chance:
        me.energy /= 2
        abm.spawn(state, row)


class Sheep(abm.GridAgent):
    rule = graze
    energy = abm.per_agent(0.0)


class Wolf(abm.GridAgent):
    rule = hunt
    energy = abm.per_agent(0.0)


class Grazing(abm.GridModel):
    params_class, default_ticks = GrazingParams, 100
    diagonal = True
    sheep = abm.kind(Sheep)
    wolves = abm.kind(Wolf)
    grown_at = abm.per_cell(0)  # the tick from which its grass can be eaten

    def populate(self):
        params, rng, cells = self.params, self.rng, len(self.places)
        self.state.grown_at[:] = (rng.random(cells) < 0.5) * rng.integers(1, params.regrowth + 1, cells)
        self.add(Sheep, params.initial_sheep, energy=rng.integers(1, 2 * GRASS + 1, params.initial_sheep))
        self.add(Wolf, params.initial_wolves, energy=rng.integers(1, 2 * MUTTON + 1, params.initial_wolves))
