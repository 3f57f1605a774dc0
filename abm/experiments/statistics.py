"""Means and their confidence intervals, for stored results."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from abm import registry
from abm.errors import InputError, suggest
from abm.experiments import intervals, store
from abm.experiments.intervals import Range
from abm.experiments.record import text_of

IDENTITY = ("model", "settings", "ticks", "every", "collect_final", "vary", "cases", "inputs", "code", "versions")
SUMMARY = ("metric", "runs", "missing", "mean", "low", "high", "sd", "interval")
NOT_METRICS = ("experiment", "run", "seed", "ticks", "error")
CUT = "Student, cut"  # at the metric's range
NO_LIMITS = (-math.inf, math.inf)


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
    ranges: dict[str, Range] = field(default_factory=dict)  # as given; other metrics get the limits that they keep to
    flags: set[str] = field(default_factory=set)  # the metrics that are true or false
    not_numbers: dict[str, pd.Series] = field(default_factory=dict)  # by metric: its values that are text

    @classmethod
    def read(
        cls,
        folders: Sequence[Path],
        metrics: Sequence[str] = (),
        with_series: bool = True,
        ranges: Mapping[str, Range] = {},
        flags: Sequence[str] = (),
    ) -> "Study":
        """Folders that differ only in their seeds are replicates. Others are told apart by the factor `experiment`."""
        experiments = {folder.as_posix(): store.read_experiment(folder) for folder in folders}
        first_with: dict[str, str] = {}
        labels = [
            first_with.setdefault(json.dumps([e.get(key) for key in IDENTITY]), f) for f, e in experiments.items()
        ]
        own = {"experiment": "experiment (the model's)"}  # an option or a metric may have our factor's name
        varied = list(dict.fromkeys(own.get(name, name) for e in experiments.values() for name in e["vary"]))
        cases = [options for e in experiments.values() for options in e.get("cases", {}).values()]
        case_options = list(
            dict.fromkeys(own.get(name, name) for options in cases for name in options if name not in varied)
        )
        factors = ["experiment"] * (len(first_with) > 1) + ["case"] * bool(cases) + varied

        stored = {folder: store.load_table(folder, "runs") for folder in experiments}
        progress = {folder: (len(stored[folder]), _planned(experiment)) for folder, experiment in experiments.items()}

        def joined(tables: Iterable[pd.DataFrame], key: list[str]) -> pd.DataFrame:
            frames = [
                table.rename(columns=own).assign(experiment=label)
                for table, label in zip(tables, labels, strict=False)
                if len(table)
            ]
            # The same run in two folders is still one run.
            return (
                pd.concat(frames).drop_duplicates(["experiment", *key], keep="last", ignore_index=True)
                if frames
                else pd.DataFrame()
            )

        identity = [*["case"] * bool(cases), *varied, "run", "seed"]  # two settings may share a seed
        runs = joined(stored.values(), identity)
        if runs.empty:
            raise InputError(f"no run has finished yet in {', '.join(experiments)}")
        series = joined((store.load_table(f, "series") for f in experiments if with_series), [*identity, "tick"])
        if len(series):  # a run that failed or was stopped leaves the start of its series
            series = series.merge(runs.loc[runs["error"].isna(), ["experiment", *identity]])
        # An option may have the name of one of the summary's own columns.
        renamed = {name: f"{name} (option)" for name in factors if name in SUMMARY}
        runs, series, factors = (
            runs.rename(columns=renamed),
            series.rename(columns=renamed),
            [renamed.get(f, f) for f in factors],
        )
        known = [name for name in runs if name not in (*factors, *case_options, *NOT_METRICS)]
        for option, names in (("metric", metrics), ("range", ranges), ("flag", flags)):
            for name in names:
                if name not in (*known, "ticks"):
                    raise InputError(f"there is no metric {name!r}. {suggest(name, known)}", option)
        runs = runs.reindex(columns=list(dict.fromkeys([*factors, *runs])))
        study = cls(runs, series, factors, case_options, [], experiments, progress, dict(ranges))
        truths = _known_flags(experiments.values()) & set(known)  # though other runs may have given other numbers
        study.flags = {*flags, *(name for name in truths if _numbers(runs[name]).dropna().isin([0, 1]).all())}
        for name in dict.fromkeys(metrics or known):
            study._take_in(name)
        study.metrics = study.metrics or ["ticks"]
        return study

    def _take_in(self, metric: str) -> None:
        """Make numbers of a metric, and keep aside what is not one."""
        stored, values = self.runs[metric], _numbers(self.runs[metric])
        if len(text := stored[stored.notna() & values.isna()]):
            self.not_numbers[metric] = text.astype(str)
            if values.isna().all():
                return
        self.metrics.append(metric)
        self.runs[metric] = values
        if metric in self.series:
            self.series[metric] = _numbers(self.series[metric])
        seen, (low, high) = pd.concat([values, self.series.get(metric)]).dropna(), self.ranges.get(metric, NO_LIMITS)
        if len(wrong := seen[~seen.between(low, high)]):
            raise InputError(f"{metric} has the value {wrong.iloc[0]:g}, which is outside {low:g}:{high:g}", "range")
        if metric in self.flags and len(wrong := values[values.notna() & ~values.isin([0, 1])]):
            raise InputError(f"{metric} has the value {wrong.iloc[0]:g}, which is neither 0 nor 1", "flag")

    def over_window(self, first: int, last: int) -> "Study":
        """Each run's metrics become their means over the recorded ticks from `first` to `last`."""
        if self.series.empty:
            raise InputError("these results have no time series. Sweep with --every N to keep them.", "window")
        inside = self.series[self.series["tick"].between(first, last)]
        if inside.empty:
            raise InputError(
                f"no tick from {first} to {last} was recorded; the last is {self.series['tick'].max()}", "window"
            )
        key, timed = list(dict.fromkeys(["experiment", *self.factors, "run", "seed"])), self.metrics
        if untimed := [name for name in timed if name not in inside]:
            raise InputError(f"{untimed[0]} has no time series to average", "window")
        runs = self.runs.drop(columns=timed).merge(
            inside.groupby(key, dropna=False)[timed].mean().reset_index(), "left", key
        )
        ranges = dict.fromkeys(self.flags, (0.0, 1.0)) | self.ranges  # a flag's mean over time is a share
        return replace(self, runs=runs, flags=set(), ranges=ranges)

    def range_of(self, metric: str, frame: pd.DataFrame) -> Range:
        return self.ranges.get(metric) or intervals.range_kept(frame[metric])

    def means(self, frame: pd.DataFrame, by: list[str], metric: str, confidence: float) -> pd.DataFrame:
        """A row for each group of the runs or the series. A flag gets Wilson's interval, and the rest Student's."""
        with np.errstate(invalid="ignore"):  # an infinite value has no deviation
            table = _groups(frame, by, metric).agg(runs="size", count="count", total="sum", mean="mean", sd="std")
        count, total = table.pop("count"), table.pop("total")
        table["missing"] = table["runs"] - count
        if metric in self.flags and frame[metric].dropna().isin([0, 1]).all():  # a series may hold other numbers
            ends = [intervals.wilson(int(ones), n, confidence) for ones, n in zip(total, count, strict=True)]
            table[["low", "high"]], table["interval"] = ends, "Wilson"
        else:
            low, high = intervals.student(table["mean"], table["sd"], count, confidence)
            least, most = self.range_of(metric, frame)
            table["low"], table["high"] = low.clip(lower=least), high.clip(upper=most)
            table["interval"] = np.where((low < least) | (high > most), CUT, "Student")
        return table.reset_index(drop=not by)

    def summary(self, confidence: float = 0.95) -> pd.DataFrame:
        """A row per metric and setting."""
        rows = [self.means(self.runs, self.factors, name, confidence).assign(metric=name) for name in self.metrics]
        table = pd.concat(rows, ignore_index=True)
        return table[[*self.factors, *SUMMARY]]

    def against(self, baseline: str, confidence: float = 0.95) -> pd.DataFrame:
        """The summary, with each setting's difference from the baseline that has the same other factors.

        `baseline` is a case's label, a folder, or FACTOR=VALUE. Intervals are Welch's, or Newcombe's for flags.
        """
        table = self.summary(confidence)
        factor, is_base = self._find(table, baseline)
        key = [*(name for name in self.factors if name != factor), "metric"]
        bases = table.loc[is_base, key].rename_axis(" row").reset_index()
        base_rows = table[key].merge(bases, "left", key)[" row"].mask(is_base).dropna().astype(int)
        samples = [
            values.dropna().to_numpy() for name in self.metrics for _, values in _groups(self.runs, self.factors, name)
        ]
        ranges = {name: self.range_of(name, self.runs) for name in self.metrics}
        compared = np.full((len(table), 3), np.nan)
        for row, base in base_rows.items():
            metric, pair = table["metric"][row], (samples[row], samples[base])
            if metric in self.flags:
                ends = intervals.newcombe(*pair, confidence)
            else:
                ends = intervals.welch(*pair, confidence, ranges[metric])
            compared[row] = float(table["mean"][row]) - float(table["mean"][base]), *ends
        return table.assign(**dict(zip(("difference", "difference_low", "difference_high"), compared.T, strict=True)))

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


def _groups(frame: pd.DataFrame, by: list[str], metric: str) -> Any:
    """The metric's values in each setting, in the order in which the settings first come."""
    keys = [frame[name] for name in by] or np.zeros(len(frame))
    return frame[metric].astype(float).groupby(keys, sort=False, dropna=False)


def _planned(experiment: dict[str, Any]) -> int:
    return (
        experiment["runs"] * max(len(experiment.get("cases", {})), 1) * math.prod(map(len, experiment["vary"].values()))
    )


def _known_flags(experiments: Iterable[dict[str, Any]]) -> set[str]:
    """The metrics that runs gave as truth values, and those that a registered model gives as 1 or 0 for them."""
    models, flags = registry.registered("model"), set()
    for experiment in experiments:
        flags.update(experiment.get("flags", ()))
        if experiment["model"] in models:
            flags.update(getattr(models[experiment["model"]].load(), "flag_names", ()))
    return flags


def _numbers(column: pd.Series) -> pd.Series:
    """NaN for whatever is not a number."""
    return pd.to_numeric(column, errors="coerce").astype(float)
