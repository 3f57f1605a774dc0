from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import abm
from abm.experiments.statistics import Study


def study_of(flags=(), **groups):
    runs = pd.concat(pd.DataFrame({"case": label, "x": values}) for label, values in groups.items())
    return Study(runs.reset_index(drop=True), pd.DataFrame(), ["case"], [], ["x"], {}, {}, flags=set(flags))


@given(count=st.integers(1, 60), share=st.floats(0, 1), confidence=st.sampled_from([0.9, 0.95, 0.999]))
def test_wilsons_interval_is_scipys(count, share, confidence):
    ones = round(count * share)
    row = study_of(["x"], a=[1] * ones + [0] * (count - ones) + [np.nan]).summary(confidence).iloc[0]
    assert (row["runs"], row["missing"], row["interval"]) == (count + 1, 1, "Wilson")
    assert (row["low"], row["high"]) == pytest.approx(stats.binomtest(ones, count).proportion_ci(confidence, "wilson"))


def test_students_and_welchs_intervals_are_scipys():
    draw = np.random.default_rng(1)
    a, b = draw.normal(0, 1, 8), draw.normal(1, 3, 20)
    base, other = study_of(a=a, b=[*b, np.nan]).against("a").to_dict("records")
    assert (other["low"], other["high"]) == pytest.approx(stats.ttest_1samp(b, 0).confidence_interval())
    welch = stats.ttest_ind(b, a, equal_var=False).confidence_interval()
    assert (other["difference_low"], other["difference_high"]) == pytest.approx(welch)
    assert np.isnan(base["difference"])


def test_newcombes_interval_is_that_of_his_paper():
    """Newcombe (Statistics in Medicine 17, 1998), method 10: 56/70 against 48/80."""
    row = study_of(["x"], a=[1] * 48 + [0] * 32, b=[1] * 56 + [0] * 14).against("a").iloc[1]
    assert (row["difference_low"], row["difference_high"]) == pytest.approx((0.0524, 0.3339), abs=5e-5)


@given(st.sampled_from([(0, 1), (0, 900), (-900, 0)]), st.integers(2, 5), st.integers(0, 2**32))
def test_an_interval_is_students_as_far_as_the_metric_can_go(limits, count, seed):
    a, b = np.random.default_rng(seed).uniform(*limits, (2, count))
    least, most = (-np.inf if limits[0] < 0 else 0), {0: 0, 1: 1, 900: np.inf}[limits[1]]
    row = study_of(a=a, b=b).against("a").iloc[1]
    expected = np.clip(stats.ttest_1samp(b, 0).confidence_interval(), least, most)
    assert [row["low"], row["high"]] == pytest.approx(expected)
    assert least - most <= row["difference_low"] <= row["difference"] <= row["difference_high"] <= most - least


def test_a_number_that_is_always_one_is_no_flag():
    row = study_of(a=[1.0] * 3).summary().iloc[0]
    assert (row["low"], row["high"], row["interval"]) == (1, 1, "Student")


def test_each_difference_is_of_its_own_runs_where_factors_are_missing():
    runs = pd.DataFrame(
        {"case": list("ababab") * 2, "f": [np.nan, np.nan, 2, 2, 1, 1] * 2, "x": np.arange(-3.0, 9) ** 3}
    )
    table = Study(runs, pd.DataFrame(), ["case", "f"], [], ["x"], {}, {}).against("a").dropna(subset="difference")
    assert len(table) == 3
    assert ((table["difference_low"] + table["difference_high"]) / 2).tolist() == pytest.approx(
        table["difference"].tolist()
    )


def test_one_run_has_no_interval_and_none_no_mean():
    table = study_of(a=[2.5], b=[np.nan]).summary()
    assert table[["mean", "low"]].isna().to_numpy().tolist() == [[False, True], [True, True]]


def test_a_window_averages_each_run_and_a_baseline_keeps_the_other_factors(walk):
    vary = {"walkers": [1, 5], "fault": ["a", "b"]}
    abm.sweep(walk, vary=vary, runs=3, ticks=10, every=2, workers=1, seed=1, out="out")
    series = abm.load("out").series
    expected = series[series["tick"].isin([4, 6, 8])].groupby(["walkers", "fault"])["total"].mean()
    table = Study.read([Path("out")], ["total"]).over_window(3, 8).against("walkers=1.0")
    assert table["mean"].tolist() == pytest.approx(expected.tolist())
    assert table["difference"][2:].tolist() == pytest.approx((expected[5] - expected[1]).tolist())


def test_folders_are_pooled_only_if_they_are_replicates(walk):
    for folder, options in {
        "a": {"seed": 1},
        "b": {"seed": 2},
        "copy": {"seed": 1},
        "c": {"seed": 1, "walkers": 9},
    }.items():
        abm.sweep(walk, runs=2, ticks=1, workers=1, out=folder, **options)
    table = Study.read([Path(name) for name in ("a", "b", "copy", "c")], ["age"]).summary()
    assert table[["experiment", "runs"]].to_numpy().tolist() == [["a", 4], ["c", 2]]
