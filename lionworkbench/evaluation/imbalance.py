"""Which metrics a comparison should lead with."""

from dataclasses import dataclass

import numpy as np

from lionworkbench.core.dataset import Dataset
from lionworkbench.core.wording import quoted
from lionworkbench.evaluation.results import Evaluation

# Classes are imbalanced when the commonest has at least this many times the rows of the rarest.
_IMBALANCE = 2.0


@dataclass(frozen=True)
class LeadingMetrics:
    keys: tuple[str, ...]
    """The metrics to show by default, the one to rank models by first."""
    imbalanced: bool = False
    reason: str = ""


def leading_metrics(source: Dataset | Evaluation) -> LeadingMetrics:
    """Judged from the classes of a table, or of the rows that an evaluation scored."""
    if not source.classes:
        return LeadingMetrics(("rmse", "mae", "r2"))
    counts = source.class_counts() if isinstance(source, Dataset) else source.scores.outcomes.sum(axis=1)
    common, rare = counts.argmax(), np.where(counts > 0, counts, np.inf).argmin()
    if not counts.any() or counts[common] < _IMBALANCE * counts[rare]:
        return LeadingMetrics(("accuracy", "auc", "f1", "precision", "recall", "mcc"))
    most, fewest = (f"{100 * counts[code] / counts.sum():.3g}%" for code in (common, rare))
    return LeadingMetrics(
        ("macro_f1", "balanced_accuracy", "auc", "accuracy", "precision", "recall", "mcc"),
        imbalanced=True,
        reason=(
            f"The classes are imbalanced: {quoted(source.classes[rare])} has {fewest} of the rows, and "
            f"always answering {quoted(source.classes[common])} is already {most} accurate. Macro-F1 and "
            "balanced accuracy come first, because they count every class equally."
        ),
    )
