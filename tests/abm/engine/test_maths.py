import numpy as np

from abm import rule
from abm.engine.lanes import LANES, Lanes
from abm.engine.maths import exp, log, sine


@rule
def exponentiate(values, count):
    for index in range(count):
        values[index] = exp(values[index])


def test_exp_is_accurate_and_the_same_in_lanes():
    x = np.concatenate([np.linspace(-700, 700, 4000 * LANES), np.linspace(-1, 1, 1000 * LANES)])
    alone, packed = x.copy(), Lanes(x.reshape(-1, LANES).copy())
    exponentiate(alone, len(alone))
    exponentiate(packed, len(packed.array))
    assert np.abs(alone / np.exp(x) - 1).max() < 1e-7
    assert np.array_equal(alone, packed.array.ravel())


def test_exp_at_the_extremes():
    assert [exp(x) for x in (0.0, -709.0, -1e300, -np.inf)] == [1, 0, 0, 0]
    assert exp(np.inf) == exp(709.0) < np.inf


@rule
def fill(logs, sines, count):
    for index in range(count):
        logs[index], sines[index] = log(logs[index]), sine(sines[index])


def test_log_and_sine_are_accurate_and_the_same_in_lanes():
    x, angles = np.geomspace(1e-300, 1e300, 500 * LANES), np.linspace(-np.pi / 2, np.pi / 2, 500 * LANES)
    x[: 100 * LANES] = np.linspace(0.3, 3, 100 * LANES)
    alone, packed = [x.copy(), angles.copy()], [Lanes(row.reshape(-1, LANES).copy()) for row in (x, angles)]
    fill(*alone, len(x))
    fill(*packed, 500)
    assert np.allclose(alone, [np.log(x), np.sin(angles)], rtol=1e-14, atol=1e-15)
    assert np.array_equal(alone, [row.array.ravel() for row in packed])
