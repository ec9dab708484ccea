"""Reads grown trees: where rows end, and how the nodes hang together."""

import numpy as np

from lionworkbench.numerics.arrays import Floats, Ints, Mask
from lionworkbench.numerics.monitor import Monitor
from lionworkbench.numerics.tree_layout import CHILD, COUNT, FEATURE, LEAF, START, Links, NodeArrays

_ROWS_ABREAST = 256
_CLASSES_ABREAST = 16


def find_leaves(tree: NodeArrays, X: Floats, monitor: Monitor, root: int = 0) -> Links:
    from lionworkbench.numerics.kernels import tree_walk

    leaves = np.empty(len(X), np.int32)
    tree_walk.find_leaves(X, *tree, root, np.empty(_ROWS_ABREAST, np.uint32), leaves, monitor.stop_flag)
    monitor.check()
    return leaves


def add_shares(tree: NodeArrays, leaves: Links, rows: Ints, sums: Floats, leaders: Ints) -> None:
    """Adds the class shares of `leaves` to `sums[rows]`, and keeps `leaders` at `sums.argmax(axis=1)`."""
    from lionworkbench.numerics.kernels import tree_walk

    tree_walk.add_shares(tree.links, tree.keys, tree.amounts, leaves, rows, sums, leaders)


def confirmed_gains(
    links: Links, leaves: Links, y: Floats, classes: int, fitted: Floats, held: Floats
) -> Floats:
    """For each node of a binary tree, the impurity that its question removes from held-out rows.

    It is l r / (l + r) * d . e, where l and r are the held-out weights of the branches, and d and e the
    differences between the branches' means or class shares, in the fitted and the held-out rows.
    For a question about noise it is 0 on average, however many questions were tried.
    """
    from lionworkbench.numerics.kernels import tree_walk

    gains = np.zeros(len(links))
    for first in range(0, classes, _CLASSES_ABREAST) if classes else [-1]:
        sums = np.zeros((len(links), 2, 1 + min(classes or 1, _CLASSES_ABREAST)))
        tree_walk.add_confirmed_gains(links, leaves, y, first, fitted, held, sums, gains)
    return gains


def entries_of(links: Links, nodes: Ints) -> tuple[Ints, Ints]:
    """The entries that the nodes own: the node of each, and its position."""
    counts = links[nodes, COUNT].astype(np.int64)
    offsets = links[nodes, START] - (np.cumsum(counts) - counts)
    return np.repeat(nodes, counts), np.repeat(offsets, counts) + np.arange(counts.sum())


def parents_of(links: Links) -> Ints:
    """Each node's parent, in a single tree. The root is its own."""
    inner = np.flatnonzero(links[:, FEATURE] != LEAF)
    inner = inner[np.argsort(links[inner, CHILD])]
    return np.append(0, np.repeat(inner, np.diff(links[inner, CHILD], append=len(links))))


def depths_of(parents: Ints) -> Ints:
    depths, above = np.minimum(np.arange(len(parents)), 1), parents
    while above.any():
        depths, above = depths + depths[above], above[above]
    return depths


def nearest_marked(parents: Ints, marked: Mask) -> Ints:
    """For each node, itself if it is marked, and else its nearest marked ancestor or the root."""
    nearest = np.where(marked, np.arange(len(parents)), parents)
    while not np.array_equal(further := nearest[nearest], nearest):
        nearest = further
    return nearest
