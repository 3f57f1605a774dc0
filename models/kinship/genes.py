"""The founders' genes, and how a child inherits its own."""

from typing import Any

import numpy as np
from numpy import uint64

from abm.engine.rules import rule
from abm.engine.streams import Stream, below, next_word, normal, uniform
from abm.models.kinship.state import INDIVIDUAL, Record


def founders(params: Any, rng: np.random.Generator) -> np.ndarray:
    """Unrelated individuals, with each gene uniform over its range."""
    count = params.capacity
    made = np.zeros(count, INDIVIDUAL)
    made["id"] = made["family"] = np.arange(1, count + 1)
    made["energy"] = params.founder_energy
    made["altruist"] = rng.permutation(count) < round(params.altruists * count)
    made["tax_rate"] = rng.uniform(0, 1, count)
    made["allowance"] = rng.uniform(0, params.max_allowance, count)
    made["poll_amount"] = rng.uniform(0, params.max_poll, count)
    made["hunt_stake"] = rng.uniform(0, params.max_hunt_stake, count)
    made["mating_stake"] = rng.uniform(0, params.mating_energy, count)
    made["features"] = rng.integers(2**params.features, size=count, dtype=uint64)
    return made


@rule
def inherit(child: Record, mother: Record, father: Record, params: Any, stream: Stream) -> None:
    """Each gene and each feature comes from either parent, independently of the others, and may mutate."""
    child.altruist = _either(mother.altruist, father.altruist, stream)
    if uniform(stream) < params.altruism_mutation:
        child.altruist = 1 - child.altruist

    child.tax_rate = _number(mother.tax_rate, father.tax_rate, 1.0, params, stream)
    child.allowance = _number(mother.allowance, father.allowance, params.max_allowance, params, stream)
    child.poll_amount = _number(mother.poll_amount, father.poll_amount, params.max_poll, params, stream)
    child.hunt_stake = _number(mother.hunt_stake, father.hunt_stake, params.max_hunt_stake, params, stream)
    child.mating_stake = _number(mother.mating_stake, father.mating_stake, params.mating_energy, params, stream)

    from_mother = next_word(stream)
    child.features = (mother.features & from_mother) | (father.features & ~from_mother)
    if uniform(stream) < params.feature_mutation:
        child.features ^= uint64(1) << uint64(below(params.features, stream))


@rule
def _either(mothers: Any, fathers: Any, stream: Stream) -> Any:
    return (mothers, fathers)[below(2, stream)]


@rule
def _number(mothers: float, fathers: float, largest: float, params: Any, stream: Stream) -> float:
    gene = _either(mothers, fathers, stream)
    if uniform(stream) < params.gene_mutation:
        gene = min(max(gene + normal(stream) * params.mutation_size * largest, 0.0), largest)
    return gene
