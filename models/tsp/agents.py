"""The touring ant, as a Mesa agent."""

from abm import Agent
from abm.models.tsp import rules


class Ant(Agent):
    """In each step it makes a whole tour from the city where it stands, and is then put down in a random city."""

    rule = rules.step_ant

    @property
    def tour(self) -> list[int] | None:
        """Its last tour, by the cities' numbers."""
        tour = self.model.state.tours[self.row]
        return (tour + 1).tolist() if tour.any() else None
