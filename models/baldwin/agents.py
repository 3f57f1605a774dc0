"""The organism: its genes, and how it fared."""

import numpy as np

import abm
from abm.models.baldwin import rules

SYMBOLS = {rules.RIGHT: "1", rules.WRONG: "0", rules.PLASTIC: "?"}


class Organism(abm.Agent):
    """One position in the population. In each step a new child fills it, and lives its whole life."""

    rule = rules.step_organism

    alleles = abm.per_agent_array(np.int8(rules.RIGHT), "genes")  # as it was born
    found = abm.per_agent(False)  # whether it found the target
    fitness = abm.per_agent(1.0, shown=True)  # its weight in the draw of parents. Your own `step` may set it.

    # What the last generation passes on, from this position.
    parent_alleles = abm.per_agent_array(np.int8(rules.RIGHT), "genes")
    parent_fitness = abm.per_agent(1.0)

    @property
    def genome(self) -> str:
        """Its alleles at birth: 1 for right, 0 for wrong and ? for plastic."""
        return "".join(SYMBOLS[allele] for allele in self.model.state.alleles[self.row])

    def go_to(self, place: int) -> None:
        raise abm.InputError("an organism's cell counts its plastic and wrong alleles, so it cannot be moved")
