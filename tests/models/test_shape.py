"""Whoever has read one model's folder can find their way in every other."""

import importlib
import re

import pytest

from abm.registry import registered

FILES = {"__init__.py", "params.py", "rules.py", "agents.py", "model.py", "picture.py", "claims.py", "README.md"}


def test_every_folder_is_a_registered_model_or_is_shared_by_several(root):
    folders, models = {file.parent.name for file in root.glob("models/*/__init__.py")}, set(registered("model"))
    assert models <= folders
    for folder in folders - models:
        users = [name for name in models if f"abm.models.{folder}" in (root / "models" / name / "model.py").read_text()]
        assert len(users) > 1, folder


@pytest.mark.parametrize("name", registered("model"))
def test_each_part_is_in_its_usual_file(name, root):
    model, package = registered("model")[name].load(), importlib.import_module(f"abm.models.{name}")
    assert {file.name for file in (root / "models" / name).iterdir()} >= FILES
    for part, file in ((model, "model"), (model.params_class, "params"), (model.agent_class, "agents")):
        assert part.__module__ == f"abm.models.{name}.{file}"
    for exported in (model, model.agent_class):
        assert getattr(package, exported.__name__) is exported
        assert exported.__name__ in package.__all__


@pytest.mark.parametrize("name", registered("model"))
def test_a_readme_gives_commands_then_rules_and_metrics_and_ends_with_results(name, root):
    opening, rules, *_, results = re.split(
        "^## ", (root / "models" / name / "README.md").read_text("utf-8"), flags=re.M
    )
    assert opening.startswith(f"# {name}: ")
    assert f"abm run {name}" in opening
    assert rules.startswith("Rules\n")
    assert [metric for metric in registered("model")[name].load().metric_names if f"`{metric}`" not in rules] == []
    assert results.startswith("What happens\n")
    assert f"(models/{name}/README.md)" in (root / "README.md").read_text("utf-8")


@pytest.mark.parametrize("command", ["run", "sweep", "render", "view", "analyze"])
def test_no_command_hides_an_option_of_a_model(command, abm_command):
    own = set(re.findall(r"^  --([\w-]+)", abm_command(command, "--help").out, re.MULTILINE))
    options = {name for entry in registered("model").values() for name in entry.load().params_class.model_fields}
    assert own
    assert not {name.replace("-", "_") for name in own} & options
