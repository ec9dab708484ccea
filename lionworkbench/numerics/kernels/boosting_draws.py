"""Draws the rows, columns and thresholds that one boosting tree may use.

Each random number is a hash of the tree's seed and of what it is for, so no thread can change it.
"""

from typing import Any

from lionworkbench.numerics.arrays import Floats
from lionworkbench.numerics.boosting_layout import (
    COLUMNS_ABREAST,
    CURVATURE,
    GRADIENT,
    SQUARE,
    SUMS,
    WEIGHT,
    Boosting,
)
from lionworkbench.numerics.kernels.compiler import helper, stop_requested
from lionworkbench.numerics.kernels.tree_splits import called, inlined, unsigned, whole
from lionworkbench.numerics.tree_layout import Indices

_ROWS, _COLUMNS, _THRESHOLDS = (kind << 56 for kind in range(3))
_ROWS_PER_BLOCK = 4096


@inlined
def mixed(seed: Any, key: int) -> Any:
    """The number at this position of the seed's SplitMix64 sequence."""
    bits = unsigned(seed) + unsigned(key + 1) * unsigned(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    return bits ^ (bits >> unsigned(31))


@inlined
def _uniform(seed: Any, key: int) -> float:
    return whole(mixed(seed, key) >> unsigned(11)) * 2.0**-53


@helper(_nrt=False, fastmath={"reassoc"})
def slope_of(gradients: Floats, fitted: Floats) -> float:
    total, size = 0.0, 0.0
    for row in range(len(gradients)):
        total += fitted[row]
        size += fitted[row] * abs(gradients[row])
    return total / size if size > 1e-200 * total else 0.0


@inlined
def draw_rows(first: int, end: int, gradients: Floats, fitted: Floats, work: Boosting) -> int:
    """Puts the rows drawn at the front of a stretch and the rest at the back. Returns where the rest start.

    Half of a row's chance goes with the size of its gradient, so a rare kind of row is seldom missed.
    Its weight is divided by that chance, which leaves every sum right on average.
    """
    rows, sums, share, seed = work.rows, work.row_sums, work.rules.row_share, work.seed[0]
    front, back, slope = unsigned(first), unsigned(end - 1), work.slope[0]
    for i in range(first, end):
        row = work.by_unit[unsigned(i)]
        gradient, weight = gradients[row], fitted[row]
        taken, size = weight > 0, abs(gradient)
        if share < 1:
            chance = min(1.0, share * (1 + slope * size) / 2)
            taken &= _uniform(seed, _ROWS + whole(row)) < chance
            weight /= chance
        sums[row, GRADIENT], sums[row, WEIGHT] = gradient * weight, weight
        sums[row, CURVATURE] = (size * (1 - size) if work.curved else 1.0) * weight
        sums[row, SQUARE] = (gradient * weight) ** 2
        rows[front] = rows[back] = row
        front += unsigned(taken)
        back -= unsigned(not taken)
    return whole(front)


@called
def draw_columns(thresholds: int, work: Boosting) -> None:
    """Chooses the columns, and merges each number's bins on a grid with a random shift."""
    drawn, merged, seed, columns = work.drawn, work.merged, work.seed[0], len(work.features)
    place = 0
    for column in range(columns):
        if _uniform(seed, _COLUMNS + column) * (columns - column) < len(drawn) - place:
            drawn[place] = column
            place += 1
    offsets, weighed = work.offsets, work.weighed
    for place in range(len(drawn)):
        column = drawn[place]
        bins, shift = work.bins[column], _uniform(seed, _THRESHOLDS + column)
        step = min(1.0, thresholds / max(1, bins - 2)) if work.numeric[column] else 1.0
        for b in range(bins - 1, 0, -1):
            own = 1 + whole((b - 1) * step + 0.999 * shift)
            merged[place, b], work.firsts[place, own] = own, b
        size = merged[place, bins - 1] + 1 if bins > 1 else 1
        work.firsts[place, size] = bins
        offsets[place + 1] = offsets[place] + SUMS * size
    weighed[-1] = 0
    for place in range(len(drawn)):
        many, at = work.with_moments[drawn[place]], len(drawn) + place
        offsets[at + 1] = offsets[at] + many * (offsets[place + 1] - offsets[place])
        if many:
            weighed[weighed[-1]] = place
            weighed[-1] += 1


@inlined
def pack_rows(rows: Indices, work: Boosting, stop: Any) -> None:
    """Fills `by_row` with the tree's own bins."""
    drawn, merged, words, last = work.drawn, work.merged, work.by_row_words, len(work.drawn) - 1
    for first in range(0, len(rows), _ROWS_PER_BLOCK):
        if stop_requested(stop):
            return
        block = rows[first : first + _ROWS_PER_BLOCK]
        for group in range(words.shape[1]):
            # A place beyond the last column has only bin 0 in `merged`.
            at = COLUMNS_ABREAST * group
            a, b, c, d = merged[at], merged[at + 1], merged[at + 2], merged[at + 3]
            p, q = work.by_column[drawn[at]], work.by_column[drawn[min(at + 1, last)]]
            r, s = work.by_column[drawn[min(at + 2, last)]], work.by_column[drawn[min(at + 3, last)]]
            for i in range(len(block)):
                row = block[i]
                words[row, group] = a[p[row]] | b[q[row]] << 8 | c[r[row]] << 16 | d[s[row]] << 24
