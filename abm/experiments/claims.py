"""What a model's claims.py is written with. `abm reproduce` runs it; models/bandit/claims.py is an example.

An *experiment* runs models, and yields claims and plots. A *claim* holds our estimate to a criterion, and its verdict
follows from the two.
"""

import inspect
import itertools
import math
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from abm.experiments import intervals
from abm.experiments.store import load_table
from abm.experiments.sweep import sweep
from abm.kit.model import Model

SEED: ContextVar[int] = ContextVar("seed", default=0)  # that of `abm reproduce --seed`
MOST_RUNS = 10**6
CONFIDENCE = 0.95


def seeds(count: int) -> list[int]:
    """Where every experiment gets its seeds, so that none is picked: 0, 1, 2 and so on, by default."""
    return [SEED.get() * MOST_RUNS + run for run in range(count)]


def runs(model_class: type[Model], count: int, ticks: int | Sequence[int], **options: Any) -> pd.DataFrame:
    """The metrics of `count` runs, with a row for each `seed` and each `tick` in `ticks`. NaN is a missing value."""
    stops, chosen = np.atleast_1d(ticks).tolist(), seeds(count)
    with tempfile.TemporaryDirectory(prefix="abm-claim-") as folder:
        ends = sweep(model_class, settings=options, runs=chosen, ticks=max(stops), every=stops, out=folder, workers=1)
        if len(errors := ends["error"].dropna()):
            raise RuntimeError(f"a run failed with {errors.iloc[0]}")
        series = load_table(Path(folder), "series").drop(columns="run").sort_values("tick")
    wanted = pd.DataFrame(itertools.product(sorted(stops), chosen), columns=["tick", "seed"])[["seed", "tick"]]
    return pd.merge_asof(wanted, series, on="tick", by="seed").astype(float)  # a run that ended keeps its last values


class Estimate(NamedTuple):
    """A value and its 95% confidence interval. With the unit "%", they are shares of 1 and are shown as percentages."""

    value: float
    low: float
    high: float
    runs: int  # 0 if it is exact
    unit: str = ""


def exact(value: float, unit: str = "") -> Estimate:
    """What was solved or counted, not sampled."""
    return Estimate(float(value), float(value), float(value), 0, unit)


def mean(values: ArrayLike, unit: str = "") -> Estimate:
    """With Student's interval, cut at the limits that the values keep to. One missing value leaves the mean missing."""
    sample = np.asarray(values, float)
    if len(sample) < 2:
        return Estimate(float(sample[0]) if len(sample) else math.nan, math.nan, math.nan, len(sample), unit)
    ends = intervals.student(sample.mean(), sample.std(ddof=1), len(sample), CONFIDENCE)
    low, high = np.clip(ends, *intervals.range_kept(sample)).tolist()
    return Estimate(float(sample.mean()), low, high, len(sample), unit)


def share(happened: ArrayLike) -> Estimate:
    """Of the runs in which something happened, with Wilson's interval."""
    flags = np.asarray(happened) == 1
    low, high = intervals.wilson(int(flags.sum()), len(flags), CONFIDENCE)
    return Estimate(float(flags.mean()), low, high, len(flags), "%")


def difference(these: ArrayLike, those: ArrayLike, unit: str = "") -> Estimate:
    """The mean of `these` less that of `those`, with Welch's interval."""
    first, second = np.asarray(these, float), np.asarray(those, float)
    low, high = intervals.welch(first, second, CONFIDENCE, intervals.range_kept([*first, *second]))
    return Estimate(float(first.mean() - second.mean()), low, high, len(first) + len(second), unit)


def curve(table: pd.DataFrame, metric: str, unit: str = "") -> dict[float, Estimate]:
    """A line for a plot: the mean of a metric at each tick in a table from `runs`."""
    return {tick: mean(values.dropna(), unit) for tick, values in table.groupby("tick")[metric]}


