"""The arrays that the kernels of gradient boosting and their callers share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.tree_layout import Bytes, Indices, Links

COLUMNS_ABREAST = 4
ROWS_MEASURED_TOGETHER = 128

# What is summed for each row and bin, by one vector instruction. For weight w they are w g, w h, w, (w g)^2.
GRADIENT, CURVATURE, WEIGHT, SQUARE, SUMS = range(5)
# The table's rows are kept in two halves, so that two threads can each part and count their own.
# An open leaf has a stretch of the rows drawn and one of the rest, in each half.
FIRST, END, REST_FIRST, REST_END, STRETCH_ENDS = range(5)
# What else is kept for an open leaf: its node, and its best question.
NODE, PLACE, BINS_SEEN, CUT, HEAVIER, LEAF_FIGURES = range(6)

LEAST_CURVATURE = 1e-3


class TreeRules(NamedTuple):
    rate: float
    min_leaf: float
    penalty: float
    smoothing: float
    row_share: float
    column_share: float
    best_first_thresholds: int
    symmetric_thresholds: int
    """About how many of a number's thresholds one tree of each kind may use."""
    best_first_leaves: int
    symmetric_leaves: int
    """The most leaves in each kind of tree, or 0 for no such trees. Two kinds take turns."""


class Boosting(NamedTuple):
    """The table, rules and scratch arrays for boosting trees. A wide category takes several columns."""

    by_column: Bytes
    features: Ints
    numeric: NDArray[np.bool_]
    levels: Links
    """Columns by bins: the level that each stands for."""
    bins: Ints
    low: Floats
    high: Floats
    many_levels: NDArray[np.bool_]
    with_moments: NDArray[np.bool_]
    """The same columns, or none if every row drawn weighs 1."""
    units: Indices
    by_unit: Indices
    """The rows of units of several come first, and so they do in every leaf."""
    halves: Ints
    """Where each half starts in `by_unit`, and where the second ends."""
    rules: TreeRules
    curved: bool
    """Whether the loss is the log-loss, whose second derivative is |g| (1 - |g|). Otherwise that is 1."""
    redrawn: bool
    """Whether each tree draws its own columns or thresholds, and so fills the next seven arrays anew."""
    drawn: Ints
    """The tree's columns. A column's place here is its place in the next six."""
    merged: Bytes
    """Places by the table's bins: the tree's bin that each belongs to."""
    firsts: Links
    """Places by the tree's bins: the first of the table's bins in each."""
    by_row: Bytes
    """Rows by places, with room for whole groups of COLUMNS_ABREAST."""
    by_row_words: Indices
    """The same memory, a group at a time."""
    offsets: Ints
    """Where each place starts in a histogram, then where each one's moments start, and where those end.

    Moments are the sums of w^2 g, 1 and w^2.
    """
    weighed: Ints
    """The places that have moments, and in the last entry how many they are."""
    row_sums: Floats
    seed: NDArray[np.uint64]
    slope: Floats
    """The rows' weight over the size of their gradients."""
    histograms: Floats
    """One for each open leaf, as are the next five, and a last one for the second half's counts."""
    totals: Floats
    gains: Floats
    open_leaves: Ints
    stretches: Ints
    best_orders: Indices
    node_sums: Floats
    pooled: Floats
    evidence: Floats
    rows: Indices
    spare: Indices
    order: Indices
    ranks: Floats
    sides: Bytes


class DescentState(NamedTuple):
    """Where one descent stands. Scores and gradients have a row for each score, a column for each case."""

    y: Floats
    """A number, or the position of the class among those present."""
    fitted: Floats
    held: Floats
    """The weights of the rows that train, and of those that only judge."""
    judged: bool
    """Whether any row is held out."""
    classes: int
    seed: int
    scores: Floats
    gradients: Floats
    chances: Floats
    """Scratch for ROWS_MEASURED_TOGETHER rows."""


class Batch(NamedTuple):
    """Trees, one after another. The first four arrays are those of `NodeArrays`."""

    links: Links
    values: Floats
    keys: Links
    amounts: Floats
    gains: Floats
    """The loss that each node's question removes: from held-out rows, if there are any."""
    roots: Ints
