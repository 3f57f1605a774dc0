import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from abm.theory.pareto import hypervolume


@given(st.integers(2, 4), st.integers(0, 8), st.integers(0, 2**32))
def test_hypervolume_counts_the_dominated_unit_cubes(axes, count, seed):
    points = np.random.default_rng(seed).integers(0, 6, (count, axes))
    cubes = sum((points <= corner).all(axis=1).any() for corner in itertools.product(range(5), repeat=axes))
    assert hypervolume(points, np.full(axes, 5)) == cubes
