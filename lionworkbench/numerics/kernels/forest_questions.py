"""Chooses a forest node's question among random features."""

from typing import Any

import numpy as np

from lionworkbench.numerics.forest_layout import (
    CANDIDATES_ABREAST,
    SMALL_NODE,
    STRETCH,
    TARGET_BITS,
    WEIGHT_SHIFT,
    ForestScratch,
    ForestTable,
)
from lionworkbench.numerics.kernels.compiler import helper, stop_requested
from lionworkbench.numerics.kernels.forest_splits import (
    ForestNode,
    Parting,
    cut_bins,
    cut_small_node,
    fill_histograms,
    lay_out_small_node,
    list_bins,
    residual_of,
)
from lionworkbench.numerics.kernels.lanes import LANES, spread, store
from lionworkbench.numerics.kernels.level_evidence import (
    FOURTHS,
    RESIDUALS,
    SQUARES,
    UNITS,
    add_residual,
    credible_share,
    share_beyond_chance,
)
from lionworkbench.numerics.kernels.tree_splits import bare, called, inlined, unsigned, whole
from lionworkbench.numerics.tree_layout import LEAF, LEVEL_FIGURES, LONE, NUMBER, Rules

# Gains of small nodes are float32, and the first of equals must win.
_ROUNDING = 1 + 1e-6


@inlined
def _draw_feature(drawn: int, features: int, work: ForestScratch) -> int:
    """`draw_candidate` by the upper half of a linear congruential generator, which is quicker."""
    bits = work.random[0] = work.random[0] * unsigned(0xD1342543DE82EF95) + unsigned(1)
    other = drawn + (whole(bits >> unsigned(32)) * (features - drawn) >> 32)
    feature = work.candidates[other]
    work.candidates[drawn], work.candidates[other] = feature, work.candidates[drawn]
    return feature


@inlined
def _weigh_paired_levels(
    feature: int, cut: Parting, node: ForestNode, table: ForestTable, work: Any
) -> float:
    """`credible_share` from the rows' amounts."""
    figures, tied = work.evidence, len(table.units) > 0
    for i in range(node.start, node.end):
        row, residual = work.rows[i], residual_of(work.amounts[i], node)
        at = table.codes[row, unsigned(feature)] * LEVEL_FIGURES
        unit = table.units[row] if tied else LONE
        add_residual(figures, at, unit + 1.0 if unit < LONE else 0.0, residual)
    between, chance, variance, parts, listed = 0.0, 0.0, 0.0, 0.0, whole(0)
    for i in range(cut[3]):
        at = whole(work.lists[cut[1] + i]) * LEVEL_FIGURES
        each = 1 / max(figures[at + UNITS], 1.0)
        between += figures[at + RESIDUALS] ** 2 * each
        chance += figures[at + SQUARES] * each
        variance += 2 * (figures[at + SQUARES] ** 2 - figures[at + FOURTHS]) * each**2
        parts += figures[at + UNITS]
        listed += figures[at + UNITS] > 0
        for k in range(LEVEL_FIGURES):
            figures[at + k] = 0.0
    return share_beyond_chance(table.proven[feature], between, chance, variance, parts, listed)


@called
def _weigh_mixed_levels(
    feature: int, at: int, count: int, classes: int, node: ForestNode, table: ForestTable, work: ForestScratch
) -> float:
    """`credible_share` from the listed bins' votes."""
    for k in range(classes):
        work.tally[k] = work.shares[k]
    for i in range(count):
        level, weight, explained = whole(work.lists[at + i]), work.sums[i] >> WEIGHT_SHIFT, 0.0
        for k in range(classes):
            explained += (work.votes[level * node.width + k] - weight * work.tally[k]) ** 2
        work.evidence[level * (LEVEL_FIGURES + classes)] = explained
    column, rows, proven = table.codes[:, feature], work.rows[node.start : node.end], table.proven[feature]
    return credible_share(
        proven, column, rows, table.y, work.drawn, table.units, classes, work.tally, work.evidence
    )


@helper(_nrt=False, inline="always")
def find_question(
    node: ForestNode,
    enough: float,
    constant: int,
    rules: Rules,
    arrays: ForestTable,
    workspace: ForestScratch,
    stop: Any,
) -> tuple[int, Parting, int]:
    """The best feature or LEAF, its cut, and `constant` with the bits of more features that do not vary.

    The search ends early at a gain of `enough`.
    """
    table, work, features = bare(arrays), bare(workspace), len(arrays.bins)
    small = node.end - node.start <= SMALL_NODE and not node.present
    if small:
        lay_out_small_node(node, features, work)
    best, chosen, drawn, wanted, at = -1.0, whole(LEAF), whole(0), rules.features, whole(0)
    best_cut = -1.0, at, at, at, 0.0
    while drawn < features and (drawn < wanted or best < 0) and best < enough:
        live, last = whole(0), min(features, max(wanted, drawn + 1))
        while drawn < last and live < (1 if small else CANDIDATES_ABREAST):
            feature = work.live[live] = _draw_feature(drawn, features, work)
            live += 1 - (constant >> min(feature, 63) & 1)
            drawn += 1
        if live and not small:
            if stop_requested(stop):
                break
            fill_histograms(table.codes, features, live, node, work)
        for histogram in range(live):
            feature = work.live[histogram]
            # Two levels and a gap can be parted in no more ways than two numbers and a gap.
            numeric = (table.kinds[feature] == NUMBER) | (table.bins[feature] <= 3)
            if small:
                cut = cut_small_node(table.codes, feature, numeric, at, node, work)
            else:
                count = list_bins(histogram, table.bins[feature], at, work)
                if node.present:
                    for i in range(count):
                        for k in range(0, node.width, LANES):
                            store(work.votes, whole(work.lists[at + i]) * node.width + k, spread(0.0))
                    for i in range(node.start, node.end):
                        cell = table.codes[work.rows[i] * features + feature] * node.width
                        amount = work.amounts[i]
                        work.votes[cell + (amount & TARGET_BITS)] += np.float32(amount >> WEIGHT_SHIFT)
                cut = cut_bins(numeric, at, count, node, work)
            constant |= whole((cut[3] == 1) & (feature < 63)) << (feature & 63)
            merit = cut[0]
            if arrays.many_levels[feature] and merit > max(best * _ROUNDING, -1.0):
                if node.present:
                    share = _weigh_mixed_levels(feature, at, cut[3], rules.classes, node, arrays, workspace)
                else:
                    share = _weigh_paired_levels(feature, cut, node, arrays, work)
                merit = merit * share if share else -1.0
                wanted += share == 0
            if merit > max(best * _ROUNDING, -1.0):
                best, chosen, best_cut, at = merit, feature, cut, 2 * STRETCH - at
    return chosen, best_cut, constant
