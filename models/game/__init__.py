"""Learners play a repeated game, each seeing only its own reward: do they find an equilibrium, and which?"""

from abm.models.game.agents import Player
from abm.models.game.model import Game

__all__ = ["Game", "Player"]
