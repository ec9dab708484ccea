"""Holds the Lab's present lesson and its undo history. It outlives pages and tables."""

from collections.abc import Callable
from dataclasses import replace

from lionworkbench.core.pipeline import Pipeline
from lionworkbench.lab.generators import Moons
from lionworkbench.lab.lesson import Lesson
from lionworkbench.lab.panels.learning import TrainingCurve, WhatItLearned
from lionworkbench.lab.scene import Scene, Slot
from lionworkbench.learners import KNN, MLP, Tree

_MOST_UNDO_STEPS = 200


def playground() -> Lesson:
    generator = Moons(noise=0.15)
    models = (
        Slot(Pipeline(learner=KNN())),
        Slot(Pipeline(learner=Tree(max_depth=4))),
        Slot(
            Pipeline(learner=MLP(hidden=(8,), activation="tanh", rate=0.02, validation=0)),
            "",
            "learner.hidden.0",
        ),
    )
    return Lesson(
        Scene(generator.generate(), models, (TrainingCurve(), WhatItLearned()), generator, chosen=1)
    )


class Desk:
    def __init__(self, on_change: Callable[[], object] = lambda: None) -> None:
        self.lesson = playground()
        self.presenting = False
        self._on_change = on_change
        self._history = [("", self.lesson)]
        self._place = 0
        self._gesture: str | None = None

    @property
    def scene(self) -> Scene:
        return self.lesson.scene

    @property
    def in_gesture(self) -> bool:
        """Whether a drag is going on. All of it will be one step of the history."""
        return self._gesture is not None

    def open(self, lesson: Lesson) -> None:
        self.commit_lesson(f"Open {lesson.title}", lesson)

    def commit(self, label: str, scene: Scene) -> None:
        self.commit_lesson(label, replace(self.lesson, scene=scene))

    def commit_lesson(self, label: str, lesson: Lesson) -> None:
        changed, self._gesture = self.in_gesture or lesson != self.lesson, None
        if changed:
            self._history = [*self._history[: self._place + 1][-_MOST_UNDO_STEPS:], (label, lesson)]
            self._place = len(self._history) - 1
            self._show(lesson)

    def drag(self, label: str, scene: Scene) -> None:
        if scene != self.scene:
            self._gesture = label
            self._show(replace(self.lesson, scene=scene))

    def release(self) -> None:
        if self._gesture is not None:
            self.commit_lesson(self._gesture, self.lesson)

    def look(self, scene: Scene) -> None:
        """A change of view, such as the probe or the step, which is no step of the history."""
        self.amend(replace(self.lesson, scene=scene))

    def amend(self, lesson: Lesson) -> None:
        """Changes the present step of the history, without adding one."""
        if lesson != self.lesson:
            if not self.in_gesture:
                self._history[self._place] = self._history[self._place][0], lesson
            self._show(lesson)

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

    def _go(self, steps: int) -> None:
        self.release()
        self._place = min(max(self._place + steps, 0), len(self._history) - 1)
        self._show(self._history[self._place][1])

    def _show(self, lesson: Lesson) -> None:
        self.lesson = lesson
        self._on_change()
