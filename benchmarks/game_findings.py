"""The share of 10,000 runs that end optimal, with default settings. Prints the table in models/game/README.md.

With --billion, it instead updates each learner 10**9 times, at temperatures near zero and with rewards of ±1e9.
"""

import sys

import numpy as np

from abm.engine.registry import registered
from abm.models import Bandit, Game

GAMES = ("climbing", "climbing-partial", "climbing-stochastic", "penalty")
LEARNERS = ("lri", "q", "jal", "optimistic", "hysteretic", "fmq", "lenient", "esrl")
SEEDS, PLAYS = np.arange(10_000), 15_000


def findings() -> None:
    print(f"| learner | {' | '.join(GAMES)} |\n|{'---|' * (len(GAMES) + 1)}")
    for learner in LEARNERS:
        shares = (Game(learner=learner, game=game).replicates(SEEDS, [PLAYS])[0]["optimal"].mean() for game in GAMES)
        print(f"| `{learner}` | {' | '.join(f'{share:.2%}' for share in shares)} |", flush=True)


def billion(names: list[str]) -> None:
    for name in names or registered("learner"):
        if name in ("cala", "matrices"):
            model = Bandit(learner=name, rng=1)
            model.run(10**9)
            rows = [model.probabilities()]
        else:
            game = [[1e9, -1e9], [-1e9, 0]]
            frozen = (
                {"final_temperature": 0}
                if "final_temperature" in registered("learner")[name].load().model_fields
                else {}
            )
            model = Game(learner={"name": name, **frozen}, game=game, rng=1)
            model.run(10**9)
            rows = model.probabilities()
        sound = all(np.isfinite(row).all() and (name == "cala" or abs(row.sum() - 1) < 1e-9) for row in rows)
        print(name, "sound" if sound else "BROKEN", rows[0], flush=True)


if __name__ == "__main__":
    billion(sys.argv[2:]) if sys.argv[1:2] == ["--billion"] else findings()
