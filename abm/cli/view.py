"""`abm view`"""

import argparse

from abm.cli import model_command
from abm.cli.parser import Parser
from abm.errors import InputError
from abm.registry import registered
from abm.visualization.viewer import server
from abm.visualization.viewer.settings import build, flatten, opening_settings


def main(words: list[str]) -> None:
    opening = None
    if words and not words[0].startswith("-"):
        model_class, given = model_command.parse("view", words, _add_options)
        settings = flatten(given.settings | {"seed": given.seed, "ticks_per_step": given.every})
        # Built once here, so that bad input is refused in the terminal and the code is compiled before the page opens.
        build(model_class, opening_settings(model_class) | settings)
        opening = server.Opening(model_class, settings, given.ticks or 0)
    else:
        parser = Parser(
            prog="abm view",
            usage="%(prog)s [MODEL] [--OPTION VALUE]...",
            description="Watch models learn, in the browser. Without a model, it opens a gallery of them all. "
            "With one, it takes the options of `abm run MODEL`.",
        )
        _add_options(parser)
        if named := registered("model").keys() & words:
            raise InputError(f"name the model first, as in `abm view {named.pop()} --port 8000`")
        given = parser.parse_all(words)
    server.serve(opening, given.host, given.port, not given.no_browser)


def _add_options(parser: Parser) -> None:
    parser.add_argument("--port", type=_port, metavar="P", help=f"By default {server.USUAL_PORT}, or any that is free.")
    parser.add_argument(
        "--host", default="127.0.0.1", metavar="ADDRESS", help="Where to listen. By default, on this computer alone."
    )
    parser.add_argument("--no-browser", action="store_true", help="Print the address, and do not open it.")


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**16):
        raise argparse.ArgumentTypeError(f"must be a whole number from 0 to 65535, not {text!r}")
    return int(text)
