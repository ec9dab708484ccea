"""Small trees, each correcting the sum of those before it."""

from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TypeVar

import numpy as np

from lionworkbench.core.accepts import Accepts
from lionworkbench.core.breakdown import Breakdown, RowsToExplain
from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.description import Description
from lionworkbench.core.errors import require
from lionworkbench.core.learner import Learner, Predictor
from lionworkbench.core.parameters import choice, integer, real
from lionworkbench.core.prediction import Prediction
from lionworkbench.core.purposes import MethodPurpose
from lionworkbench.core.schema import Schema
from lionworkbench.core.wording import count, number, quoted
from lionworkbench.learners.trees.descent import Descent, Pace, descend
from lionworkbench.learners.trees.error_bars import ErrorBars, even_error_bars, with_error_bars
from lionworkbench.learners.trees.grower import bin_features, row_weights
from lionworkbench.learners.trees.held_out import HeldOut
from lionworkbench.learners.trees.importance import as_shares, importance_bars, importance_facts
from lionworkbench.learners.trees.losses import Loss, class_breakdown, class_prediction
from lionworkbench.learners.trees.nodes import Nodes, within
from lionworkbench.learners.trees.shapley import summed_trees, thresholds
from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.boosting import (
    BYTES_PER_BIN,
    MOST_LEVELS,
    StepGrower,
    summed_scores,
    with_new_rows,
)
from lionworkbench.numerics.boosting_layout import Batch, TreeRules
from lionworkbench.numerics.tree_layout import BINS, FEATURE, LEAF, Binned, NodeArrays

_MOST_HISTOGRAM_BYTES = 2**31
_ROWS_PER_AUTOMATIC_LEAF_ROW = 20
_ROWS_PER_AUTOMATIC_LEAF, _ROWS_PER_RARE_ROW = 200, 10
# Small leaves can hold a rare kind of row, and stopping in time keeps them from fitting noise.
_SMALL_LEAF, _LARGE_LEAF = 3, 20
_UNCHECKED_ROUNDS = 100
_SYMMETRIC_THRESHOLDS = 12
_FEWEST_ROWS_PER_THREAD = 2000
_LARGE_TABLE, _ENOUGH_ROWS = 10_000, 300
# Work is counted in cells: rows times features times scores, for each round.
_MOST_CELLS, _CELLS_PER_STRIDE, _CELLS_FOR_THREADS = 600_000_000, 2_000_000, 2000

_Value = TypeVar("_Value")


