"""Conway's Game of Life (1970), with the defaults of Mesa's example. Try: abm view examples/life.py:Life"""

from pydantic import Field

import abm


class LifeParams(abm.GridParams):
    width: int = 50
    height: int = 50
    density: float = Field(0.2, ge=0, le=1, description="A cell's chance of being alive at first.")


@abm.rule
def count_neighbours(state, cell):
    living = 0
    for other in state.neighbours.row(cell):
        living += state.alive[other]
    state.living_around[cell] = living


@abm.rule
def live_or_die(state, cell):
    living = state.living_around[cell]
    state.alive[cell] = living == 3 or (living == 2 and state.alive[cell])


class Life(abm.GridModel):
    params_class, default_ticks = LifeParams, 100
    torus, diagonal = True, True
    cell_rule = count_neighbours, live_or_die  # all cells count before any changes
    alive = abm.per_cell(False, shown=True)
    living_around = abm.per_cell(0)

    def populate(self):
        self.state.alive[:] = (self.rng.random(len(self.places)) < self.params.density) & ~self.places.closed
