import itertools
import re
from pathlib import Path

import mesa
import pandas as pd
import pytest

import abm
from abm.experiments.statistics import Study
from abm.visualization.report_plots import figures

QUICK = {"runs": 2, "ticks": 20, "seed": 1, "workers": 1, "out": "out", "width": 3, "height": 3}


@pytest.mark.parametrize(
    ("design", "panels"),
    [
        ({}, [1]),
        ({"vary": {"slip": [0, 0.1, 0.2]}, "every": 5}, [1, 1]),
        ({"vary": {"learner": ["lri", "q"], "nodes": [1, 2, 3]}, "every": 5}, [6, 2]),
        ({"vary": {"learner": ["lri", "q"], "nodes": [1, 2], "reach": [1, 2], "slip": [0, 1]}, "every": 5}, [4, 4]),
        ({"cases": {n: {"slip": n / 40, "nodes": 1 + n % 3} for n in range(40)}, "every": 5}, [2]),
    ],
)
def test_plots_suit_the_design(abm_command, design, panels):
    abm.sweep("adhoc", **design, **QUICK)
    assert [len(figure.axes) for figure in figures(Study.read([Path("out")]), "link_rate", 0.95, "")] == panels
    assert abm_command("report", "out", "--metric", "link_rate", "--out", "a.pdf").status == 0
    pdf = Path("a.pdf").read_bytes()
    assert len(re.findall(rb"/Type /Page\b", pdf)) == len(panels)
    assert b"/Type3" not in pdf


def test_every_format_holds_the_means_and_users_text_stays_text(abm_command):
    labels = ["=1+1", "<script>alert(1)</script>", "[$\\bad & 5%_"]
    runs = abm.sweep("adhoc", cases={label: {} for label in labels}, every=5, **QUICK)
    done = abm_command("report", "out", "--baseline", "=1+1", "--metric", "link_rate", "--out", "paper")
    means = runs.groupby("case", sort=False)["link_rate"].mean().tolist()
    table, page, tex = (
        pd.read_csv("paper/report.csv"),
        Path("paper/report.html").read_text(),
        Path("paper/report.tex").read_text(),
    )
    assert table["mean"].tolist() == pytest.approx(means)
    assert all(f"{mean:.4g}" in text for mean in means for text in (done.out, page, tex))
    assert table["case"][0] == "'=1+1"
    assert "<script" not in page
    assert all(address.startswith("data:") for address in re.findall(r'(?:src|href)="([^"]*)', page))
    assert r"{[\$\textbackslash bad \& 5\%\_}" in tex
    assert r"link\_rate. Means at the end of each run, with 95\% " in tex


class Odd(mesa.Model):
    def __init__(self, first_long_factor_name=0, second_long_factor_name="", rng=None):
        super().__init__(rng=rng)
        luck = self.random.random()
        values = {
            "patchy": "n/a" if first_long_factor_name else luck,
            "phase": "calm",
            "cost": 1,
            "alive": True,
            "experiment": 7,
        }
        values |= {"share": luck**0.2, "sheep": int(1000 * luck**4)}
        self.datacollector = mesa.DataCollector({name: lambda _, v=value: v for name, value in values.items()})

    def step(self):
        self.datacollector.collect(self)


@pytest.fixture
def odd(abm_command):
    abm.sweep(Odd, vary={"first_long_factor_name": [0, 1]}, runs=3, ticks=2, every=1, seed=1, workers=1, out="out")

    def report(*words):
        done = abm_command("report", "out", "--out", "a.csv", "--force", *words)
        return done.out, pd.read_csv("a.csv").groupby("metric").first()

    return report


def test_no_metric_is_dropped_without_a_word(odd):
    for words in ([], ["--window", "1:"]):
        text, table = odd(*words)
        assert table.loc["patchy", "missing"] == 0 < table.loc["patchy", "mean"]
        assert "not a number in 3 of 6 runs, which count as missing. The first is 'n/a'" in text
        assert "phase is left out, since it is never a number" in text
        assert table.loc["experiment (the model's)", "mean"] == 7


def test_ranges_and_flags_can_be_given(odd):
    text, table = odd()
    assert (table.loc["sheep", "low"], table.loc["cost", "low"]) == (0, 1)
    assert table.index[table["interval"] == "Wilson"].tolist() == ["alive"]
    assert "cut at 0. No run goes further" in text
    text, table = odd("--range", "sheep=:", "--flag", "cost")
    assert table.loc["sheep", "low"] < 0
    assert table.loc["cost", "low"] == pytest.approx(3 / (3 + 1.96**2), abs=1e-4)


def test_a_models_declared_flags_get_wilsons_interval(abm_command):
    abm.sweep("bandit", runs=2, ticks=0, workers=1, out="out")
    table = Study.read([Path("out")]).summary()
    assert table.loc[table["interval"] == "Wilson", "metric"].tolist() == ["optimal"]


def test_the_labels_of_a_large_grid_do_not_overlap(abm_command):
    vary = {
        "first_long_factor_name": [1e-5, 1e-4, 0.001, 0.01, 0.1],
        "second_long_factor_name": [f"a long value {n}" for n in range(5)],
    }
    abm.sweep(Odd, vary=vary, runs=2, ticks=2, every=1, seed=1, workers=1, out="out")
    for figure in figures(Study.read([Path("out")]), "sheep", 0.95, ""):
        figure.draw_without_rendering()
        texts = [text for axes in figure.axes for text in (axes.title, *axes.texts) if text.get_text()]
        boxes = [text.get_window_extent() for text in texts]
        assert len(boxes) >= 5
        assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))


def test_a_single_run_and_an_unfinished_sweep_can_be_reported(abm_command):
    abm_command("run", "ants", "--ticks", 0, "--out", "one")
    assert abm_command("report", "one", "--out", "a.html").status == 0
    abm.sweep("adhoc", **QUICK)
    Path("out/experiment.json").write_text(Path("out/experiment.json").read_text().replace('"runs": 2', '"runs": 5'))
    assert "it has 2 of 5 runs" in abm_command("report", "out", "one", "--out", "b.html").out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("out --metric link", "Did you mean 'link_rate'?"),
        ("out --range automata=0:1", "outside 0:1"),
        ("out --range automata=3", "write NAME=LOW:HIGH"),
        ("out --flag automata", "neither 0 nor 1"),
        ("out --window 1:5", "no time series"),
        ("out --baseline nodes=7", "no setting 'nodes=7'"),
        ("out --confidence 95", "between 0 and 1"),
        ("out --out a.docx", "must be a folder, or end in"),
        ("out --out mine.csv", "mine.csv exists"),
        ("elsewhere", "not a results folder"),
    ],
)
def test_bad_input_is_named(abm_command, write, words, cause):
    abm.sweep("adhoc", vary={"nodes": [1, 2]}, **QUICK)
    write("mine.csv", "mine")
    done = abm_command("report", *words.split())
    assert (done.status, Path("mine.csv").read_text()) == (2, "mine")
    assert cause in done.err
