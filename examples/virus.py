"""A virus on a network (Stonedahl and Wilensky 2008), with the rules and defaults of Mesa's example.

Try: abm view examples/virus.py:Virus --nodes 150
"""

import networkx as nx
from pydantic import Field

import abm


class VirusParams(abm.NetworkParams):
    nodes: int = Field(10, ge=1, description="The size of the random network that is used if none is given.")
    degree: float = Field(3.0, ge=0, description="About how many links each of its nodes has.")
    outbreak: int = Field(1, ge=0, description="How many are infected at first.")
    spread_chance: abm.Changeable[float] = Field(0.4, ge=0, le=1, description="Of infecting a neighbour, in a tick.")
    check_chance: abm.Changeable[float] = Field(0.4, ge=0, le=1, description="Of noticing an infection, in a tick.")
    recovery_chance: abm.Changeable[float] = Field(0.3, ge=0, le=1, description="Of curing one that is noticed.")
    resistance_chance: abm.Changeable[float] = Field(0.5, ge=0, le=1, description="That a cure protects for ever.")


@abm.rule
def infect_and_recover(state, row):
    me, params = state.agents[row], state.params
    if not me.infected:
        return
    for other in state.hosts.near(row, 1):
        it = state.agents[other]
        if it.susceptible and abm.uniform(state.stream) < params.spread_chance:
            it.susceptible, it.infected = False, True
    if abm.uniform(state.stream) < params.check_chance * params.recovery_chance:
        me.resistant = abm.uniform(state.stream) < params.resistance_chance
        me.susceptible, me.infected = not me.resistant, False


class Host(abm.Agent):
    rule = infect_and_recover
    infected = abm.per_agent(False, shown=True)
    susceptible = abm.per_agent(True, shown=True)
    resistant = abm.per_agent(False, shown=True)


class Virus(abm.NetworkModel):
    params_class, default_ticks = VirusParams, 100
    hosts = abm.kind(Host)
    chart = abm.Chart("hosts", ("infected", "susceptible", "resistant"))

    def make_network(self):
        return nx.fast_gnp_random_graph(self.params.nodes, self.params.degree / self.params.nodes, seed=self.rng)

    def populate(self):
        count = len(self.places)
        infected = self.rng.permutation(count) < self.params.outbreak
        self.add(Host, count, cells=range(count), infected=infected, susceptible=~infected)
