"""Players learn to walk into a formation (Kudenko and Kazakov 2002, slides 51 to 56).

Nobody tells them who takes which post, and they do not see each other. Try: abm view examples/formation.py:Formation
"""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field

import abm
from abm.learners import QLearning


class FormationParams(abm.LearningGridParams):
    width: int = 15
    height: int = 14
    players_count: int = Field(7, ge=2, description="How many players there are, and how many posts.")
    round_ticks: int = Field(15, ge=1, description="How long they have to reach their posts.")
    learner: Any = Field("q", description="The learning rule: a name from `abm list`, or file.py:Name for your own.")
    learner_defaults: ClassVar = {QLearning: {"temperature": 0.2, "cooling": 0.9998}}


@abm.rule
def walk(state, row):
    me = state.agents[row]
    if (abm.now(state) - 1) % state.params.round_ticks == 0:  # a round begins
        abm.move(state, row, abm.random_empty_cell(state))
        me.choice = abm.choose(state, row, 0)
    abm.move(state, row, abm.step_toward(state, state.place[row], state.posts[me.choice]))


@abm.rule
def judge(state):
    """At the end of a round, all get the same reward: the share of the posts that are filled."""
    if abm.now(state) % state.params.round_ticks == 0:
        state.filled = 0
        for post in state.posts:
            state.filled += state.players.count(post) > 0
        for row in state.players:
            abm.learn(state, row, 0, state.agents[row].choice, state.filled / len(state.posts))


class Player(abm.GridAgent):
    rule = walk
    choice = abm.per_agent(0)


class Formation(abm.LearningGridModel):
    params_class, default_ticks = FormationParams, 30_000
    diagonal, end_tick = True, judge
    players = abm.kind(Player)
    post = abm.per_cell(False, shown=True)
    filled = abm.per_model(0, shown=True)  # posts, at the end of the last round
    chart = abm.Chart("posts", ("filled",), reference="post")

    @property
    def actions(self):
        return self.params.players_count

    def extra_state(self):
        """The posts' cells, in a wedge."""
        count, width, height = self.params.players_count, self.params.width, self.params.height
        if count > width:
            raise abm.InputError(f"a field {width} cells wide has room for {width} posts", "players_count")
        aside = (np.arange(count) - (count - 1) / 2) / count  # from the middle, as a share of the width
        x, y = (0.5 + aside) * width, (0.25 + abs(aside)) * height
        return {"posts": y.astype(int) * width + x.astype(int)}

    def populate(self):
        if self.places.closed[self.state.posts].any():
            raise abm.InputError("has a wall on one of the posts", "map")
        self.state.post[self.state.posts] = True
        self.add(Player, self.params.players_count)
