"""Confidence intervals from SciPy, for reports and for claims."""

import functools
import math
import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

type Range = tuple[float, float]


def range_kept(values: ArrayLike) -> Range:
    """The limits that the values keep to: 0 to 1 as for a share, one side of 0 as for a count, or none."""
    known = np.asarray(values, float)
    if (known < 0).any():
        return -math.inf, math.inf if (known > 0).any() else 0.0
    return 0.0, math.inf if (known > 1).any() else 1.0


def student(mean: Any, deviation: Any, count: Any, confidence: float) -> tuple[Any, Any]:
    """For one mean or an array of them. It knows no limits, so the caller cuts it at the metric's range."""
    low, high = stats.t.interval(confidence, count - 1)
    error = deviation / np.sqrt(count)
    return mean + low * error, mean + high * error


@functools.cache
def wilson(happened: int, count: int, confidence: float) -> Range:
    """For the share of runs in which a flag is true."""
    if not count:
        return math.nan, math.nan
    low, high = stats.binomtest(happened, count).proportion_ci(confidence, method="wilson")
    return float(low), float(high)


def welch(these: np.ndarray, those: np.ndarray, confidence: float, limits: Range) -> Range:
    """For the mean of `these` less that of `those`, where both keep to the limits."""
    if min(len(these), len(those)) < 2 or not np.isfinite([*these, *those]).all():
        return math.nan, math.nan
    if not (np.ptp(these) or np.ptp(those)):
        return (float(these.mean() - those.mean()),) * 2
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # given where one sample is constant
        ends = stats.ttest_ind(these, those, equal_var=False).confidence_interval(confidence)
    return max(float(ends.low), limits[0] - limits[1]), min(float(ends.high), limits[1] - limits[0])


def newcombe(these: np.ndarray, those: np.ndarray, confidence: float) -> Range:
    """For the difference of two flags' shares: method 10 of Newcombe (Statistics in Medicine 17, 1998)."""
    if not (len(these) and len(those)):
        return math.nan, math.nan
    a, b = these.mean(), those.mean()
    (a_low, a_high), (b_low, b_high) = (wilson(int(flags.sum()), len(flags), confidence) for flags in (these, those))
    return a - b - math.hypot(a - a_low, b_high - b), a - b + math.hypot(a_high - a, b - b_low)
