"""`abm run`"""

import argparse
import contextlib
import json
import math
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from abm import registry
from abm.cli import model_command
from abm.cli.parser import Parser
from abm.errors import InputError
from abm.experiments import store
from abm.experiments.job import Finished, SeriesSender
from abm.experiments.measure import Measured, Plan, Recording, failure_of, recording_of
from abm.experiments.provenance import Sources, versions
from abm.experiments.reads import Reads, Watcher
from abm.experiments.record import class_of, record_of, settings_of_run
from abm.experiments.signals import regularly
from abm.experiments.writer import Writer

STRETCH_SECONDS = 0.02


def main(words: list[str]) -> None:
    model_class, given = model_command.parse("run", words, _add_options, any_mesa=True)
    with contextlib.redirect_stdout(sys.stderr):  # what a user's own code prints must not spoil the JSON
        with Watcher().watching() as building:
            model = model_command.build(model_class, given)
        ticks = model.default_ticks if given.ticks is None else given.ticks
        every = given.every or max(model_command.spacing(ticks), model.ticks_per_row)
        if given.seconds and given.ticks is None:
            ticks = model_command.NO_END
        recording = recording_of(model, Plan(ticks, every if given.out else None, False, bool(given.collect_final)))
        with model_command.watched(model, ticks) as show_progress:

            def run() -> None:
                _run(recording, given.seconds, show_progress)

            if given.out:
                _run_into(given.out, recording, run, [given.loading, building], timed=bool(given.seconds))
            else:
                run()
                recording.end()
        record = record_of(model)
    print(
        json.dumps(record)
        if given.json
        else _summary(record, settings_of_run(model)) + (f"\n\nSaved in {given.out}" if given.out else "")
    )
    if model.interrupted:
        raise KeyboardInterrupt


def _run(recording: Recording, seconds: float | None, show_progress: Callable[[], None]) -> None:
    """In short stretches, to show progress between them and to stop when the `seconds` are up."""
    deadline, stretch = time.perf_counter() + (seconds or math.inf), 1
    while recording.is_going and (start := time.perf_counter()) < deadline:
        recording.advance(stretch)
        show_progress()
        stretch = max(stretch // 2, 1) if time.perf_counter() - start > STRETCH_SECONDS else stretch * 2


def _run_into(folder: Path, recording: Recording, run: Callable[[], None], seen: list[Reads], timed: bool) -> None:
    """The settings are written first, and the series as it grows, so that whatever ends the run leaves them."""

    def check_folder() -> None:
        if store.stored_experiment(folder):
            raise InputError(f"{folder} is not empty: it holds results already. Choose a new folder.", "out")

    model = recording.model
    check_folder()
    with store.Store(folder) as results:
        check_folder()
        sources = Sources(class_of(model), [dict(model.params)], folder)
        design: dict[str, Any] = {
            "kind": "run",
            "model": registry.name_of("model", class_of(model)),
            "settings": settings_of_run(model),
        }
        design |= {"vary": {}, "cases": {}, "runs": 1, **recording.plan._asdict(), "seed": model.seed}

        def describe() -> dict[str, Any]:
            return design | ({"ticks": model.tick} if timed else {}) | {"versions": versions()} | sources.describe()

        def take(reads: Reads) -> None:
            with contextlib.suppress(InputError):  # one run has no others to differ from
                sources.take(reads)

        for reads in seen:
            take(reads)
        results.describe(describe())
        writer = Writer(results, describe, np.array([model.seed]))

        def store_run(measured: Measured) -> None:
            sender.follow(0, None)
            take(reads)
            with writer.lock:
                design["flags"] = measured.flags
            for name in measured.tables.keys() - {"series"}:
                results.add_table(name, measured.tables.pop(name))
            writer.receive(Finished(np.zeros(1, np.int64), measured, 0, reads))

        with writer.writing(), regularly(sender := SeriesSender(writer.receive)):
            sender.follow(0, recording)
            try:
                with Watcher().watching() as reads:
                    run()
                    measured = recording.finish()
                    files = model.result_files()
            except (Exception, SystemExit) as error:
                store_run(failure_of(error, recording))
                raise
            for name, text in files.items():
                results.add_file(name, text)
            store_run(measured)


def _seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"must be a number above 0, not {text!r}")


def _add_options(parser: Parser) -> None:
    parser.add_argument(
        "--seconds",
        type=_seconds,
        metavar="T",
        help="Stop between ticks after this long, start-up aside. The ticks and seed it reports repeat the run.",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="Store the result and its time series in a new folder.")
    parser.add_argument("--json", action="store_true", help="Print one JSON object in place of the summary.")


def _summary(record: dict[str, Any], first: dict[str, Any]) -> str:
    settings = {name: value for name, value in first.items() if value not in (None, [])}
    width = max(map(len, [*settings, *record["metrics"]]), default=0)
    return "\n".join(
        [
            f"{record['model']}: {record['ticks']:,} ticks, seed {record['seed']}\n\nSettings",
            *(f"  {name:<{width}}  {_setting(value)}" for name, value in settings.items()),
            "\nResults",
            *(f"  {name:<{width}}  {_metric(value)}" for name, value in record["metrics"].items()),
        ]
    )


def _setting(value: Any) -> str:
    if isinstance(value, list):
        items = (json.dumps(item, separators=(",", ":")) if isinstance(item, list) else str(item) for item in value)
        return (" " if isinstance(value[0], str) else ",").join(items)
    return str(value)


def _metric(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "none" if value is None else str(value)
    return f"{value:,}" if isinstance(value, int) else f"{value:,.7g}"
