"""How much speed a subclass with a rule of its own keeps: python benchmarks/extending.py

Each example runs beside the model that it extends, on the same work, and the least of many times counts.
"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from abm import registry
from abm.models import AdHoc, Colonies, Kinship
from abm.models.colonies import Colony

EXAMPLES = Path(__file__).parent.parent / "examples"
REPEATS = 25
ALIKE = {"colonies": [Colony(name=name, objective={"length": 1}) for name in ("first", "aloof")]}


def example(name: str) -> type:
    return registry.load(str(EXAMPLES / name))


def cases() -> dict[str, tuple]:
    """The ticks, and the two models. The batteries outlast the run, and with no fine the populations stay alike."""
    punishing = partial(example("kinship_punishment.py:Punishing"), fine=0, cost=0)
    aloof = partial(Colonies, agent_class=example("aloof_colony.py:AloofAnt"), **ALIKE)
    return {
        "a battery": (100_000, example("adhoc_battery.py:TiringAdHoc"), AdHoc),
        "a gene for punishment": (300, punishing, Kinship),
        "a third objective": (20_000, aloof, partial(Colonies, **ALIKE)),
    }


def seconds_for_a_turn(model_class: Callable, ticks: int) -> float:
    model, turns, seconds = model_class(rng=1), 0, 0.0
    for _ in range(10):
        turns, start = turns + model.population * ticks // 10, time.process_time()
        model.fast_forward(ticks // 10)
        seconds += time.process_time() - start
    return seconds / turns


def main() -> None:
    print("| example | ns a turn | built in | share of its speed |\n|---|---|---|---|")
    for name, (ticks, *pair) in cases().items():
        times = [[seconds_for_a_turn(each, ticks) for each in pair] for _ in range(REPEATS)]
        extended, plain = map(min, zip(*times, strict=True))
        print(f"| {name} | {1e9 * extended:.1f} | {1e9 * plain:.1f} | {plain / extended:.0%} |")


if __name__ == "__main__":
    main()
