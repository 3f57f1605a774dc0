import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from abm.theory.pareto import share_of_front


@given(st.integers(2, 3), st.integers(0, 8), st.integers(0, 2**32))
def test_the_share_of_a_front_counts_the_dominated_unit_cubes(axes, count, seed):
    exact = 10 * np.eye(axes)  # so the reference point is at 11
    draw = np.random.default_rng(seed)
    found = exact[draw.integers(axes, size=count)] + draw.integers(0, 3, (count, axes)) * draw.integers(
        0, 4, (count, 1)
    )
    corners = np.array(list(itertools.product(range(11), repeat=axes)))
    covered, whole = ((front[:, None] <= corners).all(axis=2).any(axis=0).sum() for front in (found, exact))
    assert share_of_front(found, exact) == pytest.approx(covered / whole)


@pytest.mark.parametrize("shape", [(1000, 7), (2, 40)])
def test_a_share_that_is_too_much_work_is_given_up(shape):
    front = np.random.default_rng(0).random(shape)
    assert share_of_front(front, front) is None
