"""`abm sweep game` on one core, beside the same in hand-tuned JAX. Start-up, seeding and storing all count."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

RUNS, PLAYS = 3_000_000, 1000


def sweep_seconds(learner: str, runs: int) -> float:
    """CPU seconds of the whole command."""
    with tempfile.TemporaryDirectory() as out:
        words = (
            f"sweep game --game climbing --learner {learner} --ticks {PLAYS} --runs {runs} --workers 1 --out".split()
        )
        before = sum(psutil.Process().cpu_times()[2:4])
        subprocess.run([sys.executable, "-m", "abm", *words, out], check=True, stdout=subprocess.DEVNULL)
        return sum(psutil.Process().cpu_times()[2:4]) - before


if __name__ == "__main__":
    jax = json.loads(subprocess.check_output([sys.executable, Path(__file__).with_name("yardsticks") / "games_jax.py"]))
    print("| learner | million agent-steps/s | JAX | ratio |\n|---|---|---|---|")
    for learner in ("lri", "q"):
        sweep_seconds(learner, 1)  # compiles
        ours = 2 * RUNS * PLAYS / sweep_seconds(learner, RUNS)
        print(f"| `{learner}` | {ours / 1e6:.0f} | {jax[learner] / 1e6:.0f} | {ours / jax[learner]:.2f} |", flush=True)
