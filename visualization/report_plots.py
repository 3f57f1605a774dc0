"""Plots that suit an experiment's design, at the width of a journal's page."""

import math
import textwrap
from collections.abc import Callable
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullLocator

from abm import scene as look
from abm.experiments.record import text_of
from abm.experiments.statistics import Study

COLOURS = (look.BLUE, look.ORANGE, look.GREEN, look.RED, look.PINK, look.SKY, look.BLACK)
WIDTH, PLOTS_WIDTH, PANEL_HEIGHT, LETTER = 6.8, 5.4, 1.55, 0.08  # inches; the plots share what the labels leave
MOST_PANELS, MOST_LINES, MOST_CATEGORIES = 6, 12, 30  # panels are counted each way
STYLE: Any = {"font.size": 8.5, "text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}


def figures(study: Study, metric: str, confidence: float, when: str) -> list[Figure]:
    """Curves over time, if there are series, and the means. A figure's label is its caption."""
    levels = {name: study.runs[name].nunique(dropna=False) for name in study.factors}
    factors, made = [name for name in study.factors if levels[name] > 1], []
    with matplotlib.rc_context(STYLE):
        if metric in study.series and (layout := _arrange(factors, levels)):
            made.append(_curves(study, metric, confidence, *layout))
            caption = "the mean of the runs still going, and its confidence interval within the metric's range"
            made[-1].set_label(f"{metric} over time: {caption}.")
        numeric = [name for name in factors if _is_numeric(study.runs[name]) and levels[name] > 2]
        across = max(numeric, key=levels.__getitem__) if numeric else factors[-1] if factors else None
        layout = _arrange([name for name in factors if name != across], levels, panels_first=True)
        if layout and across and (numeric or levels[across] <= MOST_CATEGORIES):
            made.append(_means(study, metric, confidence, across, *layout))
            made[-1].set_label(f"{metric} {when}: the mean, and its confidence interval.")
        else:
            made.append(_scatter(study, metric, [*study.case_options, *factors]))
            made[-1].set_label(f"{metric} {when}, run by run.")
    return made


def _arrange(factors: list[str], levels: dict[str, int], panels_first: bool = False) -> tuple[list, list] | None:
    """Which factors get panels, and which colours. None if there are too many settings to tell apart."""
    few = [name for name in factors if levels[name] <= MOST_PANELS]
    panels = few[:2] if len(factors) > 1 or panels_first else []
    lines = [name for name in factors if name not in panels]
    return (panels, lines) if math.prod(levels[name] for name in lines) <= MOST_LINES else None


def _curves(study: Study, metric: str, confidence: float, panels: list[str], lines: list[str]) -> Figure:
    settings = list(dict.fromkeys([*panels, *lines, "experiment"]))
    series = study.series.reindex(columns=[*settings, "tick", metric])
    # A run that ends early is measured at a tick of its own, where it would stand alone for the mean.
    ticks = series["tick"]
    planned = ticks == series.groupby(settings, dropna=False)["tick"].transform("max")
    for folder, experiment in study.experiments.items():
        every = experiment["every"] or 1
        on_time = ticks.isin([0, *every]) if isinstance(every, list) else ticks % every == 0
        planned |= on_time & (series["experiment"] == folder)
    shared = series[planned]

    def draw(axes: Axes, rows: pd.DataFrame, colour: Any, _: float) -> Any:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        return _band(axes, rows.sort_values("tick"), "tick", colour)

    table = study.means(shared, [*panels, *lines, "tick"], metric, confidence)
    return _small_multiples(table, panels, lines, draw, "tick", metric)


def _means(study: Study, metric: str, confidence: float, across: str, panels: list[str], lines: list[str]) -> Figure:
    table = study.means(study.runs, [*panels, *lines, across], metric, confidence)
    values = list(table[across].unique())
    names = [_name(value) for value in values]

    def slant(axes: Any) -> dict[str, Any]:
        room = PLOTS_WIDTH / axes.get_gridspec().ncols / len(names)
        if LETTER * (max(map(len, names)) + 1) <= room:
            return {}
        return {"rotation": 35, "ha": "right"} if room > 0.5 else {"rotation": 90}

    def draw(axes: Axes, rows: pd.DataFrame, colour: Any, offset: float) -> Any:
        if _is_numeric(table[across]) and len(values) > 2:
            if min(values) > 0 and max(values) / min(values) >= 50 and len(values) <= 12:
                axes.set_xscale("log")
                axes.set_xticks(values, names, **slant(axes))
                axes.xaxis.set_minor_locator(NullLocator())
            return _band(axes, rows.sort_values(across), across, colour, marker="o" if len(values) <= 25 else "")
        places = np.array([names.index(_name(value)) for value in rows[across]]) + 0.5 * offset
        axes.set_xticks(range(len(names)), [_wrapped(name, 2) for name in names], **slant(axes))
        axes.set_xlim(-0.5, len(names) - 0.5)
        axes.vlines(places, rows["low"], rows["high"], color=colour)
        return axes.plot(places, rows["mean"], "o", color=colour, markersize=4.5)[0]

    return _small_multiples(table, panels, lines, draw, across, metric)


def _band(axes: Axes, rows: pd.DataFrame, across: str, colour: Any, marker: str = "") -> Any:
    axes.fill_between(rows[across], rows["low"], rows["high"], color=colour, alpha=0.2, linewidth=0)
    return axes.plot(rows[across], rows["mean"], color=colour, linewidth=1.3, marker=marker, markersize=4)[0]


def _small_multiples(
    table: pd.DataFrame, panels: list[str], lines: list[str], draw: Callable[..., Any], across: str, metric: str
) -> Figure:
    """With two panel factors, the first runs down the page and the second across."""
    down, along, coloured = (_labels(table, names) for names in (panels[:-1], panels[-1:], lines))
    rows, columns, keys = down.unique(), along.unique(), coloured.unique()
    figure = Figure(figsize=(WIDTH, 3.2 if len(rows) == 1 else 1 + PANEL_HEIGHT * len(rows)), layout="constrained")
    grid = figure.subplots(len(rows), len(columns), sharex=True, sharey=True, squeeze=False)
    colours: Any = (
        COLOURS if len(keys) <= len(COLOURS) else matplotlib.colormaps["viridis"](np.linspace(0, 1, len(keys)))
    )
    handles = {}
    for (row, column), axes in np.ndenumerate(grid):
        axes.grid(alpha=0.25)
        for index, key in enumerate(keys):
            chosen = table[(down == rows[row]) & (along == columns[column]) & (coloured == key)]
            handles[key] = draw(axes, chosen, colours[index], (index + 0.5) / len(keys) - 0.5)
        if row == 0:
            axes.set_title(_wrapped(columns[column], PLOTS_WIDTH / len(columns)), fontsize=8.5)
        if column == len(columns) - 1:
            label = _wrapped(rows[row], PANEL_HEIGHT - 0.2)
            axes.text(1.03, 0.5, label, transform=axes.transAxes, rotation=270, va="center", ma="center")
    figure.supxlabel(across, fontsize=9)
    figure.supylabel(metric, fontsize=9)
    if lines:
        fitting = max(int(WIDTH / (0.6 + LETTER * max(map(len, keys)))), 1)
        figure.set_figheight(figure.get_figheight() + 0.18 * ((len(keys) - 1) // fitting))
        labels = [_wrapped(key, PLOTS_WIDTH) for key in handles]
        figure.legend(handles.values(), labels, loc="outside upper center", ncols=fitting, frameon=False)
    return figure


def _scatter(study: Study, metric: str, options: list[str]) -> Figure:
    """For a sample of many cases: the metric against each numeric option, or else against the run's number."""
    runs = study.runs
    numeric = [name for name in options if name in runs and _is_numeric(runs[name].dropna())] or ["run"]
    columns = min(len(numeric), 3)
    rows = math.ceil(len(numeric) / columns)
    figure = Figure(figsize=(WIDTH, 0.6 + 2 * rows), layout="constrained")
    for index, name in enumerate(numeric):
        axes = figure.add_subplot(rows, columns, index + 1, xlabel=name)
        axes.plot(runs[name], runs[metric], ".", color=look.BLUE, alpha=0.5, rasterized=len(runs) > 2000)
    figure.supylabel(metric, fontsize=9)
    return figure


def _labels(table: pd.DataFrame, factors: list[str]) -> pd.Series:
    labels = pd.Series("", table.index)
    for index, name in enumerate(factors):
        prefix = ", " * (index > 0) + ("" if name in ("case", "experiment") else f"{name} = ")
        labels += prefix + table[name].map(_name).astype(str)
    return labels


def _wrapped(text: str, inches: float) -> str:
    """On as many lines as it needs, with a factor's name and its value apart if they do not fit on one."""
    if len(text) <= (letters := int(inches / LETTER)):
        return text
    return "\n".join(textwrap.fill(part, letters) for part in text.split(" = "))


def _name(value: Any) -> str:
    return "not set" if pd.isna(value) else text_of(value)


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "if" and bool(column.notna().all())
