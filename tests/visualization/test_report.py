import re
from pathlib import Path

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
