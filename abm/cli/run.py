"""`abm run`"""

import contextlib
import json
import sys
from pathlib import Path
from typing import Any

from abm.cli import model_command
from abm.cli.parser import Parser
from abm.engine.errors import blame
from abm.experiments import store
from abm.experiments.record import record_of


def main(words: list[str]) -> None:
    model_class, given = model_command.parse("run", words, _add_options)
    with contextlib.redirect_stdout(sys.stderr):  # what a user's own code prints must not spoil the JSON
        model = model_command.build(model_class, given)
        if given.out:
            with blame("out"):
                store.prepare(given.out)
            inputs = store.input_hashes(model)
        model_command.run(model, given.ticks)
    record = record_of(model)
    try:
        print(json.dumps(record) if given.json else _summary(record))
    finally:  # a closed pipe must not cost the results
        if given.out:
            store.save_run(given.out, model, inputs)
    if given.out and not given.json:
        print(f"\nSaved in {given.out}")
    if model.interrupted:
        raise KeyboardInterrupt


def _add_options(parser: Parser) -> None:
    parser.add_argument("--out", type=Path, metavar="DIR", help="Store the result and its time series in a new folder.")
    parser.add_argument("--json", action="store_true", help="Print one JSON object in place of the summary.")


def _summary(record: dict[str, Any]) -> str:
    settings = {name: value for name, value in record["params"].items() if value not in (None, [])}
    width = max(map(len, [*settings, *record["metrics"]]))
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
        return (" " if isinstance(value[0], str) else ",").join(map(str, value))
    return str(value)


def _metric(value: float | None) -> str:
    if value is None:
        return "none"
    return f"{value:,}" if isinstance(value, int) else f"{value:,.7g}"
