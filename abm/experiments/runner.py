"""Runs an experiment into a results folder, or resumes it there."""

import contextlib
import signal
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import loky
import numpy as np
from tqdm.auto import tqdm

from abm import registry
from abm.engine.lanes import LANES
from abm.engine.streams import as_seed
from abm.errors import InputError
from abm.experiments import provenance, store
from abm.experiments.design import Design, Experiment, blamed_on
from abm.experiments.dispatch import dispatch
from abm.experiments.job import FEWEST_PACKED, Job, Parcel
from abm.experiments.measure import agent_reporters
from abm.experiments.mesa_adapter import MesaAdapter, leaving_no_trace, names_a_file
from abm.experiments.pools import DaskPool, LocalPool, Pool
from abm.experiments.record import keywords_for, text_of
from abm.experiments.signals import on_interrupt, uninterrupted
from abm.experiments.tables import POSITION, Tables, identified, joined, option_columns
from abm.kit.packed import PackableModel

MOST_ROWS_HELD = 100_000
MOST_PARTS_AT_ONCE = 100


class Tally(NamedTuple):
    seed: int
    kept: int  # from before
    done: int
    errors: int
    first_error: str | None


def run_experiment(experiment: Experiment, folder: Path, workers: int | None = None, scheduler: Any = None) -> Tally:
    if workers is not None and (not isinstance(workers, int) or workers < 1 or scheduler is not None):
        raise InputError("must be 1 or more, and is left out when there is a scheduler", "workers")
    design = Design(experiment)
    job = _job(design)
    code = provenance.Code([job.model, job.settings, job.points])
    files, packs = _try_out(design, job)
    described = {"kind": "sweep", **design.describe(), "seed": experiment.seed, "versions": provenance.versions()}
    described |= {"inputs": provenance.file_hashes(files), "code": code.hashes}

    def check_folder() -> None:
        if old := store.stored_experiment(folder):
            seed = old["seed"] if experiment.seed is None else experiment.seed
            provenance.check_resumable(old, described | {"format": store.FORMAT, "seed": seed}, folder)
            described["seed"] = seed

    check_folder()  # before the lock, which is a file: a refusal leaves the folder untouched
    with store.Store(folder) as results, on_interrupt(signal.default_int_handler):
        check_folder()
        described["seed"] = as_seed(described["seed"])
        results.describe(described)
        writer = _Writer(design, described["seed"], results)
        if len(writer.todo):
            workers = min(workers or loky.cpu_count(), len(writer.todo))
            with contextlib.closing(_pool(job, code, files, workers, scheduler)) as pool:
                writer.fill(pool, packs)
    return Tally(described["seed"], len(design) - len(writer.todo), len(writer.todo), writer.errors, writer.first_error)


def _job(design: Design) -> Job:
    def loaded(options: Mapping[str, Any]) -> dict[str, Any]:
        """A rule named as file.py:name travels as the function itself."""
        ours = not issubclass(design.model_class, MesaAdapter)
        return {k: registry.load(v) if ours and registry.is_reference(v) else v for k, v in options.items()}

    experiment, points = design.experiment, [loaded(point.options) for point in design.points]
    return Job(experiment.model, loaded(design.settings), points, experiment.ticks, experiment.every, experiment.agents)


