"""One day in the life of an individual: age and maybe die, mate, hunt, help (Kudenko and Kazakov 2002, slide 86)."""

import math
from typing import Any

from numpy import uint64

import abm
from abm import InputError, below, rule, uniform
from abm.models.kinship.altruism import royalty
from abm.models.kinship.meeting import acquaint, fetch_relatives, find_company, find_neighbour, introduce


@rule
def live_a_day(state: Any, row: int) -> None:
    if state.agents[row].altruist:
        fetch_relatives(state, row)
    survives = age(state, row)
    if survives:
        mate(state, row)
        hunt(state, row)
        help_someone(state, row)
        wander(state, row)
    if not survives or state.agents[row].energy <= 0:
        abm.die(state, row)


@rule
def age(state: Any, row: int) -> bool:
    """Pay for living, and return whether it survives."""
    me, params = state.agents[row], state.params
    me.energy = (1 - params.decay) * me.energy - params.upkeep
    return me.energy > 0 and uniform(state.stream) >= params.ageing * (abm.now(state) - me.born)


@rule
def mate(state: Any, row: int) -> None:
    """Both stake energy on a child, which starts life with all of it. If none is born, the stakes are lost."""
    me, params = state.agents[row], state.params
    if (me.energy < params.mating_energy) | (uniform(state.stream) >= params.court_chance):
        return
    other = find_neighbour(state, row)
    if (other == row) | (state.agents[other].energy < params.mating_energy):
        return
    partner = state.agents[other]
    me.energy -= me.mating_stake
    partner.energy -= partner.mating_stake
    stake = me.mating_stake + partner.mating_stake
    if uniform(state.stream) < stake / (stake + params.even_birth_stake):
        fetch_relatives(state, row)
        fetch_relatives(state, other)
        state.agents[abm.spawn(state, row, other)].energy = stake


@rule
def be_born(state: Any, row: int, parents: tuple[int, int]) -> None:
    """The child is a copy of its mother, with genes from both parents. Here it gets the rest."""
    child, mother, father = state.agents[row], state.agents[parents[0]], state.agents[parents[1]]
    child.id, child.mother, child.father = state.population.id[row], mother.id, father.id
    child.grandparents[0], child.grandparents[1] = mother.mother, mother.father
    child.grandparents[2], child.grandparents[3] = father.mother, father.father
    child.offspring = child.memories = child.next_memory = 0
    mother.offspring += 1
    father.offspring += parents[0] != parents[1]

    from_mother = abm.next_word(state.stream)
    child.features = (mother.features & from_mother) | (father.features & ~from_mother)
    if uniform(state.stream) < state.params.feature_mutation:
        child.features ^= uint64(1) << uint64(below(state.params.features, state.stream))

    if not state.params.spatial:
        for parent in parents:
            introduce(state, row, parent)
        for parent in parents:  # last, so that no other memory displaces them
            acquaint(state, row, parent)


@rule
def hunt(state: Any, row: int) -> None:
    """A larger stake wins more often. Each cell has an equal part of the food, and prey is leaner in a crowd."""
    me, params = state.agents[row], state.params
    stake = min(me.hunt_stake, me.energy)
    me.energy -= stake
    if uniform(state.stream) < params.hunt_chance + params.hunt_bonus * stake / (stake + params.half_bonus_stake):
        cell = state.place[row]
        local_capacity = params.capacity * state.neighbours.size(cell) / len(state.crowd)
        me.energy += params.prey * local_capacity / max(state.crowd[cell], 1)


@rule
def help_someone(state: Any, row: int) -> None:
    """An altruist who meets someone poorer gives what it would give a twin, times the kinship that it perceives."""
    giver, params = state.agents[row], state.params
    if not giver.altruist or params.neutral:
        return
    receiver = state.agents[find_company(state, row)]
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
            gift.day, gift.giver, gift.receiver, gift.amount = abm.now(state), giver.id, receiver.id, amount
            gift.perceived_kinship, gift.true_kinship = kinship, royalty(giver, receiver, params)


@rule
def wander(state: Any, row: int) -> None:
    if state.params.spatial and uniform(state.stream) < state.params.move_chance:
        abm.move(state, row, abm.random_neighbour(state, state.place[row]))


@rule
def record_life(state: Any, row: int) -> None:
    if state.params.lives:
        life = state.lives.append()
        life.individual[0], life.died = state.agents[row], abm.now(state)
