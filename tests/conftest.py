import gc
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent
os.environ.setdefault("NUMBA_CACHE_DIR", str(ROOT / "build" / "cache"))  # not the user's own
gc.set_threshold(100_000)  # imports and the compiler make millions of objects, and collecting among them is slow
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def data():
    """Real networks and maps. Their terms keep them out of the project."""
    folder = Path(os.environ.get("ABM_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("set ABM_TEST_DATA to a folder of real networks and maps")
    return folder


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.fixture
def abm_command(capsys, tmp_path, monkeypatch):
    """The command line, in this process and in an empty folder."""
    from abm.cli.main import main

    monkeypatch.chdir(tmp_path)

    def command(*words):
        capsys.readouterr()
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return command


@pytest.fixture
def python(tmp_path):
    """A new process."""

    def python(*words, **environment):
        command = [sys.executable, *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=os.environ | environment)

    return python


@pytest.fixture(scope="session")
def snapshot():
    """Every number in a state, scratch space aside."""

    def snapshot(value, name=""):
        if isinstance(value, np.ndarray):
            return {name: value.tobytes()}
        fields = value._asdict() if hasattr(value, "_asdict") else getattr(value, "__dict__", None)
        if type(value) is tuple:
            fields = dict(enumerate(value))
        if fields is None:
            return {name: value}
        kept = {key: field for key, field in fields.items() if key not in ("scratch", "route")}
        return {path: leaf for key, field in kept.items() for path, leaf in snapshot(field, f"{name}.{key}").items()}

    return snapshot
