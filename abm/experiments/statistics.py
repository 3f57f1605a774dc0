"""Means and their confidence intervals, for stored results."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from abm.errors import InputError, suggest
from abm.experiments import store
from abm.experiments.record import text_of

IDENTITY = ("model", "settings", "ticks", "every", "vary", "cases", "inputs", "code", "versions")
SUMMARY = ("metric", "runs", "missing", "mean", "low", "high", "sd", "interval")


@dataclass
class Study:
    """The results in one folder or several. A *setting* is one combination of the factors' values."""

    runs: pd.DataFrame
    series: pd.DataFrame
    factors: list[str]
    case_options: list[str]
    metrics: list[str]
    experiments: dict[str, dict[str, Any]]  # by folder
    progress: dict[str, tuple[int, int]]  # by folder: the runs that are there, and that were planned

    @classmethod
    def read(cls, folders: Sequence[Path], metrics: Sequence[str] = (), with_series: bool = True) -> "Study":
        """Folders that differ only in their seeds are replicates. Others are told apart by the factor `experiment`."""
        experiments = {folder.as_posix(): store.read_experiment(folder) for folder in folders}
        first_with: dict[str, str] = {}
        labels = [
            first_with.setdefault(json.dumps([e.get(key) for key in IDENTITY]), f) for f, e in experiments.items()
        ]
        varied = list(dict.fromkeys(name for e in experiments.values() for name in e["vary"]))
        cases = [options for e in experiments.values() for options in e.get("cases", {}).values()]
        case_options = list(dict.fromkeys(name for options in cases for name in options if name not in varied))
        factors = ["experiment"] * (len(first_with) > 1) + ["case"] * bool(cases) + varied

        stored = {folder: store.load_table(folder, "runs") for folder in experiments}
        progress = {folder: (len(stored[folder]), _planned(experiment)) for folder, experiment in experiments.items()}

        def joined(tables: Iterable[pd.DataFrame], key: list[str]) -> pd.DataFrame:
            frames = [
                table.assign(experiment=label) for table, label in zip(tables, labels, strict=False) if len(table)
            ]
            # The same run in two folders is still one run.
            return (
                pd.concat(frames).drop_duplicates(["experiment", *key], ignore_index=True) if frames else pd.DataFrame()
            )

        runs = joined(stored.values(), ["run", "seed"])
        if runs.empty:
            raise InputError(f"no run has finished yet in {', '.join(experiments)}")
        series = joined((store.load_table(f, "series") for f in experiments if with_series), ["run", "seed", "tick"])
        # An option may have the name of one of the summary's own columns.
        renamed = {name: f"{name} (option)" for name in factors if name in SUMMARY}
        runs, series, factors = (
            runs.rename(columns=renamed),
            series.rename(columns=renamed),
            [renamed.get(f, f) for f in factors],
        )
        known = [name for name in runs.select_dtypes("float") if name not in (*factors, *case_options, "ticks")]
        for name in metrics:
            if name not in (*known, "ticks"):
                raise InputError(f"there is no numeric metric {name!r}. {suggest(name, known)}", "metric")
        runs = runs.reindex(columns=list(dict.fromkeys([*factors, *runs])))
        chosen = list(dict.fromkeys(metrics)) or known or ["ticks"]
        return cls(runs, series, factors, case_options, chosen, experiments, progress)

    def over_window(self, first: int, last: int) -> "Study":
        """Each run's metrics become their means over the recorded ticks from `first` to `last`."""
        if self.series.empty:
            raise InputError("these results have no time series. Sweep with --every N to keep them.", "window")
        inside = self.series[self.series["tick"].between(first, last)]
        if inside.empty:
            raise InputError(
                f"no tick from {first} to {last} was recorded; the last is {self.series['tick'].max()}", "window"
            )
        key, timed = ["experiment", "run", "seed"], self.metrics
        if untimed := [name for name in timed if name not in inside]:
            raise InputError(f"{untimed[0]} has no time series to average", "window")
        runs = self.runs.drop(columns=timed).merge(inside.groupby(key)[timed].mean().reset_index(), "left", key)
        return replace(self, runs=runs)

    def summary(self, confidence: float = 0.95) -> pd.DataFrame:
        """A row per metric and setting."""
        rows = [intervals(self.runs, self.factors, name, confidence).assign(metric=name) for name in self.metrics]
        table = pd.concat(rows, ignore_index=True)
        return table[[*self.factors, *SUMMARY]]

    def against(self, baseline: str, confidence: float = 0.95) -> pd.DataFrame:
        """The summary, with each setting's difference from the baseline that has the same other factors.

        `baseline` is a case's label, a folder, or FACTOR=VALUE. Intervals are Welch's, or Newcombe's for 0/1 metrics.
        """
        table = self.summary(confidence)
        factor, is_base = self._find(table, baseline)
        others = [name for name in self.factors if name != factor]
        base = table[[*others, "metric"]].merge(table[is_base], "left", [*others, "metric"])
        difference = table["mean"] - base["mean"]
        counts = [side["runs"] - side["missing"] for side in (table, base)]
        variances = [side["sd"] ** 2 / count for side, count in zip((table, base), counts, strict=True)]
        freedom: Any = sum(variances) ** 2 / sum(v**2 / (n - 1) for v, n in zip(variances, counts, strict=True))
        welch = np.sqrt(sum(variances)) * stats.t.ppf((1 + confidence) / 2, freedom.fillna(1))
        binary = table["interval"] == "Wilson"
        below = np.hypot(table["mean"] - table["low"], base["high"] - base["mean"]).where(binary, welch)
        above = np.hypot(table["high"] - table["mean"], base["mean"] - base["low"]).where(binary, welch)
        compared = {
            "difference": difference,
            "difference_low": difference - below,
            "difference_high": difference + above,
        }
        return table.assign(**{name: column.mask(is_base) for name, column in compared.items()})

    def _find(self, table: pd.DataFrame, baseline: str) -> tuple[str, pd.Series]:
        known = []
        for factor in self.factors:
            spelt = table[factor].map(text_of)
            named, _, value = baseline.partition("=")
            matches = spelt == baseline
            if named == factor.removesuffix(" (option)"):
                named = factor
                value = value.lower() if value.lower() in ("true", "false") else value
                matches = (spelt == value) | (
                    pd.to_numeric(spelt, errors="coerce") == pd.to_numeric(value, errors="coerce")
                )
            if matches.any() and (named == factor or factor in ("case", "experiment") or len(self.factors) == 1):
                return factor, matches
            known += [value if factor in ("case", "experiment") else f"{factor}={value}" for value in spelt.unique()]
        raise InputError(f"there is no setting {baseline!r}. {suggest(baseline, known)}", "baseline")


