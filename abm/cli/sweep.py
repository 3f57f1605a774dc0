"""`abm sweep`"""

import argparse
import re
import shlex
import sys
from pathlib import Path
from typing import Any

from abm.cli import model_command
from abm.cli.parser import Parser
from abm.errors import InputError, blame
from abm.experiments.design import Experiment
from abm.experiments.runner import run_experiment
from abm.formats.experiment_file import read_cases, read_experiment

SOME_FAILED = 1


def main(words: list[str]) -> int:
    """The first word is a model, or a TOML file that names one. Further words add to the file, or override it."""
    if any(word.partition("=")[0] == "--seconds" for word in words):
        raise InputError("a sweep's rows must not depend on the machine's speed. Give --ticks.", "seconds")
    planned: dict[str, Any] = {}
    if words and words[0].lower().endswith(".toml"):
        planned = read_experiment(Path(words[0]))
        words = [planned["model"], *words[1:]]
    model_class, given = model_command.parse("sweep", words, _add_options, any_mesa=True)
    planned |= {"model": getattr(model_class, "wrapped_class", model_class)}
    for key in ("cases", "runs", "ticks", "seed", "every", "agents", "collect_final"):
        if getattr(given, key) is not None:
            planned[key] = getattr(given, key)
    if isinstance(planned.get("cases"), Path):
        with blame("cases"):
            planned["cases"] = read_cases(planned["cases"], model_class.params_class.model_fields)
    vary = dict(given.vary)
    if len(vary) < len(given.vary):
        raise InputError("an option is varied twice. Give all its values in one list.", "vary")
    for key, own, other in (("settings", given.settings, vary), ("vary", vary, given.settings)):
        planned[key] = {name: value for name, value in planned.get(key, {}).items() if name not in other} | own

    try:
        tally = run_experiment(Experiment(**planned), given.out, given.workers, given.scheduler, given.loading)
    except KeyboardInterrupt:
        print("abm: interrupted. The finished runs are kept, and the same command resumes.", file=sys.stderr)
        raise
    kept = f", {tally.kept:,} from before" if tally.kept else ""
    print(f"{tally.kept + tally.done:,} runs in {given.out}{kept}; seed {tally.seed}")
    print(f"Next: abm report {shlex.quote(str(given.out))}")
    if tally.errors:
        print(
            f"abm: {tally.errors:,} runs failed; see the column `error`. The first: {tally.first_error}",
            file=sys.stderr,
        )
    return SOME_FAILED if tally.errors else 0


def _add_options(parser: Parser) -> None:
    add, count = parser.add_argument, model_command.whole(1)
    add("--out", type=Path, required=True, metavar="DIR", help="A new folder for the results, or one to resume.")
    add(
        "--vary",
        type=_values,
        action="append",
        default=[],
        metavar="OPTION=A,B",
        help="Values to try. May be repeated.",
    )
    add("--cases", type=Path, metavar="FILE", help="Labelled settings in CSV or TOML, crossed with --vary.")
    add("--runs", type=count, metavar="N", help="Replicates of each setting. (default: 1)")
    add(
        "--agents",
        nargs="?",
        const=True,
        type=lambda text: text.split(","),
        metavar="NAME,NAME",
        help="Also keep these agent variables, or all that the model collects.",
    )
    add("--workers", type=count, metavar="W", help="Processes to use. By default, one for each core allowed.")
    add("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")


def _values(text: str) -> tuple[str, list[str]]:
    """Commas part the values, except within brackets."""
    name, _, listed = text.partition("=")
    values = [value.strip() for value in re.split(r",(?![^\[({]*[\])}])", listed)]
    if not name or not all(values):
        raise argparse.ArgumentTypeError(f"write OPTION=A,B, not {text!r}")
    return name.strip().lstrip("-").replace("-", "_"), values
