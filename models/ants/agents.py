"""The ant."""

from abm.models.ants import rules
from abm.models.walking.agents import Walker


class Ant(Walker):
    """All ants share one nest, one food, and the automaton in each place."""

    rule = rules.step_ant
    birth_rule = rules.hatch
    ends_rule = rules.nest_and_food
    slot_rule = rules.slot
    cost_rule = rules.link_cost
    choice_rule = rules.ask_automaton
    departure_rule = rules.set_out
    arrival_rule = rules.note_best_route

    @property
    def colony(self) -> int:
        """The number of its colony, of which there is only one."""
        return 0
