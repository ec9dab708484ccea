"""The models that are compared until the user chooses others."""

from lionworkbench.core.learner import Learner
from lionworkbench.core.schema import Task
from lionworkbench.core.spec_text import parse

_SHARED = ("knn", "tree(pruning=validated)", "forest", "gradient_boosting", "mlp")
_DEFAULTS = {Task.CLASSIFICATION: ("logistic", *_SHARED), Task.REGRESSION: ("ridge", *_SHARED)}


def default_learners(task: Task) -> tuple[Learner, ...]:
    return tuple(parse(text, Learner) for text in _DEFAULTS[task])
