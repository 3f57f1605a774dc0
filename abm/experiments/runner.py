"""Runs an experiment into a results folder, or resumes it there."""

import contextlib
import signal
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import loky
import numpy as np
from tqdm.auto import tqdm

from abm import registry
from abm.engine.lanes import LANES
from abm.engine.streams import as_seed
from abm.errors import InputError
from abm.experiments import store
from abm.experiments.design import Design, Experiment, blamed_on
from abm.experiments.dispatch import dispatch
from abm.experiments.job import Finished, Job, News
from abm.experiments.measure import Measured, recording_of
from abm.experiments.mesa_adapter import MesaAdapter
from abm.experiments.mesa_seeding import leaving_no_trace
from abm.experiments.parcel import Parcel
from abm.experiments.pools import DaskPool, LocalPool, Pool
from abm.experiments.provenance import Sources, versions
from abm.experiments.reads import Reads
from abm.experiments.record import text_of
from abm.experiments.resuming import Replays, design_changes, refuse_any
from abm.experiments.signals import on_interrupt
from abm.experiments.tables import option_columns
from abm.experiments.writer import Writer


@dataclass
class Tally:
    seed: int
    kept: int  # from before
    done: int = 0
    errors: int = 0
    first_error: str | None = None


def run_experiment(
    experiment: Experiment,
    folder: Path,
    workers: int | None = None,
    scheduler: Any = None,
    loading: Reads | None = None,
) -> Tally:
    """`loading` is what was read while the model's file was loaded, if that was watched."""
    if workers is not None and (not isinstance(workers, int) or workers < 1 or scheduler is not None):
        raise InputError("must be 1 or more, and is left out when there is a scheduler", "workers")
    design = Design(experiment)
    job = _job(design)
    defaults = [field.default for field in design.model_class.params_class.model_fields.values()]
    sources = Sources(job.model, [job.settings, job.points, [d for d in defaults if isinstance(d, str | Path)]], folder)
    with job.watcher.watching() as reads:
        packs = _try_out(design, job)
    for seen in filter(None, (loading, reads)):
        sources.take(seen)

    # Nothing is written until all checks are passed, so a refusal leaves the folder untouched.
    old = store.stored_experiment(folder)
    if old and (former := sources.former_texts(old)):
        design.rename_files(former)
    seed = as_seed(old["seed"] if old and experiment.seed is None else experiment.seed)
    described = {"kind": "sweep", **design.describe(), "seed": seed, "versions": versions()}
    if old:
        refuse_any(design_changes(old, described), folder)
    finished = store.count_runs(folder)
    earlier = old if old and finished else {}  # with no result to mix with, the model may be mended
    if earlier:
        refuse_any(sources.changes(earlier, remote=scheduler is not None), folder)
    seeds, replays = design.seeds(seed), Replays(design, earlier.get("replays", {}))

    flags = set(earlier.get("flags", ()))

    def describe() -> dict[str, Any]:
        return described | sources.describe() | {"replays": dict(replays.stored), "flags": sorted(flags)}

    with contextlib.ExitStack() as stack:
        stack.enter_context(on_interrupt(signal.default_int_handler))
        pool = _pool(job, sources, reads, min(workers or loky.cpu_count(), max(len(design) - finished, 1)), scheduler)
        stack.callback(pool.close)
        refuse_any(replays.changes(pool, seeds, sources), folder)

        results = stack.enter_context(store.Store(folder))
        if store.stored_experiment(folder) != old:
            raise InputError(f"another sweep or run has just written to {folder}", "out")
        # A file that is new to the sweep is listed once a run has ended, and so has shown if it is an output.
        results.describe(describe() | {kind: earlier[kind] for kind in ("inputs", "code") if earlier})
        writer = Writer(results, describe, seeds, option_columns(design), len(design.points))
        todo = writer.recover(list(store.levels_of(described)))
        if packs:  # a pack's runs are of one point, so they must share a batch
            run, point = np.divmod(todo, len(design.points))
            todo = todo[np.argsort(run // LANES * len(design.points) + point, kind="stable")]
        tally = Tally(seed, kept=len(design) - len(todo))
        progress = stack.enter_context(
            tqdm(total=len(design), initial=tally.kept, unit=" runs", smoothing=0.05, disable=None)
        )

        def receive(news: News) -> None:
            with writer.lock:
                if isinstance(news, Finished):
                    sources.take(news.reads)
                    replays.consider(news)
                    flags.update(news.outcome.flags if isinstance(news.outcome, Measured) else ())
                    tally.done += len(news.positions)
                    tally.errors += bool(news.error)
                    tally.first_error = tally.first_error or news.error
                    progress.update(len(news.positions))
                writer.receive(news)

        with writer.writing():
            dispatch(pool, todo, seeds, receive, LANES if packs else 1)
    return tally


def _job(design: Design) -> Job:
    def loaded(options: Mapping[str, Any]) -> dict[str, Any]:
        """A rule named as file.py:name travels as the function itself."""
        ours = not issubclass(design.model_class, MesaAdapter)
        return {k: registry.load(v) if ours and registry.is_reference(v) else v for k, v in options.items()}

    experiment, points = design.experiment, [loaded(point.options) for point in design.points]
    return Job(experiment.model, loaded(design.settings), points, experiment.plan)


def _try_out(design: Design, job: Job) -> bool:
    """Build models without running them, to find bad input and to compile. Can all of them run in lanes?

    Points that differ only in real numbers, whose ranges are checked already, count as one. A plain Mesa model cannot
    say that its input is bad, so one build is enough, and what it raises is a failure of that run alone.
    """
    plain_mesa = issubclass(design.model_class, MesaAdapter)
    tried, packs = set(), []
    for index, point in enumerate(design.points):
        kind = () if plain_mesa else tuple((k, text_of(v)) for k, v in point.options.items() if type(v) is not float)
        if kind not in tried:
            tried.add(kind)
            try:
                with leaving_no_trace():
                    packer = job.packer(index, design.experiment.runs)
                    packs.append(packer is not None)
                    if packer:
                        packer.replicates(np.zeros(1, np.int64), [min(job.plan.ticks or 1, 1)])
                    else:
                        recording_of(job.build(index, 0), job.plan)
            except InputError as error:
                raise blamed_on(point, error) from error
            except Exception:
                continue
    return bool(packs) and all(packs)


def _pool(job: Job, sources: Sources, reads: Reads, workers: int, scheduler: Any) -> Pool:
    if scheduler is not None:
        return DaskPool(Parcel.of(job, sources.modules, sources.paths, reads.inputs), scheduler)
    if workers == 1:
        return Pool(job)
    # Local workers import what can be imported, and read files where they lie.
    return LocalPool(Parcel.of(job, filter(registry.was_run_from_file, sources.modules)), workers)
