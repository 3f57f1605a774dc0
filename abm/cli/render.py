"""`abm render`"""

import copy
import io
from pathlib import Path

from abm.cli import model_command
from abm.cli.parser import Parser
from abm.engine.errors import InputError
from abm.engine.model import Model
from abm.engine.scene import Scene
from abm.visualization import animation
from abm.visualization.figure import draw

FORMATS = ("png", "svg", "gif")
ROWS_PER_FRAME = 8  # of the time series


def main(words: list[str]) -> None:
    model_class, given = model_command.parse("render", words, _add_options)
    out: Path = given.out
    if (kind := out.suffix.lower()[1:]) not in FORMATS:
        raise InputError(f"{out} must end in .png, .svg or .gif", "out")
    if out.exists() and not given.force:
        raise InputError(f"{out} exists. Choose another name, or add --force to replace it.", "out")
    if not out.parent.is_dir():
        raise InputError(f"there is no folder {out.parent}", "out")
    model = model_command.build(model_class, given)
    picture = io.BytesIO()  # drawn first, so that a failure leaves any old file whole
    if kind == "gif":
        animation.save_gif(model, _film(model, given.ticks, given.every), picture)
    else:
        _run(model, given.ticks, given.every)
        draw(model).savefig(picture, format=kind, dpi=150)
    try:
        out.write_bytes(picture.getvalue())
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}", "out") from error
    print(f"Drew {out}: {model.tick:,} ticks, seed {model.seed}")
    if model.interrupted:
        raise KeyboardInterrupt


def _run(model: Model, ticks: int | None, every: int | None) -> None:
    """For a logarithmic axis, the early rows of the time series lie closer together."""
    ticks = model.default_ticks if ticks is None else ticks
    spacing, detailed = every or model_command.spacing(ticks), model.chart.log_time and not every
    with model_command.watched(model, ticks) as advance:
        while model.running and not model.interrupted and model.tick < ticks:
            advance(min(spacing, ticks - model.tick, 1 + model.tick // 50 if detailed else spacing))


def _film(model: Model, ticks: int | None, every: int | None) -> dict[int, Scene]:
    """Run, and keep the scene at each frame's tick. Ctrl-C ends the film early."""
    scenes: dict[int, Scene] = {}
    ticks = model.default_ticks if ticks is None else ticks
    with model_command.watched(model, ticks) as advance:
        for tick in animation.frame_ticks(ticks, model.chart.log_time):
            spacing = every or max((tick - model.tick) // ROWS_PER_FRAME, 1)
            while model.running and not model.interrupted and model.tick < tick:
                advance(min(spacing, tick - model.tick))
            scenes[model.tick] = copy.deepcopy(model.scene())  # a scene may view the model's own arrays
    return scenes


def _add_options(parser: Parser) -> None:
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="The picture: a .png, an .svg, or an animated .gif."
    )
    parser.add_argument("--force", action="store_true", help="Replace the file if it exists.")
