"""A colony's ant, as a Mesa agent."""

from abm.models.ants import agents
from abm.models.colonies import rules


class Ant(agents.Ant):
    """It walks as in `ants`, by its own colony's automata, and carries its share of the colony's trips."""

    @property
    def colony(self) -> int:
        return int(self.model.state.errands.of["colony"][self.row])

    @property
    def load(self) -> float:
        return float(self.model.state.errands.of["load"][self.row])

    def leave(self) -> None:
        self.model.call(rules.drop_route, self.model.state, self.row)
        self.model.measured = None
        super().leave()
