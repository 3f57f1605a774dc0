"""The organism, as a Mesa agent."""

from abm import Agent, InputError
from abm.models.baldwin import rules

SYMBOLS = {rules.RIGHT: "1", rules.WRONG: "0", rules.PLASTIC: "?"}


class Organism(Agent):
    """One position in the population. In each step a new child fills it, and lives its whole life."""

    rule = rules.step_organism

    @property
    def genome(self) -> str:
        """Its alleles at birth: 1 for right, 0 for wrong and ? for plastic."""
        return "".join(SYMBOLS[allele] for allele in self.model.state.genome[self.row])

    @property
    def fitness(self) -> float:
        """Its weight in the draw of parents. Set it after `super().step()` to select by a rule of your own."""
        return float(self.model.state.fitness[self.row])

    @fitness.setter
    def fitness(self, fitness: float) -> None:
        if not 1 <= fitness <= 1 + rules.BONUS:
            raise InputError(f"fitness runs from 1 to {1 + rules.BONUS}, and cannot be {fitness}")
        self.model.state.fitness[self.row] = fitness

    def go_to(self, place: int) -> None:
        raise InputError("an organism's cell counts its plastic and wrong alleles, so it cannot be moved")

    def leave(self) -> None:
        super().leave()
        self.model.state.parent_fitness[self.row] = 0
