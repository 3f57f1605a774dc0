"""Ants build a travelling salesman's tour city by city, guided by automata or by pheromone."""

from abm.models.tsp.agents import Ant
from abm.models.tsp.model import Tsp

__all__ = ["Ant", "Tsp"]
