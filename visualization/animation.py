"""A run as an animated GIF: the scene changes as the learning curve is drawn."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from abm.kit.model import Model
from abm.scene import Scene
from abm.visualization.figure import draw, title
from abm.visualization.scenes import draw_scene

FRAMES = 40
FRAME_MS, LAST_FRAME_MS = 150, 2000
INCHES, DPI = (11, 5), 80


def frame_ticks(ticks: int, log_time: bool) -> list[int]:
    """From 0 to `ticks`, evenly spaced along the chart's time axis."""
    shares = np.geomspace(0.002, 1, FRAMES - 1) if log_time else np.linspace(0, 1, FRAMES)
    return sorted({0, ticks, *(min(round(share * ticks), ticks) for share in shares.tolist())})


def save_gif(model: Model, scenes: dict[int, Scene], file: BinaryIO) -> None:
    """`model` has finished its run, and `scenes` holds what it looked like at some of its ticks."""
    first, *rest = _frames(model, scenes)
    durations = [FRAME_MS] * len(rest) + [LAST_FRAME_MS]
    first.save(file, "gif", save_all=True, append_images=rest, duration=durations if rest else 0, loop=0)


def _frames(model: Model, scenes: dict[int, Scene]) -> Iterator[Image.Image]:
    """Every frame keeps the finished figure's layout and limits, so that nothing jumps."""
    figure = draw(model)
    figure.set(size_inches=INCHES, dpi=DPI)
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    figure.set_layout_engine("none")
    world, chart = figure.axes
    chart.set_autoscale_on(False)
    curves = {line: np.array(line.get_xydata()) for line in chart.lines}
    for tick, scene in scenes.items():
        world.clear()
        draw_scene(world, scene)
        figure.suptitle(title(model, tick), fontsize=14, parse_math=False)
        for line, points in curves.items():
            line.set_data(*points[points[:, 0] <= tick].T)
        canvas.draw()
        # Unlike Pillow's default, the octree keeps the colours of small things, such as markers.
        yield (
            Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)
        )
