"""What a long computation may ask of its caller. `Context` provides it."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray


class Monitor(Protocol):
    @property
    def stop_flag(self) -> NDArray[np.uint8]:
        """One byte that turns 1 on Stop, for compiled loops to read with `stop_requested`."""

    def check(self) -> None:
        """Raises if the work was stopped."""

    def progress(self, done: float) -> None:
        """Reports the share of the work that is done, and checks for Stop."""
