"""Tells copies of a row from rows that are equal because the columns are coarse.

A row's twin is chance if its near twins, which differ in one cell, are about as common. That
holds however the columns depend on each other.
"""

import math
from collections.abc import Sequence

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.structure.hashing import Hashes, among, cell_hashes, row_hashes
from lionworkbench.core.structure.key_columns import numbered
from lionworkbench.numerics.arrays import Floats, Ints, Mask
from lionworkbench.numerics.whole_numbers import distinct_ids

_GLANCE = 200
_SIEVE_COLUMNS = 6
_PROBED_COLUMNS = 30
_PROBED_ROWS = 2000
_FEWEST_PATTERNS = 12
_FEWEST_FINE_COLUMNS = 3
_FEWEST_FINE_VALUES = 30
_MOST_DISAGREEMENT = 0.05
_MOST_OF_CHANCE = 0.1
# Past this share of near twins, the rows fill the space of possible ones.
_CROWDED = 0.75
_TIMES_CHANCE = 3.0
_MOST_COPIES_OF_COARSE_ROWS = 5


def copy_numbers(features: Sequence[Floats], target: Floats | None, ctx: Context) -> Ints | None:
    """A number for each row, shared by its copies; None if there are none beyond chance.

    Equal features make a copy, whatever the target. Where they are coarse, it must be equal too.
    """
    if not features or len(features[0]) < 2:
        return None
    # A merge can add a batch's name, or blank a cell. Equal measurements and one answer still make a copy.
    fine = [features[place] for place in _fine(features)]
    numbers = _equal_rows(fine, None, ctx) if target is not None and fine else None
    if numbers is not None and target is not None:
        answered = numbered(numbers * (int((answers := numbered(target)).max()) + 1) + answers)
        twins, agreeing = (np.bincount(groups)[groups] - 1 for groups in (numbers, answered))
        if _answers_agree(twins, agreeing, target, target):
            return numbers
    return _equal_rows(features, target, ctx)


def _answers_agree(twins: Ints, agreeing: Ints, answers: Floats, known_answers: Floats) -> bool:
    """Whether a row nearly always has the answer of a twin, given how many of its twins have its own.

    It is one twin that counts: among the hundred runs of a daily flight, some twin always agrees.
    """
    paired = (twins > 0) & ~np.isnan(answers)
    if not paired.any():
        return True
    chance = 1 - np.square(np.unique(known_answers, return_counts=True)[1] / len(known_answers)).sum()
    disagreement = 1 - np.mean(agreeing[paired] / twins[paired])
    return bool(disagreement <= min(_MOST_DISAGREEMENT, _MOST_OF_CHANCE * chance))


def _occurrences(hashes: Hashes, others: Hashes) -> Ints:
    # A search for values in order stays in the processor's cache.
    ordered, (distinct, places) = np.sort(others), np.unique(hashes, return_inverse=True)
    return (np.searchsorted(ordered, distinct, side="right") - np.searchsorted(ordered, distinct))[places]


