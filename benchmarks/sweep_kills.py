"""Kills a sweep with SIGKILL twenty times at random moments, and compares what it ends with to an unbroken one."""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil

KILLS = 20
SWEEP = (
    "sweep adhoc --vary slip=0,0.05 --vary learner=lri,q --runs 800 --ticks 200000 --every 20000 --seed 1 --workers 2"
)


def sweep(out: Path) -> psutil.Popen:
    return psutil.Popen([sys.executable, "-m", "abm", *SWEEP.split(), "--out", out], stderr=subprocess.DEVNULL)


def outlives(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def main() -> int:
    draw, workers = random.Random(1), []
    with tempfile.TemporaryDirectory() as scratch:
        broken, whole = Path(scratch, "broken"), Path(scratch, "whole")
        for kill in range(KILLS):
            parts, process = len(list(broken.glob("*/*"))), sweep(broken)
            # One blow in four falls during start-up, and the rest once files are being written.
            while kill % 4 and len(list(broken.glob("*/*"))) <= parts and process.poll() is None:
                time.sleep(0.002)
            time.sleep(draw.uniform(0, 3) if kill % 4 == 0 else draw.uniform(0, 0.8) * (kill % 4 > 1))
            if process.poll() is not None:
                sys.exit("the sweep ended before it could be killed: make it longer")
            workers += process.children(recursive=True)
            process.kill()
            process.wait()
        done = len(pd.read_parquet(broken / "runs"))
        statuses = [sweep(broken).wait(), sweep(whole).wait()]
        same = all(pd.read_parquet(broken / name).equals(pd.read_parquet(whole / name)) for name in ("runs", "series"))
    survivors = sum(map(outlives, workers))
    print(f"{done} runs were done by the last kill. Identical: {same}. {survivors} of {len(workers)} children live on.")
    return 0 if same and not survivors and statuses == [0, 0] else 1


if __name__ == "__main__":
    sys.exit(main())
