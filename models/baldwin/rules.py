"""One generation: each organism is born of two parents, and spends its life guessing at its plastic genes.

Hinton and Nowlan, How Learning Can Guide Evolution (Complex Systems 1, 1987).
"""

import math
from typing import Any

import numpy as np

import abm
from abm import InputError, Stream, below, rule, uniform

# An allele is recorded by how it compares with the target.
RIGHT = 0
WRONG = 1
PLASTIC = 2
BONUS = 19  # the fitness that being born right adds to everyone's 1
NEVER = -1


@rule
def step_organism(state: Any, organism: int) -> None:
    conceive(state, organism)
    live(state, organism)


@rule
def conceive(state: Any, child: int) -> None:
    """The genes before a random cut come from one parent, and the rest from the other."""
    genes = state.alleles.shape[1]
    mother, father, cut = draw_parent(state), draw_parent(state), 1 + below(genes - 1, state.stream)
    for gene in range(genes):
        state.alleles[child, gene] = state.parent_alleles[mother if gene < cut else father, gene]
        if state.params.mutation > 0 and uniform(state.stream) < state.params.mutation:
            state.alleles[child, gene] = draw_allele(state)


@rule
def draw_parent(state: Any) -> int:
    """In proportion to fitness: a random organism is accepted with the chance fitness / top fitness."""
    while state.population.total():
        parent = below(len(state.place), state.stream)
        is_accepted = uniform(state.stream) * state.top_fitness < state.agents[parent].parent_fitness
        if is_accepted and state.place[parent] != abm.NOWHERE:
            return parent
    return abm.NOBODY


@rule
def draw_allele(state: Any) -> int:
    if uniform(state.stream) < state.params.plasticity * (state.params.inheritance != "darwin"):
        return PLASTIC
    return RIGHT if uniform(state.stream) < 0.5 else WRONG


@rule
def live(state: Any, organism: int) -> None:
    """Fitness grows with the tries left on finding the target. With a wrong allele, no guess can find it."""
    genes, plastic, wrong = state.alleles.shape[1], 0, 0
    for gene in range(genes):
        plastic += state.alleles[organism, gene] == PLASTIC
        wrong += state.alleles[organism, gene] == WRONG
    tries_left = 0.0 if wrong else max(state.params.tries - failed_guesses(plastic, state.stream), 0.0)
    state.agents[organism].found = tries_left > 0
    state.agents[organism].fitness = 1 + BONUS * tries_left / state.params.tries
    abm.move(state, organism, wrong * (genes + 1) + plastic)


@rule
def failed_guesses(plastic: int, stream: Stream) -> float:
    """Each guess is right with the chance 2**-plastic, so the failures before a success are one geometric draw."""
    return np.floor(math.log1p(-uniform(stream)) / math.log1p(-(0.5**plastic))) if plastic else 0.0


@rule
def end_tick(state: Any) -> None:
    end_generation(state, abm.now(state))


@rule
def end_generation(state: Any, generation: int) -> None:
    top, total = 1.0, 0.0
    for organism in state.population:
        me = state.agents[organism]
        if not 1 <= me.fitness <= 1 + BONUS:
            raise InputError("an organism's fitness must be from 1 to 20")
        become_parent(state, organism)
        top, total = max(top, me.fitness), total + me.fitness
        if me.found and state.first_success == NEVER:
            state.first_success = generation
    state.top_fitness = top
    state.fitness_so_far += total / max(state.population.total(), 1)
    if state.params.period and (generation + 1) % state.params.period == 0:
        move_target(state)


@rule
def become_parent(state: Any, organism: int) -> None:
    passes_on_learning = state.params.inheritance == "lamarck" and state.agents[organism].found
    for gene in range(state.alleles.shape[1]):
        state.parent_alleles[organism, gene] = RIGHT if passes_on_learning else state.alleles[organism, gene]
    state.agents[organism].parent_fitness = state.agents[organism].fitness


@rule
def move_target(state: Any) -> None:
    """Where the target changes, right alleles become wrong and wrong ones right."""
    for gene in range(state.params.unstable):
        if uniform(state.stream) < 0.5:
            for parent in state.population:
                if state.parent_alleles[parent, gene] != PLASTIC:
                    state.parent_alleles[parent, gene] = RIGHT + WRONG - state.parent_alleles[parent, gene]


@rule
def found_population(state: Any) -> None:
    for organism in state.population:
        for gene in range(state.alleles.shape[1]):
            state.alleles[organism, gene] = draw_allele(state)
        live(state, organism)
    end_generation(state, 0)
