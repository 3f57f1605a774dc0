"""The Baldwin effect's scene: a column for each of some organisms, the fittest first, and a row for each gene."""

from typing import Any

import numpy as np

from abm import scene as look
from abm.models.baldwin import rules
from abm.scene import Cells, Markers, Scene

SHOWN = 40  # organisms, spread evenly over the ranks of fitness
ALLELES = (
    ("right", look.BLUE, rules.RIGHT),
    ("wrong", look.ORANGE, rules.WRONG),
    ("plastic", look.GREEN, rules.PLASTIC),
)


def scene(model: Any) -> Scene:
    state, living = model.state, model.living
    ranked = living[np.argsort(-state.fitness[living], kind="stable")]
    shown = ranked[np.linspace(0, len(ranked) - 1, min(SHOWN, len(ranked))).astype(int)]
    alleles = np.full((1 + model.params.genes, max(len(shown), 1)), -1)  # the top row is for the stars
    alleles[1:, : len(shown)] = state.genome[shown].T
    fitness = state.fitness[shown]
    found = np.flatnonzero(state.found[shown])
    stars = Markers(
        "found the target (the larger, the sooner)",
        look.BLACK,
        np.stack([found, np.zeros_like(found)], axis=1),
        "star",
        size=0.25 + 0.4 * fitness[found] / (1 + rules.BONUS),
    )
    cells = [Cells(name, colour, alleles == allele) for name, colour, allele in ALLELES]
    return Scene([*cells, stars], (alleles.shape[1], alleles.shape[0]))
