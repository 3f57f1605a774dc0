"""How often the ad hoc network ends up linked. Prints the table in models/adhoc/README.md."""

import statistics
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

from abm.models import AdHoc

SEEDS = range(200)
CASES: list[dict[str, Any]] = [{}, {"slip": 0.05}, *({"learner": name} for name in ("lrep", "lrp", "q", "random"))]


def link_rate(options: dict[str, Any], seed: int) -> float:
    model = AdHoc(rng=seed, **options)
    model.run()
    return model.link_rate


if __name__ == "__main__":
    print("| options | runs with `link_rate` above 0.95 | median `link_rate` |\n|---|---|---|")
    with ProcessPoolExecutor() as pool:
        for options in CASES:
            rates = list(pool.map(partial(link_rate, options), SEEDS))
            name = " ".join(f"`--{option} {value}`" for option, value in options.items()) or "defaults"
            print(f"| {name} | {sum(rate > 0.95 for rate in rates)} of {len(rates)} | {statistics.median(rates):.3f} |")
