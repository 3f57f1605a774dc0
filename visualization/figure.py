"""A model as one Matplotlib figure: its scene beside its learning curve."""

import io
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter

from abm import registry
from abm import scene as look
from abm.kit.model import Model
from abm.scene import CURVES, Chart
from abm.visualization.scenes import draw_scene


def draw(model: Model) -> Figure:
    """The figure belongs to no window: show it in a notebook, or call its `savefig`."""
    figure = Figure(figsize=(13, 6), layout="constrained")
    world, curve = figure.subplots(1, 2, width_ratios=(3, 2))
    figure.suptitle(title(model, model.tick), fontsize=14, parse_math=False)
    draw_scene(world, model.scene())
    collected = pd.DataFrame(model.datacollector.model_vars)
    if not {"tick", *model.metric_names} <= set(collected):  # the user has put in a collector of their own
        collected = pd.DataFrame([{"tick": model.tick, **model.metrics()}])
    draw_curves(curve, collected, model.chart)
    return figure


def still(model: Model) -> bytes | None:
    """The figure as a PNG, if the model has a scene."""
    if type(model).scene is Model.scene:
        return None
    draw(model).savefig(image := io.BytesIO(), format="png", dpi=80)
    return image.getvalue()


def title(model: Model, tick: int) -> str:
    return f"{registry.name_of('model', type(model))} after {tick:,} ticks (seed {model.seed})"


def draw_curves(axes: Axes, series: Any, chart: Chart) -> None:
    """A gap in a curve is a value that did not exist then."""
    for index, metric in enumerate(chart.metrics):
        colour, width = CURVES[index % len(CURVES)], 1.5 if index else 3  # the first still shows beneath the others
        axes.plot(series["tick"], series[metric].astype(float), color=colour, linewidth=width, label=metric)
    if chart.reference:
        exact = series[chart.reference].astype(float)
        axes.plot(
            series["tick"], exact, "--", color=look.BLACK, linewidth=1, label=chart.reference, drawstyle="steps-post"
        )
    if chart.log_time and len(series) > 2:
        axes.set_xscale("log", nonpositive="mask")
        if len(measured := series.dropna(subset=list(chart.metrics), how="all")):
            axes.set_xlim(left=max(measured["tick"].iloc[0] / 3, 0.9))
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel("tick")
    axes.set_ylabel(chart.axis, parse_math=False)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.1), ncols=3)
