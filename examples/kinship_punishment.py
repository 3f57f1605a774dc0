"""A gene for punishing the selfish, at a cost. Try: abm view examples/kinship_punishment.py:Punishing"""

import abm
from abm.models import kinship


class PunishingParams(kinship.Kinship.params_class):
    fine: abm.Changeable[float] = 2.0  # the energy that a selfish neighbour loses
    cost: abm.Changeable[float] = 0.2  # and that its punisher does


@abm.rule
def live_and_punish(state, row):
    me = state.agents[row]
    if me.punisher:
        other = kinship.meeting.find_neighbour(state, row)
        if other != row and not state.agents[other].altruist:
            state.agents[other].energy -= state.params.fine
            me.energy -= state.params.cost
    kinship.rules.live_a_day(state, row)


class Enforcer(kinship.Individual):
    rule = live_and_punish
    punisher = abm.gene(False, True, mutation="altruism_mutation", shown=True)


class Punishing(kinship.Kinship):
    params_class = PunishingParams
    agent_class = Enforcer
