"""Picks the subcommand, and turns bad input into a message and exit status 2."""

import gc
import importlib
import os
import sys

from abm.cli.parser import Parser, flag
from abm.errors import InputError

# Each is a module here, imported only when it is used: Mesa and Numba take over a second.
COMMANDS = {
    "list": "name the models and learners",
    "run": "run a model and report what it measured",
    "sweep": "run a model many times over a grid of settings, or resume doing so",
    "report": "summarise stored results, with confidence intervals and plots",
    "analyze": "solve a model exactly: equilibria, stationary distributions",
    "reproduce": "rerun the published experiments, and report which claims hold",
    "render": "run a model and draw it, with its learning curve",
    "view": "watch models learn, in the browser",
}
INTERRUPTED = 130


def script() -> int:
    # Imports make a million objects that are never garbage. Collecting among them is a fifth of a short run.
    gc.set_threshold(200_000)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # a node's name may be in any script
    status = main(sys.argv[1:])
    gc.freeze()
    return status


def main(words: list[str]) -> int:
    parser = Parser(
        prog="abm",
        description="Agent-based models of agents that learn and evolve.",
        epilog="Try `abm run ants`. `abm run MODEL --help` lists a model's options.",
    )
    parser.add_argument("--version", action="store_true", help="show the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    status = 0
    try:
        chosen = parser.parse_args(words[:1])
        if chosen.version:
            print(f"learning-abm {importlib.import_module('importlib.metadata').version('learning-abm')}")
        elif chosen.command is None:
            parser.print_help()
        else:
            status = importlib.import_module(f"abm.cli.{chosen.command}").main(words[1:]) or 0
        sys.stdout.flush()
    except InputError as error:
        print(f"abm: {f'{flag(error.option)}: ' if error.option else ''}{error.reason}", file=sys.stderr)
        return 2
    except MemoryError:  # a size that no estimate foresaw
        print("abm: the memory ran out. Make the run smaller, or allow it more.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # as in `abm list | head -1`; without this, Python complains again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return status
