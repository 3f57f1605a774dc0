"""A newcomer's mistakes each get their file, their line and a remedy."""

import random
import re
import traceback

import numba
import numpy as np
import pytest

import abm
from abm import registry
from abm.engine import mistakes
from abm.learners import Automata

MODEL = """import random, numba, numpy as np, abm

def plain(): return 1

@abm.rule
def act(state, row):
    me = state.agents[row]
    pass

class Sheep(abm.GridAgent):
    rule = act
    energy = abm.per_agent(0)

class Flock(abm.GridModel):
    sheep = abm.kind(Sheep)
    grass = abm.per_cell(0)

    def populate(self):
        self.add(Sheep, 3)
"""


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("me.enrgy = 1", "no field 'enrgy'. Did you mean 'energy'"),
        ("state.gras[0] = 1", "no field 'gras'. Did you mean 'grass'"),
        ("state.sheep.cuont(0)", "Did you mean 'count'"),
        ("abm.mvoe(state, row, 0)", "abm.mvoe is not defined. Did you mean 'move'"),
        ("me.energy -= cost", "cost is not defined"),
        ("abm.move(state, row)", r"move takes \(state, row, cell\): missing"),
        ("state.sheep.pick(0)", r"pick takes \(cell, stream\): missing"),
        ("near = [row, row]", "cannot make a list"),
        ("near = np.zeros(3)", "cannot make an array"),
        ("near = np.array((1, 2))", "cannot make an array"),
        ("near = state.grass + 1", "cannot make an array"),
        ("plain()", "plain is a plain function. Put @abm.rule"),
        ("random.random()", "random.random escapes the run's seed"),
        ("np.random.rand()", "np.random.rand escapes the run's seed"),
        ("state.grass = 1", "cannot assign to .grass"),
        ("state.place[row] = 3", "Use abm.move"),
        ("state.grass[row / 2] = 1", "use //"),
        ("me.energy -= (1", "SyntaxError"),
    ],
)
def test_in_a_rule(line, message, write):
    # Each of these fails as the user's rule is compiled, so the loop around it is left out.
    with pytest.raises(abm.InputError, match=rf"flock\.py, line 8: .*{message}"):
        flock = registry.load(f"{write('flock.py', MODEL.replace('pass', line))}:Flock")
        model = type("Unstarted", (flock,), {"advance": lambda self, _: self._rules()})()
        flock.sheep.agent_class.rule(model.state, 0)


@pytest.mark.parametrize(
    ("right", "wrong", "line", "message"),
    [
        ("@abm.rule", "", 6, "put @abm.rule above act"),
        ("act(state", "act(self, state", 5, r"must take \(state, row\), not \(self, state, row\)"),
        ("rule = act", "", 10, "Sheep does nothing"),
        ("abm.kind(Sheep)", "Sheep", 14, "Flock has no agents"),
        ("def populate", "def setup", 14, "needs a method populate"),
        ("grass = abm.per_cell(0)", "metric_names = ('shep',)", 14, "Did you mean 'sheep'"),
        ("grass = abm.per_cell(0)", "metric_names = ('sheep')", 14, "with a comma"),
        ("grass = abm.per_cell(0)", "chart = abm.Chart('', ('shep',))", 14, "no metric 'shep' for its chart"),
        ("grass =", "place =", 14, "cannot declare place"),
        ("grass =", "population =", 14, "cannot declare population"),
        ("grass = abm.per_cell(0)", "extra_state = lambda self: {'sheep': 0}", 14, "cannot declare sheep"),
        ("energy =", "place =", 10, "cannot declare place"),
        ("energy =", "born =", 10, "cannot declare born"),
        ("energy =", "row =", 10, "cannot declare row"),
        ("energy = abm.per_agent(0)", "grass = abm.per_agent(False, shown=True)", 14, "cannot show grass"),
        ("Sheep, 3", "type('Lamb', (Sheep,), {})", 19, "'Lamb' is none of the model's kinds"),
        ("class Flock", "class Lamb(Sheep): energy = 2\nclass Flock", 14, "energy = abm.per_agent"),
        ("self.add(Sheep, 3)", "self.sheep = 3", 19, "call self.add"),
        ("abm.GridModel", "abm.Model", 14, "needs an agent_class"),
        ("Sheep, 3", "Sheep, self.params.sheep", 19, "params_class of Flock has no option 'sheep'"),
        ("Sheep, 3", "Sheep, 3, enrgy=1", 19, "Did you mean 'energy'"),
        ("Sheep, 3", "Sheep, 3, energy=0.5", 19, r"declare per_agent\(0.0\)"),
        ("Sheep, 3", "Sheep, 3, energy=[1, 2]", 19, "one value or 3, not 2"),
        ("Sheep, 3", "Sheep, 3, cells=400", 19, "from 0 to 399"),
        ("Sheep, 3", "Sheep, random.randint(1, 3)", 18, "escapes the run's seed. Draw from self.rng"),
        ("Sheep, 3", "Sheep, (lambda: np.random.randint(1, 3))()", 18, "np.random escapes the run's seed"),
        ("self.add(Sheep, 3)", "self.state.grass = 1", 19, r"grass\[:\] = "),
        ("self.add(Sheep, 3)", "self.grass = 1", 19, r"grass\[:\] = "),
    ],
)
def test_in_a_declaration(right, wrong, line, message, write, abm_command):
    done = abm_command("run", f"{write('flock.py', MODEL.replace(right, wrong))}:Flock")
    assert done.status == 2
    assert re.search(rf"flock\.py, line {line}: .*{message}", done.err)


