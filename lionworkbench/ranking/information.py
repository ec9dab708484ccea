"""Scores from tables of counts."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.parameters import integer, real
from lionworkbench.core.schema import Column
from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.association import Codes, Contingency, SharedInformation
from lionworkbench.numerics.discretization import bin_codes, equal_frequency_cuts
from lionworkbench.ranking.ranker import RankedFeature, Ranker, block_slices, by_size


def _bins() -> Any:
    return integer(
        10, low=2, high=1000, help="A numeric column is cut into this many bins of about equal frequency."
    )


class ChiSquare(Ranker, id="chi_square", title="Chi-square"):
    """How far the counts of feature against target are from what independence would give.

    chi^2 = sum over cells of (observed - expected)^2 / expected, with no continuity correction.
    The p-value has (levels - 1) * (classes - 1) degrees of freedom. Numbers, and a numeric target,
    are cut into equal-frequency bins that keep ties together. Rows without the feature are left out.
    """

    heading: ClassVar[str] = "Chi-square"
    measure: ClassVar[str] = "chi-square"

    bins: int = _bins()

    def _ranked(self, data: Dataset, best: int, ctx: Context) -> list[RankedFeature]:
        features, target = _categories(data, self.bins, ctx.child(share=0.7))
        parts = ctx.map(
            lambda part, _: Contingency.of(features[part], target).chi_square(),
            block_slices(*features.shape),
            share=0.3,
        )
        return by_size(data, *np.concatenate(parts, axis=1))

    def _unvarying(self, column: Column, reason: str) -> RankedFeature:
        return replace(super()._unvarying(column, reason), p_value=1.0)


class InformationGain(Ranker, id="information_gain"):
    """How many bits of doubt about the target the feature removes.

    gain = H(target) - H(target given feature), which is their mutual information; H is entropy in
    bits. Numbers, and a numeric target, are cut into equal-frequency bins that keep ties together.
    Rows without the feature are left out.
    """

    heading: ClassVar[str] = "Info. gain"
    measure: ClassVar[str] = "information gain in bits"

    bins: int = _bins()

    def _ranked(self, data: Dataset, best: int, ctx: Context) -> list[RankedFeature]:
        features, target = _categories(data, self.bins, ctx.child(share=0.7))
        return by_size(data, _gains(features, target, ctx.child(share=0.3)))


class MIFS(Ranker, id="mifs", title="MIFS"):
    """Picks features one by one, each informative about the target and unlike those already picked.

    Mutual information feature selection: the next feature f has the largest
    I(target; f) - beta * sum of I(f; s) over the features s already picked.
    The first term is its relevance and the sum is its redundancy. Its score is that value when it
    is picked. Numbers are binned as for the information gain.
    """

    heading: ClassVar[str] = "MIFS"
    measure: ClassVar[str] = "relevance − beta × redundancy in bits"

    beta: float = real(0.5, low=0.0, help="How much a feature is marked down for repeating those before it.")
    bins: int = _bins()

    def _ranked(self, data: Dataset, best: int, ctx: Context) -> list[RankedFeature]:
        features, target = _categories(data, self.bins, ctx.child(share=0.1))
        left = np.arange(len(features))
        relevance = _gains(features, target, ctx.child())
        shared = SharedInformation(features)
        redundancy = np.zeros(len(features))
        best = min(best, len(features))
        picked: list[RankedFeature] = []
        while True:
            scores = relevance - self.beta * redundancy
            f = int(left[scores[left].argmax()])
            picked.append(
                RankedFeature(
                    data.features[f].name,
                    float(scores[f]),
                    relevance=float(relevance[f]),
                    redundancy=float(redundancy[f]),
                )
            )
            if len(picked) == best:
                return picked
            left = left[left != f]
            redundancy[left] += _overlaps(shared, left, f, len(data), ctx)
            ctx.progress(0.1 + 0.9 * len(picked) / best)

    def _unvarying(self, column: Column, reason: str) -> RankedFeature:
        return replace(super()._unvarying(column, reason), relevance=0.0, redundancy=0.0)


def _categories(data: Dataset, bins: int, ctx: Context) -> tuple[Codes, Codes]:
    """The features, one to a row, and the target, all as levels."""
    columns = (*data.features, data.schema.target)
    codes = np.empty((len(columns), len(data)), np.int32)

    def fill(part: slice, _: Context) -> None:
        for column, row in zip(columns[part], codes[part], strict=True):
            values = data.values(column.name)
            if column.has_levels:
                row[:] = np.nan_to_num(values, nan=-1)
            else:
                row[:] = bin_codes(values, equal_frequency_cuts(values, bins))

    # On short columns, threads would only queue for the interpreter lock.
    ctx.map(fill, block_slices(*codes.shape), parallel=len(data) > 10_000)
    return codes[:-1], codes[-1]


def _gains(features: Codes, target: Codes, ctx: Context) -> Floats:
    parts = ctx.map(
        lambda part, _: Contingency.of(features[part], target).mutual_information(),
        block_slices(*features.shape),
    )
    return np.concatenate(parts)


def _overlaps(shared: SharedInformation, among: Ints, other: int, rows: int, ctx: Context) -> Floats:
    parts = ctx.map(
        lambda part, _: shared.between(among[part], other),
        block_slices(len(among), rows),
        share=0.0,
        parallel=len(among) * rows > 2_000_000,
    )
    return np.concatenate(parts)
