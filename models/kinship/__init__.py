"""Altruism toward relatives evolves in a population that hunts, mates, helps and dies."""

from abm.models.kinship.agents import Individual
from abm.models.kinship.model import Kinship

__all__ = ["Individual", "Kinship"]
