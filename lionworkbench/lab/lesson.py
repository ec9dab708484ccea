"""A scene with a text."""

from dataclasses import dataclass

from lionworkbench.lab.gold import Dig
from lionworkbench.lab.scene import Scene


@dataclass(frozen=True)
class Notes:
    """All of it is plain text, in which `measures.filled` puts the live numbers."""

    title: str
    text: tuple[str, ...] = ()
    formulas: tuple[str, ...] = ()
    things_to_try: tuple[str, ...] = ()


@dataclass(frozen=True)
class Lesson:
    scene: Scene
    notes: Notes | None = None
    """None in the playground."""
    name: str = ""
    """The name of a bundled lesson's file, without its number."""
    dig: Dig | None = None
    """The game that shows in place of the scene."""

    @property
    def title(self) -> str:
        return "Playground" if self.notes is None else self.notes.title
