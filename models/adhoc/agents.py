"""The mobile node, as a Mesa agent."""

from abm.errors import InputError
from abm.kit.agent import Agent
from abm.models.adhoc import rules


class Node(Agent):
    """In each step, the automaton for its cell learns from its last visit and picks a move."""

    rule = rules.step_node

    def policy(self, cell: tuple[int, int] | None = None) -> dict[tuple[int, int], float]:
        """The chance of each move (dx, dy) in a cell; by default in the one where it stands."""
        places = self.model.places
        place = self.place if cell is None else places.place(cell)
        moves = places.xy(places.target[places.links_from(place)]) - places.xy(place)
        chances = self.model.chances(self.row, place, 1)
        return {(dx, dy): chance for (dx, dy), chance in zip(moves.tolist(), chances.tolist(), strict=True)}

    def go_to(self, place: int) -> None:
        if not self.model.is_open.flat[place]:
            raise InputError(f"a node cannot stand in the wall at {self.model.places.coordinate(place)}")
        super().go_to(place)
