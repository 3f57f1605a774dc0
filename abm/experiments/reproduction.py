"""Finds the experiments in each model's claims.py, and runs them on all cores."""

import contextlib
import importlib
import importlib.util
import io
import os
import signal
import sys
import time
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from dataclasses import dataclass, field
from pathlib import Path

import loky
from tqdm.auto import tqdm

from abm import registry
from abm.errors import InputError, suggest
from abm.experiments.claims import SEED, Claim, Plot, Trial
from abm.experiments.pools import become_worker
from abm.experiments.signals import on_interrupt


@dataclass
class Section:
    """An experiment, and what came of it."""

    model: str
    name: str  # as MODEL.FUNCTION
    trial: Trial
    claims: list[Claim] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)
    seconds: float = 0  # of processor time
    not_run: str = "The command was interrupted."
    failed: bool = False


def find(names: Sequence[str] = ()) -> list[Section]:
    """The experiments with these names or of these models, or else all."""
    models, wanted = sorted(registry.registered("model")), [name.lower().replace("-", "_") for name in names]
    known = {model: model.replace("-", "_") for model in models}
    asked = [model for model in models if known[model] in {name.partition(".")[0] for name in wanted}]
    sections = [section for model in asked or models for section in _sections_of(model)]
    chosen = set()
    for given, name in zip(names, wanted, strict=True):
        matches = {s.name for s in sections if name in (known[s.model], s.name.lower().replace("-", "_"))}
        if not matches and name in known.values():
            raise InputError(f"the model {given} has no claims.py with an experiment in it")
        if not matches:
            hint = suggest(given, [*models, *(section.name for section in sections)])
            raise InputError(f"there is no model or experiment {given!r}. {hint}")
        chosen |= matches
    return [section for section in sections if section.name in chosen or not names]


def _sections_of(model: str) -> list[Section]:
    package = sys.modules[registry.registered("model")[model].load().__module__].__package__
    if not package or not importlib.util.find_spec(f"{package}.claims"):
        return []
    contents = vars(importlib.import_module(f"{package}.claims"))
    return [Section(model, f"{model}.{name}", trial) for name, trial in contents.items() if isinstance(trial, Trial)]


def perform(sections: list[Section], data: Path | None = None, seed: int = 0, workers: int | None = None) -> None:
    """Fills in each section as it finishes, so that an interrupt keeps those."""
    files = {file.name.lower(): file for file in sorted(data.rglob("*"), reverse=True)} if data else {}
    ready = []
    for section in sorted(sections, key=lambda section: -section.trial.seconds):
        if missing := ", ".join(name for name in section.trial.needs if name.lower() not in files):
            advice = "The folder given as --data lacks that." if data else "Give the folder that holds it as --data."
            section.not_run = f"It needs outside data: {missing}. {advice}"
        else:
            ready.append(section)
    pool = loky.ProcessPoolExecutor(
        max(min(workers or loky.cpu_count(), len(ready)), 1), initializer=become_worker, initargs=(os.getpid(),)
    )
    progress = tqdm(total=sum(s.trial.seconds for s in ready), bar_format="{l_bar}{bar}| {elapsed}", disable=None)
    try:
        with on_interrupt(signal.SIG_IGN):  # the workers start here, and so ignore Ctrl-C even during their imports
            under_way = {
                pool.submit(_findings, s.trial, [files[name.lower()] for name in s.trial.needs], seed): s for s in ready
            }
        with on_interrupt(signal.default_int_handler):
            while under_way:
                for future in wait(under_way, timeout=0.5, return_when=FIRST_COMPLETED).done:
                    section = under_way.pop(future)
                    if error := future.exception():
                        section.not_run, section.failed = f"It failed: {type(error).__name__}: {error}", True
                    else:
                        section.claims, section.plots, section.seconds = future.result()
                        section.not_run = ""
                    progress.update(section.trial.seconds)
                progress.set_description_str(f"{len(ready) - len(under_way)} of {len(ready)} experiments")
    finally:
        progress.close()
        pool.shutdown(kill_workers=True)


def _findings(trial: Trial, files: list[Path], seed: int) -> tuple[list[Claim], list[Plot], float]:
    SEED.set(seed)
    with contextlib.redirect_stderr(io.StringIO()) as said:  # which is no terminal, so sweeps draw no progress bars
        started, found = time.process_time(), list(trial.perform(*files))
    sys.stderr.write(said.getvalue())
    claims, plots = [f for f in found if isinstance(f, Claim)], [f for f in found if isinstance(f, Plot)]
    return claims, plots, time.process_time() - started
