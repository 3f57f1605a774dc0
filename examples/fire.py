"""A forest fire (after Wilensky 1997): it crosses the forest only if more than about 59% of the cells hold a tree.

Try: abm view examples/fire.py:Fire
"""

from pydantic import Field

import abm


class FireParams(abm.GridParams):
    width: int = 100
    height: int = 100
    density: float = Field(0.6, ge=0, le=1, description="A cell's chance of holding a tree.")


@abm.rule
def throw_sparks(state, cell):
    if state.burning[cell]:
        for other in state.neighbours.row(cell):
            state.sparked[other] = True


@abm.rule
def burn(state, cell):
    state.burnt[cell] |= state.burning[cell]
    state.burning[cell] = state.trees[cell] & state.sparked[cell]
    state.trees[cell] &= not state.burning[cell]


@abm.rule
def stop_when_out(state):
    if not state.burning.any():
        abm.stop(state)


class Fire(abm.GridModel):
    params_class = FireParams
    cell_rule, end_tick = (throw_sparks, burn), stop_when_out
    burning = abm.per_cell(False, shown=True)
    burnt = abm.per_cell(False, shown=True)
    trees = abm.per_cell(False, shown=True)
    sparked = abm.per_cell(False)

    def populate(self):
        state, left_edge = self.state, slice(0, None, self.params.width)
        state.trees[:] = (self.rng.random(len(self.places)) < self.params.density) & ~self.places.closed
        state.burning[left_edge] = state.trees[left_edge]
        state.trees[left_edge] = False
