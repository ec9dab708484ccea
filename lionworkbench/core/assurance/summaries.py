"""What a model keeps of its training columns: how many rows fell in each of a few bins, and no row."""

from dataclasses import replace
from typing import Literal

import numpy as np

from lionworkbench.core.assurance.calibration_rows import units_of
from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.errors import require
from lionworkbench.core.record import Record
from lionworkbench.core.schema import Column, Kind, Schema
from lionworkbench.core.structure import names
from lionworkbench.core.structure.key_columns import holds_periods, numbered
from lionworkbench.core.tokens import BLANK, Tokens, column_tokens
from lionworkbench.core.unseen import is_unseen
from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.chance import agreement_within
from lionworkbench.numerics.whole_numbers import distinct_ids

_MOST_ROWS, _MOST_CELLS, _FEWEST_ROWS = 10_000, 200_000, 1000
_MOST_TEXTS = 4000
_MOST_BINS, _ROWS_A_BIN = 20, 8
_MOST_LEVELS, _COMMON_WORDS, _LEADING_WORDS, _ROWS_A_WORD = 30, 300, 20, 5

Aspect = Literal["values", "levels", "length", "familiar", "words"]
"""A number's values, or a category's levels; of free text, its number of words, the share of those that were
common in training, and the rarest that it holds of training's commonest words."""


class Histogram(Record, id="histogram"):
    feature: int
    aspect: Aspect
    keys: Floats
    """The cuts between bins of numbers, or the codes of the levels that have a bin of their own."""
    counts: Floats
    """Levels and words have one bin for the others, and levels one more for the unseen. Blanks come last."""
    words: tuple[str, ...] = ()
    span: tuple[float, float] = (0.0, 0.0)
    """Nearly all numbers lay between these."""
    likeness: float = 0.0
    """How much the rows of one subject keep to one bin, from 0 to 1."""
    moves_on: bool = False
    """A date, or a part of one, which is expected to differ. Only its blanks count."""
    means: Floats | None = None
    """Of a number's values in each bin."""

    @property
    def ordered(self) -> bool:
        return self.aspect not in ("levels", "words")

    @property
    def size(self) -> int:
        return len(self.words) + 2 if self.aspect == "words" else len(self.keys) + 2 + (not self.ordered)

    def bins(self, column: Column, values: Floats, ctx: Context) -> Ints:
        blank = np.isnan(values)
        if self.aspect == "levels":
            places = np.full(len(column.levels) + 1, len(self.keys))
            places[self.keys.astype(np.int64)] = np.arange(len(self.keys))
            bins = np.where(blank, self.size - 1, places[np.where(blank, -1, values).astype(np.int64)])
            return np.where(is_unseen(values), self.size - 2, bins)
        if self.aspect != "values":
            values = _text_measure(self.aspect, self.words, column, values, ctx)
        bins = np.searchsorted(self.keys, values) if self.ordered else values.astype(np.int64)
        return np.where(blank, self.size - 1, bins)


class TrainingSummary(Record, id="training_summary"):
    histograms: tuple[Histogram, ...]
    reliance: Floats
    """For each feature, how much the answers move with it, as a share of the most for any."""
    unit_rows: float = 1.0
    """How many rows a row's subject or group of copies has, on average."""
    sampled: float = 1.0
    """The share of the training rows that were counted."""

    def values_at(self, feature: int, column: Column, shares: Floats) -> Floats:
        """What stands for the training rows at each share from 0 to 1: a bin's mean, a level or a blank."""
        own = next(each for each in self.histograms if each.feature == feature)
        if own.aspect == "levels":
            rare = np.setdiff1d(np.arange(len(column.levels)), own.keys)
            values = np.array([*own.keys, *rare, np.nan])
            spread = np.full(len(rare), own.counts[-3:-1].sum() / max(1, len(rare)))
            counts = np.array([*own.counts[:-3], *spread, own.counts[-1]])
        elif own.means is not None:
            values, counts = own.means, own.counts
        else:
            return np.full(np.shape(shares), np.nan)
        ends = np.cumsum(counts[counts > 0]) / counts.sum()
        return values[counts > 0][np.searchsorted(ends[:-1], shares, "right")]

    def verify(self, schema: Schema) -> None:
        require({each.feature for each in self.histograms} == set(range(len(schema.features))))
        require(self.reliance.shape == (len(schema.features),) and np.isfinite(self.reliance).all())
        require(1 <= self.unit_rows < np.inf and 0 < self.sampled <= 1)
        for each in self.histograms:
            require(0 <= each.likeness <= 1 and (each.means is None or each.means.shape == (each.size,)))
            require(each.keys.ndim == 1 and each.counts.shape == (each.size,))
            require((each.counts >= 0).all() and 0 < each.counts.sum() < np.inf)
            column = schema.features[each.feature]
            require(each.aspect in _aspects(column))
            require(each.aspect != "levels" or np.isin(each.keys, np.arange(len(column.levels))).all())


