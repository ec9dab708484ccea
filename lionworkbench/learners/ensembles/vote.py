"""A committee of different learners."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from lionworkbench.core.accepts import BOTH, Accepts
from lionworkbench.core.breakdown import Breakdown, RowsToExplain
from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.description import Description, Table
from lionworkbench.core.errors import FitError, SpecError, require
from lionworkbench.core.learner import Learner, Predictor
from lionworkbench.core.parameters import choice, nested, real, several
from lionworkbench.core.pipeline import Pipeline
from lionworkbench.core.prediction import Prediction
from lionworkbench.core.purposes import MethodPurpose
from lionworkbench.core.schema import Schema
from lionworkbench.core.wording import count
from lionworkbench.learners.ensembles.members import (
    answers_of,
    landmarks_of,
    needed_by,
    pooled,
    pooled_breakdown,
    verify_members,
)
from lionworkbench.learners.knn import KNN
from lionworkbench.learners.trees.error_bars import (
    BARE_SPREAD,
    ErrorBars,
    fit_error_bars,
    held_out_errors,
    with_error_bars,
)
from lionworkbench.learners.trees.forest import Forest
from lionworkbench.learners.trees.gradient_boosting import GradientBoosting
from lionworkbench.numerics.arrays import Floats

_FOLDS = 5


class Committee(Predictor, id="committee"):
    members: tuple[Predictor, ...]
    names: tuple[str, ...]
    weights: Floats
    classes: int
    soft: bool
    error_bars: ErrorBars | None = BARE_SPREAD

    def predict(self, data: Dataset, ctx: Context) -> Prediction:
        return pooled(
            answers_of(self.members, data, ctx),
            self.weights,
            len(data),
            self.classes,
            self.soft,
            self.error_bars,
        )

    def breakdown(self, asked: RowsToExplain, ctx: Context) -> Breakdown | None:
        return pooled_breakdown(self.members, self.weights, self.classes, self.soft, asked, ctx)

    def landmarks(self, schema: Schema) -> dict[str, Floats]:
        return landmarks_of(self.members, schema)

    def describe(self, schema: Schema) -> Description:
        kind = "mean" if not self.classes else "soft vote" if self.soft else "hard vote"
        learned = [member.describe(schema).summary for member in self.members]
        rows = tuple(zip(self.names, self.weights.tolist(), learned, strict=True))
        return Description(
            f"The {kind} of {count(len(self.members), 'learner')}.",
            {"members": list(self.names), "weights": self.weights.tolist()},
            (Table("Members", ("Member", "Share of the vote", "What it learned"), rows),),
        )

    def verify(self, schema: Schema) -> None:
        verify_members(self.members, self.classes, schema)
        if self.error_bars is not None:
            self.error_bars.verify()
        require(self.weights.shape == (len(self.members),) == (len(self.names),))

    def needed_features(self, schema: Schema) -> Collection[str]:
        return needed_by(self.members, schema)


class Vote(Learner, id="vote"):
    """Lets different learners decide together, each with the preparation that it needs.

    A soft vote is the weighted mean of the members' probabilities, and a hard vote the weighted
    count of their answers. A member without probabilities, such as an SVM, gives its whole weight to
    its answer. One that abstains gives none, and the vote abstains only if all do. A tie goes to
    the first class.

    A number is the members' weighted mean. Its error bar is sqrt(a^2 + (b * s)^2), where s is their
    standard deviation, with a and b such that 1.96 bars cover 95% of the errors on held-out rows. For
    that the members are trained again, in up to five folds.

    Kittler, Hatef, Duin and Matas (1998), "On combining classifiers".
    """

    purpose = MethodPurpose.COMBINING
    offers_held_out = True
    members: tuple[Learner, ...] = several(
        nested(Learner, Forest(), help="A learner."),
        (KNN(), Forest(), GradientBoosting()),
        fewest=1,
        help="Who votes.",
    )
    voting: str = choice(
        "soft", ("soft", "hard"), help="For classes: average the probabilities, or count the answers."
    )
    weights: tuple[float, ...] = several(
        real(1.0, low=0.0, help="A weight."), help="How much each member counts. With none given, all alike."
    )

    def _validate(self) -> None:
        if self.weights and len(self.weights) != len(self.members):
            raise SpecError(
                f"vote: {count(len(self.weights), 'weight')} for {count(len(self.members), 'member')}. "
                "Give one for each member, or none."
            )
        if self.weights and not any(self.weights):
            raise SpecError("vote: at least one of the weights must be above 0.")

    @property
    def accepts(self) -> Accepts:
        each = [member.accepts for member in self.members]
        return Accepts(BOTH.intersection(*(a.tasks for a in each)), weights=all(a.weights for a in each))

    def objection(self, data: Dataset) -> str | None:
        return next(filter(None, (member.objection(data) for member in self.members)), None)

    def _fit(self, data: Dataset, ctx: Context) -> Committee:
        if data.classes:
            return self._committee(data, ctx)
        committee = self._committee(data, ctx.child(share=0.4))
        trials = ctx.child(share=0.6)
        offered = trials.gather_held_out()
        bars = fit_error_bars(*held_out_errors(self._committee, data, _FOLDS, trials), ctx)
        # The bounds would otherwise train all those committees again in each fold of their own.
        held = offered[0]
        assert held.std is not None
        ctx.offer(held._replace(std=with_error_bars(held.estimates, held.std, bars).std))
        return replace(committee, error_bars=bars)

    def _committee(self, data: Dataset, ctx: Context) -> Committee:
        def train(member: Learner, inner: Context) -> tuple[Predictor, tuple[str, ...]]:
            recipe = member if isinstance(member, Pipeline) else Pipeline(learner=member)
            try:
                return recipe.train(data, inner), inner.notes
            except FitError as error:
                raise FitError(f"The member {member} failed: {error}") from error

        # One at a time, so that each can use every core.
        members, notes = zip(
            *ctx.map(train, self.members, name="member", quiet=True, parallel=False), strict=True
        )
        for member, own in zip(self.members, notes, strict=True):
            for note in own:
                ctx.note(f"{member}: {note}")
        weights = np.array(self.weights or [1.0] * len(members))
        names = tuple(map(str, self.members))
        return Committee(members, names, weights / weights.sum(), len(data.classes), self.voting == "soft")
