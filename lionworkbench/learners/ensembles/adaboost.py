"""Adaptive boosting."""

import math
from collections.abc import Collection
from functools import partial

import numpy as np

from lionworkbench.core.accepts import Accepts
from lionworkbench.core.context import Context
from lionworkbench.core.curves import Track
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.description import Description, Table
from lionworkbench.core.errors import require
from lionworkbench.core.learner import Learner, Predictor
from lionworkbench.core.parameters import choice, integer, nested
from lionworkbench.core.prediction import Prediction
from lionworkbench.core.schema import Schema
from lionworkbench.core.snapshot import Snapshot
from lionworkbench.core.wording import count
from lionworkbench.learners.ensembles.members import Trainer, answers_of, ballots, needed_by, verify_members
from lionworkbench.learners.trees.grower import row_weights
from lionworkbench.learners.trees.nodes import within
from lionworkbench.learners.trees.tree import DecisionTree, Tree
from lionworkbench.numerics.arrays import Floats, Ints, softmax

_MEMBER_ERROR = Track("error", "round", "member, on the weighted rows")
_COMMITTEE_ERROR = Track("error", "round", "committee, on the training rows")
_MEMBER_WEIGHT = Track("member weight", "round", "member")

_MOST_ROUNDS_SHOWN = 500
_MEDIAN_CELLS = 1_000_000
# Rounding must not let a member pass that is exactly as good as chance.
_ROUNDING = 1e-12


