"""How much each feature contributes to trees."""

import numpy as np

from lionworkbench.core.description import Bars
from lionworkbench.core.schema import Schema
from lionworkbench.numerics.arrays import Floats

_MOST_BARS = 40


def as_shares(amounts: Floats) -> Floats:
    """The amounts divided by their sum, unless all are 0. One below 0 counts as 0."""
    amounts = np.maximum(amounts, 0.0)
    return amounts / (amounts.sum() or 1.0)


def importance_facts(importances: Floats, schema: Schema) -> dict[str, float]:
    return dict(zip(schema.feature_names, importances.tolist(), strict=True))


def importance_bars(importances: Floats, schema: Schema, held_out: bool, removed: str = "impurity") -> Bars:
    best = np.argsort(-importances, kind="stable")[:_MOST_BARS]
    caption = (
        "Measured on rows that the trees did not train on." if held_out else "Measured on the training rows."
    )
    if len(best) < len(importances):
        caption += f" The first {len(best)} of {len(importances):,} features are shown."
    names = tuple(schema.features[j].name for j in best)
    return Bars(
        "Feature importance", f"share of the {removed} removed", names, importances[best], None, caption
    )
