"""Signs, in a table that was read without trouble, that it does not say what its author meant."""

import math
import re

import numpy as np

from lionworkbench.core.dataset import Dataset
from lionworkbench.core.schema import Kind
from lionworkbench.core.wording import listing

_FEWEST_SUMMED_ROWS = 4
_LEVELS_LOOKED_AT = 20_000
# What is left of "say \"no\"" when the first escaped quote is taken to close the field.
_ESCAPED_QUOTE = re.compile(r'\\.*"$')


def suspicions(data: Dataset) -> list[str]:
    """Notes only, since either could be a coincidence."""
    notes = []
    if _ends_in_totals(data):
        notes.append("The last row holds the sums of the rows above it. If it is a row of totals, remove it.")
    escaped = [c.name for c in data.columns if any(map(_ESCAPED_QUOTE.search, c.levels[:_LEVELS_LOOKED_AT]))]
    if escaped:
        notes.append(
            f'Text in {listing(escaped)} seems to write a quote as \\" where CSV doubles it, so those cells '
            "may have lost or gained a quote."
        )
    return notes


@np.errstate(over="ignore", invalid="ignore")
def _ends_in_totals(data: Dataset) -> bool:
    if len(data) <= _FEWEST_SUMMED_ROWS:
        return False
    summed = blank = 0
    for column, values in zip(data.columns, data.arrays, strict=True):
        if math.isnan(values[-1]):
            blank += 1
        elif column.kind is not Kind.NUMERIC or not math.isclose(
            np.nansum(values[:-1]), values[-1], rel_tol=1e-4
        ):
            return False
        else:
            summed += int(np.count_nonzero(np.nan_to_num(values[:-1]))) >= _FEWEST_SUMMED_ROWS
    return summed > 0 and summed + blank > 1
