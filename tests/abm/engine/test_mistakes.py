"""A newcomer's mistakes each get their file, their line and a remedy."""

import concurrent.futures
import random
import re
import sys
import traceback

import numba
import numba.extending
import numpy as np
import pytest

import abm
from abm import registry
from abm.engine import mistakes
from abm.engine.struct import Struct
from abm.learners import Automata

MODEL = """import random, numba, numpy as np, abm

def plain(): return 1
RNG, FIXED, NAMES = np.random.default_rng(), np.ones(1), [1, 'a']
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
        ("abm.choose(state, row, 0)", "no minds. Add abm.LearningParams"),
        ("me.energy = float(row > 0)", "Multiply the flag by 1.0"),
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
        ("random.choice((1, 2))", "random.choice escapes the run's seed"),
        ("np.random.choice(state.grass, 2)", "np.random.choice escapes the run's seed"),
        ("np.random.shuffle(state.grass)", "np.random.shuffle escapes the run's seed"),
        ("np.random.default_rng()", "default_rng escapes the run's seed"),
        ("me.energy = RNG.integers(3)", "escapes the run's seed"),
        ("me.energy = (np.random if row else np.random).rand()", "escapes the run's seed"),
        ("np.sqr(2)", "numpy.sqr is not defined. Did you mean 'sqrt'"),
        ("abm.uniform(row)", r"abm.uniform does not work on \(int64\)"),
        ("state.grass.copy()", "makes? an array"),
        ("near = {row: 1}", "cannot make a dict"),
        ("near = [i for i in range(3)]", "cannot make a list"),
        ("FIXED[0] = 1", "FIXED cannot be changed by a rule. Keep what changes in the state"),
        ("me.energy = NAMES[0]", "NAMES is a list"),
        ("me.energy = (1, 2)", "energy cannot hold"),
        ("for _ in row: pass", "cannot loop over int64"),
        ("import math", "a rule cannot import"),
        ("state.params.width = 1", "cannot assign to .width"),
        ("state.grass[row / 2] = 1", "use //"),
        ("me.energy -= (1", "SyntaxError"),
    ],
)
def test_in_a_rule(line, message, write):
    # Each of these fails as the user's rule is compiled, so the loop around it is left out.
    with pytest.raises(abm.InputError, match=rf"flock\.py, line 8: .*{message}"):
        flock = registry.load(f"{write('flock.py', MODEL.replace('pass', line))}:Flock")
        model = type("Unstarted", (flock,), {"advance": lambda self, _: None})()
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
        ("Sheep, 3", "Sheep, self.params.sheep", 19, "params_class of Flock has no option 'sheep'"),
        ("Sheep, 3", "Sheep, 3, enrgy=1", 19, "Did you mean 'energy'"),
        ("Sheep, 3", "Sheep, 3, energy=0.5", 19, r"declare per_agent\(0.0\)"),
        ("Sheep, 3", "Sheep, 3, energy=[1, 2]", 19, "one value or 3, not 2"),
        ("Sheep, 3", "Sheep, 3, cells=400", 19, "from 0 to 399"),
        ("Sheep, 3", "Sheep, random.randint(1, 3)", 18, "escapes the run's seed. Draw from self.rng"),
        ("Sheep, 3", "Sheep, (lambda: np.random.randint(1, 3))()", 18, "np.random escapes the run's seed"),
        ("self.add(Sheep, 3)", "self.state.grass = 1", 19, r"grass\[:\] = "),
        ("self.add(Sheep, 3)", "self.state.params.width = 1", 19, "call model.set"),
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


def test_a_tuple_may_be_unpacked_into_another():
    assert abm.rule(lambda p: (*p, 1))((3, 2)) == (3, 2, 1)


def test_our_own_refusal_arrives_whole_with_the_users_line(write):
    reason = "this is refused.\nIts second line is long" + ", and goes on" * 40

    @numba.extending.intrinsic
    def refuse(_):
        raise abm.InputError(reason, "slip")

    def method(self):
        refuse()

    method.__module__ = "abm.kit.new"
    ours = type("Ours", (Struct,), {"method": abm.rule(method)})()
    ours.size = 1
    text = "import abm\n@abm.rule\ndef inner(ours):\n    a = 1\n    ours.method()\nouter = abm.rule(lambda x: inner(x))"
    with pytest.raises(abm.InputError) as caught:
        registry.load(f"{(file := write('refused.py', text))}:outer")(ours)
    assert (caught.value.reason, caught.value.option) == (f"{file}, line 5: {reason}", "slip")


def test_a_failure_that_numba_gets_over_is_no_mistake():
    double = abm.rule(lambda x: 2 * x)

    @abm.rule
    def last(count):
        value, total = None, 0  # Numba first tries double(None)
        for index in range(count):
            if index:
                total = double(value)
            value = index
        return total

    assert last(4) == 4


def test_other_users_of_numba_are_left_alone():
    inverse, total = numba.njit(lambda x: 1 / x), numba.njit(lambda size: np.ones(size).sum())
    assert abm.rule(lambda x: inverse(x))(0.0) == np.inf
    with pytest.raises(abm.InputError, match="cannot make an array"):
        abm.rule(lambda size: total(size))(3)
    with pytest.raises(ZeroDivisionError):
        inverse(0.0)
    assert total(3) == 3

    def draw(values):
        return [values[0], random.random()][0]

    abm.rule(draw)  # the very same function, as a rule, would be refused
    entered = set()
    sys.setprofile(lambda frame, *_: entered.add(frame.f_globals.get("__name__")))
    try:
        assert numba.njit(draw)(np.ones(1)) == 1
    finally:
        sys.setprofile(None)
    assert not entered & {f"abm.engine.{name}" for name in ("pipeline", "fault_lines", "compile_errors", "mistakes")}


def test_a_mistake_that_is_mended_in_a_notebook_is_forgotten():
    notebook = {"__name__": "__main__"}
    exec("import abm\ninner = abm.rule(lambda: COST)\nouter = abm.rule(lambda: inner())", notebook)
    with pytest.raises(abm.InputError, match="line 2: COST is not defined"):
        notebook["outer"]()
    notebook["COST"] = 3
    assert notebook["outer"]() == 3


def test_a_draw_by_another_thread_is_no_mistake_but_ones_own_still_is():
    with concurrent.futures.ThreadPoolExecutor(1) as other:
        other.submit(int).result()
        with mistakes.refusing_unseeded_draws("self.rng"):
            other.submit(random.random).result()
        with pytest.raises(abm.InputError, match="random escapes"), mistakes.refusing_unseeded_draws("self.rng"):
            random.choice("ab")
