import numpy as np

from abm import rule
from abm.engine.lanes import LANES, Lanes
from abm.engine.maths import exp


@rule
def exponentiate(values, count):
    for index in range(count):
        values[index] = exp(values[index])


def test_exp_is_accurate_and_the_same_in_lanes():
    x = np.concatenate([np.linspace(-700, 700, 4000 * LANES), np.linspace(-1, 1, 1000 * LANES)])
    alone, packed = x.copy(), Lanes(x.reshape(-1, LANES).copy())
    exponentiate(alone, len(alone))
    exponentiate(packed, len(packed.array))
    assert np.abs(alone / np.exp(x) - 1).max() < 1e-8
    assert np.array_equal(alone, packed.array.ravel())


def test_exp_at_the_extremes():
    assert [exp(x) for x in (0.0, -701.0, -1e300, -np.inf)] == [1, 0, 0, 0]
    assert exp(np.inf) == exp(700.0) < np.inf
