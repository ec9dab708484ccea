"""The arrays that tree kernels and their callers share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lionworkbench.numerics.arrays import Floats, Ints

Bytes = NDArray[np.uint8]
Indices = NDArray[np.uint32]
Links = NDArray[np.int32]

BINS = 256
"""Bin 0 holds the missing values. A category's level i is bin i + 1."""

# `Binned.kinds`. A kind of 0 or more is a category with too many levels for a byte.
NUMBER, CATEGORY = -2, -1

# The columns of `NodeArrays.links`, and the values of FEATURE that name no feature.
FEATURE, CHILD, FALLBACK, START, COUNT = range(5)
LEAF, COMBINATION = -1, -2

# The columns of the figures that growth records for each node. GAIN is per unit of weight.
WEIGHT, GAIN, ERROR = range(3)

# The columns of a list of edges: the node that one leads to, its depth, its place among its siblings, the
# player that it asks about, the depth of the path's last edge about that player, and the path's players.
NODE, DEPTH, BRANCH, PLAYER, EARLIER, PLAYERS = range(6)

# The entries of `GrowthArrays.state`.
NODES, ENTRIES, PENDING, SETTLED = range(4)

ENTROPY, GINI, SQUARED_ERROR = range(3)

TABULATED_WEIGHTS = 16_384
"""The length of `GrowthArrays.x_log_x`."""

FEW_LEVELS = 10
"""The best subset of more levels than this gains far more by chance than the best cut of a number."""
LEVEL_FIGURES = 8
LONE = 2**31
"""It is added to the number of a unit that has one row."""
"""The scratch entries for each level when a category's evidence is weighed, besides one a class."""

MISSING_KEY = -1
ANY_VALUE = float(np.finfo(np.float64).max)
"""The threshold of a question that asks only whether the value is missing."""


class Binned(NamedTuple):
    """The features of the training rows, as bin numbers."""

    codes: Bytes
    """Features by rows."""
    wide: Indices
    """The codes of the categories that do not fit a byte; `kinds` gives the row."""
    kinds: Ints
    bins: Ints
    low: Floats
    high: Floats
    """Features by bins: the smallest and the largest number in each."""
    many_levels: NDArray[np.bool_]
    """The categories whose rows hold more than FEW_LEVELS."""
    proven: NDArray[np.bool_]
    """Those of them that clearly tell something about the target, in the whole table."""
    units: Indices
    """What ties each row to others. It is empty if nothing does, or no category has many levels."""
    by_unit: Indices
    """The rows, with those of a unit side by side, and the LONE ones last."""


class NodeArrays(NamedTuple):
    """A tree. A node's children lie side by side from CHILD on, and after their parent.

    A node owns COUNT entries of `keys` and `amounts` from START on:

    - a leaf for classes has (class, share) for each class that it holds;
    - a question about a category has (level, branch), sorted by level;
    - a linear combination has (feature, coefficient).

    A row takes branch 0 if its number is at most the node's value, and branch 1 if it is
    above. It takes the branch FALLBACK if the number is missing or the level is not listed.
    """

    links: Links
    values: Floats
    """A threshold, or the number that a leaf predicts."""
    keys: Links
    amounts: Floats


class WalkScratch(NamedTuple):
    """For sending a block of rows down a tree."""

    rows: Indices
    """Two halves, between which each question moves a group of rows."""
    groups: Indices
    """The node, start and end of each group that waits."""
    plain: Indices
    other: Indices
    """The rows that go on alone: those at a threshold on one number, and those at another question."""
    sides: Bytes


class Rules(NamedTuple):
    classes: int
    """0 for a numeric target."""
    criterion: int
    features: int
    """How many candidates a node chooses among."""
    max_depth: int
    min_leaf: float


class GrowthArrays(NamedTuple):
    """What a growing tree keeps between calls of the kernel, and its scratch arrays."""

    state: Ints
    random: NDArray[np.uint64]
    candidates: Ints
    rows: Indices
    """Those that train, then those of weight 0. Each node owns a stretch of both parts."""
    spare: Indices
    labels: Indices
    weights: Floats
    moments: Floats
    """With `labels` and `weights`, the present node's rows in order: weight times target."""
    class_weights: Floats
    renumbered: Indices
    totals: Floats
    """The weight of each class that the node holds; or its weight and its summed moments."""
    left: Floats
    histogram: Floats
    occupied: Ints
    order: Indices
    best_order: Indices
    ranks: Floats
    sides: Bytes
    x_log_x: Floats
    centres: Floats
    evidence: Floats


class Extras(NamedTuple):
    """The rules and scratch arrays for multiway and linear questions."""

    multiway: bool
    random_terms: int
    fitted_terms: int
    columns: Floats
    """Features by rows."""
    inverse_spreads: Floats
    feature_gains: Floats
    codes: Indices
    projections: Floats
    terms: Links
    coefficients: Floats
    best_terms: Links
    best_coefficients: Floats
    equations: Floats
    ends: Ints
    """Two rows, for the rows that train and the others: where each branch's stretch ends."""
