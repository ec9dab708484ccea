"""The models that are compared until the user chooses others."""

from lionworkbench.core.learner import Learner
from lionworkbench.core.schema import Task
from lionworkbench.core.spec_text import parse

_DEFAULTS = {
    Task.CLASSIFICATION: ("logistic", "knn", "tree", "forest", "mlp"),
    # A regression tree with one row in each leaf often does worse than the mean.
    Task.REGRESSION: ("ridge", "knn", "tree(min_leaf=10)", "forest", "mlp"),
}


def default_learners(task: Task) -> tuple[Learner, ...]:
    return tuple(parse(text, Learner) for text in _DEFAULTS[task])
