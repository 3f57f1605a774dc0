"""A fingerprint changes with all that goes into machine code. Nothing here is compiled."""

import importlib
import itertools
import pkgutil
import sys
from types import ModuleType

import numba
import numpy as np
import pytest

import abm
from abm import registry
from abm.engine import fingerprint as module
from abm.engine.fingerprint import IndescribableError, fingerprint
from abm.engine.recall import form_of, gathering_conditions
from abm.engine.rules import Rule
from abm.engine.values import Values
from abm.kit.state import Options

HEADER = """
import dataclasses, enum, functools, abm, numba, numba.extending, numpy as np
from abm import rule
from abm.engine.struct import Struct
"""
WAYS_TO_REACH_A_NUMBER = {
    "slice": "top = rule(lambda a: a[0:NUMBER])",
    "default": "top = rule(lambda a=NUMBER: a)",
    "array": "TABLE = np.array([NUMBER])\ntop = rule(lambda: TABLE[0])",
    "enum": "Level = enum.Enum('Level', {'HIGH': NUMBER})\ntop = rule(lambda: Level.HIGH.value)",
    "rule": "inner = rule(lambda: NUMBER)\ntop = rule(lambda: inner())",
    "closure": "top = (lambda inner: rule(lambda: inner()))(rule(lambda: NUMBER))",
    "inner function": "inner = rule(lambda: NUMBER)\ntop = rule(lambda: (lambda: inner())())",
    "module": "other.inner = rule(lambda: NUMBER)\ntop = rule(lambda: other.inner())",
    "module in a variable": "other.size = NUMBER\ntop = rule(lambda: (held := other, held.size)[1])",
    "one of two modules": "other.size = NUMBER\ntop = rule(lambda a: (other if a else np).size)",
    "inherited method": "class Base(Struct):\n get = rule(lambda self: NUMBER)\nclass top(Base): pass",
    "constructed class": "class Made(Struct):\n get = rule(lambda self: NUMBER)\ntop = rule(lambda: Made().get())",
    "constant struct": "ONE = Struct()\nONE.size = NUMBER\ntop = rule(lambda: ONE.size)",
    "rule as an argument": "inner = rule(lambda: NUMBER)\ntop = numba.typeof((1, inner))",
    "cycle": "a = rule(lambda: top() + NUMBER)\ntop = rule(lambda: a())\nfingerprint(a)",
}
EXTENSIONS = {
    "overload": "inner = rule(lambda: NUMBER)\ndef stub(): ...\n"
    "numba.extending.overload(stub)(lambda: lambda: inner())\ntop = rule(lambda: stub())",
    "intrinsic": "size = functools.cache(lambda: NUMBER)\nemit = numba.extending.intrinsic(lambda context: size())\n"
    "top = rule(lambda: emit())",
}


def defined(text, package, number):
    names = {"__name__": package, "other": ModuleType(f"{package}_other"), "fingerprint": fingerprint}
    exec(HEADER + text.replace("NUMBER", str(number)), names)
    return names


@pytest.mark.parametrize(
    ("way", "package"),
    [
        *itertools.product(WAYS_TO_REACH_A_NUMBER, ["abm.kit.new", "mine"]),
        *itertools.product(EXTENSIONS, ["abm.kit.new"]),
    ],
)
def test_a_change_counts_however_it_is_reached(way, package):
    text = (WAYS_TO_REACH_A_NUMBER | EXTENSIONS)[way]
    first, changed, again = (fingerprint(defined(text, package, number)["top"]) for number in (2, 3, 2))
    assert first == again != changed


CHANGES_IN_PLACE = {
    "global": ("SIZE = 2\ntop = rule(lambda: SIZE)", "SIZE = 3"),
    "new global": ("top = rule(lambda: abs(1))", "abs = rule(lambda a: 3)"),
    "rule": ("inner = rule(lambda: 2)\ntop = rule(lambda: inner())", "inner = rule(lambda: 3)"),
    "array": ("TABLES = (np.array([2]),)\ntop = rule(lambda: TABLES[0][0])", "TABLES[0][0] = 3"),
    "record": ("ONE = np.zeros(1, [('a', 'i8')])[0]\ntop = rule(lambda: ONE.a)", "ONE['a'] = 3"),
    "code": ("top = rule(lambda: 2)", "top.function.__code__ = (lambda: 3).__code__"),
    "default": ("top = rule(lambda a=2: a)", "top.function.__defaults__ = (3,)"),
    "closure": ("top = (lambda a: rule(lambda: a))(2)", "top.function.__closure__[0].cell_contents = 3"),
    "module": ("other.size = 2\ntop = rule(lambda: other.size)", "other.size = 3"),
    "module in a variable": ("other.size = 2\ntop = rule(lambda: (held := other, held.size)[1])", "other.size = 3"),
    "method": ("class Base(Struct): pass\nclass top(Base): pass", "Base.get = rule(lambda self: 3)"),
}


