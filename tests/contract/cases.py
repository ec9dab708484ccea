"""Every registered learner, in each of its variants and on each task that it takes."""

import functools
from dataclasses import dataclass

import numpy as np

from lionworkbench import Dataset, Learner, Pipeline, Task, parse
from lionworkbench.core.parameters import Choice
from lionworkbench.core.spec import catalog
from tests.generated import blobs, mixed, plane

ROWS = 90
# These train other learners by the dozen, and each of those is a case of its own.
LIGHTER = {
    "autopilot": "autopilot(candidates=3)",
    "stack": "stack([knn, tree], folds=3)",
    "tuned": "tuned(evaluations=6)",
    "vote": "vote([knn, forest(trees=20), gradient_boosting(rounds=20)])",
}


def usual(kind):
    return parse(LIGHTER[kind.id]) if kind.id in LIGHTER else kind()


def variants(kind):
    """The defaults, and then each other option of each choice, under settings that give it an effect."""
    default = usual(kind)
    found = [default]
    for name, parameter in kind.parameters().items():
        if isinstance(parameter, Choice):
            enabling = {} if default.uses(name) else {parameter.when[0]: parameter.when[1][0]}
            found += [default.replace(**enabling, **{name: option}) for option in parameter.options]
    return list(dict.fromkeys(found))


@dataclass(frozen=True)
class Case:
    learner: Learner
    task: Task
    features: int | None
    """The number of numeric features; None stands for the mixed table."""

    def __str__(self):
        if isinstance(self.learner, Pipeline):
            return f"{self.learner.learner}-{self.task}-pipeline".replace(" ", "")
        return f"{self.learner}-{self.task}-bare".replace(" ", "")

    @property
    def classifies(self):
        return self.task is Task.CLASSIFICATION

    def table(self, rows=ROWS, seed=0):
        if self.features is None:
            return mixed(rows, regression=not self.classifies, seed=seed)
        if self.classifies:
            return blobs(rows, self.features, spread=0.8, seed=seed)
        return plane(rows, self.features, seed=seed)

    @functools.cached_property
    def train(self):
        return self.table()

    @functools.cached_property
    def test(self):
        return self.table(120, seed=1)

    @functools.cached_property
    def model(self):
        return self.learner.fit(self.train, seed=3)

    @functools.cached_property
    def prediction(self):
        return self.model.predict(self.test)


def _cases(learner, task):
    """The learner bare, and in a pipeline; on one feature if it objects to more."""
    if task not in learner.accepts.tasks:
        return []
    for bare, piped in [(3, None), (1, 1)]:
        if learner.objection(Case(learner, task, bare).table()) is None:
            return [Case(learner, task, bare), Case(Pipeline(learner=learner), task, piped)]
    return []


CASES = [
    case
    for kind in catalog(Learner)
    for learner in variants(kind)
    for task in Task
    for case in _cases(learner, task)
]


def with_target(data: Dataset, values):
    return data.with_column(data.target.name, data.target, np.asarray(values, float))


def assert_same(actual, expected, tolerance=0.0):
    for name in ("estimates", "scores", "probabilities", "std"):
        ours, theirs = getattr(actual, name), getattr(expected, name)
        assert (ours is None) == (theirs is None), name
        if ours is not None:
            np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance, err_msg=name)


def assert_well_formed(prediction, data):
    rows, classes = len(data), len(data.classes)
    assert prediction.estimates.shape == (rows,)
    if prediction.std is not None:
        assert prediction.std.shape == (rows,)
        assert np.isfinite(prediction.std).all() and (prediction.std >= 0).all()
    if not classes:
        assert np.isfinite(prediction.estimates).all()
        assert prediction.evidence is None
        return
    assert np.isin(prediction.estimates[~prediction.abstained], np.arange(classes)).all()
    assert prediction.evidence is not None
    for array in (prediction.scores, prediction.probabilities):
        assert array is None or (array.shape == (rows, classes) and np.isfinite(array).all())
    if prediction.probabilities is not None:
        assert (prediction.probabilities >= 0).all()
        np.testing.assert_allclose(prediction.probabilities.sum(axis=1), 1, atol=1e-9)
