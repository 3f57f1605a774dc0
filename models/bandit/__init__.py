"""One automaton learns which of its actions a random environment penalises least."""

from abm.models.bandit.agents import Automaton
from abm.models.bandit.model import Bandit

__all__ = ["Automaton", "Bandit"]
