"""Reynolds's boids (1987): birds that heed only those nearby form flocks.

Try: abm view examples/flocking.py:Flocking
"""

import math

from pydantic import Field

import abm

COHESION, SEPARATION, ALIGNMENT = 0.03, 0.015, 0.05


class FlockingParams(abm.ContinuousParams):
    birds_count: int = Field(200, ge=0, description="How many birds there are.")
    vision: abm.Changeable[float] = Field(5.0, ge=0, description="How far a bird sees.")


@abm.rule
def fly(state, row):
    me, seen, steer_x, steer_y = state.agents[row], 0, 0.0, 0.0
    for other, dx, dy in state.birds.offsets(row, state.params.vision):
        pull, it = COHESION - SEPARATION * (dx * dx + dy * dy < 1), state.agents[other]
        steer_x += pull * dx + ALIGNMENT * it.dx
        steer_y += pull * dy + ALIGNMENT * it.dy
        seen += 1
    dx, dy = me.dx + steer_x / max(seen, 1), me.dy + steer_y / max(seen, 1)
    speed = math.sqrt(dx * dx + dy * dy)
    me.dx, me.dy, me.seen = dx / speed, dy / speed, seen
    abm.forward(state, row, 1.0)


class Bird(abm.ContinuousAgent):
    rule = fly
    seen = abm.per_agent(0, shown=True)


class Flocking(abm.ContinuousModel):
    params_class, default_ticks = FlockingParams, 100
    torus, births_per_agent = True, 0
    birds = abm.kind(Bird)
    chart = abm.Chart("birds in sight", ("mean_seen",))

    def populate(self):
        self.add(Bird, self.params.birds_count)
