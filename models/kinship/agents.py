"""The individual, as a Mesa agent."""

from abm.kit.population_model import Mortal, row_value
from abm.models.kinship import rules


class Individual(Mortal):
    """In each step it ages and may die, mates, hunts, and may help someone. Once it has died, its values are None."""

    rule = rules.live_a_day
    death_rule = rules.remove

    energy = row_value("individuals", "energy")

    altruist = row_value("individuals", "altruist")
    tax_rate = row_value("individuals", "tax_rate")
    allowance = row_value("individuals", "allowance")
    poll_amount = row_value("individuals", "poll_amount")
    hunt_stake = row_value("individuals", "hunt_stake")
    mating_stake = row_value("individuals", "mating_stake")
    features = row_value("individuals", "features")

    born = row_value("individuals", "born", writable=False)
    mother = row_value("individuals", "mother", writable=False)
    father = row_value("individuals", "father", writable=False)
    family = row_value("individuals", "family", writable=False)
    offspring = row_value("individuals", "offspring", writable=False)

    @property
    def age(self) -> int | None:
        return self.model.tick - self.born if self.alive else None
