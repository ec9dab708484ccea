"""A category's coefficients as differences from one of its levels."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from lionworkbench.core.dataset import Dataset
from lionworkbench.core.schema import Column
from lionworkbench.numerics.arrays import Floats, Ints

# A level with less than this share of the commonest one's rows would blur every comparison with it.
_RARE = 0.1


@dataclass(frozen=True)
class Contrasts:
    """The categories that have a column for every level.

    Those columns sum to 1, so adding the same amount to each weight only moves the intercept. The rows
    settle the differences between such weights, and nothing but a penalty settles the weights themselves.
    """

    categories: tuple[Ints, ...] = ()
    """The positions of each one's columns among the features."""
    references: tuple[int, ...] = ()

    @classmethod
    def of(cls, features: tuple[Column, ...], means: Floats) -> "Contrasts":
        """The reference is the first level that is not rare."""
        categories, references = [], []
        for positions in indicators(features).values():
            shares = np.array([features[j].in_file_units(means[j]) for j in positions])
            if len(positions) > 1 and abs(shares.sum() - 1) < 1e-9:
                categories.append(np.array(positions))
                references.append(positions[int(np.argmax(shares >= _RARE * shares.max()))])
        return cls(tuple(categories), tuple(references))

    def apply(self, terms: Floats) -> Floats:
        """From rows for the intercept and each feature's weight to the same model with references at 0."""
        result = terms.copy()
        for positions, reference in zip(self.categories, self.references, strict=True):
            result[0] += terms[1 + reference]
            result[1 + positions] -= terms[1 + reference]
        return result


def indicators(features: tuple[Column, ...]) -> dict[str, list[int]]:
    """The positions of the columns that one_hot made from each category."""
    found = defaultdict(list)
    for j, column in enumerate(features):
        if column.origin and column.name.startswith(f"{column.origin}="):
            found[column.origin].append(j)
    return found


def levels_without_a_column(data: Dataset) -> tuple[str, ...]:
    """Each category's reference as "colour=blue", where one_hot left out just that level."""
    if not (encoded := indicators(data.features)) or data.upstream is None:
        return ()
    source, found = data.upstream.source, []
    for category in (column for column in source.features if column.has_levels and column.name in encoded):
        values = source.values(category.name)
        seen = np.flatnonzero(np.bincount(values[~np.isnan(values)].astype(np.int64)))
        names = (f"{category.name}={category.levels[code]}" for code in seen)
        if len(left_out := [name for name in names if name not in data]) == 1:
            found += left_out
    return tuple(found)
