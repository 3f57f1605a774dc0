"""A user's own sharing and kinship functions."""

import copy
import math

import numba
import pytest

from abm import InputError, rule
from abm.models import Kinship

COPY = """
def tax(giver, receiver, params):
    return giver.tax_rate * max(giver.energy - giver.allowance, 0.0)
"""


def outcome(model):
    model.run(200)
    return model.state.agents.tobytes()


@pytest.mark.exhaustive
def test_a_copy_of_progressive_gives_the_identical_run_and_its_edits_count(write):
    built_in = outcome(Kinship(rng=1))
    model = Kinship(sharing=f"{write('own.py', COPY)}:tax", rng=1)
    assert outcome(copy.deepcopy(model)) == outcome(model) == built_in
    assert outcome(Kinship(sharing=f"{write('own.py', COPY.replace('0.0', '1.0'))}:tax", rng=1)) != built_in


def from_the_genes(giver, receiver, params):
    return giver.poll_amount


@pytest.mark.parametrize("decorate", [lambda function: function, rule, numba.njit], ids=["plain", "rule", "njit"])
def test_a_function_is_called_in_the_loop_and_what_it_returns_is_checked(decorate):
    def gifts(poll_amount):
        own = decorate(from_the_genes)
        model = Kinship(sharing=own, kinship=own, capacity=100, gifts=True, rng=1)
        model.state.agents["poll_amount"] = poll_amount
        model.run(1)
        return model.tables()["gifts"]

    assert set(gifts(0.5).amount) == {0.25}
    with pytest.raises(InputError, match=r"^kinship: .* from 0 to 1"):
        gifts(1.5)
    with pytest.raises(InputError, match=r"^sharing: .*NaN"):
        gifts(math.nan)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("progresive", "Did you mean 'progressive'"),
        ("own.py", "own.py:name"),
        ("missing.py:tax", "cannot load missing.py"),
        ("math:tithe", "nothing called 'tithe'"),
        (lambda giver, receiver: 1, "giver, receiver, params"),
        (3, "giver, receiver, params"),
        (lambda giver, receiver, params: giver.enrgy, "no field 'enrgy'. Did you mean 'energy'"),
        (lambda giver, receiver, params: None, "must return a number"),
    ],
)
def test_a_bad_function_is_refused_by_name(given, message):
    with pytest.raises(InputError, match=f"^sharing: .*{message}"):
        Kinship(sharing=given)
