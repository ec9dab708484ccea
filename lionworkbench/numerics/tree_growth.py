"""Bins features once, and grows trees on the bins."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lionworkbench.numerics.arrays import Floats, Ints, read_only
from lionworkbench.numerics.monitor import Monitor
from lionworkbench.numerics.sharp_edges import Jumps
from lionworkbench.numerics.tree_layout import (
    BINS,
    CATEGORY,
    ENTRIES,
    FEW_LEVELS,
    LEVEL_FIGURES,
    LONE,
    NODES,
    NUMBER,
    PENDING,
    SETTLED,
    TABULATED_WEIGHTS,
    Binned,
    Extras,
    GrowthArrays,
    Links,
    NodeArrays,
    Rules,
)

_FIRST_NODES = 32_768
_PROVEN_SHARE = 0.1


class Questions(NamedTuple):
    """What a node may ask besides a threshold or a subset of levels."""

    multiway: bool = False
    random_terms: int = 0
    """Above 0, the candidates are random combinations of this many features."""
    fitted_terms: int = 0
    """Above 0, a least-squares combination of up to this many features is a candidate too."""
    columns: Floats = np.empty((0, 0))
    """Features by rows, in C order, for combinations."""
    inverse_spreads: Floats = np.empty(0)


class Grown(NamedTuple):
    tree: NodeArrays
    figures: Floats
    """WEIGHT, GAIN and ERROR for each node."""
    leaves: Links
    """The leaf of each row, including those of weight 0."""


def empty_bins(rows: int, levels: Sequence[int | None], units: Ints | None) -> Binned:
    """Room for features with these numbers of levels, None for a number. `bin_feature` fills it."""
    kinds = np.array([NUMBER if count is None else CATEGORY for count in levels], np.int64)
    bins = np.array([(count or 0) + 1 for count in levels], np.int64)
    wide = bins > BINS
    kinds[wide] = np.arange(wide.sum())
    codes, wide_codes = (
        np.zeros((len(levels), rows), np.uint8),
        np.zeros((max(1, wide.sum()), rows), np.uint32),
    )
    low, high = np.zeros((2, len(levels), BINS))
    many_levels, proven = np.zeros((2, len(levels)), bool)
    if units is None or bins.max(initial=0) <= FEW_LEVELS + 1:
        tied, by_unit = np.empty(0, np.uint32), np.arange(rows, dtype=np.uint32)
    else:
        tied = (units + LONE * (np.bincount(units)[units] == 1)).astype(np.uint32)
        by_unit = np.argsort(tied, kind="stable").astype(np.uint32)
    return Binned(codes, wide_codes, kinds, bins, low, high, many_levels, proven, tied, by_unit)


def bin_feature(binned: Binned, feature: int, values: Floats, jumps: Jumps) -> None:
    from lionworkbench.numerics.kernels.tree_binning import bin_numbers

    kind = binned.kinds[feature]
    if kind == NUMBER:
        values = np.ascontiguousarray(values)
        low, high = binned.low[feature], binned.high[feature]
        binned.bins[feature] = bin_numbers(values, np.sort(values), binned.codes[feature], low, high)
        if (low < high).any():
            jumps.sharpen(values, binned.codes[feature], low, high)
    else:
        codes = binned.codes[feature] if kind == CATEGORY else binned.wide[kind]
        codes[:] = np.fmax(values + 1, 0)
        # A table's only feature takes no other's place.
        if binned.bins[feature] > FEW_LEVELS + 1 and len(binned.bins) > 1:
            binned.many_levels[feature] = np.count_nonzero(np.bincount(codes)[1:]) > FEW_LEVELS


def prove_levels(binned: Binned, feature: int, y: Floats, classes: int, weights: Floats) -> None:
    """Notes whether a category with many levels tells clearly more about the target than chance would."""
    from lionworkbench.numerics.kernels.tree_binning import credible_share_in_table

    kind, bins, width = binned.kinds[feature], int(binned.bins[feature]), max(1, classes)
    codes = binned.codes[feature].astype(np.uint32) if kind < 0 else binned.wide[kind]
    cells = codes.astype(np.int64) * width + (y.astype(np.int64) if classes else 0)
    sums = np.bincount(cells, weights if classes else weights * y, bins * width).reshape(bins, width)
    sizes, centres = np.bincount(codes, weights, bins), sums.sum(axis=0) / weights.sum()
    scratch = np.zeros((bins, LEVEL_FIGURES + width))
    scratch[:, 0] = np.square(sums - sizes[:, None] * centres).sum(axis=1)
    share = credible_share_in_table(
        codes, binned.by_unit, y, weights, binned.units, classes, centres, scratch.ravel()
    )
    binned.proven[feature] = share > _PROVEN_SHARE


def grow_tree(
    binned: Binned,
    y: Floats,
    weights: Floats,
    rules: Rules,
    questions: Questions | None,
    seed: int,
    monitor: Monitor,
) -> Grown:
    """Grows one tree. `y` holds class codes or numbers, and some weight must be above 0."""
    training = weights > 0
    size, trained = len(y), int(np.count_nonzero(training))
    room = max(BINS, int(binned.bins.max()), rules.classes, questions.random_terms if questions else 0)
    work = _workspace(training, binned, rules.classes, room, seed)
    if questions is None:
        from lionworkbench.numerics.kernels.tree_growth import grow

        extras = None
    else:
        from lionworkbench.numerics.kernels.extra_growth import grow

        extras = _extras(questions, size, len(binned.bins), room)

    nodes = min(2 * trained, _FIRST_NODES) + 2 * room
    links, values, figures = np.empty((nodes, 5), np.int32), np.empty(nodes), np.empty((nodes, 3))
    keys, amounts = np.empty(nodes, np.int32), np.empty(nodes)
    keys[: rules.classes], amounts[: rules.classes] = np.arange(rules.classes), 1.0
    pending, leaves, state = np.empty((2 * room, 6), np.int64), np.empty(size, np.int32), work.state
    pending[0] = 0, 0, 0, trained, trained, size
    state[NODES], state[ENTRIES], state[PENDING] = 1, rules.classes, 1
    while state[PENDING]:
        links, values, figures = (_with_room(a, state[NODES] + room) for a in (links, values, figures))
        keys, amounts = (_with_room(a, state[ENTRIES] + room) for a in (keys, amounts))
        pending = _with_room(pending, state[PENDING] + room)
        tree = NodeArrays(links, values, keys, amounts)
        grow(binned, y, weights, rules, work, extras, tree, figures, pending, leaves, monitor.stop_flag)
        monitor.progress(state[SETTLED] / trained)
    nodes, entries = state[NODES], state[ENTRIES]
    tree = NodeArrays(
        links[:nodes].copy(), values[:nodes].copy(), keys[:entries].copy(), amounts[:entries].copy()
    )
    return Grown(tree, figures[:nodes], leaves)


def _with_room(array: NDArray[Any], needed: int) -> NDArray[Any]:
    return array if needed <= len(array) else np.concatenate([array, np.empty_like(array)])


@functools.cache
def _x_log_x() -> Floats:
    whole = np.arange(TABULATED_WEIGHTS, dtype=np.float64)
    return whole * np.log2(np.maximum(whole, 1))


def _workspace(
    training: NDArray[np.bool_], binned: Binned, classes: int, room: int, seed: int
) -> GrowthArrays:
    size, width, rows = len(training), max(2, classes), binned.by_unit
    trains = training[rows] if len(binned.units) else training
    levels = int(binned.bins[binned.many_levels].max(initial=0))
    return GrowthArrays(
        state=np.zeros(4, np.int64),
        random=np.array([seed], np.uint64),
        candidates=np.arange(len(binned.bins), dtype=np.int64),
        rows=np.concatenate([rows.compress(trains), rows.compress(~trains)]),
        spare=np.empty(size, np.uint32),
        labels=np.empty(size, np.uint32),
        weights=np.empty(size),
        moments=np.empty(0 if classes else size),
        class_weights=np.empty(classes),
        renumbered=np.empty(classes, np.uint32),
        totals=np.empty(width),
        left=np.empty(width),
        histogram=np.zeros(room * width),
        occupied=np.zeros(room // 64 + 1, np.int64),
        order=np.empty(room, np.uint32),
        best_order=np.empty(room, np.uint32),
        ranks=np.empty(room),
        sides=np.empty(room, np.uint8),
        x_log_x=_x_log_x(),
        centres=np.empty(width),
        evidence=np.zeros(levels * (LEVEL_FIGURES + width)),
    )


def _extras(questions: Questions, rows: int, features: int, room: int) -> Extras:
    terms = max(questions.random_terms, questions.fitted_terms)
    return Extras(
        *questions._replace(columns=read_only(questions.columns)),
        feature_gains=np.empty(features),
        codes=np.empty(rows, np.uint32),
        projections=np.empty(rows),
        terms=np.empty(terms, np.int32),
        coefficients=np.empty(terms),
        best_terms=np.empty(terms, np.int32),
        best_coefficients=np.empty(terms),
        equations=np.empty((questions.fitted_terms + 3, questions.fitted_terms + 2)),
        ends=np.zeros((2, room + 1), np.int64),
    )
