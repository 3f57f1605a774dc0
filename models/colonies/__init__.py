"""Rival colonies, each with its own objective, crowd each other's routes. With trips, this is road traffic."""

from abm.models.colonies.agents import Ant
from abm.models.colonies.model import Colonies
from abm.models.colonies.params import Colony

__all__ = ["Ant", "Colonies", "Colony"]
