"""Holds the Lab's notebook and its undo history. It outlives pages and tables."""

from collections.abc import Callable
from dataclasses import replace

from lionworkbench.lab.lesson import Lesson, Notes
from lionworkbench.lab.notebook import Notebook, original
from lionworkbench.lab.scene import Scene

_MOST_UNDO_STEPS = 200


class Desk:
    enlarged: bool
    """Whether the chosen model's picture shows alone."""
    _gesture: str | None
    _saved: dict[str, Lesson]
    """What the project's file holds, by name."""
    _in_files: dict[str, Lesson]
    """What lesson files hold, by name."""

    def __init__(self, on_change: Callable[[], object] = lambda: None) -> None:
        self.presenting = False
        self._on_change = on_change
        self._begin(Notebook.blank())

    @property
    def lesson(self) -> Lesson:
        return self.notebook.lesson

    @property
    def scene(self) -> Scene:
        return self.lesson.scene

    @property
    def in_gesture(self) -> bool:
        """Whether a drag is going on. All of it will be one step of the history."""
        return self._gesture is not None

    @property
    def unsaved(self) -> tuple[Lesson, ...]:
        """The lessons with changes that no file holds."""
        return tuple(
            lesson
            for lesson in self.notebook.lessons
            if not self.has_file(lesson)
            and not _same_work(self._saved.get(lesson.name) or original(lesson.name), lesson)
        )

    def has_file(self, lesson: Lesson) -> bool:
        """Whether a lesson file holds it as it is."""
        return _same_work(self._in_files.get(lesson.name), lesson)

    def note_in_file(self, lesson: Lesson) -> None:
        self._in_files[lesson.name] = lesson
        self._on_change()

    def note_saved(self, notebook: Notebook) -> None:
        self._saved = {lesson.name: lesson for lesson in notebook.lessons}
        self._on_change()

    def start(self, notebook: Notebook, *, saved: bool = True) -> None:
        """Other work takes the place of all that there is, the history too."""
        self._begin(notebook)
        self.note_saved(notebook if saved else Notebook.blank())

    def turn_to(self, name: str) -> None:
        """Shows a lesson as it was left."""
        if (lesson := self.notebook.find(name)) is not None:
            self.commit_lesson(f"Open {lesson.title}", lesson)

    def open(self, lesson: Lesson) -> None:
        """One from a file joins the notebook, beside any copy of it that has been worked on."""
        if lesson.notes is not None and not lesson.name:
            twins = (each.name for each in self.notebook.own_lessons if each.work == lesson.work)
            lesson = replace(lesson, name=next(twins, None) or self.notebook.free_name())
            self._in_files[lesson.name] = lesson
        self.commit_lesson(f"Open {lesson.title}", lesson)

    def make_own(self, notes: Notes) -> None:
        """The scene moves to a lesson of the user's own, if it is not in one yet."""
        if original(self.lesson.name) is not None:
            own = replace(self.lesson, notes=notes, name=self.notebook.free_name())
            self._commit("Write a lesson", self.notebook.without_open_lesson().showing(own))

    def start_again(self) -> None:
        if (lesson := original(self.lesson.name)) is not None:
            self.commit_lesson("Start again", lesson)

    def close_lesson(self) -> None:
        self._commit(f"Close {self.lesson.title}", self.notebook.without_open_lesson())

    def commit(self, label: str, scene: Scene) -> None:
        self.commit_lesson(label, replace(self.lesson, scene=scene))

    def commit_lesson(self, label: str, lesson: Lesson) -> None:
        self._commit(label, self.notebook.showing(lesson))

    def drag(self, label: str, scene: Scene) -> None:
        if scene != self.scene:
            self._gesture = label
            self._show(self.notebook.showing(replace(self.lesson, scene=scene)))

    def release(self) -> None:
        if self._gesture is not None:
            self._commit(self._gesture, self.notebook)

    def look(self, scene: Scene) -> None:
        """A change of view, such as the probe or the step, which is no step of the history."""
        self.amend(replace(self.lesson, scene=scene))

    def enlarge(self, index: int | None) -> None:
        """Shows one model's picture alone, or with None all of them."""
        self.enlarged = index is not None
        if index is not None:
            self.look(replace(self.scene, chosen=index))
        self._on_change()

    def amend(self, lesson: Lesson) -> None:
        """Changes the present step of the history, without adding one."""
        if lesson != self.lesson:
            notebook = self.notebook.showing(lesson)
            if not self.in_gesture:
                self._history[self._place] = self._history[self._place][0], notebook
            self._show(notebook)

    @property
    def undo_label(self) -> str | None:
        return self._history[self._place][0] if self._place else None

    @property
    def redo_label(self) -> str | None:
        return self._history[self._place + 1][0] if self._place + 1 < len(self._history) else None

    def undo(self) -> None:
        self._go(-1)

    def redo(self) -> None:
        self._go(1)

    def _begin(self, notebook: Notebook) -> None:
        self.notebook = notebook
        self._history = [("", notebook)]
        self._place = 0
        self.enlarged = False
        self._gesture = None
        self._saved, self._in_files = {}, {}

    def _commit(self, label: str, notebook: Notebook) -> None:
        changed, self._gesture = self.in_gesture or notebook != self.notebook, None
        if changed:
            self._history = [*self._history[: self._place + 1][-_MOST_UNDO_STEPS:], (label, notebook)]
            self._place = len(self._history) - 1
            self._show(notebook)

    def _go(self, steps: int) -> None:
        self.release()
        self._place = min(max(self._place + steps, 0), len(self._history) - 1)
        self._show(self._history[self._place][1])

    def _show(self, notebook: Notebook) -> None:
        self.enlarged &= notebook.open_at == self.notebook.open_at
        self.notebook = notebook
        self._on_change()


def _same_work(kept: Lesson | None, lesson: Lesson) -> bool:
    return kept is not None and kept.work == lesson.work
