"""Steels's rock collectors (1989): robots that know nothing of each other cooperate through the crumbs that they drop.

Try: abm view examples/rocks.py:Rocks
"""

from pydantic import Field

import abm

MOST_CRUMBS = 10  # in a cell, so that a trail does not long outlast its heap


class RocksParams(abm.GridParams):
    width: int = 41
    height: int = 41
    robots_count: int = Field(20, ge=1, description="How many robots there are.")
    heaps: int = Field(4, ge=1, description="In how many cells the rocks lie.")
    heap_size: int = Field(100, ge=1, description="How many rocks are in each.")
    dropped: abm.Changeable[int] = Field(2, ge=0, description="The crumbs that a laden robot drops in each cell.")


@abm.rule
def collect(state, row):
    """The first behaviour that applies suppresses the rest."""
    me, cell = state.agents[row], state.place[row]
    if me.laden and cell == state.ship:
        me.laden = False
        state.delivered += 1
    elif me.laden:
        state.crumbs[cell] = min(state.crumbs[cell] + state.params.dropped, MOST_CRUMBS)
        abm.move(state, row, abm.step_toward(state, cell, state.ship))
    elif state.rocks[cell]:
        me.laden = True
        state.rocks[cell] -= 1
    else:
        state.crumbs[cell] = max(state.crumbs[cell] - 1, 0)
        abm.move(state, row, abm.best_neighbour(state, cell, promise))


@abm.rule
def promise(state, cell):
    """Rocks are best, and then crumbs, the farther from the ship the better. With neither around, any cell will do."""
    return abm.FAR if state.rocks[cell] else (state.crumbs[cell] > 0) * abm.distance(state, cell, state.ship)


@abm.rule
def stop_when_done(state):
    if state.delivered == state.params.heaps * state.params.heap_size:
        abm.stop(state)


class Robot(abm.GridAgent):
    rule = collect
    laden = abm.per_agent(False, shown=True)


class Rocks(abm.GridModel):
    params_class, default_ticks, end_tick = RocksParams, 20_000, stop_when_done
    robots = abm.kind(Robot)
    crumbs = abm.per_cell(0, shown=True)
    rocks = abm.per_cell(0, shown=True)
    ship = abm.per_model(0)  # its cell, in the middle. Robots find it by its radio signal.
    delivered = abm.per_model(0, shown=True)
    chart = abm.Chart("rocks", ("delivered", "rocks"))

    def populate(self):
        params, floor = self.params, (~self.places.closed).nonzero()[0]
        self.ship = floor[len(floor) // 2]
        for cell in self.rng.choice(floor, params.heaps):
            self.state.rocks[cell] += params.heap_size
        self.add(Robot, params.robots_count, cells=self.ship)
