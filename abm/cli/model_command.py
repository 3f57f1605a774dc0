"""What the commands that run a model share: options derived from its parameters, and the run itself."""

import argparse
import math
import signal
import sys
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo
from tqdm import tqdm

from abm.cli.parser import Parser, flag
from abm.engine import registry
from abm.engine.errors import InputError, blame
from abm.engine.model import Model
from abm.engine.params import Params
from abm.learners.base import Learner

ROWS = 500  # in a time series, unless --every says otherwise


def parse(command: str, words: list[str], add_own: Callable[[Parser], None]) -> tuple[type[Model], argparse.Namespace]:
    """The model named first, and the options after it. The model's parameters are gathered in `.options`."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # for package.module:Name
    if not words or words[0].startswith("-"):
        parser = _parser(f"abm {command} MODEL", "Each model has options of its own: put its name first.", add_own)
        if {"-h", "--help"} & set(words):
            parser.parse_args(["--help"])
        raise InputError(f"name a model first, as in `abm {command} ants`. `abm list` shows them all.")
    model_class = registry.find("model", words[0], Model)
    parser = _parser(f"abm {command} {words[0]}", registry.summaries("model").get(words[0].lower()), add_own)
    params: Any = model_class.params_class
    _add_fields(parser.add_argument_group("the model's options"), params, "", {})
    if "learner" in params.model_fields:
        early = Parser(prog=parser.prog, add_help=False)
        early.add_argument("--learner", default=params.model_fields["learner"].default)
        name = early.parse_known_args(words)[0].learner
        with blame("learner"):
            learner = registry.find("learner", name, Learner)
        _add_fields(parser.add_argument_group(f"settings of {name}"), learner, "learner.", params.defaults_for(learner))

    given = parser.parse_all(words[1:])
    chosen = {key.removeprefix("option "): value for key, value in vars(given).items() if key.startswith("option ")}
    given.options = {key: value for key, value in chosen.items() if not key.startswith("learner")}
    if "learner" in params.model_fields:
        settings = {key.removeprefix("learner."): value for key, value in chosen.items() if key.startswith("learner.")}
        given.options["learner"] = settings | {"name": name}
    return model_class, given


def build(model_class: type[Model], given: argparse.Namespace) -> Model:
    return model_class(rng=given.seed, ticks_per_step=given.every, **given.options)


def run(model: Model, ticks: int | None, *, detailed_start: bool = False) -> None:
    """Run with a progress bar. Ctrl-C stops it at the end of a tick, and sets `model.interrupted`.

    With `detailed_start`, early rows of the time series lie closer together, as a logarithmic axis needs.
    """
    ticks = model.default_ticks if ticks is None else ticks
    detailed_start &= model.ticks_per_step is None
    every = model.ticks_per_step = model.ticks_per_step or max(math.ceil(ticks / ROWS), 1)
    before = signal.signal(signal.SIGINT, lambda *_: setattr(model, "interrupted", True))
    try:
        with tqdm(total=ticks, unit=" ticks", unit_scale=True, leave=False, disable=None) as bar:
            while model.running and not model.interrupted and model.tick < ticks:
                model.run(min(every, ticks - model.tick, 1 + model.tick // 50 if detailed_start else every))
                bar.update(model.tick - bar.n)
    finally:
        signal.signal(signal.SIGINT, before)
    if model.interrupted:
        print(f"abm: interrupted at tick {model.tick:,} of {ticks:,}", file=sys.stderr)


def _parser(name: str, description: str | None, add_own: Callable[[Parser], None]) -> Parser:
    parser = Parser(prog=name, usage="%(prog)s [--OPTION VALUE]...", description=description)
    parser.add_argument("--ticks", type=_whole, metavar="N", help="How long to run. By default, enough to learn.")
    parser.add_argument(
        "--seed", type=_whole, metavar="S", help="Fixes the run. By default one is drawn, and reported."
    )
    parser.add_argument(
        "--every", type=_whole, metavar="N", help=f"Ticks between rows of the time series. By default, {ROWS} rows."
    )
    add_own(parser)
    return parser


def _whole(text: str) -> int:
    """Also 1e6 and 1_000_000."""
    try:
        number = int(text) if text.isdecimal() else float(text)
    except ValueError:
        number = math.nan
    if not (0 <= number < 2**62 and number.is_integer()):
        raise argparse.ArgumentTypeError(f"must be a whole number of 0 or more, not {text!r}")
    return int(number)


def _add_fields(group: Any, params: type[Params], prefix: str, defaults: dict[str, Any]) -> None:
    """Values stay text: the parameters convert and check them, as they do for Python."""
    for name, field in params.model_fields.items():
        default = defaults.get(name, field.default)
        text = (field.description or "") + ("" if default in (None, ()) else f" (default: {default})")
        spellings = dict.fromkeys([flag(prefix + name), f"--{prefix}{name}"])
        for index, spelling in enumerate(spellings):
            shown = argparse.SUPPRESS if index else text.replace("%", "%%")
            group.add_argument(
                spelling, dest=f"option {prefix}{name}", default=argparse.SUPPRESS, help=shown, **_form(field)
            )


def _form(field: FieldInfo) -> dict[str, Any]:
    if field.annotation is bool:
        return {"nargs": "?", "const": True, "metavar": "true|false"}
    if typing.get_args(field.annotation)[-1:] == (...,):
        return {"action": "append", "metavar": "VALUE"}
    return {"metavar": "FILE" if Path in typing.get_args(field.annotation) else "VALUE"}
