import json
import signal
import subprocess
import sys
import time

import pytest

import abm


def test_list_and_help_import_neither_mesa_nor_numba(python):
    for words in (["list"], []):
        done = python("-c", f"import sys, abm.cli.main as cli; cli.main({words}); print(*sys.modules)")
        assert not {"mesa", "numba", "numpy"} & set(done.stdout.split())
        assert ("Linear reward-inaction" if words else "render") in done.stdout


def test_help_shows_a_models_options_with_the_worlds_defaults(abm_command):
    text = " ".join(abm_command("run", "adhoc", "--learner", "q", "--help").out.split())
    assert "--nodes VALUE How many mobile nodes there are. (default: 3)" in text
    assert "Not used if there is a temperature. (default: 0.01)" in text


def test_json_holds_all_that_repeats_the_run(abm_command):
    first = json.loads(abm_command("run", "ants", "--ticks", "5e3", "--learner.rate", 0.2, "--json").out)
    assert list(first) == ["model", "version", "seed", "ticks", "params", "metrics"]
    assert (first["model"], first["ticks"], first["params"]["learner.rate"]) == ("ants", 5000, 0.2)
    options = [f"--{name}={value}" for name, value in first["params"].items() if value not in (None, [])]
    again = abm_command("run", "ants", *options, "--seed", first["seed"], "--ticks", 5000, "--json")
    assert json.loads(again.out) == first


def test_the_command_line_and_python_agree(abm_command):
    model = abm.models.AdHoc(nodes=4, sink=(3, 2), learner="q", rng=7)
    model.run(5000)
    done = abm_command(
        *["run", "adhoc", "--nodes", 4, "--sink", "3,2", "--learner", "q"], "--seed=7", "--ticks=5000", "--json"
    )
    assert json.loads(done.out)["metrics"] == model.metrics()


def test_what_does_not_exist_is_null(abm_command):
    assert json.loads(abm_command("run", "ants", "--ticks", 0, "--json").out)["metrics"]["best_cost"] is None


def test_the_summary_says_which_weight_counts(abm_command, write):
    network = write("a.csv", "from,to,minutes\nA,B,2\nB,C,3\nA,C,9")
    for options, weight, cost in ((["--weight", "hops"], "hops", 1), ([], "minutes", 5)):
        done = abm_command("run", "ants", "--network", network, "--nest", "A", "--food", "C", "--ticks", 999, *options)
        assert f"weight {weight} " in " ".join(done.out.split())
        assert f"policy_cost {cost} " in " ".join(done.out.split())


FILES = {
    "apart.csv": "source,target\na,b\nc,d",
    "negative.csv": "source,target,weight\na,b,-1",
    "missing.csv": "source,target,weight\na,b,1\nb,c",
    "cut.gml": "graph [ node [ id 1 ] node [",
    "walled.txt": "N#.\n.#F",
    "fails.py": "x = 1\nraise KeyError('oops')",
}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("run ants --network apart.csv --nest a --food d", "--food: the food is unreachable"),
        ("run ants --map walled.txt", "--food: the food is unreachable"),
        ("run ants --map walled.txt --nest 1,0", "--nest: 1,0 is in a wall"),
        ("run ants --nest 99,0", "--nest: 99,0 is off the grid"),
        ("run ants --nest here", "--nest: a cell is written x,y"),
        ("run ants --nest 1,1 --food 1,1", "same place"),
        ("run ants --network apart.csv --nest z", "--nest: unknown node 'z'"),
        ("run ants --network apart.csv --weight toll", "--weight: the links have no attribute 'toll'"),
        ("run ants --network apart.csv --weight km", "--weight: km needs a longitude"),
        ("run ants --network negative.csv", "line 2: the link from a to b has a negative weight"),
        ("run ants --network missing.csv", "line 3: the link from b to c is missing its weight"),
        ("run ants --network cut.gml", "--network: cut.gml is truncated"),
        ("run ants --network absent.csv", "--network: cannot read absent.csv"),
        ("run ants --network apart.csv --map walled.txt", "not both"),
        ("run ants --close 5,5", "--close: write PLACE@TICK"),
        ("run ants --close 0,0/9,9@5", "--close: there is no link"),
        ("run ants --ants 1000000000", "--ants: 1,000,000,000 ants on 943 places would need"),
        ("run adhoc --width 1000000 --height 1000000", "--width: a grid of width 1,000,000"),
        ("run adhoc --map walled.txt --sink 1,1", "--sink: 1,1 is in a wall"),
        ("run adhoc --map walled.txt --width 9", "--width: the map's width is 3"),
        ("run adhoc --nodes 0", "--nodes: should be greater than or equal to 1"),
        ("run adhoc --slip nan", "--slip: should be a finite number"),
        ("run adhoc --node 4", "Did you mean '--nodes'?"),
        ("run adhoc --learner.rate 7", "--learner.rate: should be less than or equal to 1"),
        ("run adhoc --learner random --learner.rate 0.1", "--learner.rate: there is no such option"),
        ("run adhoc --learner sarsa", "--learner: there is no learner 'sarsa'"),
        ("run adhoc --learner fails.py:Mine", "fails.py, line 2: KeyError"),
        ("run adhoc --learner json:loads", "no subclass of Learner"),
        ("run adhoc --ticks -1", "--ticks"),
        ("run adhoc --every 0", "--every"),
        ("run adhoc --seed=-1", "--seed"),
        ("run adhoc --out .", "--out: . is not empty"),
        ("run adhoc --out apart.csv", "--out: cannot write"),
        ("run ant", "Did you mean 'ants'?"),
        ("run", "name a model"),
        ("render ants --out a.pdf", "--out: a.pdf must end in .png, .svg or .gif"),
        ("render ants --out no/a.png", "--out: there is no folder"),
        ("walk", "invalid choice"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(abm_command, write, words, cause):
    for name, text in FILES.items():
        write(name, text)
    done = abm_command(*words.split())
    assert (done.status, done.out) == (2, "")
    assert cause in done.err
    assert len(done.err.splitlines()) <= 2


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to a single process")
def test_ctrl_c_keeps_what_was_finished(tmp_path):
    command = [sys.executable, "-m", "abm", "run", "adhoc", "--ticks", "1e13", "--json", "--out", tmp_path / "out"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            while not (tmp_path / "out").exists() and process.poll() is None:
                time.sleep(0.05)
            time.sleep(1)
            process.send_signal(signal.SIGINT)
            printed = json.loads(process.communicate(timeout=60)[0])
        finally:
            process.kill()
    runs, series = abm.load(tmp_path / "out")
    assert process.returncode == 130
    assert 0 < printed["ticks"] == runs["ticks"][0] == series["tick"].iloc[-1] < 1e13
