"""What game, bandit and markov share: worlds with no ground of their own, whose pictures show probabilities."""

from abm.models.portraits.layers import phase_portrait, probability_bars
from abm.models.portraits.path import extend_path, seats

__all__ = ["extend_path", "phase_portrait", "probability_bars", "seats"]