def _try_out(design: Design, job: Job) -> tuple[list[Path], bool]:
    """Build models without running them, to find bad input and to compile. Returns the files that they read,
    and whether all can run in lanes.

    Points that differ only in real numbers, whose ranges are checked already, count as one. A plain Mesa model cannot
    say that its input is bad, so one build is enough, and what it raises is a failure of that run alone.
    """
    plain_mesa = issubclass(design.model_class, MesaAdapter)
    files: dict[Path, None] = {}
    tried, packs = set(), []
    worth_packing = design.experiment.runs >= FEWEST_PACKED and not job.agents
    for point, own in zip(design.points, job.points, strict=True):
        options = job.settings | own
        files |= dict.fromkeys(Path(value) for value in options.values() if plain_mesa and names_a_file(value))
        kind = () if plain_mesa else tuple((k, text_of(v)) for k, v in point.options.items() if type(v) is not float)
        if kind not in tried:
            tried.add(kind)
            try:
                with leaving_no_trace():
                    model = design.model_class(rng=0, **keywords_for(options))
                    agent_reporters(model, job.agents)
                    packs.append(worth_packing and isinstance(model, PackableModel) and model.can_pack())
                    if packs[-1]:
                        model.replicates(np.zeros(1, np.int64), [min(job.ticks or 1, 1)])
                files |= dict.fromkeys(model.input_files)
            except InputError as error:
                raise blamed_on(point, error) from error
            except Exception:
                continue
    return list(files), bool(packs) and all(packs)


def _pool(job: Job, code: provenance.Code, files: list[Path], workers: int, scheduler: Any) -> Pool:
    if scheduler is not None:
        return DaskPool(Parcel.of(job, code.modules.values(), files), scheduler)
    if workers == 1:
        return Pool(job)
    # Local workers import what can be imported, and read files where they lie.
    return LocalPool(Parcel.of(job, filter(registry.was_run_from_file, code.modules.values()), []), workers)


class _Writer:
    """Gathers results, and writes them every few seconds."""

    def __init__(self, design: Design, seed: int, results: store.Store) -> None:
        self.results, self.points, self.options = results, len(design.points), option_columns(design)
        self.seeds = design.seeds(seed)
        runs, seeds = results.recover()
        planned = self.seeds + ((np.arange(len(design)) // self.points) << 53)  # a seed's spare bits hold its run
        self.todo = np.flatnonzero(~np.isin(planned, seeds + (runs << 53)))
        self.held: list[Tables] = []
        self.errors = 0
        self.first_error: str | None = None

    def fill(self, pool: Pool, packs: bool) -> None:
        if packs and self.points > 1:  # a pack's runs are of one point, so they must share a batch
            run, point = np.divmod(self.todo, self.points)
            self.todo = self.todo[np.argsort(run // LANES * self.points + point, kind="stable")]
        started = written = time.monotonic()
        rows, total = 0, len(self.seeds)
        progress = tqdm(total=total, initial=total - len(self.todo), unit=" runs", smoothing=0.05, disable=None)
        try:
            for finished in dispatch(pool, self.todo, self.seeds, LANES if packs else 1):
                self.held += finished
                progress.update(sum(len(tables["runs"]) for tables in finished))
                rows += sum(len(table) for tables in finished for table in tables.values())
                # Ever less often, so that a long sweep does not leave a file for every second.
                if rows > MOST_ROWS_HELD or time.monotonic() - written > np.clip((written - started) / 50, 0.5, 30):
                    self._write()
                    rows, written = 0, time.monotonic()
        finally:
            progress.close()
            self._write()

    def _write(self) -> None:
        with uninterrupted():
            held, self.held = joined(self.held), []
            if not held:
                return
            positions = {name: table[POSITION].to_numpy() for name, table in held.items()}
            # A part holds an unbroken stretch of runs, so that the parts in order give the rows in order. Scattered
            # runs, such as those of an added value, would make a file each: they go together, and `load` sorts them.
            breaks = np.flatnonzero(np.diff(positions["runs"]) > 1) + 1
            breaks = breaks if len(breaks) < MOST_PARTS_AT_ONCE else breaks[:0]
            for stretch in np.split(positions["runs"], breaks):
                part = {}
                for name, table in held.items():
                    first, end = np.searchsorted(positions[name], [stretch[0], stretch[-1] + 1])
                    if end > first:
                        part[name] = identified(table[first:end], self.options, self.points, self.seeds)
                self.results.add(stretch[0], part)
            errors = held["runs"]["error"].drop_null()
            self.errors += len(errors)
            self.first_error = self.first_error or (errors[0].as_py() if len(errors) else None)