def _planned(experiment: dict[str, Any]) -> int:
    return (
        experiment["runs"] * max(len(experiment.get("cases", {})), 1) * math.prod(map(len, experiment["vary"].values()))
    )


def intervals(frame: pd.DataFrame, by: list[str], metric: str, confidence: float) -> pd.DataFrame:
    """Student's interval for the mean in each group, or Wilson's if the metric is only ever 0 or 1."""
    values = frame[metric].astype(float)
    groups = values.groupby([frame[name] for name in by] or np.zeros(len(frame)), sort=False, dropna=False)
    with np.errstate(invalid="ignore"):  # an infinite value has no deviation
        table = groups.agg(runs="size", count="count", mean="mean", sd="std")
    count, mean = table.pop("count"), table["mean"]
    table["missing"] = table["runs"] - count
    if values.notna().any() and values.dropna().isin([0, 1]).all():
        z = stats.norm.ppf((1 + confidence) / 2)
        centre = (mean * count + z**2 / 2) / (count + z**2)
        half = z * np.sqrt(count * mean * (1 - mean) + z**2 / 4) / (count + z**2)
        low, high = (centre - half).mask(mean == 0, 0.0), (centre + half).mask(mean == 1, 1.0)
        table = table.assign(low=low, high=high, interval="Wilson")
    else:
        half = stats.t.ppf((1 + confidence) / 2, count - 1) * table["sd"] / np.sqrt(count)
        table = table.assign(low=mean - half, high=mean + half, interval="Student")
    return table.reset_index(drop=not by)
