"""A fingerprint changes with all that goes into machine code. Nothing here is compiled."""

import importlib
import itertools
import pkgutil
import sys
from types import ModuleType

import numpy as np
import pytest

import abm
from abm import registry
from abm.engine import fingerprint as module
from abm.engine.fingerprint import IndescribableError, fingerprint
from abm.engine.rules import Rule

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
