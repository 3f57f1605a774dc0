"""`abm run`"""

import argparse
import contextlib
import json
import math
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from abm.cli import model_command
from abm.cli.parser import Parser
from abm.errors import InputError
from abm.experiments import provenance, store
from abm.experiments.measure import measure
from abm.experiments.record import record_of
from abm.experiments.tables import identified, tables_of

STRETCH_SECONDS = 0.02


def main(words: list[str]) -> None:
    model_class, given = model_command.parse("run", words, _add_options, any_mesa=True)
    with contextlib.redirect_stdout(sys.stderr):  # what a user's own code prints must not spoil the JSON
        model = model_command.build(model_class, given)
        ticks = model.default_ticks if given.ticks is None else given.ticks
        every = given.every or max(model_command.spacing(ticks), model.ticks_per_row)
        if given.seconds and given.ticks is None:
            ticks = model_command.NO_END
        if given.out:
            _run_into(given.out, model, ticks, every, given.seconds)
        else:
            with _watched(model, ticks, given.seconds) as advance:
                advance(ticks)
        record = record_of(model)
    print(json.dumps(record) if given.json else _summary(record) + (f"\n\nSaved in {given.out}" if given.out else ""))
    if model.interrupted:
        raise KeyboardInterrupt


def _run_into(folder: Path, model: Any, ticks: int, every: int, seconds: float | None) -> None:
    def check_folder() -> None:
        if store.stored_experiment(folder):
            raise InputError(f"{folder} is not empty: it holds results already. Choose a new folder.", "out")

    check_folder()
    with store.Store(folder) as results:
        check_folder()
        inputs = provenance.file_hashes(model.input_files)
        code = provenance.Code([getattr(model, "wrapped_class", type(model)), dict(model.params)])
        with _watched(model, ticks, seconds) as advance:
            measured = measure(model, ticks, every, advance=advance)
            record = record_of(model)
            design = {"kind": "run", "model": record["model"], "settings": record["params"], "vary": {}, "cases": {}}
            design |= {"runs": 1, "ticks": ticks, "every": every, "agents": False, "seed": model.seed}
            design |= {"ticks": model.tick} if seconds else {}
            results.describe(design | {"versions": provenance.versions(), "inputs": inputs, "code": code.hashes})
            for name, table in model.tables().items():
                results.add_table(name, table)
            for name, text in model.result_files().items():
                results.add_file(name, text)
            tables = tables_of([0], [measured]).items()
            results.add(0, {name: identified(table, {}, 1, np.array([model.seed])) for name, table in tables})


@contextlib.contextmanager
def _watched(model: Any, ticks: int, seconds: float | None) -> Iterator[Callable[[int], None]]:
    """Runs in short stretches, to show progress between them and to stop when the `seconds` are up."""
    with model_command.watched(model, ticks) as show_progress:
        deadline, stretch = time.perf_counter() + (seconds or math.inf), 1

        def advance(count: int) -> None:
            nonlocal stretch
            end = model.tick + count
            while model.tick < end and model.running and not model.interrupted:
                start, whole = time.perf_counter(), stretch <= end - model.tick
                model.fast_forward(min(stretch, end - model.tick))
                show_progress()
                now = time.perf_counter()
                stretch = max(stretch // 2, 1) if now - start > STRETCH_SECONDS else stretch * (1 + whole)
                if now > deadline:
                    model.running = False

        yield advance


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


def _summary(record: dict[str, Any]) -> str:
    settings = {name: value for name, value in record["params"].items() if value not in (None, [])}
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
