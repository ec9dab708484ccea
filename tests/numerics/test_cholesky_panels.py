import numpy as np
import pytest

from lionworkbench import Cancelled, Context
from lionworkbench.numerics.cholesky import cholesky_in_place, invert_lower_in_place


@pytest.mark.parametrize("size", [1, 127, 128, 129, 800])
def test_factor_and_inverse_match_numpy(size):
    root = np.random.default_rng(0).normal(size=(size, 2 * size))
    matrix = root @ root.T
    lower = cholesky_in_place(matrix.copy(), Context())
    np.testing.assert_allclose(lower, np.linalg.cholesky(matrix), atol=1e-10)
    np.testing.assert_allclose(
        invert_lower_in_place(lower.copy(), Context()), np.linalg.inv(lower), atol=1e-12
    )


def test_stop_ends_the_factorisation():
    ctx = Context()
    ctx.cancel()
    with pytest.raises(Cancelled):
        cholesky_in_place(np.eye(300), ctx)