def _fine(features: Sequence[Floats]) -> list[int]:
    """The complete columns with many values, if they are several and yet not all."""
    places = []
    for place in range(0, len(features), max(1, len(features) // _PROBED_COLUMNS)):
        glance = features[place][:: max(1, len(features[place]) // _GLANCE)]
        if not np.isnan(glance).any() and len(np.unique(glance)) >= max(_FEWEST_FINE_VALUES, len(glance) / 4):
            places.append(place)
    return places if _FEWEST_FINE_COLUMNS <= len(places) < len(features) else []


def _equal_rows(features: Sequence[Floats], target: Floats | None, ctx: Context) -> Ints | None:
    if _all_differ(features, ctx):
        return None
    hashes = row_hashes(features, ctx)
    for arrays in _views(features, target):
        if arrays is not features:
            hashes += cell_hashes(arrays[-1], len(features))
        ordered = np.sort(hashes)
        starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
        patterns, counts = ordered[starts], np.diff(starts, append=len(hashes))
        too_many = arrays is not features and len(hashes) > _MOST_COPIES_OF_COARSE_ROWS * len(patterns)
        repeated = int(np.count_nonzero(counts > 1))
        if len(patterns) < _FEWEST_PATTERNS or too_many or not repeated:
            continue
        probed = patterns[:_PROBED_ROWS]
        rows, one_of_each = np.flatnonzero(hashes <= probed[-1]), np.empty(len(probed), np.int64)
        one_of_each[np.searchsorted(probed, hashes[rows])] = rows
        if _beyond_chance(
            repeated, len(patterns), _near_twin_share(arrays, hashes, one_of_each, patterns, ctx)
        ):
            numbers = np.empty(len(hashes), np.int64)
            numbers[np.argsort(hashes)] = np.repeat(np.arange(len(patterns)), counts)
            return numbers
    return None


def repeated_rows(
    new: Sequence[Floats], known: Sequence[Floats], targets: tuple[Floats, Floats] | None, ctx: Context
) -> Mask:
    """Which new rows are copies of known ones. Both have the same features, in the same coding."""
    if not new or not len(new[0]) or not len(known[0]):
        return np.zeros(len(new[0]) if new else 0, bool)
    found = _repeated(new, known, targets, ctx)
    if targets is not None and (fine := _fine(known)):
        ours, theirs = (
            [*(side[place] for place in fine), y] for side, y in zip((new, known), targets, strict=True)
        )
        measured = _repeated(ours[:-1], theirs[:-1], None, ctx)
        if measured.any():
            ours = [values[measured] for values in ours]
            twins, agreeing = (
                _occurrences(row_hashes(ours[:end], ctx), row_hashes(theirs[:end], ctx)) for end in (-1, None)
            )
            if _answers_agree(twins, agreeing, ours[-1], theirs[-1]):
                return found | measured
    return found


def _repeated(
    new: Sequence[Floats], known: Sequence[Floats], targets: tuple[Floats, Floats] | None, ctx: Context
) -> Mask:
    new_target, known_target = targets or (None, None)
    for ours, theirs in zip(_views(new, new_target), _views(known, known_target), strict=True):
        hashes, patterns = row_hashes(ours, ctx), distinct_ids(row_hashes(theirs, ctx))
        if not (found := among(hashes, patterns)).any():
            break
        too_many = ours is not new and len(known[0]) > _MOST_COPIES_OF_COARSE_ROWS * len(patterns)
        if len(patterns) < _FEWEST_PATTERNS or too_many:
            continue
        first = np.unique(hashes, return_index=True)[1]
        chance = _near_twin_share(ours, hashes, first, patterns, ctx, theirs)
        if _beyond_chance(int(np.count_nonzero(found[first])), len(first), chance):
            return found
    return np.zeros(len(new[0]), bool)


def _views(features: Sequence[Floats], target: Floats | None) -> list[Sequence[Floats]]:
    return [features] if target is None else [features, [*features, target]]


def _most_varied(arrays: Sequence[Floats], rows: Ints | slice, most: int) -> list[int]:
    """The columns in which two of these rows are least often equal."""
    if len(arrays) <= most:
        return list(range(len(arrays)))
    agreement = [np.square(np.unique(values[rows], return_counts=True)[1]).sum() for values in arrays]
    return np.argsort(agreement, kind="stable")[:most].tolist()


def _all_differ(features: Sequence[Floats], ctx: Context) -> bool:
    """A quick way out for most tables, which a few columns are enough to tell apart."""
    spread = features[:: max(1, len(features) // _PROBED_COLUMNS)]
    varied = [spread[j] for j in _most_varied(spread, slice(_GLANCE), _SIEVE_COLUMNS)]

    def differ(width: int, rows: slice) -> bool:
        ordered = np.sort(row_hashes([values[rows] for values in varied[:width]], ctx))
        return bool((ordered[1:] != ordered[:-1]).all())

    first = slice(len(features[0]) // 16 + 1)
    return any(differ(width, first) and differ(width, slice(None)) for width in (1, len(varied)))


def _near_twin_share(
    arrays: Sequence[Floats],
    hashes: Hashes,
    rows: Ints,
    patterns: Hashes,
    ctx: Context,
    donors: Sequence[Floats] | None = None,
) -> float:
    """How often one of `rows` is among `patterns` once a cell has another row's value, at the most."""
    rng, donors = np.random.default_rng(0), donors or arrays
    # The rows come in the order of their hashes, which is random but owes nothing to the file's.
    probes = np.resize(rows, _PROBED_ROWS)
    lenders = probes if donors is arrays else np.resize(np.arange(len(donors[0])), _PROBED_ROWS)
    if len(donors[0]) > _PROBED_ROWS and donors is not arrays:
        lenders = rng.integers(len(donors[0]), size=_PROBED_ROWS)
    share = 0.0
    for place in _most_varied(donors, lenders[:_GLANCE], _PROBED_COLUMNS):
        ctx.check()
        own = cell_hashes(arrays[place][probes], place)
        other = cell_hashes(donors[place][rng.permutation(lenders)], place)
        if np.count_nonzero(changed := own != other) >= _GLANCE / 4:
            share = max(
                share, float(among(np.sort((hashes[probes] - own + other)[changed]), patterns).mean())
            )
    return share


def _beyond_chance(repeated: int, distinct: int, chance: float) -> bool:
    """Compares the two as Poisson rates, since a row may have several twins."""
    if not repeated or chance >= _CROWDED:
        return False
    rate, expected = -math.log1p(-repeated / (distinct + 1)), -math.log1p(-chance)
    surplus = repeated - chance * distinct
    return rate > _TIMES_CHANCE * expected and surplus > 3 * math.sqrt(distinct * chance * (1 - chance))
