"""A colony's ant."""

import numpy as np

import abm
from abm.models.colonies import rules
from abm.models.walking.agents import Walker, action_type, count_places


class Ant(Walker):
    """It walks as in `ants`, by its own colony's automata, and carries its share of the colony's trips."""

    rule = rules.step_ant
    birth_rule = rules.refuse_birth
    death_rule = rules.drop_route
    ends_rule = rules.nest_and_food
    slot_rule = rules.slot
    cost_rule = rules.weighted_cost
    choice_rule = rules.ask_automaton
    departure_rule = rules.set_out
    arrival_rule = rules.move_load

    colony = abm.per_agent(np.uint32(0))  # from 0, in the order in which the colonies were given
    nest = abm.per_agent(np.uint32(0))
    food = abm.per_agent(np.uint32(0))
    front = abm.per_agent(np.uint32(0))  # shared by the ants of this nest and food
    load = abm.per_agent(0.0)  # the trips that it carries
    hops = abm.per_agent(0)  # of the route that carries them; 0 while there is none
    loaded_route = abm.per_agent_array(0, count_places, dtype=action_type)  # [hop]: the actions of that route
    dice = abm.per_agent((np.uint64(0),) * 4)  # a random stream of its own, for the automata's choices
    habit = abm.per_agent((np.uint64(0),) * 4)  # that stream as it was at the start of this trip