class BoostedTrees(Predictor, id="boosted_trees"):
    nodes: Nodes
    roots: Ints
    """Rounds by scores: one score for a number or two classes, and else one for each class."""
    start: Floats
    present: Ints
    """The classes that training held; none for a numeric target."""
    classes: int
    importances: Floats
    losses: Floats
    held_out: bool = False
    """Whether the importances were measured on held-out rows."""
    error_bars: ErrorBars | None = None

    def predict(self, data: Dataset, ctx: Context) -> Prediction:
        blocks = np.array_split(data.X, max(1, min(ctx.threads, len(data) // _FEWEST_ROWS_PER_THREAD)))
        return Prediction.joined(ctx.map(self._predict_block, blocks))

    def _predict_block(self, X: Floats, ctx: Context) -> Prediction:
        scores = summed_scores(self.nodes.arrays, self.roots, self.start, X, ctx)
        if self.classes:
            return class_prediction(scores, self.present, self.classes)
        return with_error_bars(scores[0], np.zeros(len(X)), self.error_bars)

    def breakdown(self, asked: RowsToExplain, ctx: Context) -> Breakdown | None:
        said = self.nodes.values[None]
        found = [summed_trees(self.nodes, roots, said, asked, ctx) for roots in self.roots.T]
        if len(each := [own for own in found if own is not None]) < len(found):
            return None
        scores = Breakdown(self.start + [own.base[0] for own in each], np.dstack([own.parts for own in each]))
        return class_breakdown(scores, self.present, self.classes) if self.classes else scores

    def landmarks(self, schema: Schema) -> dict[str, Floats]:
        return thresholds([self.nodes], schema)

    def describe(self, schema: Schema) -> Description:
        loss = "log-loss" if self.classes else "RMSE"
        summary = (
            f"{count(self.roots.size, 'tree')} in {count(len(self.roots), 'round')}. "
            f"The training {loss} went from {number(self.losses[0])} to {number(self.losses[-1])}."
        )
        facts = {
            "rounds": len(self.roots),
            "trees": self.roots.size,
            "energy": self.losses.tolist(),
            "importances": importance_facts(self.importances, schema),
        }
        return Description(
            summary, facts, (importance_bars(self.importances, schema, self.held_out, "loss"),)
        )

    def feature_shares(self) -> Floats:
        return self.importances

    def verify(self, schema: Schema) -> None:
        self.nodes.verify(len(schema.features), 0)
        if self.error_bars is not None:
            self.error_bars.verify()
        require(self.classes == len(schema.classes) and self.importances.shape == (len(schema.features),))
        require(self.roots.dtype == self.present.dtype == np.int64 and self.present.ndim == 1)
        require(within(self.present, 0, self.classes) and bool(len(self.present)) == bool(self.classes))
        require(
            self.start.shape == self.roots.shape[1:] == (len(self.present) if len(self.present) > 2 else 1,)
        )
        require(within(self.roots, 0, len(self.nodes.links)) and self.losses.shape == (len(self.roots) + 1,))


class GradientBoosting(Learner, id="gradient_boosting"):
    """Adds small trees one at a time, each correcting the errors of those before it.

    Minimises the summed loss of a score F(x) that is a sum of trees.
    F starts as the best constant. Each round takes the gradient g and the second
    derivative h of the loss at F for every row, grows a tree on binned features, and adds
    -rate * sum g / (sum h + penalty) in each leaf. The tree always splits the leaf where
    (sum g)^2 / (sum h + penalty) rises most. The loss is the squared error for a number and the
    log-loss for classes. Beyond two classes, each round grows a tree for each class, and the
    probabilities are the softmax of their scores.

    With a number of `rounds`, that is all. With automatic rounds, the automatic settings also guard
    against fitting noise. Each tree sees a sample of the rows and of the features. A node's step is drawn
    towards its parent's. And every second round's trees are symmetric: they ask one question in all the
    nodes of a level, at one of a few thresholds drawn at random.

    Automatic rounds are those with the least loss on held-out rows, in up to three trial runs that
    keep copies and a subject's rows together and follow time. They are at most 1,000, falling to 200 for
    a very large table; a rate below the automatic one allows more. The model is then trained on all
    rows. From 10,000 rows on, a single trial holds out a tenth and is itself the model, unless the
    rows follow time or a class is too rare for that.

    Bins and categories of many levels are as in the decision tree. With automatic rounds, importance
    is measured on the trials' held-out rows, as in the random forest. A number then has an error bar,
    the same for all rows, such that 1.96 bars cover 95% of the trials' errors.

    Friedman (2001), "Greedy function approximation: a gradient boosting machine". Symmetric trees:
    Prokhorenkova et al. (2018), "CatBoost: unbiased boosting with categorical features".
    """

    purpose = MethodPurpose.ACCURACY
    accepts = Accepts(weights=True)
    offers_held_out = True

    rounds: int | None = integer(
        None,
        low=1,
        high=100_000,
        unset="automatic",
        log=True,
        search=(20, 500),
        help="How many trees are added. Automatic stops where held-out rows no longer gain.",
    )
    rate: float | None = real(
        None,
        above=0.0,
        high=1.0,
        unset="automatic",
        log=True,
        search=(0.01, 0.5),
        help="The share of each correction that is made. Automatic is 0.1, or with automatic rounds down "
        "to 0.03 for a small table.",
    )
    max_leaves: int | None = integer(
        None,
        low=2,
        high=4096,
        unset="automatic",
        log=True,
        search=(2, 128),
        help="The most leaves in a tree. Automatic is 6 to 31, and 8 to 64 in a symmetric tree: fewer "
        "for a small table or a rare class.",
    )
    min_leaf: int | None = integer(
        None,
        low=1,
        unset="automatic",
        log=True,
        search=(1, 100),
        help="The fewest rows in a leaf. Automatic is 3 with automatic rounds, and else 20; but at most a "
        "twentieth of the rows.",
    )
    penalty: float = real(
        1.0, low=0.0, log=True, search=(0.01, 100), help="Larger values shrink small leaves more."
    )
    smoothing: float | None = real(
        None,
        low=0.0,
        unset="automatic",
        help="A node's step leans on its parent's as on this many rows. Automatic is 8 with automatic "
        "rounds, and else 0.",
    )
    row_share: float | None = real(
        None,
        above=0.0,
        high=1.0,
        unset="automatic",
        help="About this share of the rows is drawn for each tree, the badly fitted ones more often. "
        "Automatic is 0.6 with automatic rounds, and else 1.",
    )
    feature_share: float | None = real(
        None,
        above=0.0,
        high=1.0,
        unset="automatic",
        help="The share of the features drawn for each tree. Automatic is 0.8 with automatic rounds, down "
        "to 0.3 for many features, and else 1.",
    )
    thresholds: int | None = integer(
        None,
        low=1,
        high=BINS - 1,
        unset="automatic",
        log=True,
        help="How many of a number's thresholds are drawn for each tree. Automatic is 12 for symmetric "
        "trees with automatic rounds, and else all.",
    )
    shape: str | None = choice(
        None,
        ("best_first", "symmetric", "alternating"),
        unset="automatic",
        help="How trees grow. Automatic is alternating with automatic rounds, and else best_first.",
    )

    def objection(self, data: Dataset) -> str | None:
        most = _MOST_HISTOGRAM_BYTES // (
            BYTES_PER_BIN * min(BINS, len(data) + 1) * max(1, len(data.features))
        )
        if min(self.max_leaves or _usual_leaves(len(data)), len(data)) > most:
            return (
                f"With {count(len(data.features), 'feature')}, gradient_boosting has memory for {most:,} "
                "leaves in a tree. Lower max_leaves, or add a step that selects features."
            )
        return super().objection(data)

    def _fit(self, data: Dataset, ctx: Context) -> BoostedTrees:
        loss = Loss(data)
        grower = self._grower(bin_features(data, ctx), data, loss, ctx)
        pace, trials = self._pace(data, loss), []
        if self.rounds is None:
            pairs = enumerate(_trial_weights(data, ctx))
            trials = [Descent(grower, loss, *pair, ctx.child("trial", i)) for i, pair in pairs]
        trial_is_model = len(trials) == 1 and len(data) >= _LARGE_TABLE and data.times is None
        share = 0.0 if trial_is_model else 1 / (len(trials) + 1)
        rounds = self.rounds or _UNCHECKED_ROUNDS
        if trials:
            rounds = descend(trials, pace, loss.recorder("held out", ctx), ctx.child(share=1 - share))
        report = loss.recorder("training", ctx)
        if trial_is_model:
            descent = trials[0]
            for done in range(rounds + 1):
                report(done, descent.losses[done])
        else:
            descent = Descent(grower, loss, loss.fitted, None, ctx)
            descend([descent], pace._replace(most=rounds, patience=0), report, ctx.child(share=share))
        model = _model(descent, rounds, trials or [descent], loss, data)
        if self.rounds is None and not data.classes:
            model = replace(model, error_bars=_error_bars(trials, rounds, loss, data, ctx))
        ctx.keep_stages("round", range(rounds + 1), partial(_first_rounds, model))
        return model

    def _fit_watching(self, data: Dataset, held_out: Dataset, ctx: Context) -> Predictor:
        loss = Loss(data, held_out)
        if self.rounds is not None or not loss.held.any():
            return self._fit(data, ctx)
        grower = self._grower(with_new_rows(bin_features(data, ctx), held_out.X, ctx), data, loss, ctx)
        descent = Descent(grower, loss, loss.fitted, loss.held, ctx)
        rounds = descend([descent], self._pace(data, loss), loss.recorder("held out", ctx), ctx)
        return _model(descent, rounds, [descent], loss, data)

    def _either(self, given: _Value | None, guarded: _Value, plain: _Value) -> _Value:
        """A setting, or its automatic value with automatic rounds or without."""
        return given if given is not None else guarded if self.rounds is None else plain

    def _leaves(self, rows: int) -> tuple[int, int]:
        """In best-first and in symmetric trees."""
        shape = self._either(self.shape, "alternating", "best_first")
        # Small symmetric trees catch the broad effects, so the others can afford more leaves.
        best_first = _usual_leaves(5 * rows if shape == "alternating" else rows)
        symmetric = min(64, max(8, 1 << (rows // (2 * _ROWS_PER_AUTOMATIC_LEAF)).bit_length()))
        return (
            0 if shape == "symmetric" else self.max_leaves or best_first,
            0 if shape == "best_first" else self.max_leaves or symmetric,
        )

    def _grower(self, binned: Binned, data: Dataset, loss: Loss, ctx: Context) -> StepGrower:
        for column in data.features:
            if len(column.levels) > MOST_LEVELS:
                ctx.note(
                    f"{quoted(column.name)} has many levels: boosting used the {MOST_LEVELS:,} commonest."
                )
        rows, usual = len(data), _SMALL_LEAF if self.rounds is None else _LARGE_LEAF
        if data.classes:
            rows = min(rows, _ROWS_PER_RARE_ROW * (rows - int(data.class_counts().max())))
        min_leaf = self.min_leaf or min(usual, int(loss.fitted.sum()) // _ROWS_PER_AUTOMATIC_LEAF_ROW)
        rules = TreeRules(
            self._either(self.rate, _usual_rate(data, loss), 0.1),
            float(min_leaf if min_leaf > 1 else 0),
            self.penalty,
            self._either(self.smoothing, 8.0, 0.0),
            self._either(self.row_share, 0.6, 1.0),
            self._either(self.feature_share, min(0.8, max(0.3, 3 / len(data.features) ** 0.5)), 1.0),
            self.thresholds or BINS,
            self._either(self.thresholds, _SYMMETRIC_THRESHOLDS, BINS),
            *self._leaves(rows),
        )
        return StepGrower(binned, rules, bool(data.classes), data.weights is not None, ctx)

    def _pace(self, data: Dataset, loss: Loss) -> Pace:
        cells, usual = _cells(data, loss), _usual_rate(data, loss)
        rate = self.rate or usual
        most = min(1000, max(200, _MOST_CELLS // cells)) * min(10, max(1, usual / rate))
        stride = min(20, max(1, _CELLS_PER_STRIDE // cells))
        return Pace(round(most), round(1.5 / min(rate, 0.1)), stride, cells >= _CELLS_FOR_THREADS)


def _usual_leaves(rows: int) -> int:
    return min(31, max(6, rows // _ROWS_PER_AUTOMATIC_LEAF))


def _cells(data: Dataset, loss: Loss) -> int:
    return len(data) * len(data.features) * loss.scores


def _usual_rate(data: Dataset, loss: Loss) -> float:
    return min(0.1, max(0.03, 0.04 * float((_cells(data, loss) / 30_000) ** 0.3)))


def _trial_weights(data: Dataset, ctx: Context) -> list[tuple[Floats, Floats]]:
    """Each trial holds out a third of the rows, or a tenth of a large table.

    For a number it is a fifth, so that the trials' errors are near enough to the final model's.
    """
    folds = HeldOut(data, 10 if len(data) >= _LARGE_TABLE else 3 if data.classes else 5, _ENOUGH_ROWS, ctx)
    return list(islice(folds.divide(row_weights(data)), 3))


def _error_bars(
    trials: list[Descent], rounds: int, loss: Loss, data: Dataset, ctx: Context
) -> ErrorBars | None:
    rows, said = [np.empty(0, np.int64)], [np.empty(0)]
    for trial in trials:
        trees, X = trial.trees(rounds), data.X[trial.held_rows]
        rows.append(trial.held_rows)
        said.append(summed_scores(NodeArrays(*trees[:4]), trees.roots, trial.start, X, ctx)[0] * loss.unit)
    held = np.concatenate(rows)
    return even_error_bars(np.concatenate(said) - data.y[held], held, data, ctx)


def _gains(trees: Batch, features: int) -> Floats:
    return np.bincount(np.maximum(trees.links[:, FEATURE], 0), trees.gains, features).astype(np.float64)


def _model(descent: Descent, rounds: int, judges: list[Descent], loss: Loss, data: Dataset) -> BoostedTrees:
    """The first rounds, in the target's own units. The judges measure the importances."""
    trees = descent.trees(rounds)
    gains = [
        _gains(trees if judge is descent else judge.trees(rounds), len(data.features)) for judge in judges
    ]
    trees.values[trees.links[:, FEATURE] == LEAF] *= loss.unit
    return BoostedTrees(
        Nodes(*trees[:4]),
        trees.roots.reshape(rounds, -1),
        descent.start * loss.unit,
        loss.present,
        len(data.classes),
        as_shares(np.sum(gains, axis=0)),
        np.array(descent.losses)[: rounds + 1, 0].copy(),
        held_out=bool(len(judges[0].held_rows)),
    )


def _first_rounds(model: BoostedTrees, rounds: int) -> BoostedTrees:
    if rounds == len(model.roots):
        return model
    return replace(model, roots=model.roots[:rounds], losses=model.losses[: rounds + 1], error_bars=None)
