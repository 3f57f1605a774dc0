"""What the sweep runner costs, in wall-clock time and memory. Needs two idle cores."""

import subprocess
import sys
import tempfile
import time

import psutil

ABM = [sys.executable, "-m", "abm"]
LOOP = """
from abm.models import AdHoc
for seed in range({}):
    model = AdHoc(rng=seed)
    model.run({})
    model.metrics()
"""
BATCH_RUN = """
import mesa
from mesa.examples import PdGrid
if __name__ == "__main__":
    options = {{"width": 25, "height": 25}}
    mesa.batch_run(PdGrid, options, rng=list(range({})), max_steps=20, number_processes={}, display_progress=False)
"""


def measure(*commands: list[str]) -> tuple[float, float]:
    """The seconds until all have ended, and the most megabytes that they and their children held together."""
    start, peak = time.perf_counter(), 0
    processes = [psutil.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    while running := psutil.wait_procs(processes, timeout=0.25)[1]:
        try:
            peak = max(peak, sum(each.memory_info().rss for p in running for each in [p, *p.children(recursive=True)]))
        except psutil.NoSuchProcess:
            continue
    assert not any(process.returncode for process in processes)
    return time.perf_counter() - start, peak / 1e6


def sweep(words: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as out:
        return measure([*ABM, "sweep", *words.split(), "--out", out])


def python(script: str) -> list[str]:
    return [sys.executable, "-c", script]


if __name__ == "__main__":
    sweep("adhoc --ticks 1")  # compiles
    print("| comparison | sweep | other | ratio |\n|---|---|---|---|")

    def row(name: str, ours: float, other: float, unit: str = "s") -> None:
        print(f"| {name} | {ours:.1f} {unit} | {other:.1f} {unit} | {ours / other:.2f} |", flush=True)

    loop = python(LOOP.format(1500, 100_000))
    row(
        "1,500 runs of 10 ms, one worker, against a bare loop",
        sweep("adhoc --runs 1500 --ticks 100000 --workers 1")[0],
        measure(loop)[0],
    )
    loop = python(LOOP.format(2500, 100_000))
    ours = sweep("adhoc --runs 5000 --ticks 100000 --workers 2")[0]
    row("5,000 such runs, two workers, against two bare loops", ours, measure(loop, loop)[0])
    for workers in (1, 2):
        ours = sweep(
            f"mesa.examples:PdGrid --width 25 --height 25 --runs {60 * workers} --ticks 20 --workers {workers}"
        )[0]
        row(
            f"`PdGrid`, {workers} at once, against `batch_run`",
            ours,
            measure(python(BATCH_RUN.format(60 * workers, workers)))[0],
        )
    tiny = "mesa.examples:BoltzmannWealth --n 2 --width 2 --height 2 --ticks 1 --workers 2 --runs"
    row("Peak memory of 100,000 runs, against 10,000", sweep(f"{tiny} 100000")[1], sweep(f"{tiny} 10000")[1], "MB")
