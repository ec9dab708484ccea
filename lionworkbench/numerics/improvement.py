"""Expected improvement under a normal belief."""

import numpy as np
import scipy

from lionworkbench.numerics.arrays import Floats

_LOG_ROOT_TWO_PI = np.log(2 * np.pi) / 2
_FAR = 1e3


def log_expected_improvement(gain: Floats, std: Floats) -> Floats:
    """log E[max(G, 0)] for a normal G with mean `gain`: the logarithm of std * (z Phi(z) + phi(z)).

    Far from the best trial the improvement itself rounds to 0, while its logarithm still has a slope.
    """
    std = np.maximum(std, 1e-12)
    z = gain / std
    above, below = np.maximum(z, 0.0), np.maximum(-z, 0.0)
    plain = np.log(above * scipy.special.ndtr(above) + np.exp(-(above**2) / 2 - _LOG_ROOT_TWO_PI))
    near = np.minimum(below, _FAR)
    mills = np.sqrt(np.pi / 2) * scipy.special.erfcx(near / np.sqrt(2))
    tail = np.log1p(-near * mills) - 2 * np.log(np.maximum(below / _FAR, 1.0))
    return np.log(std) + np.where(z >= 0, plain, tail - below**2 / 2 - _LOG_ROOT_TWO_PI)
