"""How unlike the hunters have become: Balch's social entropy."""

from typing import Any

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist
from scipy.special import xlogy

from abm import rule
from abm.learners import highest
from abm.models.hunt.constants import NO_ACTION
from abm.models.hunt.rules import masses


def social_entropy(choices: np.ndarray) -> float:
    """Hierarchic social entropy, in bits, of agents whose action in each situation is `choices[agent, situation]`.

    Two agents are as far apart as the share of situations in which they differ. At each distance from 0 to 1, complete
    linkage groups the agents, and the groups' shares have an entropy. This is its integral over the distance.
    """
    agents = len(choices)
    if agents < 2:
        return 0.0
    merges = linkage(pdist(choices, "hamming"), "complete")
    sizes = np.concatenate([np.ones(agents), merges[:, 3]])
    weight = xlogy(sizes, sizes) / (agents * np.log(2))
    entropy_lost = weight[agents:] - weight[merges[:, :2].astype(int)].sum(axis=1)
    return float(merges[:, 2] @ entropy_lost)  # what a merge loses was there at all shorter distances


@rule
def fill_choices(state: Any, situations: np.ndarray, choices: np.ndarray) -> None:
    """Each hunter's greedy action in each situation. Of tied actions the first counts, unless all are tied."""
    for hunter in range(len(choices)):
        for row in range(len(situations)):
            mass, prefers = masses(state, hunter, situations, row), False
            for action in range(1, len(mass)):
                prefers |= mass[action] != mass[0]
            choices[hunter, row] = highest(mass) if prefers else NO_ACTION