@pytest.mark.exhaustive
def test_a_bad_index_names_its_line_in_python_a_run_and_a_sweep(write, abm_command):
    text = MODEL.replace("pass", "state.grass[399 + state.clock[0]] = 1")
    name = f"{write('flock.py', text)}:Flock"
    with pytest.raises(IndexError, match=r"flock\.py, line 8: index is out of bounds"):
        registry.load(name)().run(2)
    write("flock.py", "\n" + text)  # its compiled code is reused
    done = abm_command("run", name)
    assert done.status == 2
    assert "flock.py, line 9: index" in done.err
    done = abm_command("sweep", name, "--workers", 2, "--runs", 2, "--out", "out")
    assert done.status == 1
    assert "flock.py, line 9: index" in done.err


@pytest.mark.parametrize(
    ("right", "wrong", "line", "message"),
    [
        ("[slot, action] +=", "[slot, action + 2] +=", 20, "no such action"),
        ("self.weight[slot, action] +=", "self.bonus =", 20, "cannot assign to .bonus"),
        (", stream: Stream", "", 18, r"must take \(self, slot, action, outcome, stream\)"),
        ("return self", "self", 14, "preferences must return a row"),
        ("def learn", "def lern", 7, "needs a rule called learn"),
    ],
)
def test_in_a_learner(right, wrong, line, message, write, root):
    file = write("mine.py", (root / "examples" / "urn.py").read_text().replace(right, wrong))
    with pytest.raises(abm.InputError, match=rf"mine\.py, line {line}: .*{message}"):
        automata = Automata(f"{file}:Urn", 2)
        automata.choose() if "return" in right else automata.learn(0, 0, 1.0)


def test_the_innermost_rule_is_blamed_wherever_it_now_stands(write):
    text = "import abm\n@abm.rule\ndef inner(a, i):\n    return a[i]\nouter = abm.rule(lambda a, i: inner(a, i))"
    for blank_lines in (0, 3):
        outer = registry.load(f"{write('nested.py', chr(10) * blank_lines + text)}:outer")
        with pytest.raises(IndexError, match=rf"nested\.py, line {4 + blank_lines}: ") as caught:
            outer(abm.new_stream(1), 4)
        assert traceback.extract_tb(caught.tb)[-1].line == "return a[i]"


def test_a_numba_helper_cannot_escape_the_seed_either(write):
    text = "import random, numba, abm\n@numba.njit\ndef draw(): return random.random()\nluck = abm.rule(lambda: draw())"
    with pytest.raises(abm.InputError, match=r"lucky\.py, line 3: random.random escapes"):
        registry.load(f"{write('lucky.py', text)}:luck")()


@pytest.mark.parametrize(
    "draw", [random.random, np.random.rand, np.random.normal, numba.njit(lambda: random.random())], ids=range(4)
)
def test_every_draw_from_a_global_generator_is_seen(draw):
    for _ in range(3):  # every second normal number is a spare, for which the generator does not move
        with pytest.raises(abm.InputError, match="Draw from mine"), mistakes.refusing_unseeded_draws("mine"):
            draw()
    with mistakes.refusing_unseeded_draws("mine"):
        np.random.default_rng(1).normal(), random.Random(1).random()