class BoostedCommittee(Predictor, id="boosted_committee"):
    members: tuple[Predictor, ...]
    weights: Floats
    errors: Floats
    rounds: Ints
    """The round that made each member."""
    classes: int
    present: Ints
    """The classes that training held."""

    def predict(self, data: Dataset, ctx: Context) -> Prediction:
        if self.classes:
            return self._vote(data, ctx)
        size = max(1, _MEDIAN_CELLS // len(self.members))
        blocks = [data.take(slice(first, first + size)) for first in range(0, max(1, len(data)), size)]
        return Prediction.joined(ctx.map(self._weighted_median, blocks))

    def _vote(self, data: Dataset, ctx: Context) -> Prediction:
        votes = np.zeros((len(data), self.classes))
        for answer, weight in zip(answers_of(self.members, data, ctx), self.weights, strict=True):
            votes += weight * ballots(answer, self.classes, soft=False)
        probabilities = np.zeros_like(votes)
        probabilities[:, self.present] = softmax(votes[:, self.present])
        answers = np.where(votes.any(axis=1), votes.argmax(axis=1), np.nan)
        # Large votes round probabilities to 1, so ROC ranks by the lead over the best other class.
        second, first = np.sort(np.column_stack([np.zeros(len(data)), votes]), axis=1)[:, -2:].T
        leads = votes - np.where(votes == first[:, None], second[:, None], first[:, None])
        return Prediction(answers, scores=leads, probabilities=probabilities)

    def _weighted_median(self, data: Dataset, ctx: Context) -> Prediction:
        answers = np.column_stack([answer.estimates for answer in answers_of(self.members, data, ctx)])
        order, rows = np.argsort(answers, axis=1), np.arange(len(data))
        answers = np.take_along_axis(answers, order, axis=1)
        passed = np.cumsum(self.weights[order] * ~np.isnan(answers), axis=1)
        return Prediction(answers[rows, (passed >= passed[:, -1:] / 2).argmax(axis=1)])

    def describe(self, schema: Schema) -> Description:
        shown = slice(_MOST_ROUNDS_SHOWN)
        header = ["Round", "Weighted error", "Member weight"]
        columns = [self.rounds[shown].tolist(), self.errors[shown].tolist(), self.weights[shown].tolist()]
        if trees := [member for member in self.members[shown] if isinstance(member, DecisionTree)]:
            header.append("First question")
            columns.append([tree.first_question(schema) for tree in trees])
        caption = f"The first {_MOST_ROUNDS_SHOWN} members." if len(self.members) > _MOST_ROUNDS_SHOWN else ""
        return Description(
            f"The weighted {'vote' if self.classes else 'median'} of {count(len(self.members), 'member')}, "
            "each trained to mend the mistakes of those before it.",
            {"members": len(self.members), "errors": self.errors.tolist(), "weights": self.weights.tolist()},
            (Table("Rounds", tuple(header), tuple(zip(*columns, strict=False)), caption),),
        )

    def verify(self, schema: Schema) -> None:
        verify_members(self.members, self.classes, schema)
        require(self.weights.shape == self.errors.shape == self.rounds.shape == (len(self.members),))
        require(self.present.dtype == np.int64 and self.present.ndim == 1)
        require(within(self.present, 0, self.classes) and bool(len(self.present)) == bool(self.classes))

    def needed_features(self, schema: Schema) -> Collection[str]:
        return needed_by(self.members, schema)


class AdaBoost(Learner, id="adaboost", title="AdaBoost"):
    """Trains members one after another, each attending most to the rows that the others got wrong.

    Row weights start at 1/n. A member with weighted error e votes with
    a = ln((1 - e) / e) + ln(classes - 1), and the weights of its wrong rows are multiplied by exp(a).
    An abstention counts as wrong. Probabilities are the softmax of the summed votes. A base learner
    that takes no weights always gets a sample drawn by them.

    A perfect member ends the boosting, and outvotes all the others. A member no better than chance
    is dropped: with reweighting that ends the boosting, and with resampling the weights start afresh.

    For a number this is AdaBoost.R2. A row's loss L is its absolute error over the largest one, e is
    the weighted mean of L, a = ln((1 - e) / e), weights are multiplied by exp(a L), and the
    prediction is the members' weighted median.
    """

    base: Learner = nested(
        Learner, Tree(max_depth=1), help="What each member is. The default asks one question."
    )
    rounds: int = integer(
        50, low=1, high=10_000, log=True, search=(10, 500), help="The most members to train."
    )
    sampling: str = choice(
        "reweight",
        ("reweight", "resample"),
        help="Train each member on the weighted rows, or on a sample drawn by the weights.",
    )

    @property
    def accepts(self) -> Accepts:
        return self.base.accepts

    def objection(self, data: Dataset) -> str | None:
        return self.base.objection(data)

    def _fit(self, data: Dataset, ctx: Context) -> BoostedCommittee:
        trainer, given, every_row = (
            Trainer(self.base, data, ctx, soft=False),
            row_weights(data),
            np.arange(len(data)),
        )
        resample = self.sampling == "resample" or not self.base.accepts.weights
        present = np.flatnonzero(np.bincount(data.codes, given)) if data.classes else np.empty(0, np.int64)
        rivals = max(1, len(present) - 1)
        weights = start = given / given.sum()
        tally = _Tally(data, start)
        kept: list[tuple[Predictor, float, float, int]] = []

        def committee(size: int) -> BoostedCommittee:
            members, says, errors, rounds = zip(*kept[:size], strict=True)
            return BoostedCommittee(
                members,
                np.array(says),
                np.array(errors),
                np.array(rounds, np.int64),
                len(data.classes),
                present,
            )

        for round_ in range(1, self.rounds + 1):
            inner = ctx.child("round", round_, share=1 / self.rounds, quiet=True)
            if resample:
                drawn = inner.rng("sample").multinomial(len(data), weights)
                member, said = trainer.on_sample(drawn, every_row, inner, weighted=False)
            else:
                # Scaled to the table's own total, so that penalties and leaf sizes keep their meaning.
                member, said = trainer.on_weights(weights * given.sum(), every_row, inner)
            inner.progress(1.0)
            losses = _losses(said.estimates, data, weights)
            error = float(weights @ losses)
            ctx.record(_MEMBER_ERROR, round_, error)

            if error >= rivals / (rivals + 1) - _ROUNDING:
                if resample and round_ < self.rounds:
                    weights = start
                    continue
                if not kept:
                    ctx.note("No member did better than chance, so nothing was boosted. Try a stronger base.")
                    kept.append((member, 1.0, error, round_))
                elif round_ < self.rounds:
                    ctx.note("Boosting ended early, at a member that was no better than chance.")
                break
            if error:
                say = math.log1p(-error) - math.log(error) + math.log(rivals)
            else:
                say = sum(weight for _, weight, _, _ in kept) + math.log(2 * len(data) * rivals)
            kept.append((member, say, error, round_))
            ctx.record(_MEMBER_WEIGHT, round_, say)
            if ctx.watches(round_):
                ctx.keep(Snapshot("round", round_, partial(committee, len(kept)), (data.row_ids, weights)))
            if data.classes:
                ctx.record(_COMMITTEE_ERROR, round_, tally.error_with(said.estimates, say))
            if not error:
                ctx.note("Boosting ended at a member that made no training error, and which decides alone.")
                break
            weights = weights * np.exp(say * (losses - 1))
            weights /= weights.sum()

        return committee(len(kept))


def _losses(estimates: Floats, data: Dataset, weights: Floats) -> Floats:
    """How wrong each row is, from 0 to 1."""
    if data.classes:
        return (estimates != data.y).astype(np.float64)
    misses = np.abs(estimates - data.y)
    largest = np.max(misses, where=(weights > 0) & ~np.isnan(misses), initial=0.0)
    return np.fmin(misses / (largest or 1.0), 1.0)


class _Tally:
    """The committee's running vote on the training rows."""

    def __init__(self, data: Dataset, weights: Floats) -> None:
        self._y, self._weights = data.y, weights
        self._votes = np.zeros((len(data.classes), len(data)))
        self._leaders, self._most = np.full(len(data), np.nan), np.zeros(len(data))

    def error_with(self, answers: Floats, say: float) -> float:
        rows = np.flatnonzero(~np.isnan(answers))
        cells, flat = answers[rows].astype(np.int64) * len(answers) + rows, self._votes.reshape(-1)
        votes = np.zeros(len(answers))
        flat[cells] = votes[rows] = flat[cells] + say
        ahead = (votes > self._most) | ((votes == self._most) & (answers < self._leaders))
        self._leaders, self._most = np.where(ahead, answers, self._leaders), np.maximum(votes, self._most)
        return float(self._weights @ (self._leaders != self._y))
