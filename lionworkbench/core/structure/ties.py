"""What ties rows to each other, in the form that every split obeys."""

from dataclasses import dataclass

from lionworkbench.numerics.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Ties:
    """The arrays are indexed by row id, so they hold for any part, copy or preparation of a table."""

    units: Ints | None = None
    """Rows with the same number, such as copies or one subject's visits, stay on one side of a split."""
    times: Floats | None = None
    """A row is scored only by a model that learned from earlier rows."""


INDEPENDENT = Ties()