def written(value: float, unit: str = "") -> str:
    if not math.isfinite(value):
        return "none"
    if unit == "%":
        return f"{round(100 * value, 2) + 0:.4g}%"
    return f"{f'{value:,.0f}' if abs(value) >= 1000 else f'{value:.4g}'} {unit}".strip()


@dataclass(frozen=True)
class Criterion:
    """A range in which our estimate must lie, or else its whole interval. The functions below make one."""

    words: str  # with a {} for each of the figures
    figures: tuple[float, ...]
    low: float = -math.inf
    high: float = math.inf
    whole_interval: bool = False
    margin: float = 0

    def is_met(self, ours: Estimate) -> bool:
        if self.whole_interval:
            return self.low < ours.low and ours.high < self.high
        return self.low <= ours.value <= self.high

    def text(self, unit: str) -> str:
        margin = written(self.margin, unit).replace(
            "%", " percentage point" if self.margin == 0.01 else " percentage points"
        )
        return self.words.format(*(written(figure, unit) for figure in self.figures), margin=margin)


def near(value: float, within: float) -> Criterion:
    """`within` allows for the source's rounding, and for chance in its runs and ours."""
    words = "within {margin} of {}" if within else "exactly {}"
    return Criterion(words, (value,), value - within, value + within, margin=within)


def at_least(value: float) -> Criterion:
    return Criterion("at least {}", (value,), low=value)


def at_most(value: float) -> Criterion:
    return Criterion("at most {}", (value,), high=value)


def above(value: float) -> Criterion:
    """For "more than" or "better than", which chance must not explain."""
    return Criterion("the whole interval above {}", (value,), low=value, whole_interval=True)


def below(value: float) -> Criterion:
    return Criterion("the whole interval below {}", (value,), high=value, whole_interval=True)


@dataclass(frozen=True)
class Claim:
    name: str  # says what is measured, and is unique within its model
    source: str
    published: float | str  # a figure, in the estimate's unit; or else what the source says, in a few words
    measured: Estimate
    criterion: Criterion
    calibrated: str = ""  # which of our constants were chosen to fit this claim, if any were
    if_differs: str = ""  # the cause, where one is known

    @property
    def verdict(self) -> Literal["reproduced", "calibrated", "differs"]:
        if not self.criterion.is_met(self.measured):
            return "differs"
        return "calibrated" if self.calibrated else "reproduced"

    @property
    def reason(self) -> str:
        differs, criterion = self.verdict == "differs", self.criterion.text(self.measured.unit)
        outcome, note = ("Fails", self.if_differs) if differs else ("Meets", self.calibrated)
        return f"{outcome} the criterion: {criterion}. {note}".strip()


@dataclass(frozen=True)
class Plot:
    """`lines` is {label: {x: y}}. An x is a number, or a category's name.

    A y is an Estimate, drawn with its interval, or a plain number from a source or from theory, drawn dashed.
    """

    caption: str
    x_label: str
    y_label: str
    lines: Mapping[str, Mapping[Any, Estimate | float]]
    log_x: bool = False


type Findings = Iterator[Claim | Plot]


@dataclass(frozen=True)
class Trial:
    """An experiment of a claims.py, as `experiment` makes it."""

    perform: Callable[..., Findings]
    seconds: float
    needs: Sequence[str]

    @property
    def title(self) -> str:
        return (inspect.getdoc(self.perform) or self.perform.__name__).partition("\n")[0].removesuffix(".")

    @property
    def method(self) -> str:
        return " ".join((inspect.getdoc(self.perform) or "").partition("\n")[2].split())


def experiment(seconds: float, needs: Sequence[str] = ()) -> Callable[[Callable[..., Findings]], Trial]:
    """Marks a function in a claims.py. Its docstring's first line is its title in the report, and the rest its method.

    It runs on one core, and takes about `seconds`, compilation included: the longest start first. `needs` names files
    that cannot come with the package. It gets their paths as arguments, and is left out unless `--data` holds them.
    """
    return lambda perform: Trial(perform, seconds, needs)
