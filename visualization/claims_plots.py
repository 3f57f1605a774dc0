"""Draws the plots that claims describe."""

from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from abm.experiments.claims import Estimate, Plot
from abm.visualization.report_plots import COLOURS, STYLE, WIDTH


def figure_of(plot: Plot) -> Figure:
    """Numbers run across, as lines with bands. Categories run down, where long names fit, as dots with bars."""
    categories = list(dict.fromkeys(x for line in plot.lines.values() for x in line if isinstance(x, str)))
    height = 1.1 + len(categories) * (0.12 + 0.05 * len(plot.lines)) if categories else 2.9
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(WIDTH, height), layout="constrained", label=plot.caption)
        axes = figure.subplots()
        axes.grid(alpha=0.25)
        handles = []
        for index, line in enumerate(plot.lines.values()):
            ours = any(isinstance(y, Estimate) for y in line.values())
            rows = [y[:3] if isinstance(y, Estimate) else (y, y, y) for y in line.values()]
            value, low, high = np.array(rows, float).reshape(-1, 3).T
            style: Any = {"color": COLOURS[index % len(COLOURS)], "marker": "o" if ours else "x", "markersize": 4.5}
            if categories:
                places = np.array([categories.index(x) for x in line]) + 0.6 * ((index + 0.5) / len(plot.lines) - 0.5)
                axes.hlines(places, low, high, color=style["color"])
                handles += axes.plot(value, places, linestyle="", **style)
            else:
                axes.fill_between(list(line), low, high, color=style["color"], alpha=0.2, linewidth=0)
                style |= {"linestyle": "-" if ours else "--", "marker": style["marker"] * (len(line) <= 12)}
                handles += axes.plot(list(line), value, linewidth=1.3, **style)
        both: Any = (axes.xaxis, axes.yaxis)
        across, up = both[::-1] if categories else both
        if categories:
            axes.set_yticks(range(len(categories)), categories)
            axes.set_ylim(len(categories) - 0.5, -0.5)
        else:
            axes.set_xscale("log" if plot.log_x else "linear")
            across.set_major_formatter("{x:,.10g}")
            across.set_minor_formatter("")
        across.set_label_text(plot.x_label)
        up.set_label_text(plot.y_label)
        estimates = [y for line in plot.lines.values() for y in line.values() if isinstance(y, Estimate)]
        if any(y.unit == "%" for y in estimates):
            up.set_major_formatter(PercentFormatter(1))
        if len(handles) > 1:
            figure.legend(handles, plot.lines, loc="outside upper center", ncols=min(len(handles), 3), frameon=False)
    return figure
