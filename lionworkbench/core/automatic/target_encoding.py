"""A category with many levels as the mean target of each level."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from lionworkbench.core.accepts import Accepts
from lionworkbench.core.automatic.cross_fitting import (
    cross_fitting_parts,
    rounded,
    rounding_steps,
    unit_numbers,
)
from lionworkbench.core.automatic.relevance import MANY_LEVELS, PlainFeatures, outcomes
from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.description import Table, View
from lionworkbench.core.errors import require
from lionworkbench.core.parameters import choice, flag, integer, real
from lionworkbench.core.purposes import MethodPurpose
from lionworkbench.core.record import Record
from lionworkbench.core.schema import Column
from lionworkbench.core.step import MISSING_LEVEL, Condition, Transform, Transformer, replace_features
from lionworkbench.core.unseen import is_unseen
from lionworkbench.core.wording import quoted
from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.group_effects import agreement_within
from lionworkbench.numerics.groups import group_means

_RELATED_Z = 3.0
_LEAST_SMOOTHING = 0.1
_MOST_SHOWN = 50


class LevelMeans(Record, id="level_means"):
    column: Column
    names: tuple[str, ...]
    """The columns that it makes."""
    means: Floats
    """By those columns: each level, then a blank, then the prior."""
    rows: Ints
    """The training rows of each level, and of a blank."""

    def made(self, data: Dataset, values: Floats | None = None) -> list[tuple[Column, Floats]]:
        if values is None:
            values = self.means[_places(self.column, data.values(self.column.name))]
        columns = [Column(name, origin=self.column.source) for name in self.names]
        return list(zip(columns, values.T, strict=True))

    def commonest(self) -> Iterator[tuple[str, str, int, float]]:
        labels = (*self.column.levels, MISSING_LEVEL)
        shown = [j for j in np.argsort(-self.rows, kind="stable")[:_MOST_SHOWN].tolist() if self.rows[j]]
        for name, means in zip(self.names, self.means.T, strict=True):
            yield from ((name, labels[j], int(self.rows[j]), float(means[j])) for j in shown)
            yield name, "(any new level)", 0, float(means[-1])


class TargetEncoding(Transform, id="target_encoding"):
    encoded: tuple[LevelMeans, ...]

    def apply(self, data: Dataset) -> Dataset:
        return replace_features(data, {each.column.name: each.made(data) for each in self.encoded})

    def views(self) -> tuple[View, ...]:
        rows = tuple(row for each in self.encoded for row in each.commonest())
        caption = "The commonest levels. One with few rows is pulled towards the mean of all rows."
        return (Table("Level means", ("Feature", "Level", "Rows", "Value"), rows, caption),) if rows else ()

    def verify(self) -> None:
        for each in self.encoded:
            levels = len(each.column.levels)
            require(each.means.shape == (levels + 2, len(each.names)) and each.rows.shape == (levels + 1,))

    def sources(self, made: Collection[str]) -> Collection[str]:
        plain = {name.rstrip("'") for name in made}
        return {*made, *(each.column.name for each in self.encoded if not plain.isdisjoint(each.names))}


class TargetEncode(Transformer, id="target_encode", title="Encode categories by their mean target"):
    """Turns a category with many levels into the mean target of each level, or its share of each class.

    value = (n * mean + smoothing * prior) / (n + smoothing), where the level has n rows and the prior
    is the mean of all rows (Micci-Barreca, 2001). A blank is a level, and a new level gets the prior.
    Copies and one subject's rows count once in each level. With `adjust`, the mean is that of the target
    less an additive fit to the numbers and small categories, which takes much of the noise out of it.

    A training row gets its value from the other folds, so it never sees its own target, a copy's or
    its subject's. In time order it gets it from earlier periods.

    The automatic smoothing is the variance within levels over that between them. A category whose levels
    show no relation to the target (z < 3, as in screen_levels) then gives no column.
    """

    purpose = MethodPurpose.ENCODING
    accepts = Accepts(many_levels=True)

    smoothing: float | None = real(
        None, low=0.0, unset="automatic", search=(1.0, 100.0), help="The prior counts as this many rows."
    )
    levels: int = integer(
        MANY_LEVELS,
        low=0,
        help="A category with at most this many levels is left alone, unless it is chosen.",
    )
    folds: int = integer(10, low=2, high=100, help="The parts that give each other their training values.")
    adjust: bool = flag(
        True, help="Takes the effect of the numbers and small categories off the target first."
    )
    unrelated: str = choice("drop", ("drop", "keep"), help="What becomes of a category that tells nothing.")
    coarse: bool = flag(
        False, help="Rounds the values if no number has over 100 values, which helps a forest."
    )

    def leaves(self, condition: Condition) -> Condition:
        return replace(condition, scaled=False)

    def fit(self, data: Dataset, ctx: Context) -> Transform:
        return self.fit_and_apply(data, ctx)[0]

    def fit_and_apply(self, data: Dataset, ctx: Context) -> tuple[Transform, Dataset]:
        ctx.check()
        many = [
            c for c in self.chosen(data) if c.has_levels and (self.columns or len(c.levels) > self.levels)
        ]
        if not many or data.target is None:
            return TargetEncoding(()), data
        labels, targets = outcomes(data)
        everyone, units = np.arange(len(data)), unit_numbers(data)
        plain = PlainFeatures(data, ctx, many) if self.adjust else None

        def to_explain(rows: Ints) -> Floats:
            return targets[rows] if plain is None else plain.leave(targets, rows, ctx)

        left = to_explain(everyone)
        categories = [_Category.of(c, data.values(c.name), units, left, self.smoothing) for c in many]
        categories = self._worth_encoding(categories, data, ctx)
        held_out = [np.zeros((len(data), len(each.outcomes))) for each in categories]
        for known, rows in cross_fitting_parts(data, self.folds, ctx) if any(map(np.size, held_out)) else ():
            known_left = to_explain(known)
            for each, values in zip(categories, held_out, strict=True):
                values[rows] = each.effects(known, known_left)[each.places[rows]]
        steps = rounding_steps(left, data) if self.coarse else np.zeros(len(labels))
        encoded, made = [], {}
        for each, values in zip(categories, held_out, strict=True):
            # One prior for all folds: a fold's own would tell which targets it lacks.
            prior = each.weights @ targets[:, each.outcomes] / each.weights.sum()
            what = f"{each.column.name}: {'share of' if data.classes else 'mean'}"
            names = tuple(f"{what} {labels[j]}" for j in each.outcomes)
            sizes = np.bincount(each.places, minlength=len(each.column.levels) + 1)
            means = prior + rounded(each.effects(everyone, left), steps[each.outcomes])
            encoded.append(LevelMeans(each.column, names, means, sizes))
            made[each.column.name] = encoded[-1].made(data, prior + rounded(values, steps[each.outcomes]))
        return TargetEncoding(tuple(encoded)), replace_features(data, made)

    def _worth_encoding(
        self, categories: list["_Category"], data: Dataset, ctx: Context
    ) -> list["_Category"]:
        """One without outcomes is dropped, unless a learner would then have no feature at all."""
        related = [each for each in categories if len(each.outcomes)]
        if self.unrelated == "keep":
            return related
        for name in (each.column.name for each in categories if not len(each.outcomes)):
            ctx.note(
                f"The many levels of {quoted(name)} show no relation to the target, so they are left out."
            )
        if related or len(categories) < len(data.features):
            return categories
        return [replace(categories[0], outcomes=np.zeros(1, np.int64)), *categories[1:]]


@dataclass(frozen=True, eq=False)
class _Category:
    column: Column
    places: Ints
    weights: Floats
    """A unit's rows in one level share a weight of 1."""
    smoothing: Floats
    outcomes: Ints
    """Those that the levels tell about."""

    @classmethod
    def of(
        cls, column: Column, codes: Floats, units: Ints, targets: Floats, smoothing: float | None
    ) -> "_Category":
        places = _places(column, codes)
        _, firsts, cells, repeats = np.unique(units * (len(column.levels) + 2) + places, True, True, True)
        if smoothing is None:
            found = _found_smoothing(places[firsts], group_means(targets, cells))
        else:
            found = np.full(targets.shape[1], smoothing)
        return cls(column, places, 1 / repeats[cells], found, np.flatnonzero(np.isfinite(found)))

    def effects(self, rows: Ints, targets: Floats) -> Floats:
        """How far each level's value lies from the prior, by these rows and their targets."""
        places, weights, size = self.places[rows], self.weights[rows], len(self.column.levels) + 2
        counts, effects = np.bincount(places, weights, size), np.zeros((size, len(self.outcomes)))
        for j, outcome in enumerate(self.outcomes):
            centred = targets[:, outcome] - np.average(targets[:, outcome], weights=weights)
            sums = np.bincount(places, weights * centred, size)
            np.divide(sums, counts + self.smoothing[outcome], out=effects[:, j], where=counts > 0)
        return effects


def _places(column: Column, codes: Floats) -> Ints:
    places = np.where(np.isnan(codes), len(column.levels), codes).astype(np.int64)
    return places + is_unseen(codes)


def _found_smoothing(levels: Ints, targets: Floats) -> Floats:
    """For each outcome, by a one-way analysis of variance; infinite where the levels tell nothing."""
    nothing = np.full(targets.shape[1], np.inf)
    if agreement_within(levels, targets) <= np.sqrt(_RELATED_Z**2 + 2 * np.log(targets.shape[1])):
        return nothing
    _, levels, sizes = np.unique(levels, return_inverse=True, return_counts=True)
    centred = targets - targets.mean(axis=0)
    explained = sizes @ group_means(centred, levels) ** 2
    within = ((centred**2).sum(axis=0) - explained) / (len(levels) - len(sizes))
    between = (explained - (len(sizes) - 1) * within) / (len(levels) - sizes @ sizes / len(levels))
    return np.maximum(np.divide(within, between, out=nothing, where=between > 0), _LEAST_SMOOTHING)
