"""Validation inside a fit, for tuners, wrappers and early stopping. It is as honest as the outer one."""

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.errors import FitError
from lionworkbench.evaluation.splitting import (
    Split,
    deal,
    deal_groups,
    draw_groups,
    draw_share,
    marked_groups,
    real_rows,
)
from lionworkbench.numerics.arrays import Ints


def inner_folds(data: Dataset, folds: int, ctx: Context) -> list[tuple[Dataset, Dataset]]:
    """Shuffled, stratified (train, test) tables; fewer than `folds` if there are fewer rows.

    The steps that prepared `data` are fitted again on each training part, so a fold's features
    may differ from those of `data`. Each real row is tested once, and none of its copies or
    offspring trains in that fold. Under a grouped plan, groups stay whole. It reports no progress,
    notes or curves.
    """
    if (upstream := data.upstream) is not None:
        source = _with_weights_of(data, upstream.source)
        return ctx.map(
            lambda parts, fold_ctx: upstream.refit(*parts, fold_ctx),
            inner_folds(source, folds, ctx.child("upstream")),
            name="refit",
            share=0.0,
            quiet=True,
        )
    rows = real_rows(data)
    if (groups := marked_groups(data, rows)) is None:
        tests = deal(data, rows, min(folds, len(rows)), True, ctx.rng("inner_folds"))
    else:
        tests = deal_groups(rows, groups, folds, ctx)
    parts = []
    for test in tests:
        ctx.check()
        if len(train := Split(data, test).train):
            parts.append((data.take(train, ctx), data.take(test, ctx)))
    if not parts:
        raise FitError("Inner validation needs at least 2 different training rows.")
    return parts


def early_stopping_split(data: Dataset, share: float, ctx: Context) -> tuple[Ints, Ints]:
    """Training and validation positions in `data`, stratified for classes.

    Validation holds real rows only, each once, and none of their copies or offspring trains.
    It is empty, and all rows train, when `share` is 0 or no row can be spared.
    """
    rows = real_rows(data)
    if share <= 0 or len(rows) < 2:
        return np.arange(len(data)), np.empty(0, np.int64)
    groups, rng = marked_groups(data, rows), ctx.rng("early_stopping")
    held = (
        draw_share(data, rows, share, True, rng) if groups is None else draw_groups(rows, groups, share, rng)
    )
    return Split(data, held).train, held


def _with_weights_of(data: Dataset, source: Dataset) -> Dataset:
    """Carries back the weights that a booster put on rows after the steps had prepared them."""
    if data.weights is None:
        return source
    rows = real_rows(data)
    weight_of_id = np.full(max(source.row_ids.max(), data.row_ids.max()) + 1, data.weights.mean())
    weight_of_id[data.row_ids[rows]] = data.weights[rows]
    return source.with_weights(weight_of_id[source.row_ids])
