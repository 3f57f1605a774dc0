"""What holds for all the examples in docs/examples."""

import re
import shlex
from pathlib import Path

import mesa.examples
import pytest

MESAS = {
    "wealth": "basic/boltzmann_wealth_model",
    "virus": "basic/virus_on_network",
    "dilemma": "advanced/pd_grid",
    "sugarscape": "advanced/sugarscape_g1mt",
    "life": "basic/conways_game_of_life",
    "schelling": "basic/schelling",
    "grazing": "advanced/wolf_sheep",
    "flocking": "basic/boid_flockers",
}
NAMES = [*MESAS, "fire", "formation", "rocks"]
MOST_LINES = {"schelling": 30, "grazing": 65, "flocking": 40}


@pytest.mark.parametrize("name", MESAS)
def test_it_has_at_most_three_fifths_of_the_code_of_mesas(name, root, bench):
    folder = Path(mesa.examples.__file__).parent / MESAS[name]
    _, ours = bench.lengths(root / "examples" / f"{name}.py")
    _, theirs = bench.lengths(folder / "model.py", folder / "agents.py")
    assert ours <= min(0.6 * theirs, MOST_LINES.get(name, theirs))


@pytest.mark.parametrize("name", NAMES)
def test_it_loads_and_its_page_names_its_options_and_has_a_small_picture(name, root, example):
    params_class, pages = example(name).params_class, root / "docs" / "examples"
    params_class()
    named = {word.replace("-", "_") for word in re.findall(r"--([a-z-]+)", (pages / f"{name}.md").read_text("utf-8"))}
    assert named - {"ticks", "seed", "out", "vary", "runs", "set"} <= {*params_class.model_fields}
    assert (pages / f"{name}.png").stat().st_size < 60_000
    assert f"({name}.md)" in (pages / "README.md").read_text("utf-8")


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", NAMES)
def test_the_command_on_its_page_draws_it_and_the_loop_keeps_its_metrics(name, root, example, abm_command):
    (line,) = re.findall(r"^abm (render .*)", (root / "docs" / "examples" / f"{name}.md").read_text("utf-8"), re.M)
    command, model, *options = shlex.split(line)
    assert abm_command(command, root / model, *options).status == 0
    assert Path(f"{name}.png").exists()
    model = example(name)(rng=1, ticks_per_step=1)
    assert set(model.metric_names) == set(model.declarations.metric_names)
    model.run(5)
    assert model.datacollector.get_model_vars_dataframe().iloc[-1].to_dict() == {"tick": 5} | model.metrics()


def test_the_study_quotes_its_model_as_it_is(root, example):
    example("foragers").params_class()
    *quoted, _ = re.findall(r"```py\n(.*?)```", (root / "docs" / "extending" / "study.md").read_text("utf-8"), re.S)
    assert quoted
    assert [code for code in quoted if code not in (root / "examples" / "foragers.py").read_text("utf-8")] == []