@pytest.mark.parametrize("way", CHANGES_IN_PLACE)
def test_a_fingerprints_conditions_hold_until_it_changes(way):
    text, change = CHANGES_IN_PLACE[way]
    names = defined(text, "mine", 0)
    with gathering_conditions() as conditions:
        before = fingerprint(names["top"])
    assert all(holds() for holds in conditions)
    exec(change, names)
    assert fingerprint(names["top"]) != before
    assert not all(holds() for holds in conditions)


@pytest.mark.parametrize("value", ["[2]", "{2}", "{2: 3}", "Struct()"])
def test_a_value_that_can_change_unseen_is_never_taken_on_trust(value):
    with gathering_conditions() as conditions:
        fingerprint(defined(f"VALUE = {value}\ntop = rule(lambda: VALUE)", "mine", 0)["top"])
    assert not all(holds() for holds in conditions)


def test_values_of_one_form_have_one_type():
    table, frozen = np.zeros((3, 4)), np.zeros((3, 4))
    frozen.flags.writeable = False
    values = [1, 2, 2**63, 1.0, True, None, "a", np.int32(1), np.uint32(1), (1,), (1.0,), ((1,),), abm.uniform]
    values += [abm.normal, table, frozen, table.T, table[:, :2], table[0], table.astype(int), Values(a=1), Values(b=1)]
    values += [Values(a=1.0), Options(a=1), Options(b=1), Options(a=1.0), Options(a=1, b=1), Options(b=1, a=1)]
    for one, other in itertools.combinations(values, 2):
        assert form_of(one) != form_of(other) or numba.typeof(one) == numba.typeof(other)
    assert form_of(Options(a=1, b=np.zeros(2))) == form_of(Options(a=2, b=np.ones(3)))


def test_a_public_name_is_followed_even_before_its_first_use(monkeypatch):
    top = abm.rule(lambda stream: abm.uniform(stream))
    monkeypatch.delitem(vars(abm), "uniform", raising=False)
    unloaded = fingerprint(top)
    monkeypatch.setattr(abm, "uniform", abm.uniform)
    assert fingerprint(top) == unloaded
    monkeypatch.setattr(abm, "uniform", abm.normal)
    assert fingerprint(top) != unloaded


def test_our_closure_sees_a_change_in_the_users_rule_that_it_holds():
    users = defined("SIZE = NUMBER\ninner = rule(lambda: SIZE)", "mine", 2)
    top = defined("wrap = lambda inner: rule(lambda: inner())", "abm.kit.new", 0)["wrap"](users["inner"])
    before = fingerprint(top)
    users["SIZE"] = 3
    assert fingerprint(top) != before


def test_different_values_differ():
    values = [
        slice(0, 2),
        slice(0, 3),
        slice(0, 2, 1),
        ...,
        None,
        1,
        1.0,
        True,
        "1",
        (1,),
        [1],
        {1},
        {1: 1},
        np.int8(1),
    ]
    values += [np.ones(1, np.int8), np.ones((1, 1), np.int8), np.sin, np.cos, np.sum, min, max, 0.0, -0.0]
    assert len(set(map(fingerprint, values))) == len(values)


@pytest.mark.parametrize("value", [object(), np.array([None]), np.random.default_rng(1), iter(()), lambda: 1, [].pop])
def test_what_cannot_be_described_is_refused(value):
    with pytest.raises(IndescribableError):
        fingerprint((1, value))


def test_a_rule_that_reads_such_a_value_shares_code_with_no_other():
    text = "helper = numba.vectorize(lambda x: NUMBER)\ntop = rule(lambda: helper(0))"
    first, second = (defined(text, "mine", 2)["top"] for _ in range(2))
    assert fingerprint(first) == fingerprint(first) != fingerprint(second)


def test_all_our_rules_can_be_kept_on_disk(monkeypatch):
    for found in pkgutil.walk_packages(abm.learners.__path__, "abm.learners."):
        importlib.import_module(found.name)
    for entry in registry.registered("model").values():
        entry.load()
    monkeypatch.setattr(module, "_settled", {})
    monkeypatch.setattr(module, "_token", lambda value: pytest.fail(f"{value!r} cannot be described"))
    ours = [
        value for name, held in list(sys.modules.items()) if name.startswith("abm.") for value in vars(held).values()
    ]
    ours = [value for value in ours if isinstance(value, Rule | type) and module.is_built_in(value)]
    assert len(ours) > 100
    fingerprint(*ours)