def summarise(data: Dataset, changes: Floats, ctx: Context) -> TrainingSummary:
    """`changes` are those of `reliance`. A large table is sampled."""
    most = int(np.clip(_MOST_CELLS // len(data.features), _FEWEST_ROWS, _MOST_ROWS))
    rows = np.arange(len(data))
    if len(data) > most:
        rows = np.sort(ctx.rng("summary").choice(len(data), most, replace=False))
    sizes = np.ones(1) if data.units is None else np.bincount(every := units_of(data))
    units = None if data.units is None else numbered(every[rows])
    calendar, histograms = _calendar(data), []
    for j, column in enumerate(data.features):
        ctx.progress(j / len(data.features))
        values = data.values(column.name)
        if column.kind is Kind.TEXT:
            found = _of_text(j, column, values[rows], units, ctx)
        elif column.has_levels:
            found = [_of_levels(j, column, values, rows, units, ctx)]
        else:
            found = [_counted(_numbers(j, "values", values[rows]), column, values[rows], units, ctx)]
        histograms += [replace(each, moves_on=True) for each in found] if column.name in calendar else found
    shares = changes / (changes.max() or 1.0)
    return TrainingSummary(
        tuple(histograms), shares, float(sizes @ sizes / sizes.sum()), len(rows) / len(data)
    )


def _aspects(column: Column) -> tuple[Aspect, ...]:
    if column.kind is Kind.TEXT:
        return "words", "familiar", "length"
    return ("levels",) if column.has_levels else ("values",)


def _calendar(data: Dataset) -> set[str]:
    """The columns that say when a row was, and those that edits made from one of them alone."""
    clock = data.ties.made_by.time if data.ties is not None and data.ties.made_by is not None else None

    def tells_when(column: Column) -> bool:
        # A bare "time" or "t" is as often a duration or a temperature.
        named = names.names_a_time(column.name) and not {"time", "t"} & set(names.words(column.name))
        return column.name == clock or column.kind is Kind.DATETIME or named or holds_periods(column)

    dates = [column for column in data.columns if tells_when(column)]
    sources = {column.identity or column.name for column in dates}
    parts = [c for c in data.features if len(c.made_from) == 1 and c.made_from[0] in sources]
    return {column.name for column in (*dates, *parts)}


def _counted(bare: Histogram, column: Column, values: Floats, units: Ints | None, ctx: Context) -> Histogram:
    bins = bare.bins(column, values, ctx)
    counts, likeness = np.bincount(bins, minlength=bare.size).astype(np.float64), 0.0
    if units is not None:
        halves = bins > np.median(bins) if (bins > np.median(bins)).any() else bins >= np.median(bins)
        ways = (halves, bins == bare.size - 1) if bare.ordered else (bins, bins == counts.argmax())
        likeness = max(agreement_within(each.astype(np.int64), units) for each in ways)
    means = None
    if bare.aspect == "values":
        # Counted from a value of the bin, the mean of equal values is exact.
        anchors = np.full(bare.size, np.nan)
        anchors[bins] = values
        means = anchors + np.bincount(bins, (values - anchors[bins]) / counts[bins], bare.size)
    return replace(bare, counts=counts, likeness=likeness, means=means)


def _numbers(j: int, aspect: Aspect, values: Floats, words: tuple[str, ...] = ()) -> Histogram:
    """Bins with about equal rows, and one beyond each end. A cut lies halfway between two values."""
    if not len(known := np.sort(values[~np.isnan(values)])):
        return Histogram(j, aspect, np.empty(0), np.empty(0), words)
    bins = int(np.clip(len(known) // _ROWS_A_BIN, 2, _MOST_BINS))
    marks = known[np.arange(1, bins) * len(known) // bins]
    heavy = marks[np.searchsorted(known, marks, "right") - np.searchsorted(known, marks) > len(known) / bins]
    starts = np.unique([*np.searchsorted(known, marks), *np.searchsorted(known, heavy, "right")])
    starts = starts[(starts > 0) & (starts < len(known))]
    ends = np.nextafter(known[0], -np.inf), known[-1]
    cuts = np.unique([*(known[starts - 1] / 2 + known[starts] / 2), *ends])
    span = known[len(known) // 100], known[-1 - len(known) // 100]
    return Histogram(j, aspect, cuts, np.empty(0), words, (float(span[0]), float(span[1])))


def _of_levels(
    j: int, column: Column, values: Floats, rows: Ints, units: Ints | None, ctx: Context
) -> Histogram:
    counts = np.bincount(values[~np.isnan(values)].astype(np.int64), minlength=len(column.levels))
    commonest = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
    keys = np.sort(commonest[counts[commonest] > 1]).astype(np.float64)
    found = _counted(Histogram(j, "levels", keys, np.empty(0)), column, values[rows], units, ctx)
    # Good and Turing: new rows bring unseen levels as often as training has levels that came once.
    once = min(np.count_nonzero(counts == 1) * len(rows) / len(values), found.counts[-3])
    return replace(found, counts=found.counts + np.append(np.zeros(len(keys)), [-once, once, 0.0]))


def _of_text(j: int, column: Column, values: Floats, units: Ints | None, ctx: Context) -> list[Histogram]:
    """Some rows choose the words and the others are counted, as new rows will be."""
    rng = ctx.rng("words")
    some = rng.permutation(len(values))[:_MOST_TEXTS]
    values, groups = values[some], np.arange(len(some)) if units is None else numbered(units[some])
    choosing = (rng.permutation(groups.max() + 1) % 2 == 1)[groups]
    tokens, texts = column_tokens(column, values[choosing], ctx)
    common = _common_words(tokens, np.unique(texts))
    values, units = values[~choosing], None if units is None else numbered(groups[~choosing])
    blank = np.where(np.isnan(values), np.nan, 0.0)
    bare = [
        Histogram(j, "words", np.empty(0), np.empty(0), common[:_LEADING_WORDS]),
        _numbers(j, "familiar", _text_measure("familiar", common, column, values, ctx) + blank, common),
        _numbers(j, "length", _text_measure("length", (), column, values, ctx) + blank),
    ]
    return [_counted(each, column, values, units, ctx) for each in bare]


def _common_words(tokens: Tokens, texts: Ints) -> tuple[str, ...]:
    owners, words = tokens.of_texts(texts)
    size, spelled = len(tokens.numbers), list(tokens.numbers)
    counts = np.bincount(distinct_ids(owners * size + words) % size, minlength=size)
    common = [w for w in np.flatnonzero(counts >= _ROWS_A_WORD).tolist() if spelled[w] != BLANK]
    return tuple(spelled[w] for w in sorted(common, key=lambda w: (-counts[w], spelled[w]))[:_COMMON_WORDS])


def _text_measure(
    aspect: Aspect, known: tuple[str, ...], column: Column, values: Floats, ctx: Context
) -> Floats:
    tokens, texts = column_tokens(column, values, ctx)
    owners, words = tokens.of_texts(texts)
    lengths = np.bincount(owners, minlength=len(values)).astype(np.float64)
    if aspect == "length":
        return lengths
    ranks = np.full(len(tokens.numbers), -1)
    for rank, word in enumerate(known):
        if word in tokens.numbers:
            ranks[tokens.numbers[word]] = rank
    if aspect == "familiar":
        return np.bincount(owners, ranks[words] >= 0, len(values)) / np.maximum(lengths, 1)
    rarest = np.full(len(values), -1)
    np.maximum.at(rarest, owners, ranks[words])
    return np.where(rarest < 0, len(known), rarest).astype(np.float64)
