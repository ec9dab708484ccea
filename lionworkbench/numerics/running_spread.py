"""The mean and spread of many predictions, without keeping them."""

import numpy as np

from lionworkbench.numerics.arrays import Floats


class RunningSpread:
    """Welford's weighted mean and standard deviation for each row. NaN is no answer, and is skipped."""

    def __init__(self, rows: int) -> None:
        self._weights, self._means, self._roots = np.zeros(rows), np.zeros(rows), np.zeros(rows)

    def add(self, values: Floats, weight: float = 1.0) -> None:
        if not weight:
            return
        answered = ~np.isnan(values)
        steps = np.where(answered, values - self._means, 0.0)
        shares = weight / (self._weights + weight)
        # The root of the summed squares stays finite for targets whose squares would not.
        self._roots = np.hypot(self._roots, steps * np.sqrt(self._weights * shares))
        self._means += steps * shares
        self._weights += weight * answered

    @property
    def mean(self) -> Floats:
        return np.where(self._weights > 0, self._means, np.nan)

    @property
    def sd(self) -> Floats:
        return self._roots / np.sqrt(np.where(self._weights > 0, self._weights, np.nan))
