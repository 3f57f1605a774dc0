"""Do probabilities stay finite and sum to one after 10**9 updates, with rewards of ±1e9, as temperatures fall to zero?

Usage: python benchmarks/billion_updates.py [LEARNER]...      (about half an hour for all)
"""

import sys

import numpy as np

from abm.formats.game_table import GameTable
from abm.models import Bandit, Game
from abm.registry import registered

UPDATES = 10**9
ALONE = GameTable.of([1e9, -1e9, 0], actions=["abc"])  # one player takes half as long


def is_sound(name: str) -> bool:
    kind = registered("learner")[name].load()
    if name in ("cala", "matrices"):  # these run in the bandit alone
        bandit = Bandit(learner=name, noise=1e9, rng=1)
        bandit.run(UPDATES)
        rows = [bandit.probabilities()]
    else:
        learner = {"name": name} | ({"final_temperature": 0} if "final_temperature" in kind.model_fields else {})
        payoffs = [[1e9, -1e9], [-1e9, 0]] if kind().needs() else ALONE
        game = Game(learner=learner, game=payoffs, noise=1e9, rng=1)  # with noise, the updates never die away
        game.run(UPDATES)
        rows = game.probabilities()
    if name == "cala":  # a mean and a deviation
        return bool(np.isfinite(rows).all())
    return all((row >= 0).all() and abs(row.sum() - 1) < 1e-9 for row in rows)


if __name__ == "__main__":
    verdicts = []
    for name in sys.argv[1:] or registered("learner"):
        verdicts.append(is_sound(name))
        print(name, "sound" if verdicts[-1] else "BROKEN", flush=True)
    sys.exit(not all(verdicts))
