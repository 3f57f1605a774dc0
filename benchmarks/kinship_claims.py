"""The tutorial's claims about kinship, over many seeds. Prints the tables in models/kinship/README.md.

Usage: python benchmarks/kinship_claims.py [cells] [starts] [space] [constants]      (by default all: about 12 minutes)
"""

import sys

import numpy as np
import pandas as pd

from abm.models import Kinship
from abm.models.kinship.choice import BUILT_IN

SEEDS = range(1000, 1020)  # the defaults were calibrated on seeds 100 to 109
CLOSEST_CALLS = [("poll", "royalty"), ("progressive", "unknown"), ("poll", "prediction")]
NOT_ECOLOGY = ("altruists", "density", "move_chance")  # these are varied in tables of their own


def runs(seeds: range = SEEDS, days: int = 4000, **options: object) -> pd.DataFrame:
    def final_metrics(seed: int) -> dict:
        model = Kinship(rng=seed, **options)
        model.run(days)
        return model.metrics()

    return pd.DataFrame(map(final_metrics, seeds), dtype=float)


def share(results: pd.DataFrame, detail: bool = True) -> str:
    """The mean altruist share of the runs that survive; in detail, with its standard error and the population."""
    alive = results[results.extinct == 0]
    if alive.empty:
        return "died out"
    spread = f" ± {alive.altruist_share.sem():.2f} ({alive.population.mean():,.0f})" if detail else ""
    lost = f", {len(results) - len(alive)} died out" if len(alive) < len(results) else ""
    return f"{alive.altruist_share.mean():.2f}{spread}{lost}"


def row(*entries: object) -> None:
    print("|", " | ".join(map(str, entries)), "|", flush=True)


def head(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def cells(**options: object) -> None:
    head("", *BUILT_IN["kinship"])
    for sharing in BUILT_IN["sharing"]:
        row(sharing, *(share(runs(sharing=sharing, kinship=kinship, **options)) for kinship in BUILT_IN["kinship"]))
    print("\nNeutral:", share(runs(neutral=True, **options)))


def starts() -> None:
    shares = (0, 0.25, 0.5, 0.75, 1)
    head("initial share", *map(str, shares))
    row("after 8,000 days", *(share(runs(days=8000, altruists=start)) for start in shares))


def space() -> None:
    cells(spatial=True)
    head("on the grid", "living in the mother's cell or next to it", *(f"{s}, {k}" for s, k in CLOSEST_CALLS))
    for change in ({}, {"move_chance": 0.2}, {"move_chance": 1}, {"density": 2}, {"density": 16}):
        found = [share(runs(SEEDS[:5], sharing=s, kinship=k, spatial=True, **change), False) for s, k in CLOSEST_CALLS]
        row(change or "defaults", f"{np.mean([near_mother(seed, **change) for seed in SEEDS[:5]]):.0%}", *found)


def near_mother(seed: int, **options: object) -> float:
    """Of those whose mother is alive."""
    model = Kinship(rng=seed, spatial=True, **options)
    model.run(500)
    home = {agent.unique_id: model.places.xy(agent.place) for agent in model.agents}
    return np.mean([abs(home[a.unique_id] - home[a.mother]).max() <= 1 for a in model.agents if a.mother in home])


def constants() -> None:
    """Each constant halved and doubled, in the three cells that lie closest to their thresholds."""

    def closest_calls(**change: object) -> str:
        return " / ".join(share(runs(SEEDS[:5], sharing=s, kinship=k, **change), False) for s, k in CLOSEST_CALLS)

    print("\nDefaults:", closest_calls())
    head("constant", "default", "halved", "doubled (a chance, at most to 1)")
    for name, field in Kinship.params_class.model_fields.items():
        if field.annotation in (int, float) and name not in NOT_ECOLOGY:
            most = next(limit.le for limit in field.metadata if hasattr(limit, "le"))
            changed = (field.annotation(min(field.default * factor, most)) for factor in (0.5, 2))
            row(f"`{name}`", f"{field.default:g}", *(closest_calls(**{name: value}) for value in changed))


if __name__ == "__main__":
    TABLES = {"cells": cells, "starts": starts, "space": space, "constants": constants}
    for table in sys.argv[1:] or TABLES:
        TABLES[table]()
