"""What rival colonies add to the walk in ants/rules.py: their own automata and objectives, and each other's traffic."""

from dataclasses import dataclass

import numpy as np

from abm.engine.rules import rule
from abm.engine.struct import Struct
from abm.learners.policy import checked_choice
from abm.models.ants.rules import State, number
from abm.models.colonies.front import Fronts
from abm.models.colonies.roads import Roads

ERRAND = np.dtype(
    [
        ("colony", "u4"),
        ("nest", "u4"),
        ("food", "u4"),
        ("front", "u4"),  # shared by the ants of this nest and food
        ("load", "f8"),  # the trips that it carries
        ("hops", "i8"),  # of the route that carries them; 0 while there is none
    ]
)


@dataclass
class Errands(Struct):
    of: np.ndarray  # [ant], of ERRAND
    route: np.ndarray  # [ant, hop]: the actions of the route that carries its load
    streams: np.ndarray  # [ant, (now, at the start of its trip), word]
    first_link: np.ndarray  # [place]
    fixed_cost: np.ndarray  # [colony, link]: the attributes, as its objective weighs them
    congestion: np.ndarray  # [colony]: the weight that it gives to delay
    roads: Roads
    fronts: Fronts

    @rule
    def nest(self, row: int) -> int:
        return number(self.of[row].nest)

    @rule
    def food(self, row: int) -> int:
        return number(self.of[row].food)

    @rule
    def slot(self, row: int, place: int) -> int:
        return number(self.of[row].colony) * (len(self.first_link) - 1) + place

    @rule
    def cost(self, row: int, place: int, action: int) -> float:
        colony, link = self.of[row].colony, np.uint64(self.first_link[place] + action)
        return self.fixed_cost[colony, link] + self.congestion[colony] * self.roads.felt[link]

    @rule
    def ask_automaton(self, state: State, row: int, slot: int) -> int:
        return checked_choice(state.learner, slot, state.way.row(slot), self.streams[row, 0])

    @rule
    def set_out(self, state: State, row: int) -> None:
        """An ant has habits: it throws the same numbers as on its last trip, unless it explored then.

        It still takes each link with the automaton's probability, but changes route only as that changes. If all
        threw afresh on every trip, chance alone would keep the flows of a congested city 1% from equilibrium.
        """
        kept = state.ants[row].explored  # 1: what is left of this trip's numbers becomes the habit
        for word in range(self.streams.shape[2]):
            self.streams[row, kept, word] = self.streams[row, 1 - kept, word]

    @rule
    def arrived(self, state: State, row: int, hops: int, cost: float) -> None:
        """The ant's load moves to the route just walked. Scouts travel light: their detours are not traffic."""
        if len(self.fronts.candidate) > 1:
            offer_to_front(state, row, hops)
        if (self.of[row].hops == 0 or not state.ants[row].explored) and is_new_route(state, row, hops):
            drop_route(state, row)
            note_route(state, row, hops, self.route[row])
            self.of[row].hops = hops
            carry(state, row, self.of[row].load)


@rule
def is_new_route(state: State, row: int, hops: int) -> bool:
    for hop in range(hops):
        if state.errands.route[row, hop] != state.exit[row, state.route[hop]]:
            return True
    return state.errands.of[row].hops != hops


@rule
def note_route(state: State, row: int, hops: int, actions: np.ndarray) -> None:
    for hop in range(hops):
        actions[hop] = state.exit[row, state.route[hop]]


@rule
def carry(state: State, row: int, load: float) -> None:
    errands, here = state.errands, state.errands.nest(row)
    for action in errands.route[row, : errands.of[row].hops]:
        link = errands.first_link[here] + action
        errands.roads.add(link, load)
        here = state.target.values[link]


@rule
def drop_route(state: State, row: int) -> None:
    carry(state, row, -state.errands.of[row].load)
    state.errands.of[row].hops = 0


@rule
def offer_to_front(state: State, row: int, hops: int) -> None:
    fronts, front = state.errands.fronts, state.errands.of[row].front
    fronts.candidate[:] = 0.0
    for here in state.route[:hops]:
        for attribute in range(len(fronts.candidate)):
            fronts.candidate[attribute] += fronts.attributes[
                state.target.start[here] + state.exit[row, here], attribute
            ]
    path = fronts.admit(front)
    if path >= 0:
        note_route(state, row, hops, fronts.actions[front, path])


@rule
def survey(state: State, flows: np.ndarray) -> None:
    """Add up each colony's flows as [colony, link]. A route that has been closed is dropped."""
    errands, links = state.errands, flows.shape[1]
    for row, errand in enumerate(errands.of):
        here, is_open = errands.nest(row), True
        for hop in range(errand.hops):
            state.route[hop] = link = errands.first_link[here] + errands.route[row, hop]
            is_open &= state.way.values[errand.colony * links + link] > 0
            here = state.target.values[link]
        if not is_open:
            drop_route(state, row)
        for link in state.route[: errand.hops]:
            flows[errand.colony, link] += errand.load
