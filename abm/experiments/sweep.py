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
from abm.experiments.design import Experiment, model_class_of
from abm.experiments.mesa_adapter import adapted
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
    collect_final: bool | None = None,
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
    if collect_final is not None and "collect_final" in adapted(model_class_of(model)).params_class.model_fields:
        options["collect_final"], collect_final = collect_final, None  # the model's own option keeps its name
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
        collect_final=collect_final or False,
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
        dropped = sorted(path.name for path in folder.iterdir() if path.is_dir() and path.name != "runs")
        shutil.rmtree(folder)
        if dropped:
            warnings.warn(f"To keep the model's tables ({', '.join(dropped)}), give a folder as `out`.", stacklevel=2)
    if tally.errors:
        warnings.warn(
            f"{tally.errors} runs failed; see the column `error`. The first: {tally.first_error}", stacklevel=2
        )
    table.attrs["seed"] = tally.seed
    return table
