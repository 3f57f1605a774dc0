"""What an individual-day costs beside an agent-step of plain Mesa, and what memory a population takes.

Usage: python benchmarks/kinship_speed.py      (about two minutes; Linux, for the peak memory)
"""

import resource
import time

from speed import median, yardstick

from abm.models import Kinship


def seconds_per_day(model: Kinship, days: int, step: int) -> float:
    """CPU seconds for each individual-day. The population is counted once a step, which is not timed."""
    seconds = lived = 0.0
    for _ in range(days // step):
        lived += step * model.population
        start = time.process_time()
        model.advance(step)
        seconds += time.process_time() - start
    return seconds / lived


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def row(work: str, seconds: float) -> None:
    print(f"| {work} | {seconds * 1e9:.0f} | {1 / (seconds * mesa):.0f} |", flush=True)


if __name__ == "__main__":
    model = Kinship(rng=1)
    for days in (10_000, 90_000):
        model.advance(days)
        print(f"After {model.tick:,} days: {len(model.state.place):,} rows, peak {peak_gigabytes():.3f} GB")

    mesa = yardstick("adhoc_mesa.py")
    print(f"Plain Mesa: {1e9 / mesa:,.0f} ns an agent-step")
    print("\n| work | ns an individual-day | × plain Mesa |\n|---|---|---|")
    for work, options in (("`kinship`", {}), ("`kinship --spatial`", {"spatial": True})):
        row(work, median(lambda seed, options=options: seconds_per_day(Kinship(rng=seed, **options), 4000, 40)))
    for capacity, days in ((10_000, 400), (100_000, 100), (1_000_000, 100)):
        model = Kinship(rng=1, capacity=capacity)
        row(f"`kinship --capacity {capacity}`", seconds_per_day(model, days, 2))
    print(f"\n{model.population:,} alive after {model.tick} days; peak {peak_gigabytes():.2f} GB")
