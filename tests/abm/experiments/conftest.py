import pytest

WALK = '''
import os, pathlib, time
import mesa

STRIDE = 1

class Walker(mesa.Agent):
    position = 0

    def step(self):
        self.position += STRIDE * self.random.choice([-1, 1])

class Walk(mesa.Model):
    """Collects before it moves, as Mesa's tutorial does. On request it dawdles, fails, or takes its process down."""

    def __init__(self, walkers: int = 2, delay=0.0, fault="none", notes=None, rng=None):
        super().__init__(rng=rng)
        self.delay, self.fault, self.age = delay, fault, 0
        self.notes = notes and len(pathlib.Path(notes).read_text())
        Walker.create_agents(self, walkers)
        self.datacollector = mesa.DataCollector(
            {"total": lambda model: sum(model.agents.get("position")), "age": "age", "length": "notes"},
            {"at": "position"},
        )

    def step(self):
        self.datacollector.collect(self)
        time.sleep(self.delay)
        if self.fault == "raise" and not os.path.exists("mended"):
            raise ZeroDivisionError("as asked")
        if self.fault == "exit":
            os._exit(3)
        self.agents.do("step")
        self.age += 1
'''


@pytest.fixture
def walk(write, tmp_path, monkeypatch):
    """The name of a small plain Mesa model, in a file in the working folder."""
    monkeypatch.chdir(tmp_path)
    write("walk.py", WALK)
    return "walk.py:Walk"


@pytest.fixture
def contents():
    return lambda folder: {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()
    }
