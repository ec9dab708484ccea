"""How much a fitted model relies on each feature."""

from dataclasses import replace

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.errors import FitError
from lionworkbench.core.learner import Learner
from lionworkbench.core.pipeline import fit_steps, plan_steps
from lionworkbench.numerics.arrays import Floats


def feature_weights(learner: Learner, data: Dataset, ctx: Context) -> Floats:
    """One size for each feature: a forest's importance, or a linear model's absolute weight.

    Numbers are standardized first, so that their weights compare. A category's size is the standard
    deviation, over the rows, of what its levels add to the output, which is what a number's weight is
    too. The weights of several classes count as the square root of their sum of squares.
    """
    names = [column.name for column in data.features]
    # Without their own origins, encoded columns lead back to these features and not past them.
    plain = data.with_columns([replace(column, origin="") for column in data.columns], data.arrays)
    if not learner.accepts.weights:
        plain = plain.with_weights(None)
    planned = plan_steps(
        (), replace(learner.accepts, wants_scaling=True, wants_independent_columns=False), plain
    )
    _, prepared = fit_steps([entry.step for entry in planned], plain, ctx.child("steps", quiet=True))
    fitting = ctx.child("model", share=1.0, quiet=True)
    predictor = learner.train(prepared.with_upstream(None), fitting)
    for note in fitting.notes:
        ctx.note(note)
    positions = {name: j for j, name in enumerate(names)}
    owners = np.array([positions[column.source] for column in prepared.features])
    if (shares := predictor.feature_shares()) is not None:
        return np.bincount(owners, shares, len(names)).astype(np.float64)
    if (weights := predictor.feature_weights()) is None:
        raise FitError(
            f"{learner} gives no weight for each feature. "
            "Use a linear model, such as ridge, logistic or svm(kernel=linear), or a forest."
        )
    variances = np.bincount(owners, np.square(weights).sum(axis=1), len(names))
    for owner in {positions[column.source] for column in prepared.features if column.origin}:
        ctx.check()
        variances[owner] = (prepared.X[:, owners == owner] @ weights[owners == owner]).var(axis=0).sum()
    return np.sqrt(variances)
