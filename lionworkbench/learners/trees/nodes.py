"""The stored form of trees."""

import numpy as np

from lionworkbench.core.errors import require
from lionworkbench.core.record import Record
from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.tree_layout import (
    CHILD,
    COMBINATION,
    COUNT,
    FALLBACK,
    FEATURE,
    LEAF,
    START,
    Links,
    NodeArrays,
)
from lionworkbench.numerics.tree_walk import entries_of


def within(values: np.ndarray, low: float, end: float) -> bool:
    return bool(((values >= low) & (values < end)).all())


class Nodes(Record, id="tree_nodes"):
    """The nodes of a tree, or of several trees one after another. `NodeArrays` explains the arrays."""

    links: Links
    values: Floats
    keys: Links
    amounts: Floats

    @property
    def arrays(self) -> NodeArrays:
        return NodeArrays(self.links, self.values, self.keys, self.amounts)

    @property
    def leaf_count(self) -> int:
        return int(np.count_nonzero(self.links[:, FEATURE] == LEAF))

    def entries(self, node: int) -> tuple[list[int], list[float]]:
        start = self.links[node, START]
        owned = slice(start, start + self.links[node, COUNT])
        return self.keys[owned].tolist(), self.amounts[owned].tolist()

    def used_features(self) -> Ints:
        asked = self.links[:, FEATURE]
        _, terms = entries_of(self.links, np.flatnonzero(asked == COMBINATION))
        return np.unique(np.append(asked[asked >= 0], self.keys[terms])).astype(np.int64)

    def verify(self, features: int, classes: int) -> None:
        """Every row must reach a leaf, reading only inside the arrays."""
        links, size = self.links, len(self.links) if self.links.ndim else 0
        require(
            links.dtype == self.keys.dtype == np.int32
            and self.values.dtype == self.amounts.dtype == np.float64
        )
        require(
            all(
                a.flags.c_contiguous and a.flags.aligned
                for a in (links, self.values, self.keys, self.amounts)
            )
        )
        require(size and links.shape == (size, 5) and self.values.shape == (size,))
        require(self.keys.ndim == 1 and self.keys.shape == self.amounts.shape)
        asked, child, fallback, start, count = links.T.astype(np.int64)[
            [FEATURE, CHILD, FALLBACK, START, COUNT]
        ]
        require(within(asked, COMBINATION, features) and (links[:, CHILD:] >= 0).all())
        require((start + count <= len(self.keys)).all() and np.isfinite(self.amounts).all())
        # Only pure leaves share entries. This also bounds the memory that the checks below take.
        require(count[count > 1].sum() <= len(self.keys))

        inner, leaves = np.flatnonzero(asked != LEAF), np.flatnonzero(asked == LEAF)
        require((child[inner] > inner).all() and (child + np.maximum(fallback, 1) < size)[inner].all())
        owners, entries = entries_of(links, np.flatnonzero(asked >= 0))
        require(
            within(self.amounts[entries], 0, size) and within(child[owners] + self.amounts[entries], 0, size)
        )
        _, terms = entries_of(links, np.flatnonzero(asked == COMBINATION))
        require(within(self.keys[terms], 0, features) and np.isfinite(self.values[leaves]).all())
        _, shares = entries_of(links, leaves)
        require(within(self.keys[shares], 0, classes) and (self.amounts[shares] > 0).all())
        require(not classes or count[leaves].all())
