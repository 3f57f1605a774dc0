import hashlib
import json
from pathlib import Path

import pandas as pd
import pytest

import abm


def test_out_writes_the_run_its_series_and_its_provenance(abm_command, write):
    network = write("a.csv", "source,target\na,b\nb,c")
    done = abm_command("run", "ants", "--network", "a.csv", "--ticks", 25, "--every", 10, "--out", "out", "--json")
    printed, experiment = json.loads(done.out), json.loads(Path("out/experiment.json").read_text())
    assert (experiment["format"], experiment["seed"], experiment["settings"]) == (1, printed["seed"], printed["params"])
    assert experiment["inputs"] == {"a.csv": hashlib.sha256(network.read_bytes()).hexdigest()}
    assert {"learning-abm", "mesa", "numba"} <= experiment["versions"].keys()
    runs, series = abm.load("out")
    assert runs.equals(pd.read_parquet("out/runs"))
    assert runs.drop(columns="error").iloc[0].to_dict() == {
        "run": 0,
        "seed": printed["seed"],
        "ticks": 25,
        **printed["metrics"],
    }
    assert runs["error"].isna().all()
    assert series["tick"].tolist() == [0, 10, 20, 25]
    assert {path.name for path in Path("out").rglob(".*")} <= {".lock"}


def test_metrics_that_never_existed_are_still_float_columns(abm_command):
    abm_command("run", "ants", "--ticks", 0, "--out", "out")
    for table in abm.load("out"):
        assert table["best_cost"].isna().all()
        assert table["best_cost"].dtype == table["trips"].dtype == "float64"


def test_results_stored_in_format_1_still_open():
    runs, series = abm.load(Path(__file__).with_name("format-1"))
    assert runs.drop(columns="error").to_dict("records") == [
        {"run": 0, "seed": 1, "ticks": 300_000, "link_rate": 1.0, "automata": 75.0}
    ]
    assert list(series) == ["run", "seed", "tick", "link_rate", "automata"]
    assert series["tick"].tolist() == [0, 100_000, 200_000, 300_000]


def test_other_folders_and_later_formats_are_refused(write, tmp_path):
    with pytest.raises(abm.InputError, match="not a results folder"):
        abm.load(tmp_path)
    write("experiment.json", '{"format": 99}')
    with pytest.raises(abm.InputError, match="newer learning-abm"):
        abm.load(tmp_path)
