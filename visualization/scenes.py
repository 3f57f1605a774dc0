"""Draws any scene with Matplotlib."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from abm.scene import LIGHT_GREY, Arrows, Cells, Layer, Links, Markers, Scene

SHAPES = {"circle": ("o", 1.0), "square": ("s", 0.95), "star": ("*", 1.6), "triangle": ("^", 1.1)}  # look equally big
LANDMARK, BOLDEST = 14, 4.5  # in points
MOST_VECTORS = 50_000  # an SVG holds more links than this as a bitmap


def draw_scene(axes: Axes, scene: Scene) -> None:
    keys = []
    for depth, layer in enumerate(scene.layers, 2):
        key = _draw_layer(axes, layer, depth)
        if key is not None and layer.label:
            keys.append((key, layer.label))
    axes.set_aspect("equal", adjustable="box" if scene.grid else "datalim")
    if scene.grid:
        _frame(axes, *scene.grid)
    else:
        axes.autoscale_view()
        axes.set_axis_off()
    handles, labels = [key for key, _ in keys], [label for _, label in keys]
    legend = axes.legend(handles, labels, frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.05), ncols=4)
    for text in legend.get_texts():
        text.set_parse_math(False)


def _draw_layer(axes: Axes, layer: Layer, depth: int) -> Any:
    """Returns the layer's key for the legend, or None if it is empty."""
    colour = layer.colour
    match layer:
        case Cells() if layer.shade.any():
            axes.imshow(_faded(colour, layer.shade), interpolation="nearest", zorder=depth)
            return Patch(color=colour)
        case Arrows() if len(layer.starts):
            (x, y), (dx, dy) = layer.starts.T, (layer.ends - layer.starts).T
            colours = _faded(colour, np.broadcast_to(layer.weight, len(x)))
            axes.quiver(
                x,
                y,
                dx,
                dy,
                color=colours,
                angles="xy",
                scale_units="xy",
                scale=1,
                units="x",
                width=0.025,
                zorder=depth,
            )
            return Line2D([], [], color=colour, marker=r"$\rightarrow$", markersize=14, linestyle="")
        case Links() if len(layer.starts):
            segments: Any = np.stack([layer.starts, layer.ends], axis=1)
            widths = BOLDEST * np.asarray(layer.weight)
            lines = LineCollection(segments, colors=colour, linewidths=widths, capstyle="round", zorder=depth)
            lines.set_rasterized(len(segments) > MOST_VECTORS)
            axes.add_collection(lines)
            return Line2D([], [], color=colour, linewidth=widths.max())
        case Markers() if len(layer.points):
            shape, scale = SHAPES[layer.shape]
            size, (x, y) = LANDMARK * scale * np.asarray(layer.size), layer.points.T
            axes.scatter(
                x,
                y,
                size**2,
                colour,
                marker=shape,
                edgecolors="white",
                linewidths=size / 14,
                zorder=depth,
                clip_on=False,
            )
            for name, point in zip(layer.names, layer.points, strict=False):
                axes.annotate(name, point, (5, 4), textcoords="offset points", fontsize=7, parse_math=False, zorder=99)
            return Line2D([], [], marker=shape, markersize=min(size.max(), 10), color=colour, linestyle="")
    return None


def _faded(colour: str, strength: np.ndarray) -> np.ndarray:
    colours = np.tile(to_rgba(colour), (*strength.shape, 1))
    colours[..., 3] = np.clip(strength, 0, 1)
    return colours


def _frame(axes: Axes, width: int, height: int) -> None:
    axes.set(xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5))
    axes.tick_params(which="both", length=0, labelsize=8)
    axes.spines[:].set_color(LIGHT_GREY)
    for axis, cells in ((axes.xaxis, width), (axes.yaxis, height)):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
        if max(width, height) <= 25:
            axis.set_ticks(np.arange(cells) - 0.5, minor=True)
    axes.grid(which="minor", color=LIGHT_GREY, linewidth=0.4)
