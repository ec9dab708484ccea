"""What the automatic steps need to ask whether a column says anything about the target."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import MOST_CELLS_AT_ONCE, Dataset
from lionworkbench.core.schema import Column, Kind
from lionworkbench.core.structure.key_columns import numbered
from lionworkbench.numerics.arrays import Floats, Ints, mean_and_sd

MANY_LEVELS = 20
_SWEEPS = 3
_MOST_PLAIN_FEATURES = 100
_ROWS_A_TERM = 5
_SMOOTHING = 3
_FEWEST_BLANKS = 3
_MOST_OUTCOMES = 30
_ROUNDING = 1e-18


def target_columns(data: Dataset) -> Floats:
    """Rows by outcomes: the standardized number, or 0 and 1 for the commonest classes (for one of two)."""
    if not data.classes:
        return standardized(data.y)[:, None]
    counts = data.class_counts()
    wanted = min(max(1, MOST_CELLS_AT_ONCE // max(1, len(data))), np.count_nonzero(counts))
    codes = np.argsort(-counts, kind="stable")[: wanted if np.count_nonzero(counts) > 2 else 1]
    return (data.y[:, None] == codes).astype(np.float64)


def outcomes(data: Dataset) -> tuple[list[str], Floats]:
    """The target's name and numbers; or the names of classes, and 0 and 1 for each. Rows by outcomes.

    Of two classes it takes the positive one, and of many the commonest.
    """
    target = data.schema.target
    if not data.classes:
        return [target.name], data.y[:, None]
    codes = np.sort(np.argsort(-data.class_counts(), kind="stable")[:_MOST_OUTCOMES])
    if target.positive is not None:
        codes = np.array([data.classes.index(target.positive)])
    return [data.classes[code] for code in codes], (data.y[:, None] == codes).astype(np.float64)


def independent_rows(data: Dataset, codes: Floats) -> Ints:
    """The positions of the rows that have a code, with one row for each unit and code."""
    rows = np.flatnonzero(~np.isnan(codes))
    units = (data.row_ids if data.units is None else data.units)[rows]
    if (units[1:] > units[:-1]).all():
        return rows
    keys = units * (int(codes[rows].max()) + 1) + codes[rows].astype(np.int64)
    return rows[np.unique(keys, return_index=True)[1]]


def distinct_blanks(names: Sequence[str], data: Dataset, ctx: Context) -> dict[str, int]:
    """The columns with a few blanks or more, and how many. Of those with the same blanks, the first."""
    first_with: dict[bytes, tuple[str, int]] = {}
    for name in names:
        ctx.check()
        blank = np.isnan(data.values(name))
        if _FEWEST_BLANKS <= (size := int(np.count_nonzero(blank))) < len(data):
            first_with.setdefault(np.packbits(blank).tobytes(), (name, size))
    return dict(first_with.values())


def telling_blanks(blanks: Mapping[str, int], data: Dataset, z: float, ctx: Context) -> Iterator[str]:
    """The columns whose blank rows have a mean target more than z standard errors from that of all rows."""
    if not blanks or data.target is None:
        return
    targets = target_columns(data)
    means, spreads = targets.mean(axis=0), targets.std(axis=0)
    for name, size in blanks.items():
        ctx.check()
        apart = np.abs(targets[np.isnan(data.values(name))].mean(axis=0) - means)
        if (apart > z * spreads * np.sqrt(1 / size - 1 / len(data))).any():
            yield name


class PlainFeatures:
    """A table's numbers and small categories, unless they are too many.

    The effect of a word or of a rare level is far easier to see in what they leave. The categories
    `beside` them are fitted too, so that no plain feature takes their credit, and their effects stay.
    """

    def __init__(self, data: Dataset, ctx: Context, beside: Sequence[Column] = ()) -> None:
        plain = [c for c in data.features if c.kind is not Kind.TEXT and len(c.levels) <= MANY_LEVELS]
        plain = [column for column in plain if column not in beside]
        self._size = sum(len(column.levels) or 1 for column in plain)
        self._terms = list(_terms(data, plain if len(plain) <= _MOST_PLAIN_FEATURES else (), ctx))
        self._beside = [numbered(data.values(column.name)) for column in beside]

    def leave(self, targets: Floats, rows: Ints, ctx: Context) -> Floats:
        """`unexplained` within these rows."""
        left = np.asfortranarray(targets[rows] - targets[rows].mean(axis=0))
        if not self._terms or self._size * _ROWS_A_TERM > len(rows):
            return left
        large, levels = (
            left.size * len(self._terms) > MOST_CELLS_AT_ONCE,
            [codes[rows] for codes in self._beside],
        )
        kept = [] if large else [_AdditivePart(term[rows]) for term in self._terms]
        sizes = [np.bincount(codes) for codes in levels]
        effects = [np.zeros((left.shape[1], len(own))) for own in sizes]
        for _ in range(2 if large else _SWEEPS):
            for codes, own, by_outcome in zip(levels, sizes, effects, strict=True):
                for outcome, effect in zip(left.T, by_outcome, strict=True):
                    change = (np.bincount(codes, outcome) + effect * own) / (own + _SMOOTHING) - effect
                    outcome -= change[codes]
                    effect += change
            left -= left.mean(axis=0)
            _sweep(left, kept or (_AdditivePart(term[rows]) for term in self._terms), ctx)
        return left + sum(effect[:, codes].T for codes, effect in zip(levels, effects, strict=True))


def unexplained(targets: Floats, data: Dataset, features: Sequence[Column], ctx: Context) -> Floats:
    """What is left of the targets after backfitting a slope to each number and a mean to each level."""
    left = np.asfortranarray(targets - targets.mean(axis=0))
    _sweep(left, map(_AdditivePart, _terms(data, [*features] * _SWEEPS, ctx)), ctx)
    return left


def _terms(data: Dataset, features: Sequence[Column], ctx: Context) -> Iterator[Floats | Ints]:
    """The codes of each category, and the standardized values of each number."""
    for column in features:
        ctx.check()
        values = data.values(column.name)
        yield numbered(values) if column.has_levels else standardized(values)


class _AdditivePart:
    def __init__(self, values: Floats | Ints) -> None:
        self._has_levels = values.dtype.kind == "i"
        self._values: Any = values if self._has_levels else values - values.mean()
        self._sizes = np.maximum(np.bincount(values), 1) if self._has_levels else self._values @ self._values

    def take_from(self, outcome: Floats) -> None:
        if self._has_levels:
            outcome -= (np.bincount(self._values, outcome) / self._sizes)[self._values]
        elif self._sizes > _ROUNDING:
            outcome -= self._values * (self._values @ outcome / self._sizes)


def _sweep(left: Floats, terms: Iterable[_AdditivePart], ctx: Context) -> None:
    for term in terms:
        ctx.check()
        for outcome in left.T:
            term.take_from(outcome)


def standardized(values: Floats) -> Floats:
    """With mean 0 and standard deviation 1, and 0 where a value is missing."""
    mean, sd = mean_and_sd(values)
    return np.where(np.isnan(values), 0.0, (values - mean) / sd) if sd > 0 else np.zeros(len(values))
