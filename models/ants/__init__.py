"""Ants find the shortest way from nest to food, with a learning automaton in every place instead of pheromone."""

from abm.models.ants.agents import Ant
from abm.models.ants.model import Ants

__all__ = ["Ant", "Ants"]
