"""An objective of your own: ants that shun the trails of the first colony, and mind no other traffic."""

import abm
from abm.models import colonies


@abm.rule
def shun_the_first_colony(state, row, link):
    rivals = state.colony_flow[0, link] if state.agents[row].colony > 0 else 0.0
    return colonies.rules.weighted_cost(state, row, link) + rivals


class AloofAnt(colonies.Ant):
    cost_rule = shun_the_first_colony


if __name__ == "__main__":
    alike = [colonies.Colony(name=name, objective={"length": 1}) for name in ("first", "aloof")]
    model = colonies.Colonies(colonies=alike, agent_class=AloofAnt, rng=1)
    model.run()
    print("cells that both routes pass:", set(model.policy_path("first")) & set(model.policy_path("aloof")))
