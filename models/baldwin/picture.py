"""The Baldwin effect's scene: a column for each of some organisms, the fittest first, and a row for each gene."""

from typing import Any

import numpy as np

from abm import NOWHERE, shown_facts, shown_markers
from abm import scene as look
from abm.models.baldwin import rules
from abm.scene import Cells, Details, Markers, Scene, cell_at

SHOWN = 40  # organisms, spread evenly over the ranks of fitness
ALLELES = (
    ("right", look.BLUE, rules.RIGHT),
    ("wrong", look.ORANGE, rules.WRONG),
    ("plastic", look.GREEN, rules.PLASTIC),
)


def scene(model: Any) -> Scene:
    """The top row is for the stars of those that found the target. A subclass's shown flags get the next."""
    shown, genes = _shown(model), model.params.genes
    records, columns = model.state.agents[shown], np.arange(len(shown))
    flags = shown_markers(model, shown, np.stack([columns, np.ones_like(columns)], axis=1), size=0.6)
    alleles = np.full((1 + bool(flags) + genes, max(len(shown), 1)), -1)
    alleles[-genes:, : len(shown)] = model.state.alleles[shown].T
    found = columns[records["found"]]
    stars = Markers(
        "found the target (the larger, the sooner)",
        look.BLACK,
        np.stack([found, np.zeros_like(found)], axis=1),
        "star",
        size=0.25 + 0.4 * records["fitness"][found] / (1 + rules.BONUS),
    )
    cells = [Cells(name, colour, alleles == allele) for name, colour, allele in ALLELES]
    return Scene([*cells, stars, *flags], (alleles.shape[1], alleles.shape[0]))


def pick(model: Any, point: np.ndarray) -> int | None:
    shown = _shown(model)
    column = cell_at(point * (1, 0), len(shown), 1)
    return None if column is None else int(shown[column])


def details(model: Any, organism: int) -> Details:
    title = f"Organism {organism + 1}"
    if model.state.place[organism] == NOWHERE:
        return Details(title, None)
    counts = {f"{name} alleles": int((model.state.alleles[organism] == allele).sum()) for name, _, allele in ALLELES}
    column = np.searchsorted(_ranks(model.population), np.argmax(_ranked(model) == organism))  # its own, or the next
    return Details(title, np.array([column, 0]), counts | shown_facts(model, organism))


def _shown(model: Any) -> np.ndarray:
    return _ranked(model)[_ranks(model.population)]


def _ranked(model: Any) -> np.ndarray:
    living = model.living_rows
    return living[np.argsort(-model.state.agents["fitness"][living], kind="stable")]


def _ranks(living: int) -> np.ndarray:
    return np.linspace(0, living - 1, min(SHOWN, living)).astype(int)
