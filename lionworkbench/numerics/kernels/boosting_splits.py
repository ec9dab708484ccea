"""Finds the questions of a boosting tree, from histograms of gradients."""

import numpy as np

from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.boosting_layout import (
    BINS_SEEN,
    CURVATURE,
    CUT,
    END,
    FIRST,
    GRADIENT,
    HEAVIER,
    LEAST_CURVATURE,
    NODE,
    PLACE,
    SQUARE,
    SUMS,
    WEIGHT,
    Batch,
    Boosting,
    TreeRules,
)
from lionworkbench.numerics.kernels.boosting_histograms import add_sums
from lionworkbench.numerics.kernels.level_evidence import (
    FOURTHS,
    ROW_SQUARES,
    ROWS,
    SQUARES,
    UNITS,
    add_residual,
    share_beyond_chance,
)
from lionworkbench.numerics.kernels.tree_splits import (
    beats,
    called,
    inlined,
    number_sides,
    number_threshold,
    unsigned,
    whole,
)
from lionworkbench.numerics.tree_layout import (
    BINS,
    COUNT,
    FALLBACK,
    FEATURE,
    LEVEL_FIGURES,
    LONE,
    START,
    Indices,
)

# Subtracted histograms leave a trace of about this share in bins that are empty.
_TRACE = 1e-10
# Draws a rare level's gradient ratio towards 0, so that luck does not decide the order of levels.
_LEVEL_PRIOR = 10.0
_MAGNITUDE = 2**63 - 1
_MOST_ROWS_WEIGHED_SINGLY = 256

_Sums = tuple[float, float, float]


@inlined
def _score(sums: _Sums, totals: _Sums, least: float, penalty: float) -> float:
    """(sum g)^2 / (sum h + penalty) over both sides, of which `sums` is the left. 0 if one is too small."""
    left, right = sums[1] + penalty, totals[1] - sums[1] + penalty
    score = (sums[0] ** 2 * right + (totals[0] - sums[0]) ** 2 * left) / (left * right)
    allowed = (min(sums[2], totals[2] - sums[2]) >= least) & (min(left, right) >= LEAST_CURVATURE)
    return score if allowed else 0.0


@inlined
def _plus(sums: _Sums, histogram: Floats, b: int) -> _Sums:
    at = unsigned(SUMS * b)
    return (
        sums[0] + histogram[at],
        sums[1] + histogram[at + unsigned(CURVATURE)],
        sums[2] + histogram[at + unsigned(WEIGHT)],
    )


@inlined
def _totals(slot: int, totals: Floats) -> _Sums:
    return totals[slot, GRADIENT], totals[slot, CURVATURE], totals[slot, WEIGHT]


@inlined
def _cells(place: int, offsets: Ints) -> slice:
    return slice(offsets[place], offsets[place + 1])


@inlined
def rows_drawn(slot: int, work: Boosting) -> int:
    own = work.stretches[slot]
    return whole(own[0, END] - own[0, FIRST] + own[1, END] - own[1, FIRST])


@inlined
def _note_rows(
    slot: int, column: int, only_tied: bool, mean: float, gradients: Floats, work: Boosting
) -> None:
    """Adds a leaf's rows to `evidence` one by one."""
    stretches, figures, codes = work.stretches[slot], work.evidence, work.by_column[column]
    for half in range(2):
        for i in range(stretches[half, FIRST], stretches[half, END]):
            row = work.rows[unsigned(i)]
            unit = work.units[row] if len(work.units) else LONE
            if only_tied and unit >= LONE:
                break
            at, residual = codes[row] * LEVEL_FIGURES, work.row_sums[row, WEIGHT] * (gradients[row] - mean)
            add_residual(figures, at, unit + 1.0 if unit < LONE else 0.0, residual)
            figures[unsigned(at + ROWS)] += 1
            figures[unsigned(at + ROW_SQUARES)] += residual * residual


