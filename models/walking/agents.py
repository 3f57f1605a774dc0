"""An ant that walks from its nest to its food, again and again."""

import math
import operator
from typing import Any, ClassVar

import numpy as np

import abm
from abm.models.walking import rules

count_places = operator.attrgetter("situations")
action_type = operator.attrgetter("action_type")

# The rules in which the models' ants differ, with their arguments. The walk finds them in `state.errand`.
ERRAND = {
    "ends_rule": ("state", "row"),
    "slot_rule": ("state", "row", "place"),
    "cost_rule": ("state", "row", "link"),
    "choice_rule": ("state", "row", "place"),
    "departure_rule": ("state", "row"),
    "arrival_rule": ("state", "row", "hops", "cost"),
}


class Walker(abm.Agent):
    """In each step it takes one link, most often the one that the automaton in its place picks."""

    situation_rule = rules.observe
    mask_rule = rules.open_ways
    ends_rule: ClassVar[Any]  # its nest and its food
    slot_rule: ClassVar[Any]  # the row of `state.way` that its colony has for a place
    cost_rule: ClassVar[Any]  # what a link costs it: at least 0, and with no random draw
    choice_rule: ClassVar[Any]  # the action that the automaton picks
    departure_rule: ClassVar[Any]  # it is about to start a trip
    arrival_rule: ClassVar[Any]  # it has reached its food, by way of the first `hops` of `state.route_links`

    came_from = abm.per_agent(0)  # the place it has just left; at the start of a trip, the nest
    trip = abm.per_agent(np.int32(0))  # marks the places it visits; counts from 1 to LAST_TRIP, and starts over
    explored = abm.per_agent(False)  # whether it has taken a random step on this trip
    wandering = abm.per_agent(0)  # random steps still to take
    patience = abm.per_agent(math.inf)  # steps before it gives up on this trip
    last_hops = abm.per_agent(0)  # the length of its last route
    visited = abm.per_agent_array(np.uint8(0), count_places)  # [place]: the trip on which it last left that place
    exit = abm.per_agent_array(0, count_places, dtype=action_type)  # [place]: the action by which it did

    def go_to(self, place: int) -> None:
        """A move to a neighbour counts as a step, so the automata learn from it. Any other just carries the ant."""
        self.require_alive()
        model, here = self.model, self.place
        links = np.array(model.places.links_from(here), int)
        leads_there = (model.places.target[links] == place) & (model.open_ways(self.row)[links] > 0)
        if leads_there.any():
            model.call(rules.cross, model.state, self.row, here, int(leads_there.argmax()))
        elif place != here:
            super().go_to(place)
            model.state.agents["came_from"][self.row] = place
