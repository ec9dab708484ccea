"""Sets test rows aside before any of the work begins."""

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.errors import DataError
from lionworkbench.core.wording import quoted
from lionworkbench.evaluation.plans import Holdout
from lionworkbench.evaluation.splitting import Split, draw_groups, group_numbers


def seal(
    data: Dataset, share: float = 0.2, seed: int = 0, *, group: str | None = None
) -> tuple[Dataset, Dataset]:
    """The working rows, and a random share of the rows for the final test, stratified for classes.

    Rows without a target stay among the working ones. With `group`, a column's name, whole groups
    are sealed instead. The final test is `evaluate(learner, working, test=sealed)`.
    """
    plan, ctx = Holdout(share), Context(seed).child("seal")
    labelled = np.flatnonzero(~np.isnan(data.y))
    if group is None:
        target = data.with_columns([data.schema.target], [data.y])
        chosen = labelled[plan.splits(target.take(labelled), ctx)[0].test]
    elif (groups := group_numbers(data.values(group)[labelled])).any():
        chosen = draw_groups(labelled, groups, plan.share, ctx.rng())
    else:
        raise DataError(f"{quoted(group)} has a single group, so none can be sealed. Choose another column.")
    working, sealed = Split(data, chosen)
    return data.take(working, ctx), data.take(sealed, ctx)
