"""The ant, as a Mesa agent."""

from abm.errors import InputError
from abm.kit.agent import Agent
from abm.models.ants import rules
from abm.spaces.places import NOWHERE


class Ant(Agent):
    """In each step it takes one link, most often the one that the automaton in its place picks."""

    rule = rules.step_ant

    @property
    def colony(self) -> int:
        """The number of its colony, from 0."""
        return 0

    def go_to(self, place: int) -> None:
        """A move to a neighbour counts as a step, so the automata learn from it. Any other just carries the ant."""
        model = self.model
        if model.terrain.closed_places[place]:
            raise InputError(f"an ant cannot stand in {model.terrain.describe(place)}, which is closed")
        link = None if self.place == NOWHERE else model.places.link(self.place, place)
        if link is not None and model.state.way.values[self.colony * len(model.places.target) + link] > 0:
            model.call(rules.cross, model.state, self.row, self.place, link - int(model.places.start[self.place]))
        elif place != self.place:
            super().go_to(place)
            model.state.ants["came_from"][self.row] = place
