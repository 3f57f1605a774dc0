"""`abm.sweep`"""

import shutil
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from abm.errors import InputError
from abm.experiments import store
from abm.experiments.design import Experiment
from abm.experiments.runner import run_experiment


def sweep(
    model: type | str,
    *,
    vary: Mapping[str, Iterable[Any]] | None = None,
    cases: Mapping[Any, Mapping[str, Any]] | pd.DataFrame | None = None,
    settings: Mapping[str, Any] | None = None,
    runs: int | list[int] = 1,
    ticks: int | None = None,
    seed: int | None = None,
    every: int | list[int] | None = None,
    agents: bool | list[str] = False,
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    **options: Any,
) -> pd.DataFrame:
    """Run any Mesa model `runs` times for each case and each combination in `vary`, and return a row per run.

    The model's fixed options are further keywords, or go in `settings`. With `out`, results are stored as they come,
    and the same call resumes. docs/experiments.md has the rest.
    """
    if out is None and (every or agents):
        raise InputError("time series and agent variables need a folder to be stored in", "out")
    lists: Any = vary or {}
    labelled: Any = {} if cases is None else cases
    experiment = Experiment(
        model=model,
        settings={**(settings or {}), **options},
        vary=lists,
        cases=labelled,
        runs=len(runs) if isinstance(runs, list) else runs,
        seeds=runs if isinstance(runs, list) else None,
        ticks=ticks,
        seed=seed,
        every=every,
        agents=agents,
    )
    folder = Path(tempfile.mkdtemp(prefix="abm-sweep-") if out is None else out)
    try:
        tally = run_experiment(experiment, folder, workers, scheduler)
        table = store.load_table(folder, "runs")
    except BaseException as error:
        if (folder / "runs").exists() and out is None:
            error.add_note(f"The finished runs are kept. To go on, add out={str(folder)!r}.")
        elif out is None:
            shutil.rmtree(folder)
        raise
    if out is None:
        shutil.rmtree(folder)
    if tally.errors:
        warnings.warn(
            f"{tally.errors} runs failed; see the column `error`. The first: {tally.first_error}", stacklevel=2
        )
    table.attrs["seed"] = tally.seed
    return table
