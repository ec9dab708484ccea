"""Whether groups of rows differ in their outcomes. Each score is about standard normal if they do not."""

import numpy as np

from lionworkbench.numerics.arrays import Floats, Ints


def agreement_within(groups: Ints, outcomes: Floats) -> float:
    """The largest z, over the outcomes, for the sum of r_i r_j / size over the pairs within each group.

    Its variance comes from the same products, so it holds for groups of two rows and for rare classes,
    where the F and chi-square distributions do not.
    """
    if not len(groups):
        return 0.0
    weights, best = 1 / np.maximum(np.bincount(groups), 1), 0.0
    for outcome in outcomes.T:
        centred = outcome - outcome.mean()
        squared = centred * centred
        sums, squares, fourths = (np.bincount(groups, each) for each in (centred, squared, squared * squared))
        variance = 2 * weights**2 @ (squares * squares - fourths)
        if variance > 0:
            best = max(best, float(weights @ (sums * sums - squares) / np.sqrt(variance)))
    return best


def group_scores(groups: Ints, outcomes: Floats, count: int) -> Floats:
    """For each group, the largest |z| of its mean, by the wider of its own spread and that of all rows."""
    sizes, best = np.bincount(groups, minlength=count), np.zeros(count)
    for outcome in outcomes.T if len(groups) else ():
        centred = outcome - outcome.mean()
        sums, squares = (np.bincount(groups, each, count) for each in (centred, centred * centred))
        variances = np.maximum(squares, sizes * centred.var()) * (1 - sizes / len(groups))
        best = np.maximum(best, np.abs(sums) / np.sqrt(np.where(variances > 0, variances, np.inf)))
    return best
