"""The spatial prisoners' dilemma (after Nowak and May 1992), with the rules and defaults of Mesa's example.

Try: abm view examples/dilemma.py:Dilemma
"""

from typing import Literal

from pydantic import Field

import abm


class DilemmaParams(abm.GridParams):
    width: int = 50
    height: int = 50
    temptation: abm.Changeable[float] = Field(1.6, ge=0, description="What a defector gains from a cooperator.")
    order: Literal["random", "sequential", "simultaneous"] = Field("random", description="How players take turns.")


@abm.rule
def imitate(state, row):
    """Of equal scores, the first neighbour's counts, and the player's own last."""
    me, best, best_score = state.agents[row], row, -1.0
    for other in state.players.near(row, 1):
        if state.agents[other].score > best_score:
            best, best_score = other, state.agents[other].score
    me.will_cooperate = me.cooperating if me.score > best_score else state.agents[best].cooperating
    if state.params.order != "simultaneous":
        play(state, row)


@abm.rule
def play(state, row):
    me, cooperators = state.agents[row], 0
    for other in state.players.near(row, 1):
        cooperators += state.agents[other].will_cooperate
    me.cooperating = me.will_cooperate
    me.score += cooperators * (1.0 if me.cooperating else state.params.temptation)


@abm.rule
def play_once_all_have_chosen(state, row):
    if state.params.order == "simultaneous":
        play(state, row)


class Player(abm.GridAgent):
    rule = imitate, play_once_all_have_chosen
    cooperating = abm.per_agent(False, shown=True)
    will_cooperate = abm.per_agent(False)
    score = abm.per_agent(0.0)


class Dilemma(abm.GridModel):
    params_class, default_ticks, torus, diagonal = DilemmaParams, 50, True, True
    players = abm.kind(Player)
    chart = abm.Chart("players", ("cooperating",))

    @property
    def shuffled(self):
        return self.params.order == "random"

    def populate(self):
        cells = (~self.places.closed).nonzero()[0]
        cooperating = self.rng.random(len(cells)) < 0.5
        self.add(Player, len(cells), cells=cells, cooperating=cooperating, will_cooperate=cooperating)
