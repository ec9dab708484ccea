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
    """Tells lessons apart: a bundled file's name without its number, and empty for the playground."""
    dig: Dig | None = None
    """The game that shows in place of the scene."""

    @property
    def title(self) -> str:
        return "Playground" if self.notes is None else self.notes.title

    @property
    def work(self) -> object:
        """What a student can make and so lose. Where they point, and the step that shows, are not in it."""
        scene = self.scene
        recipes = tuple(slot.recipe for slot in scene.models)
        return scene.points.content, scene.validation, scene.test, recipes, scene.panels, self.notes, self.dig