@called
def _weigh_levels(place: int, slot: int, gradients: Floats, work: Boosting) -> float:
    """`credible_share` of a category for an open leaf's gradients.

    In a large leaf, the rows that are tied to no other count through the histograms. Their fourth
    powers are then taken as the least that their squares allow, which can only lower the share.
    """
    histogram, totals = work.histograms[slot, _cells(place, work.offsets)], _totals(slot, work.totals)
    moments, rows = (
        work.histograms[slot, _cells(len(work.drawn) + place, work.offsets)],
        rows_drawn(slot, work),
    )
    mean, large = totals[GRADIENT] / totals[WEIGHT], rows > _MOST_ROWS_WEIGHED_SINGLY
    _note_rows(slot, work.drawn[place], large, mean, gradients, work)
    between, chance, variance, listed = 0.0, 0.0, 0.0, whole(0)
    for b in range(len(histogram) // SUMS):
        own, none = work.evidence[unsigned(LEVEL_FIGURES * b) :], (0.0, 0.0, 0.0)
        gradient, _, weight = _plus(none, histogram, b)
        products, count, weights = _plus(none, moments, b) if len(moments) else (gradient, weight, weight)
        count = count - own[ROWS] if large else 0.0
        squares = histogram[unsigned(SUMS * b + SQUARE)] + mean * (mean * weights - 2 * products)
        squares = max(squares - own[ROW_SQUARES], 0.0) if count > 0 else 0.0
        fourths = own[FOURTHS] + squares * squares / max(count, 1.0)
        size, squares = own[UNITS] + count, own[SQUARES] + squares
        each = (size > 0) / max(size, 1.0)
        between += (gradient - mean * weight) ** 2 * each
        chance += squares * each
        variance += 2 * (squares**2 - fourths) * each**2
        listed += size > 0
        for k in range(LEVEL_FIGURES):
            own[k] = 0.0
    return share_beyond_chance(False, between, chance, variance, float(rows), listed)


@inlined
def _order_bins(histogram: Floats, totals: _Sums, numeric: bool, order: Indices, ranks: Floats) -> int:
    """Lists the bins that hold rows; a category's by their gradient ratio. Returns how many there are."""
    count = 0
    for b in range(len(histogram) // SUMS):
        order[unsigned(count)] = b
        count += histogram[SUMS * b + WEIGHT] > _TRACE * totals[WEIGHT]
    if not numeric and count > 2:
        prior = _LEVEL_PRIOR * totals[CURVATURE] / totals[WEIGHT]
        expected = totals[GRADIENT] / totals[CURVATURE]
        # As integers that end in the bin, all keys differ. Counting the smaller ones takes no branch.
        keys = ranks.view(np.int64)[:count]
        for i in range(count):
            at = SUMS * order[i]
            ratio = (histogram[at] + prior * expected) / (histogram[at + CURVATURE] + prior)
            bits = whole(np.float64(ratio).view(np.int64))
            keys[i] = (bits ^ (bits >> 63 & _MAGNITUDE)) & -BINS | order[i]
        for i in range(count):
            own, smaller = keys[i], whole(0)
            for j in range(len(keys)):
                smaller += keys[j] < own
            order[unsigned(smaller)] = own & (BINS - 1)
    return count


@inlined
def _put_missing_last(order: Indices, count: int) -> None:
    for i in range(count):
        order[i] = order[i + 1] if i + 1 < count else 0


@inlined
def _note_question(leaf: Ints, place: int, cut: int, order: Indices, kept: Indices) -> None:
    leaf[PLACE], leaf[BINS_SEEN], leaf[CUT] = place, len(order), cut
    for i in range(len(order)):
        kept[i] = order[i]


@inlined
def _best_cut(
    histogram: Floats, totals: _Sums, order: Indices, least: float, penalty: float, weights: Floats
) -> tuple[float, int]:
    """The best score, and how many bins go left. `weights` gets the weight up to each bin."""
    sums, best = (0.0, 0.0, 0.0), whole(0)
    for i in range(len(order) - 1):
        sums = _plus(sums, histogram, order[i])
        weights[i] = sums[WEIGHT]
        # As an integer that ends in its place, the first of the best is found with no branch.
        bits = whole(np.float64(_score(sums, totals, least, penalty)).view(np.int64))
        best = max(best, bits & -BINS | BINS - 1 - i)
    return np.int64(best & -BINS).view(np.float64), BINS - (best & (BINS - 1))


@called
def find_split(slot: int, gradients: Floats, work: Boosting) -> None:
    """Notes the best question for an open leaf, and its gain."""
    leaf, totals, order, penalty = (
        work.open_leaves[slot],
        _totals(slot, work.totals),
        work.order,
        work.rules.penalty,
    )
    unsplit = totals[GRADIENT] ** 2 / (totals[CURVATURE] + penalty)
    best, least = unsplit, max(work.rules.min_leaf, _TRACE * totals[WEIGHT])
    # Categories with many levels come last, so that their evidence is weighed only if they might win.
    places = len(work.drawn)
    for turn in range(2 * places if totals[WEIGHT] >= 2 * least else 0):
        place = turn - places * (turn >= places)
        column = work.drawn[place]
        if work.many_levels[column] != (turn >= places):
            continue
        histogram = work.histograms[slot, _cells(place, work.offsets)]
        count = _order_bins(histogram, totals, work.numeric[column], order, work.ranks)
        gaps = work.numeric[column] and count > 1 and order[0] == 0
        for attempt in range(1 + gaps):
            if attempt:
                _put_missing_last(order, count)
            score, cut = _best_cut(histogram, totals, order[:count], least, penalty, work.ranks)
            if work.many_levels[column] and beats(score, best):
                score = unsplit + (score - unsplit) * _weigh_levels(place, slot, gradients, work)
            # Missing values alone on one side are tried as the last bin.
            if beats(score, best) and not (gaps and attempt == 0 and cut == 1):
                best, leaf[HEAVIER] = score, 2 * work.ranks[cut - 1] < totals[WEIGHT]
                _note_question(work.open_leaves[slot], place, cut, order[:count], work.best_orders[slot])
    work.gains[slot] = best - unsplit if best > unsplit else 0.0


@inlined
def _add_gains(histogram: Floats, totals: _Sums, order: Indices, rules: TreeRules, gains: Floats) -> None:
    """Adds what each cut of the bins in this order gains in one leaf."""
    count, penalty = len(order), rules.penalty
    unsplit, sums = totals[GRADIENT] ** 2 / (totals[CURVATURE] + penalty), (0.0, 0.0, 0.0)
    least = max(rules.min_leaf, _TRACE * totals[WEIGHT])
    for i in range(count - 1 if totals[WEIGHT] >= 2 * least else 0):
        sums = _plus(sums, histogram, order[i])
        score = _score(sums, totals, least, penalty)
        gains[i] += score - unsplit if score > 0 else 0.0


@inlined
def _order_shared_bins(leaves: int, place: int, work: Boosting) -> int:
    """`_order_bins` over all open leaves, by what their own steps leave of their gradients."""
    pooled, curvature, weight = work.pooled[: work.offsets[place + 1] - work.offsets[place]], 0.0, 0.0
    for i in range(len(pooled)):
        pooled[i] = 0.0
    for slot in range(leaves):
        histogram, totals = work.histograms[slot, _cells(place, work.offsets)], _totals(slot, work.totals)
        ratio = totals[GRADIENT] / max(totals[CURVATURE], LEAST_CURVATURE)
        curvature, weight = curvature + totals[CURVATURE], weight + totals[WEIGHT]
        for b in range(len(pooled) // SUMS):
            own = _plus((0.0, 0.0, 0.0), histogram, b)
            add_sums(pooled, SUMS * b, (own[GRADIENT] - ratio * own[CURVATURE], own[CURVATURE], own[WEIGHT]))
    return _order_bins(
        pooled, (0.0, curvature, weight), work.numeric[work.drawn[place]], work.order, work.ranks
    )


@called
def find_shared_split(leaves: int, gradients: Floats, work: Boosting) -> None:
    """Notes the one question that gains most over all open leaves, in each leaf that it can part."""
    gains, order, best = work.ranks, work.order, 0.0
    for place in range(len(work.drawn)):
        column, count = work.drawn[place], _order_shared_bins(leaves, place, work)
        gaps = work.numeric[column] and count > 1 and order[0] == 0
        for attempt in range(1 + gaps):
            if attempt:
                _put_missing_last(order, count)
            for i in range(count):
                gains[i] = 0.0
            for slot in range(leaves):
                histogram = work.histograms[slot, _cells(place, work.offsets)]
                _add_gains(histogram, _totals(slot, work.totals), order[:count], work.rules, gains)
            gain, cut = 0.0, 0
            for i in range(gaps and attempt == 0, count - 1):
                if gains[i] > gain:
                    gain, cut = gains[i], i + 1
            if work.many_levels[column] and beats(gain, best):
                share, weight = 0.0, 0.0
                for slot in range(leaves):
                    share += work.totals[slot, WEIGHT] * _weigh_levels(place, slot, gradients, work)
                    weight += work.totals[slot, WEIGHT]
                gain *= share / weight
            if beats(gain, best):
                best = gain
                _note_question(work.open_leaves[0], place, cut, order[:count], work.best_orders[0])
    place, count, cut = work.open_leaves[0, PLACE], work.open_leaves[0, BINS_SEEN], work.open_leaves[0, CUT]
    for slot in range(leaves if best > 0 else 0):
        histogram, totals = work.histograms[slot, _cells(place, work.offsets)], _totals(slot, work.totals)
        sums, penalty = (0.0, 0.0, 0.0), work.rules.penalty
        for i in range(count):
            order[i] = work.best_orders[0, i]
            sums = _plus(sums, histogram, order[i]) if i < cut else sums
        _note_question(work.open_leaves[slot], place, cut, order[:count], work.best_orders[slot])
        work.open_leaves[slot, HEAVIER] = 2 * sums[WEIGHT] < totals[WEIGHT]
        score = _score(sums, totals, max(work.rules.min_leaf, _TRACE * totals[WEIGHT]), penalty)
        if score > 0:
            # A leaf is parted even if it gains nothing itself.
            work.gains[slot] = max(score - totals[GRADIENT] ** 2 / (totals[CURVATURE] + penalty), 1e-300)


@inlined
def write_question(slot: int, entries: int, trees: Batch, work: Boosting) -> int:
    """Writes a leaf's best question into the tree and `sides`. Returns the entries that it takes."""
    leaf, order, sides = work.open_leaves[slot], work.best_orders[slot], work.sides
    place, count, cut, link = leaf[PLACE], leaf[BINS_SEEN], leaf[CUT], trees.links[leaf[NODE]]
    column, firsts = work.drawn[place], work.firsts[place]
    link[FEATURE] = work.features[column]
    if work.numeric[column]:
        link[FALLBACK], first_right = number_sides(order, count, cut, leaf[HEAVIER])
        trees.values[leaf[NODE]], last_left = number_threshold(
            work.low[link[FEATURE]],
            work.high[link[FEATURE]],
            whole(firsts[order[cut - 1] + 1] - 1),
            whole(firsts[first_right]),
        )
        for b in range(BINS):
            sides[b] = b > last_left
        sides[0] = link[FALLBACK]
        return 0
    link[FALLBACK], trees.values[leaf[NODE]] = leaf[HEAVIER], 0.0
    for i in range(count):
        link[FALLBACK] = i >= cut if order[i] == 0 else link[FALLBACK]
    for b in range(work.bins[column]):
        sides[b] = link[FALLBACK]
    for i in range(count):
        sides[order[i]] = i >= cut
    link[START] = entries
    for b in range(1, work.bins[column]):
        if sides[b] != link[FALLBACK]:
            at = entries + link[COUNT]
            trees.keys[at], trees.amounts[at] = work.levels[column, b], sides[b]
            link[COUNT] += 1
    return whole(link[COUNT])
