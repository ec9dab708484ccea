"""A moment of training, kept for someone who watches."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lionworkbench.numerics.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Snapshot:
    unit: str
    """What a step is, such as "epoch"."""
    step: int
    predictor: Callable[[], Any]
    """Makes the `Predictor` of that moment. Most snapshots are never looked at, so it waits to be asked."""
    row_weights: tuple[Ints, Floats] | None = None
    """Row ids, and their shares of the weight in this step."""


def worth_keeping(step: int) -> bool:
    """Every early step, then fewer and fewer, so that long training cannot fill the memory."""
    return step < 200 or step % (5 * 10 ** (len(str(step // 200)) - 1)) == 0
