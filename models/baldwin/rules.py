"""One generation: each organism is born of two parents, and spends its life guessing at its plastic genes.

Hinton and Nowlan, How Learning Can Guide Evolution (Complex Systems 1, 1987).
"""

import math
from typing import NamedTuple

import numpy as np

from abm import NOWHERE, Stream, below, rule, uniform

# An allele is recorded by how it compares with the target.
RIGHT = 0
WRONG = 1
PLASTIC = 2
BONUS = 19  # the fitness that being born right adds to everyone's 1
NEVER = -1


class State(NamedTuple):
    clock: np.ndarray
    stream: Stream
    place: np.ndarray  # [organism]: its cell is (plastic alleles, wrong alleles)
    genome: np.ndarray  # [organism, gene], as it was born
    found: np.ndarray  # [organism]: whether it found the target
    fitness: np.ndarray  # [organism]
    parent_genome: np.ndarray  # what the last generation passes on
    parent_fitness: np.ndarray
    top_fitness: np.ndarray  # [0], among the parents
    fitness_so_far: np.ndarray  # [0]: the sum of each generation's mean
    first_found: np.ndarray  # [0]: the first generation in which anyone found the target, or NEVER
    tries: int
    plasticity: float
    mutation: float
    lamarckian: bool
    period: int
    unstable: int


@rule
def step_organism(state: State, organism: int) -> None:
    conceive(state, organism)
    live(state, organism)


@rule
def conceive(state: State, child: int) -> None:
    """The genes before a random cut come from one parent, and the rest from the other."""
    genes = state.genome.shape[1]
    mother, father, cut = draw_parent(state), draw_parent(state), 1 + below(genes - 1, state.stream)
    for gene in range(genes):
        state.genome[child, gene] = state.parent_genome[mother if gene < cut else father, gene]
        if state.mutation > 0 and uniform(state.stream) < state.mutation:
            state.genome[child, gene] = draw_allele(state)


@rule
def draw_parent(state: State) -> int:
    """In proportion to fitness: a random organism is accepted with the chance fitness / top fitness."""
    while True:
        parent = below(len(state.parent_fitness), state.stream)
        if uniform(state.stream) * state.top_fitness[0] < state.parent_fitness[parent]:
            return parent


@rule
def draw_allele(state: State) -> int:
    if uniform(state.stream) < state.plasticity:
        return PLASTIC
    return RIGHT if uniform(state.stream) < 0.5 else WRONG


@rule
def live(state: State, organism: int) -> None:
    """Fitness grows with the tries left on finding the target. With a wrong allele, no guess can find it."""
    genes, plastic, wrong = state.genome.shape[1], 0, 0
    for gene in range(genes):
        plastic += state.genome[organism, gene] == PLASTIC
        wrong += state.genome[organism, gene] == WRONG
    tries_left = 0.0 if wrong else max(state.tries - failed_guesses(plastic, state.stream), 0.0)
    state.found[organism] = tries_left > 0
    state.fitness[organism] = 1 + BONUS * tries_left / state.tries
    state.place[organism] = wrong * (genes + 1) + plastic


@rule
def failed_guesses(plastic: int, stream: Stream) -> float:
    """Each guess is right with the chance 2**-plastic, so the failures before a success are one geometric draw."""
    return np.floor(math.log1p(-uniform(stream)) / math.log1p(-(0.5**plastic))) if plastic else 0.0


@rule
def end_tick(state: State) -> None:
    end_generation(state, state.clock[0] + 1)


@rule
def end_generation(state: State, generation: int) -> None:
    top, total, living = 1.0, 0.0, 0
    for organism in range(len(state.place)):
        if state.place[organism] != NOWHERE:
            become_parent(state, organism)
            top, total, living = max(top, state.fitness[organism]), total + state.fitness[organism], living + 1
            if state.found[organism] and state.first_found[0] == NEVER:
                state.first_found[0] = generation
    state.top_fitness[0] = top
    state.fitness_so_far[0] += total / max(living, 1)
    if state.period and (generation + 1) % state.period == 0:
        move_target(state)


@rule
def become_parent(state: State, organism: int) -> None:
    passes_on_learning = state.lamarckian and state.found[organism]
    for gene in range(state.genome.shape[1]):
        state.parent_genome[organism, gene] = RIGHT if passes_on_learning else state.genome[organism, gene]
    state.parent_fitness[organism] = state.fitness[organism]


@rule
def move_target(state: State) -> None:
    """Where the target changes, right alleles become wrong and wrong ones right."""
    for gene in range(state.unstable):
        if uniform(state.stream) < 0.5:
            for parent in range(len(state.place)):
                if state.parent_genome[parent, gene] != PLASTIC:
                    state.parent_genome[parent, gene] = RIGHT + WRONG - state.parent_genome[parent, gene]


@rule
def found_population(state: State) -> None:
    for organism in range(len(state.place)):
        for gene in range(state.genome.shape[1]):
            state.genome[organism, gene] = draw_allele(state)
        live(state, organism)
    end_generation(state, 0)
