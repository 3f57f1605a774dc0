"""The mobile node."""

import abm
from abm.models.adhoc import rules


class Node(abm.Agent):
    """In each step, the automaton for its cell learns from its last visit and picks a move."""

    rule = rules.step_node
    situation_rule = rules.observe
    last_place = abm.per_agent(abm.NOWHERE)  # where it stood when the radio was last tried

    def policy(self, cell: tuple[int, int] | None = None) -> dict[tuple[int, int], float]:
        """The chance of each move (dx, dy) in a cell; by default in the one where it stands."""
        places = self.model.places
        place = self.place if cell is None else places.place(cell)
        moves = places.xy(places.target[places.links_from(place)]) - places.xy(place)
        chances = self.model.probabilities(self.row, place)
        return {(dx, dy): chance for (dx, dy), chance in zip(moves.tolist(), chances.tolist(), strict=True)}
