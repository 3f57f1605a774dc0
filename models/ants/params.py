"""The parameters of the ant colony."""

from abm.models.walking.params import WalkingParams


class AntsParams(WalkingParams):
    """They are all in walking/params.py, since `colonies` has them too."""
