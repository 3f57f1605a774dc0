"""The teaching notebooks, and `abm.view` in a real JupyterLab."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

import abm

NOTEBOOKS = sorted(Path(__file__).parents[3].glob("examples/*.ipynb"))


@pytest.fixture
def own_jupyter(tmp_path):
    """Keeps Jupyter away from the user's own settings and kernels."""
    names = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    return {name: str(tmp_path / name) for name in names}


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
@pytest.mark.exhaustive
def test_a_teaching_notebook_runs_and_prints_what_it_says(path, python, own_jupyter, tmp_path):
    (tmp_path / path.name).write_bytes(path.read_bytes())
    done = python("-c", "from nbclient.cli import main; main()", "--inplace", path.name, **own_jupyter)
    assert done.returncode == 0, done.stderr
    cells = [cell for cell in nbformat.read(tmp_path / path.name, 4).cells if cell.cell_type == "code"]
    for cell in cells:
        printed = "".join(output.text for output in cell.outputs if output.get("name") == "stdout")
        promised = [line.partition("  # ")[2] for line in cell.source.splitlines() if line.startswith("print(")]
        assert printed.splitlines() == promised
    shown = {cell.source.splitlines()[-1]: cell.outputs[-1].get("data", {}) for cell in cells if cell.outputs}
    view = next(data for line, data in shown.items() if line.startswith("abm.view("))
    assert {"application/vnd.jupyter.widget-view+json", "image/png"} <= view.keys()


def test_view_wants_a_model_and_not_its_class():
    with pytest.raises(abm.InputError, match=r"abm\.view\(Ants\(\)\)"):
        abm.view(abm.models.Ants)


@pytest.fixture
def lab(own_jupyter, tmp_path):
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    command += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly", "--expose-app-in-browser"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | own_jupyter) as process:
        try:
            while not list(tmp_path.glob("*/jpserver-*-open.html")):
                assert process.poll() is None
                time.sleep(0.2)
            yield json.loads(next(tmp_path.glob("*/jpserver-*.json")).read_text())
        finally:
            process.terminate()


@pytest.mark.exhaustive
def test_the_view_plays_in_jupyterlab_and_advances_the_users_model(lab, visit, tmp_path):
    sources = ["import abm\nmodel = abm.models.AdHoc(rng=1)\nabm.view(model)", "print('mine is at', model.tick)"]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)), metadata=kernel)
    nbformat.write(notebook, tmp_path / "mine.ipynb")
    tab = visit(f"{lab['url']}lab/tree/mine.ipynb?token={lab['token']}", heed_console=False)  # the console is Lab's
    tab.page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
    )
    cells = tab.page.locator(".jp-Notebook .cm-content")
    cells.first.press("Control+Enter")
    tab.play_past(1000)
    tick = tab.command().split()[-1]
    tab.enter("Nodes", "4")
    expect(tab.label).to_have_text("Tick 0")
    cells.last.press("Control+Enter")
    expect(tab.page.get_by_text(f"mine is at {tick}")).to_be_visible()
