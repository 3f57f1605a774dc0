"""One day in the life of an individual: age and maybe die, mate, hunt, help (Kudenko and Kazakov 2002, slide 86)."""

import math

from abm.engine.rules import rule
from abm.engine.streams import below, uniform
from abm.errors import InputError
from abm.kit.population import birth, death
from abm.models.kinship.altruism import royalty
from abm.models.kinship.genes import inherit
from abm.models.kinship.meeting import acquaint, cells_nearby, fetch_relatives, find_company, find_neighbour, introduce
from abm.models.kinship.state import State


@rule
def live_a_day(state: State, row: int) -> None:
    if state.individuals[row].altruist:
        fetch_relatives(state, row)
    survives = age(state, row)
    if survives:
        mate(state, row)
        hunt(state, row)
        help_someone(state, row)
        wander(state, row)
    if not survives or state.individuals[row].energy <= 0:
        die(state, row, today(state))


@rule
def today(state: State) -> int:
    """Days count from 1. The clock counts those that are over."""
    return state.clock[0] + 1


@rule
def age(state: State, row: int) -> bool:
    """Pay for living, and return whether it survives."""
    me, params = state.individuals[row], state.params
    me.energy = (1 - params.decay) * me.energy - params.upkeep
    return me.energy > 0 and uniform(state.stream) >= params.ageing * (today(state) - me.born)


@rule
def mate(state: State, row: int) -> None:
    """Both stake energy on a child, which starts life with all of it. If none is born, the stakes are lost."""
    me, params = state.individuals[row], state.params
    if (me.energy < params.mating_energy) | (uniform(state.stream) >= params.court_chance):
        return
    other = find_neighbour(state, row)
    if (other == row) | (state.individuals[other].energy < params.mating_energy):
        return
    partner = state.individuals[other]
    me.energy -= me.mating_stake
    partner.energy -= partner.mating_stake
    stake = me.mating_stake + partner.mating_stake
    if uniform(state.stream) < stake / (stake + params.even_birth_stake):
        give_birth(state, row, other, stake)


@rule
def give_birth(state: State, mother_row: int, father_row: int, energy: float) -> None:
    fetch_relatives(state, mother_row)
    fetch_relatives(state, father_row)
    row = birth(state, state.place[mother_row])
    child, mother, father = state.individuals[row], state.individuals[mother_row], state.individuals[father_row]
    child.id, child.born, child.energy = state.population.id[row], today(state), energy
    child.mother, child.father, child.family = mother.id, father.id, mother.family
    child.grandparents[0], child.grandparents[1] = mother.mother, mother.father
    child.grandparents[2], child.grandparents[3] = father.mother, father.father
    child.offspring = child.memories = child.next_memory = 0
    inherit(child, mother, father, state.params, state.stream)
    mother.offspring += 1
    father.offspring += 1
    if not state.params.spatial:
        introduce(state, row, mother_row)
        introduce(state, row, father_row)
        acquaint(state, row, mother_row)  # last, so that no other memory displaces its parents
        acquaint(state, row, father_row)


@rule
def hunt(state: State, row: int) -> None:
    """A larger stake wins more often. Each cell has an equal part of the food, and prey is leaner in a crowd."""
    me, params = state.individuals[row], state.params
    stake = min(me.hunt_stake, me.energy)
    me.energy -= stake
    if uniform(state.stream) < params.hunt_chance + params.hunt_bonus * stake / (stake + params.half_bonus_stake):
        cell = state.place[row]
        local_capacity = params.capacity * cells_nearby(state, cell) / len(state.crowd)
        me.energy += params.prey * local_capacity / max(state.crowd[cell], 1)


@rule
def help_someone(state: State, row: int) -> None:
    """An altruist who meets someone poorer gives what it would give a twin, times the kinship that it perceives."""
    giver, params = state.individuals[row], state.params
    if not giver.altruist or params.neutral:
        return
    receiver = state.individuals[find_company(state, row)]
    if receiver.energy >= giver.energy:  # as when it met no one but itself
        return
    to_twin, kinship = state.sharing.of(giver, receiver, params), state.kinship.of(giver, receiver, params)
    if math.isnan(to_twin):
        raise InputError("the function must return a number, and gave NaN", "sharing")
    if not 0 <= kinship <= 1:
        raise InputError("the function must return a number from 0 to 1", "kinship")
    amount = min(to_twin * kinship, giver.energy)
    if amount > 0:
        giver.energy -= amount
        receiver.energy += amount
        if params.gifts:
            gift = state.gifts.append()
            gift.day, gift.giver, gift.receiver, gift.amount = today(state), giver.id, receiver.id, amount
            gift.perceived_kinship, gift.true_kinship = kinship, royalty(giver, receiver, params)


@rule
def wander(state: State, row: int) -> None:
    if state.params.spatial and uniform(state.stream) < state.params.move_chance:
        cell = state.place[row]
        state.place[row] = state.nearby[state.first_nearby[cell] + below(cells_nearby(state, cell), state.stream)]


@rule
def die(state: State, row: int, day: int) -> None:
    death(state, row)
    if state.params.lives:
        life = state.lives.append()
        life.individual[0], life.died = state.individuals[row], day


@rule
def remove(state: State, row: int) -> None:
    """A death by the user's hand, dated to the last whole day."""
    die(state, row, state.clock[0])
