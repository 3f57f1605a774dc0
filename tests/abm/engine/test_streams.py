import numpy as np
import pytest
from scipy import stats

from abm import InputError, rule
from abm.engine.lanes import LANES, Lanes
from abm.engine.streams import as_seed, below, new_stream, next_word, uniform


@rule
def fill_words(out, count, stream):
    for index in range(count):
        out[index] = next_word(stream)


@rule
def fill_draws(reals, wholes, stream):
    for index in range(len(reals)):
        reals[index], wholes[index] = uniform(stream), below(7, stream)


def numpy_words(stream, count):
    generator = np.random.SFC64()
    generator.state = generator.state | {"state": {"state": stream.copy()}}
    return generator.random_raw(count)


@pytest.mark.parametrize("seed", [0, 1, 2**53 - 1])
def test_a_stream_is_numpys_sfc64(seed):
    words = np.zeros(1000, np.uint64)
    fill_words(words, 1000, new_stream(seed))
    assert np.array_equal(words, numpy_words(new_stream(seed), 1000))


def test_each_lane_is_the_stream_of_its_seed():
    words = Lanes(np.zeros((100, LANES), np.uint64))
    fill_words(words, 100, Lanes(new_stream(np.arange(LANES))))
    for seed in range(LANES):
        assert np.array_equal(words.array[:, seed], numpy_words(new_stream(seed), 100))


def test_seeding_is_splitmix64():
    assert new_stream(1234567)[:2].tolist() == [6457827717110365317, 3203168211198807973]


def test_draws_are_uniform():
    reals, wholes = np.zeros(50_000), np.zeros(50_000, np.int64)
    fill_draws(reals, wholes, new_stream(3))
    assert stats.kstest(reals, "uniform").pvalue > 0.001
    assert wholes.max() == 6
    assert stats.chisquare(np.bincount(wholes)).pvalue > 0.001


def test_neighbouring_seeds_start_unrelated():
    first = np.array([numpy_words(new_stream(seed), 1)[0] for seed in range(2000)]) / 2.0**64
    assert stats.kstest(first, "uniform").pvalue > 0.001
    assert stats.pearsonr(first[1:], first[:-1]).pvalue > 0.001


@pytest.mark.parametrize("seed", [-1, 1.5, "1"])
def test_bad_seeds_are_refused(seed):
    with pytest.raises(InputError, match="seed"):
        as_seed(seed)
