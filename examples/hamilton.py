"""Hamilton's rule in the kinship population: altruism spreads if r·b > c.

Usage: python examples/hamilton.py [SHARING [KINSHIP]]

b and c are the offspring gained for each unit of energy received, and lost for each unit given. A plain regression
cannot find them, since the lucky and long-lived give more, get more and breed more. But genes are dealt before any of
that luck: one's own sets how much one gives, and one's parents' how much one gets. So they serve as instruments. This
assumes that the genes act through those two amounts alone, and that a parent's gift is worth as much as any other.
"""

import sys

import numpy as np
import pandas as pd
from scipy import stats

from abm.models import Kinship

RUNS, DAYS = 20, 500
BORN = (30, 200)  # after the founders, while both genes are common, and early enough for the lives to be over


def estimate(lives: pd.DataFrame, gifts: pd.DataFrame) -> dict[str, float]:
    """From one run's tables, which `abm run kinship --lives --gifts --out DIR` also stores."""
    lives = lives.set_index("id")
    gene = lives.altruist.astype(float)
    cohort = lives[lives.born.between(*BORN)]
    given, received = (
        gifts.groupby(role).amount.sum().reindex(cohort.index, fill_value=0) for role in ("giver", "receiver")
    )

    ones, parents = np.ones(len(cohort)), gene[cohort.mother].to_numpy() + gene[cohort.father].to_numpy()
    instruments = np.stack([ones, gene[cohort.index], parents])
    _, c, b = np.linalg.solve(instruments @ np.stack([ones, -given, received]).T, instruments @ cohort.offspring)

    # Every giver has the gene. r is how far its receivers exceed the population in having it too (Grafen's definition).
    gifts = gifts[gifts.giver.isin(cohort.index)]
    common = gene[cohort.index].mean()
    r = (np.average(gene[gifts.receiver], weights=gifts.amount) - common) / (1 - common)

    offspring = cohort.groupby("altruist").offspring.mean()
    return {
        "r, at the altruism gene": r,
        "r, by the family tree": np.average(gifts.true_kinship, weights=gifts.amount),
        "b, offspring per unit received": b,
        "c, offspring per unit given": c,
        "r·b − c": r * b - c,
        "an altruist's extra offspring, predicted": (r * b - c) * given[cohort.altruist].mean(),
        "an altruist's extra offspring, counted": offspring[True] - offspring[False],
    }


def one_run(seed: int, sharing: str = "progressive", kinship: str = "royalty") -> dict[str, float]:
    model = Kinship(sharing=sharing, kinship=kinship, capacity=4000, lives=True, gifts=True, rng=seed)
    model.run(DAYS)
    return estimate(**model.tables())


if __name__ == "__main__":
    # Relatives' lives are not independent, but runs are: the intervals come from the spread between them.
    estimates = pd.DataFrame(one_run(seed, *sys.argv[1:]) for seed in range(RUNS))
    low, high = stats.t.interval(0.95, RUNS - 1, estimates.mean(), estimates.sem())
    print(pd.DataFrame({"estimate": estimates.mean(), "95% from": low, "to": high}).round(4))
