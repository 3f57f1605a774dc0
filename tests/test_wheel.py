"""The built wheel is whole, and works away from the checkout."""

import json
import os
import shutil
import sysconfig
import zipfile

FOLDERS = {"abm": "abm", "models": "abm/models", "visualization": "abm/visualization"}


def test_the_wheel_holds_every_file_and_runs(root, python, tmp_path):
    source = tmp_path / "source"
    for folder in FOLDERS:
        shutil.copytree(root / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(root / name, source)
    expected = {
        f"{package}/{path.relative_to(source / folder).as_posix()}"
        for folder, package in FOLDERS.items()
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    built = python("-m", "build", "--wheel", "--no-isolation", "--outdir", "dist", source)
    assert built.returncode == 0, built.stderr
    with zipfile.ZipFile(next((tmp_path / "dist").glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if name.startswith("abm/")} == expected
        wheel.extractall(site := tmp_path / "site")

    script = "import abm.cli.main as cli, abm.models.ants as ants; print(ants.__file__); cli.script()"
    done = python("-c", script, "run", "ants", "--seed", 1, "--json", PYTHONPATH=str(site))
    location, printed = done.stdout.splitlines()
    assert location.startswith(str(site))
    metrics = json.loads(printed)["metrics"]
    assert metrics["policy_cost"] == metrics["optimal_cost"]


def test_a_checkout_that_hides_the_install_is_whole(root, python):
    """-S leaves out the editable install's own finder."""
    script = "import importlib.util as util; print(util.find_spec('abm.models.ants').origin)"
    done = python("-S", "-c", script, PYTHONPATH=os.pathsep.join([str(root), sysconfig.get_path("purelib")]))
    assert done.stdout.strip() == str(root / "models" / "ants" / "__init__.py")
