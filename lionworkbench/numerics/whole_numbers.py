"""Sets of ids and hashes."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

_Whole = TypeVar("_Whole", bound=np.integer)


def distinct_ids(ids: NDArray[_Whole]) -> NDArray[_Whole]:
    """Each one once, sorted.

    For whole numbers `np.unique` fills a hash table and keeps the interpreter lock. With 300,000 different
    ones, that takes fifty times as long as sorting, and stalls the window.
    """
    ordered = np.sort(ids, axis=None)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])
