"""Learners in a plain Mesa model: commuters pick one of two roads, and learn to share them."""

import mesa

from abm.learners import Automata, RewardInaction

CAPACITY = (60, 40)


class Commuter(mesa.Agent):
    def __init__(self, model: mesa.Model) -> None:
        super().__init__(model)
        self.automaton = Automata(RewardInaction(rate=0.2), actions=2, rng=model.rng)
        self.road = 0

    def drive(self) -> None:
        self.road = self.automaton.choose()
        self.model.cars[self.road] += 1

    def learn(self) -> None:
        flowed = self.model.cars[self.road] <= CAPACITY[self.road]
        self.automaton.learn(0, self.road, reward=float(flowed))


class Roads(mesa.Model):
    def __init__(self, rng: int | None = None) -> None:
        super().__init__(rng=rng)
        self.cars = [0, 0]
        Commuter.create_agents(self, sum(CAPACITY))

    def step(self) -> None:
        self.cars = [0, 0]
        self.agents.do("drive")
        self.agents.do("learn")


if __name__ == "__main__":
    model = Roads(rng=1)
    model.run_for(500)
    print("cars on each road:", model.cars)
