import numba
import numpy as np
import pytest

from lionworkbench.numerics.kernels import screening
from lionworkbench.numerics.kernels.screening import ABREAST, TILE, survivors


@pytest.mark.parametrize("width", [16, TILE])
def test_the_masks_are_those_of_a_matrix_product_on_every_processor(monkeypatch, width):
    monkeypatch.setattr(screening, "_strip_width", lambda context: width)
    screen = numba.njit(lambda probes, limits, tiles: survivors(probes, limits, ABREAST, tiles, 1))
    rng = np.random.default_rng(0)
    # Small whole numbers add up exactly in any order, and often equal the limit.
    probes = rng.integers(-3, 4, (2 * ABREAST, 7)).astype(np.float32)
    tiles = rng.integers(-3, 4, (3, 7, TILE)).astype(np.float32)
    tiles[1, 0, TILE - 1] = np.nan
    limits = rng.integers(-3, 4, len(probes)).astype(np.float32)
    masks = screen(probes, limits, tiles)
    kept = [[bool(mask >> column & 1) for column in range(TILE)] for mask in masks]
    assert kept == (~(probes @ tiles[1] > limits[:, None]))[ABREAST:].tolist()
