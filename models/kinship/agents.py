"""The individual: what it holds, and its genes."""

from typing import Any

import numpy as np

import abm
from abm.models.kinship import rules
from abm.models.kinship.altruism import UNKNOWN

RELATIVE = np.dtype([("id", np.int64), ("row", np.uint32)])


def _number(largest: Any) -> Any:
    return abm.gene(0.0, largest, mutation="gene_mutation", spread="mutation_size", shown=True)


def _memories(model: Any) -> int:
    return 0 if model.params.spatial else model.params.remembered


class Individual(abm.Agent):
    """In each step it ages and may die, mates, hunts, and may help someone. Once it has died, its values are None."""

    rule = rules.live_a_day
    birth_rule = rules.be_born
    death_rule = rules.record_life

    id = abm.per_agent(0)
    energy = abm.per_agent(0.0, shown=True)
    mother = abm.per_agent(UNKNOWN)  # there are no sexes: this is the id of the parent who courted
    father = abm.per_agent(UNKNOWN)
    grandparents = abm.per_agent((UNKNOWN,) * 4)
    family = abm.per_agent(np.int32(0))  # the founder at the top of its line of mothers
    offspring = abm.per_agent(np.int32(0))

    features = abm.per_agent(np.uint64(0))  # a bit each, inherited one by one: see rules.be_born
    altruist = abm.gene(False, True, mutation="altruism_mutation")
    tax_rate = _number(1.0)
    allowance = _number("max_allowance")
    poll_amount = _number("max_poll")
    hunt_stake = _number("max_hunt_stake")
    mating_stake = _number("mating_energy")

    relatives = abm.per_agent_array(np.zeros(1, RELATIVE)[0], _memories)
    memories = abm.per_agent(np.int16(0))  # how many of those it remembers
    next_memory = abm.per_agent(np.int16(0))

    @classmethod
    def first_values(cls, model: Any, count: int) -> dict[str, Any]:
        """Founders are related to no one. Each gene is drawn evenly from its range."""
        ids = model.state.population.counts.last_id + 1 + np.arange(count)
        features = model.rng.integers(2**model.params.features, size=count, dtype=np.uint64)
        return {"energy": model.params.founder_energy, "features": features, "id": ids, "family": ids}

    @property
    def age(self) -> int | None:
        return self.model.tick - self.born if self.alive else None
