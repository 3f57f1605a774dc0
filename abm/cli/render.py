"""`abm render`"""

import io
from pathlib import Path

from abm.cli import model_command
from abm.cli.parser import Parser
from abm.engine.errors import InputError
from abm.visualization.figure import draw

FORMATS = ("png", "svg")


def main(words: list[str]) -> None:
    model_class, given = model_command.parse("render", words, _add_options)
    out: Path = given.out
    if (kind := out.suffix.lower()[1:]) not in FORMATS:
        raise InputError(f"{out} must end in .png or .svg", "out")
    if out.exists() and not given.force:
        raise InputError(f"{out} exists. Choose another name, or add --force to replace it.", "out")
    if not out.parent.is_dir():
        raise InputError(f"there is no folder {out.parent}", "out")
    model = model_command.build(model_class, given)
    model_command.run(model, given.ticks, detailed_start=model.chart.log_time)
    picture = io.BytesIO()  # drawn first, so that a failure leaves any old file whole
    draw(model).savefig(picture, format=kind, dpi=150)
    try:
        out.write_bytes(picture.getvalue())
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}", "out") from error
    print(f"Drew {out}: {model.tick:,} ticks, seed {model.seed}")
    if model.interrupted:
        raise KeyboardInterrupt


def _add_options(parser: Parser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="The picture: a .png or .svg file.")
    parser.add_argument("--force", action="store_true", help="Replace the file if it exists.")
