"""What the commands that run a model share: options derived from its parameters, and the run itself."""

import argparse
import contextlib
import math
import sys
import typing
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import mesa
from pydantic.fields import FieldInfo
from tqdm import tqdm

from abm import registry
from abm.cli.parser import Parser, flag
from abm.errors import InputError, blame
from abm.experiments.mesa_adapter import adapted
from abm.experiments.reads import Watcher
from abm.experiments.record import keywords_for
from abm.experiments.signals import on_interrupt
from abm.kit.model import Model
from abm.learners.option import learner_and_settings
from abm.params import Params

ROWS = 500  # in one run's time series, unless --every says otherwise
NO_END = 2**62  # ticks, for a run that the clock will stop


def parse(
    command: str, words: list[str], add_own: Callable[[Parser], None], *, any_mesa: bool = False
) -> tuple[Any, argparse.Namespace]:
    """The model named first, and the options after it.

    The model's parameters are gathered in `.settings`, by their command-line names, and in `.options`, as keywords.
    What its file read as it was loaded is in `.loading`.
    """
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # for package.module:Name
    if not words or words[0].startswith("-"):
        parser = _parser(f"abm {command} MODEL", "Each model has options of its own: put its name first.", add_own)
        _add_late_options(parser, any_mesa)
        if {"-h", "--help"} & set(words):
            parser.parse_args(["--help"])
        raise InputError(f"name a model first, as in `abm {command} ants`. `abm list` shows them all.")
    with Watcher().watching() if any_mesa else contextlib.nullcontext() as loading:
        found: Any = registry.find("model", words[0], mesa.Model if any_mesa else Model)
    model_class = adapted(found)
    parser = _parser(f"abm {command} {words[0]}", registry.summaries("model").get(words[0].lower()), add_own)
    params = model_class.params_class
    _add_fields(parser.add_argument_group("the model's options"), params, "", {})
    if hasattr(params, "defaults_for"):
        _add_learner_settings(parser, params, words)
    _add_late_options(parser, any_mesa, issubclass(model_class, Model) and "changes" not in params.model_fields)
    given = parser.parse_all(words[1:])
    given.loading = loading
    given.settings = {key.removeprefix("option "): v for key, v in vars(given).items() if key.startswith("option ")}
    given.options = keywords_for(given.settings)
    return model_class, given


def build(model_class: Any, given: argparse.Namespace) -> Any:
    return model_class(rng=given.seed, **given.options)


def spacing(ticks: int) -> int:
    return max(math.ceil(ticks / ROWS), 1)


@contextlib.contextmanager
def watched(model: Any, ticks: int) -> Iterator[Callable[[], None]]:
    """Gives a function that updates a progress bar. Ctrl-C sets `model.interrupted`, which stops it after a tick."""
    bar = tqdm(total=None if ticks == NO_END else ticks, unit=" ticks", unit_scale=True, leave=False, disable=None)
    with bar, on_interrupt(lambda *_: setattr(model, "interrupted", True)):
        yield lambda: bar.update(model.tick - bar.n)
    if model.interrupted:
        print(f"abm: interrupted at tick {model.tick:,}" + f" of {ticks:,}" * (ticks != NO_END), file=sys.stderr)


def whole(least: int) -> Callable[[str], int]:
    """An argument's type: a whole number, also written as 1e6 or 1_000_000."""

    def convert(text: str) -> int:
        try:
            number = int(text) if text.isdecimal() else float(text)
        except ValueError:
            number = math.nan
        if not (least <= number < 2**62 and number.is_integer()):
            raise argparse.ArgumentTypeError(f"must be a whole number of {least} or more, not {text!r}")
        return int(number)

    return convert


def _parser(name: str, description: str | None, add_own: Callable[[Parser], None]) -> Parser:
    parser = Parser(prog=name, usage="%(prog)s [--OPTION VALUE]...", description=description)
    parser.add_argument("--ticks", type=whole(0), metavar="N", help="How long to run. By default, enough to learn.")
    parser.add_argument(
        "--seed", type=whole(0), metavar="S", help="Fixes the result. By default one is drawn, and reported."
    )
    parser.add_argument("--every", type=whole(1), metavar="N", help="Keep a time series with a row every N ticks.")
    add_own(parser)
    return parser


def _add_late_options(parser: Parser, any_mesa: bool, can_change: bool = True) -> None:
    """These are added after the model's own options, so a model that has one of that name keeps it."""
    parser.set_defaults(collect_final=None)
    if can_change:
        with contextlib.suppress(argparse.ArgumentError):
            text = "Change an option once that many ticks have passed, as in slip=0.5@1000. May be repeated."
            how: dict[str, Any] = {"action": "append", "dest": "option changes", "default": argparse.SUPPRESS}
            parser.add_argument("--set", metavar="OPTION=VALUE@TICK", help=text, **how)
    if any_mesa:
        with contextlib.suppress(argparse.ArgumentError):
            text = "Collect once more at the end, for a plain Mesa model whose step collects before it moves."
            parser.add_argument("--collect-final", action="store_true", default=None, help=text)


def _add_learner_settings(parser: Parser, params: Any, words: list[str]) -> None:
    early = Parser(prog=parser.prog, add_help=False)
    early.add_argument("--learner", default=params.model_fields["learner"].default)
    name = early.parse_known_args(words)[0].learner
    with blame("learner"):
        learner, _ = learner_and_settings(name)
    _add_fields(parser.add_argument_group(f"settings of {name}"), learner, "learner.", params.defaults_for(learner))
    # A sweep may choose its learner elsewhere, so any other setting is left for the learner itself to refuse.
    for spelling in {word.partition("=")[0] for word in words if word.startswith("--learner.")}:
        with contextlib.suppress(argparse.ArgumentError):
            destination = f"option {spelling[2:].replace('-', '_')}"
            parser.add_argument(spelling, dest=destination, default=argparse.SUPPRESS, help=argparse.SUPPRESS)


def _add_fields(group: Any, params: type[Params], prefix: str, defaults: dict[str, Any]) -> None:
    """Values stay text: the parameters convert and check them, as they do for Python."""
    for name, field in params.model_fields.items():
        default = defaults.get(name, field.default)
        unset = field.is_required() or default is None or (isinstance(default, tuple) and not default)
        text = (field.description or "") + ("" if unset else f" (default: {default})")
        for index, spelling in enumerate(dict.fromkeys([flag(prefix + name), f"--{prefix}{name}"])):
            shown = argparse.SUPPRESS if index else text.replace("%", "%%")
            with contextlib.suppress(argparse.ArgumentError):  # the command's own option of that name comes first
                group.add_argument(
                    spelling, dest=f"option {prefix}{name}", default=argparse.SUPPRESS, help=shown, **_form(field)
                )


def _form(field: FieldInfo) -> dict[str, Any]:
    if field.annotation is bool:
        return {"nargs": "?", "const": True, "metavar": "true|false"}
    if typing.get_args(field.annotation)[-1:] == (...,):
        return {"action": "append", "metavar": "VALUE"}
    return {"metavar": "FILE" if Path in typing.get_args(field.annotation) else "VALUE"}
