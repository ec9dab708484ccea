"""What a command has to say."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Output:
    document: Mapping[str, Any]
    """What `--json` prints, apart from the notes."""
    text: str
    notes: Sequence[str] = ()
    finish: Callable[[], None] = lambda: None
    """The part of the work that needs the main thread, as drawing does."""
