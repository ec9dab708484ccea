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

    Numbers are standardized first, so that their weights compare. Several weights for one feature,
    one for each class or level, count as the square root of their sum of squares.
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
    found = getattr(predictor, "importances", None)
    if found is None:
        found = getattr(predictor, "weights", None)
    if not isinstance(found, np.ndarray) or found.shape[:1] != (len(prepared.features),):
        raise FitError(
            f"{learner} gives no weight for each feature. "
            "Use a linear model, such as ridge, logistic or svm(kernel=linear), or a forest."
        )
    positions = {name: j for j, name in enumerate(names)}
    owners = [positions[column.source] for column in prepared.features]
    return np.sqrt(np.bincount(owners, np.square(found).reshape(len(found), -1).sum(axis=1), len(names)))
