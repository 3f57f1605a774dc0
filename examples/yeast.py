"""A model with no space: cells in a flask that bud, and die sooner in a crowd."""

import abm


class YeastParams(abm.Params):
    founders: int = 10
    budding: abm.Changeable[float] = 0.2
    crowding: abm.Changeable[float] = 0.0002


@abm.rule
def count_crowd(state):
    state.crowd = state.population.total()


@abm.rule
def bud_or_die(state, row):
    if abm.uniform(state.stream) < state.params.budding:
        state.agents[abm.spawn(state, row)].generation += 1
    if abm.uniform(state.stream) < state.params.crowding * state.crowd:
        abm.die(state, row)


class YeastCell(abm.Agent):
    rule = bud_or_die
    generation = abm.per_agent(0)


class Yeast(abm.Model):
    params_class = YeastParams
    agent_class = YeastCell
    begin_tick = count_crowd
    crowd = abm.per_model(0)
    metric_names = ("population", "extinct")
    default_ticks = 200

    def populate(self):
        self.add(YeastCell, self.params.founders)


if __name__ == "__main__":
    model = Yeast(rng=1)
    model.run()
    print(model.population, "cells, up to generation", max(model.agents.get("generation")))
