"""How much a column seems to say about a target that it has nothing to do with."""

import numpy as np
import scipy

from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.association import Codes

# From this mean on, a series in the count's moments is as good as the sum over its values.
_LARGE_COUNT = 30
_LIKELY_COUNTS = np.arange(2.0, 81.0)
_STRETCHES = 8
_BLUR = 0.02


def expected_information(block: Codes, target: Codes) -> Floats:
    """Each column's mean mutual information with the target over all shuffles of the rows, in bits.

    No value is missing. N * I = sum of c ln c over the cells, less the same over both margins, plus
    N ln N, and shuffling changes only the cells (Vinh, Epps and Bailey, 2010).
    """
    rows, height = len(target), int(block.max()) + 1
    keys = block + height * np.arange(len(block))[:, None]
    levels = np.bincount(keys.ravel(), minlength=len(block) * height)
    sizes, size_of_level = np.unique(levels, return_inverse=True)
    classes = np.bincount(target)
    by_size = -scipy.special.xlogy(sizes, sizes)
    for size, times in zip(*np.unique(classes[classes > 0], return_counts=True), strict=True):
        by_size += times * _mean_count_log_count(sizes.astype(np.float64), float(size), rows)
    nats = by_size[size_of_level].reshape(len(block), height).sum(axis=1)
    nats += rows * np.log(rows) - scipy.special.xlogy(classes, classes).sum()
    return np.maximum(nats, 0.0) / (rows * np.log(2))


def _mean_count_log_count(levels: Floats, size: float, rows: int) -> Floats:
    """The mean of c ln c, where c is the hypergeometric overlap of a level with a class of `size` rows."""
    means = levels * size / rows
    large = means >= _LARGE_COUNT
    result = np.empty(len(levels))
    m, level = means[large], levels[large]
    variance = m * (1 - size / rows) * (rows - level) / (rows - 1)
    skew = variance * (1 - 2 * size / rows) * (1 - 2 * level / rows)
    result[large] = m * np.log(m) + variance / (2 * m) - skew / (6 * m**2) + variance**2 / (4 * m**3)
    level, c = levels[~large, None], _LIKELY_COUNTS
    chances = np.exp(_log_choose(size, c) + _log_choose(rows - size, level - c) - _log_choose(rows, level))
    result[~large] = chances @ (c * np.log(c))
    return result


def _log_choose(n: float, k: Floats) -> Floats:
    """Minus infinity where k is not from 0 to n."""
    gammaln = scipy.special.gammaln
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


def agreement_within(target: Codes, units: Ints) -> float:
    """How much more often than strangers two rows of one unit share their level: 0 to 1, like kappa.

    `units` are counted from 0.
    """
    sizes, shares = np.bincount(units), np.bincount(target) / len(target)
    pairs, levels = float(sizes @ (sizes - 1)), np.count_nonzero(shares)
    if not pairs or levels < 2:
        return 0.0
    cells, counts = np.unique(units * len(shares) + target, return_counts=True)
    alike = (counts * (counts - 1) / shares[cells % len(shares)]).sum() / pairs
    return float(np.clip((alike - 1) / (levels - 1), 0.0, 1.0))


def decoy_within_units(target: Codes, units: Ints, agreement: float, rng: np.random.Generator) -> Codes:
    """A random target whose rows agree within their units as much as `agreement` says."""
    member = np.empty(units.max() + 1, np.int64)
    member[units] = np.arange(len(units))
    # Dealt without replacement, the levels keep their shares, and so the target keeps its entropy.
    shared = rng.permutation(target[member])[units]
    return np.where(rng.random(len(target)) < np.sqrt(agreement), shared, rng.permutation(target))


def decoy_over_time(target: Codes, order: Ints, rng: np.random.Generator) -> Codes:
    """The target cut into a few stretches of time and shuffled. It drifts as before, but out of step."""
    rows = len(target)
    # Neighbours are mixed too, or each stretch would keep a real cycle such as the week's.
    blurred = order[np.argsort(np.arange(rows) + _BLUR * rows * rng.random(rows))]
    stretches = np.split(target[blurred], np.sort(rng.integers(rows, size=_STRETCHES - 1)))
    decoy = np.empty_like(target)
    decoy[order] = np.concatenate([stretches[k][:: rng.choice((-1, 1))] for k in rng.permutation(_STRETCHES)])
    return decoy
