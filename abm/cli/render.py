"""`abm render`"""

import copy
import io
from collections.abc import Iterator, Sequence
from pathlib import Path

from abm.cli import model_command
from abm.cli.parser import Parser
from abm.errors import InputError
from abm.kit.model import Model
from abm.visualization import animation
from abm.visualization.figure import draw

FORMATS = ("png", "svg", "gif")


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
    ticks = model.default_ticks if given.ticks is None else given.ticks
    if kind == "gif":
        frames = animation.frame_ticks(ticks, model.chart.log_time)
        # A scene may view the model's own arrays.
        scenes = {tick: copy.deepcopy(model.scene()) for tick in _run(model, frames, given.every)}
        animation.save_gif(model, scenes, picture)
    else:
        list(_run(model, [ticks], given.every))
        draw(model).savefig(picture, format=kind, dpi=150)
    try:
        out.write_bytes(picture.getvalue())
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}", "out") from error
    print(f"Drew {out}: {model.tick:,} ticks, seed {model.seed}")
    if model.interrupted:
        raise KeyboardInterrupt


def _run(model: Model, frames: Sequence[int], every: int | None) -> Iterator[int]:
    """Run to each frame's tick, and yield the tick reached. Ctrl-C ends the run early."""
    spacing = every or model_command.spacing(frames[-1])
    detailed = model.chart.log_time and not every  # on a logarithmic axis, the early rows must lie closer together
    with model_command.watched(model, frames[-1]) as show_progress:
        for tick in frames:
            while model.running and not model.interrupted and model.tick < tick:
                model.run(min(spacing, tick - model.tick, 1 + model.tick // 50 if detailed else spacing))
                show_progress()
            yield model.tick


def _add_options(parser: Parser) -> None:
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="The picture: a .png, an .svg, or an animated .gif."
    )
    parser.add_argument("--force", action="store_true", help="Replace the file if it exists.")
