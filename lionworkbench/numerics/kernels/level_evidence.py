"""How much of what a category's levels seem to tell at a node is more than chance.

With r the sum of a level's weighted residuals and n its independent rows, or units of tied rows, the
levels explain between = sum of |r|^2 / n. Each unit adds its own square to |r|^2
whether or not the level means anything. Only the products of different units are evidence. Without
any effect they sum to 0 on average, with a variance that the same squares give.
"""

from typing import Any

import numpy as np

from lionworkbench.numerics.arrays import Floats
from lionworkbench.numerics.kernels.tree_splits import called, inlined, unsigned, whole
from lionworkbench.numerics.tree_layout import LEVEL_FIGURES, Indices

# The scratch array holds these for each level, and then a unit's sum for each class.
_EXPLAINED, _LISTED, UNITS, SQUARES, FOURTHS, _UNIT_WEIGHT, _UNIT_SQUARE, _UNIT_OVERLAP = range(LEVEL_FIGURES)
# `add_residual` keeps in their places a level's summed residuals, its latest unit, and that unit's sum.
RESIDUALS, _LATEST, _OPEN = _EXPLAINED, _UNIT_WEIGHT, _UNIT_SQUARE
ROWS, ROW_SQUARES = _LISTED, _UNIT_OVERLAP
"""These two it leaves to its caller."""
_LEAST_SHARE = 0.05


@inlined
def _note(level: int, square: float, listed: int, width: int, scratch: Floats) -> int:
    """Adds one unit's part of a level. Returns how many levels have been met."""
    at = level * width
    if scratch[at + UNITS] == 0:
        scratch[listed * width + _LISTED] = level
        listed += 1
    scratch[at + UNITS] += 1
    scratch[at + SQUARES] += square
    scratch[at + FOURTHS] += square * square
    return listed


@inlined
def add_residual(figures: Any, at: int, unit: float, residual: float) -> None:
    """Adds a row to the figures of its level, from `at` on. Its unit is 0 if it is tied to no other."""
    own, before, new = unsigned(at), 0.0, True
    if unit:
        new = figures[own + unsigned(_LATEST)] != unit
        before = 0.0 if new else figures[own + unsigned(_OPEN)]
        figures[own + unsigned(_LATEST)], figures[own + unsigned(_OPEN)] = unit, before + residual
    square, counted = (before + residual) ** 2, before**2
    figures[own + unsigned(RESIDUALS)] += residual
    figures[own + unsigned(UNITS)] += new
    figures[own + unsigned(SQUARES)] += square - counted
    figures[own + unsigned(FOURTHS)] += square * square - counted * counted


@called
def credible_share(
    proven: bool,
    column: Any,
    rows: Indices,
    y: Floats,
    weights: Floats,
    units: Indices,
    classes: int,
    centres: Floats,
    scratch: Floats,
) -> float:
    """The share of between that is left after chance and sqrt(2 ln levels) standard deviations of it.

    A category that the whole table has `proven` needs no margin, and its units' own squares hold its
    effect too. It gets the estimated share of that effect.

    `centres` holds the node's class shares, or its mean. `units` is empty if rows are independent, and
    else a unit's rows lie side by side. Each level's stretch of `scratch` starts with its |r|^2. The
    rest is 0, and all of it is afterwards.
    """
    width, purity, cubes = LEVEL_FIGURES + max(1, classes), 0.0, 0.0
    for k in range(classes):
        purity += centres[k] ** 2
        cubes += centres[k] ** 3
    listed, first, tied = whole(0), 0, len(units) > 0
    while first < len(rows):
        row, end = rows[first], first + 1
        while tied and end < len(rows) and units[rows[end]] == units[row]:
            end += 1
        if end == first + 1:
            square = 1 - 2 * centres[int(y[row])] + purity if classes else (y[row] - centres[0]) ** 2
            if weights[row] > 0:
                listed = _note(whole(column[row]), weights[row] ** 2 * square, listed, width, scratch)
            first = end
            continue
        for i in range(first, end):
            row = rows[i]
            at, weight, label = column[row] * width, weights[row], int(y[row]) if classes else 0
            added, cell = weight if classes else weight * (y[row] - centres[0]), at + LEVEL_FIGURES + label
            scratch[at + _UNIT_WEIGHT] += weight
            scratch[at + _UNIT_SQUARE] += added * (2 * scratch[cell] + added)
            scratch[at + _UNIT_OVERLAP] += weight * centres[label] if classes else 0.0
            scratch[cell] += added
        for i in range(first, end):
            row = rows[i]
            at = column[row] * width
            weight = scratch[at + _UNIT_WEIGHT]
            if weight > 0:
                square = scratch[at + _UNIT_SQUARE] + weight * (
                    weight * purity - 2 * scratch[at + _UNIT_OVERLAP]
                )
                listed = _note(whole(column[row]), square, listed, width, scratch)
            scratch[at + _UNIT_WEIGHT] = scratch[at + _UNIT_SQUARE] = scratch[at + _UNIT_OVERLAP] = 0.0
            scratch[at + LEVEL_FIGURES + (int(y[row]) if classes else 0)] = 0.0
        first = end

    between, chance, variance, parts = 0.0, 0.0, 0.0, 0.0
    for i in range(listed):
        at = int(scratch[i * width + _LISTED]) * width
        size = scratch[at + UNITS]
        between += scratch[at + _EXPLAINED] / size
        chance += scratch[at + SQUARES] / size
        variance += 2 * (scratch[at + SQUARES] ** 2 - scratch[at + FOURTHS]) / size**2
        parts += size
        scratch[i * width + _LISTED] = scratch[at + _EXPLAINED] = scratch[at + UNITS] = 0.0
        scratch[at + SQUARES] = scratch[at + FOURTHS] = 0.0
    if classes > 2:
        # Residuals that point in many directions have small products.
        variance *= min(1.0, (purity - 2 * cubes + purity**2) / (1 - purity) ** 2)
    return share_beyond_chance(proven, between, chance, variance, parts, listed)


@inlined
def share_beyond_chance(
    proven: bool, between: float, chance: float, variance: float, parts: float, listed: int
) -> float:
    """The last step of `credible_share`, from its sums over `listed` levels and `parts` units in them."""
    if between <= chance * (1 + 1e-9):
        return 0.0
    if proven:
        return min(1.0, (1 - chance / between) * parts / max(1.0, parts - listed))
    share = 1 - (chance + np.sqrt(2 * np.log(listed) * max(variance, 0.0))) / between
    return share if share > _LEAST_SHARE else 0.0
