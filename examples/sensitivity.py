"""From a SALib sample to Sobol indices: what decides how well an ad hoc network stays linked? Needs SALib."""

import pandas as pd
from SALib.analyze import sobol
from SALib.sample.sobol import sample

import abm

PROBLEM = {"num_vars": 2, "names": ["slip", "learner.rate"], "bounds": [[0, 0.4], [0.02, 0.1]]}


def sobol_indices(samples: int = 256, workers: int | None = None) -> pd.Series:
    """Each option's total effect, as a share of the link rate's variance."""
    cases = pd.DataFrame(sample(PROBLEM, samples, calc_second_order=False, seed=1), columns=PROBLEM["names"])
    runs = abm.sweep("adhoc", cases=cases, nodes=2, width=4, height=4, runs=3, ticks=50_000, seed=1, workers=workers)
    means = runs.groupby("case", sort=False)["link_rate"].mean()  # the rows come in the order of the cases
    indices = sobol.analyze(PROBLEM, means.to_numpy(), calc_second_order=False, seed=1)
    return pd.Series(indices["ST"], PROBLEM["names"])


if __name__ == "__main__":
    print(sobol_indices().round(2))
