import math
from dataclasses import replace

import mesa
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from abm.experiments import claims, reproduction
from abm.experiments.claims import Claim, Estimate, above, at_least, at_most, below, near
from abm.models import AdHoc, Bandit


@pytest.mark.parametrize(
    ("criterion", "meets", "fails"),
    [
        (near(10, within=1), (10.9, 0, 20), (11.1, 0, 20)),
        (near(10, within=0), (10, 10, 10), (9.9, 0, 20)),
        (at_least(10), (10, 0, 20), (9.9, 0, 20)),
        (at_most(10), (10, 0, 20), (10.1, 0, 20)),
        (above(10), (15, 10.1, 20), (15, 9.9, 20)),
        (below(10), (5, 0, 9.9), (5, 0, 10.1)),
    ],
)
def test_the_verdict_follows_from_the_estimate(criterion, meets, fails):
    claim = Claim("name", "source", 10, Estimate(*meets, runs=5), criterion, if_differs="A cause.")
    fitted = replace(claim, calibrated="We chose.")
    assert (claim.verdict, fitted.verdict) == ("reproduced", "calibrated")
    assert "cause" not in claim.reason and fitted.reason.endswith("We chose.")
    for estimate in (Estimate(*fails, runs=5), claims.mean([10, math.nan, 10]), claims.mean([])):
        assert replace(fitted, measured=estimate).verdict == "differs"
        assert replace(fitted, measured=estimate).reason.endswith("A cause.")


def test_a_criterion_names_no_impossible_share():
    assert near(0.9999, within=np.float64(0.02)).text("%") == "within 2 percentage points of 99.99%"


def test_intervals_against_textbook_values():
    assert claims.mean([4, 5, 6])[:4] == pytest.approx((5, 5 - 4.3027 / 3**0.5, 5 + 4.3027 / 3**0.5, 3), abs=1e-4)
    assert claims.mean([0.1, 0.5, 0.9])[1:3] == (0, 1)
    assert claims.share([1] * 81 + [0] * 182)[1:3] == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe's example
    assert claims.difference([5, 6, 7], [1, 1, 1])[:3] == pytest.approx(claims.mean([4, 5, 6])[:3])
    assert claims.difference([2, 2], [1, 1])[:3] == (1, 1, 1)


@given(st.lists(st.booleans(), min_size=2, max_size=30))
def test_an_interval_holds_its_estimate(flags):
    for estimate in (claims.share(flags), claims.mean(flags), claims.difference(flags, flags[::-1])):
        assert estimate.low - 1e-12 <= estimate.value <= estimate.high + 1e-12


@pytest.mark.parametrize("model_class", [Bandit, AdHoc])
def test_a_row_is_what_its_seed_gives_alone(model_class):
    row = claims.runs(model_class, 3, [10, 70]).set_index(["seed", "tick"]).loc[2, 70]
    alone = model_class(rng=2)
    alone.run(70)
    assert row.to_dict() == alone.metrics()


class Brief(mesa.Model):
    def __init__(self, life=4, rng=None):
        super().__init__(rng=rng)
        self.age, self.life, self.datacollector = 0, life, mesa.DataCollector({"age": "age"})
        self.datacollector.collect(self)

    def step(self):
        self.age += 1
        self.running = self.age / self.life < 1
        self.datacollector.collect(self)


def test_a_run_that_ends_keeps_its_last_values_and_one_that_fails_is_not_left_out():
    assert claims.runs(Brief, 2, [3, 8]).to_numpy().tolist() == [[0, 3, 3], [1, 3, 3], [0, 8, 4], [1, 8, 4]]
    with pytest.warns(UserWarning), pytest.raises(RuntimeError, match="ZeroDivisionError"):
        claims.runs(Brief, 2, 5, life=0)


def test_every_model_has_experiments_that_say_what_they_do():
    sections = reproduction.find()
    assert {section.model for section in sections} >= {"adhoc", "ants", "bandit", "colonies", "game", "kinship", "tsp"}
    assert all(section.trial.perform.__doc__ for section in sections)
