"""A curve for each setting and goal, which moves as the user drags the other settings."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from lionworkbench.core.context import Context
from lionworkbench.core.errors import SpecError
from lionworkbench.gui.jobs.keyed import KeyedJob
from lionworkbench.gui.pages.optimize.model_choice import AskedModel, ModelChoice, steer
from lionworkbench.gui.pages.optimize.tab import OptimizeSubject, OptimizeTab, OptimizeTabId
from lionworkbench.gui.pages.optimize.trying import add_trial, kept_outlook
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.controls import Picker, allow, button, column, label, panel, row
from lionworkbench.gui.widgets.framed import FramedPicture
from lionworkbench.numerics.arrays import Floats
from lionworkbench.optimize.from_table import typical_setting
from lionworkbench.optimize.judging import learn_taste, opinions_of
from lionworkbench.optimize.model_outlook import LackingInputsError, ModelOutlook
from lionworkbench.optimize.profiler import Profile, Profiler, stepped
from lionworkbench.optimize.space import Setting, typed_setting
from lionworkbench.render import theme
from lionworkbench.render.markup import tip
from lionworkbench.render.profiler import ProfilerView

_MOVE = "Move the profiler"
_KEYS = "Drag a line, or use the arrow keys: Up and Down choose the setting."

_Position = tuple[tuple[str, Setting], ...]


@dataclass(frozen=True)
class _Basis:
    key: Hashable
    profiler: Profiler
    home: Floats
    """Where it starts."""

    def at(self, stored: _Position, ctx: Context) -> Floats:
        point = self.profiler.space.point(dict(stored))
        return self.profiler.placed(np.where(np.isnan(point), self.home, point), ctx)


@dataclass(frozen=True, eq=False)
class _Wish:
    """A setting's new value. A whole drag goes from one `start`, so parts keep their proportions."""

    start: Floats
    position: int
    value: float


class ProfilerTab(OptimizeTab):
    id = OptimizeTabId.PROFILER
    title = "Profiler"

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.choice, self.view = ModelChoice(shell, self.refresh, with_trials=True), ProfilerView()
        self.frame = FramedPicture(shell, "Profiler", self.view)
        self.setting, self.value = Picker("Setting to move", characters=14), QLineEdit()
        self.value.setAccessibleName("Value of the setting")
        self.value.setFixedWidth(6 * self.fontMetrics().height())
        self.summary, self.verdict = label(look="heading"), label()
        self.home_button = button("Back to the start", lambda: steer(shell, _MOVE, position=()))
        self.try_button = button("Add as a trial", self._add_trial)
        self._outlook, self._job = kept_outlook(shell), KeyedJob(shell.jobs, self)
        self._key: Hashable = None
        self._basis: _Basis | None = None
        self._stored: _Position | None = ()
        """The project's position when it was last shown or changed from here."""
        self._wish: _Wish | None = None
        self._holding, self._last_moved = False, -1
        self.view.selected.connect(self._show_value)
        self.view.dragged.connect(self._drag)
        self.view.dropped.connect(self._drop)
        self.view.stepped.connect(self._step)
        self.view.setAccessibleDescription(_KEYS)
        self.setting.picked.connect(self.view.select)
        self.value.returnPressed.connect(self._type)
        # Their heights are fixed, so that the curves do not jump under the pointer.
        for line in (self.summary, self.verdict):
            line.setWordWrap(False)
            line.setMinimumWidth(40)
        entry = row(self.setting, self.value, None, self.home_button, self.try_button, spacing=8)
        layout = column(self.summary, self.verdict, self.frame, entry, spacing=4)
        layout.setStretch(2, 1)
        self.arrange(panel(layout), label("Profile of", wrap=False), self.choice, None, margin=8)

    @property
    def profile(self) -> Profile | None:
        """None while what shows is of earlier inputs."""
        return self.view.profile if self._basis is not None and self._basis.key == self._key else None

    def refresh(self) -> None:
        subject, steering = self.subject, self.subject.study.steering
        of_model = not _has_own_belief(subject) if steering.of_model is None else steering.of_model
        asked = self.choice.follow(subject, trials=not of_model)
        model = asked if of_model and isinstance(asked, AskedModel) else None
        key = model.key if model else (subject.key, subject.study.experiments, subject.study.opinions)
        if key != self._key:
            self._key, self._wish = key, None
            self._job.drop()
            self.banner.say("left out", "")
        if subject.setup.objection:
            self.area.show_message(subject.setup.objection)
        elif model is None and of_model and subject.study.of_table and not isinstance(asked, AskedModel):
            self.area.show_message(*asked)
        elif model is None and not _has_own_belief(subject):
            if not self.lacks_trials():
                self.ask_for_trials()
        else:

            def work(ctx: Context) -> tuple[_Basis, _Position, Profile] | LackingInputsError:
                try:
                    profiler = self._profiler(subject, model, ctx.child(share=0.9))
                except LackingInputsError as lack:
                    return lack.with_traceback(None)
                basis = _Basis(key, profiler, _home(subject, profiler, ctx))
                return basis, steering.position, profiler.profile(basis.at(steering.position, ctx), ctx)

            if not self.area.compute(key, "Profiling", work, self._begin, seed=subject.project.seed):
                self._catch_up()

    def _profiler(self, subject: OptimizeSubject, model: AskedModel | None, ctx: Context) -> Profiler:
        if model is not None:
            return Profiler(subject.space, model.outlook(ctx))
        outlook = self._outlook.of(subject, ctx.child(share=0.7))
        return Profiler(subject.space, outlook, learn_taste(subject.study, subject.space, outlook, ctx))

    def _begin(self, found: tuple[_Basis, _Position, Profile] | LackingInputsError) -> None:
        if isinstance(found, LackingInputsError):
            self.area.show_message(str(found), (("Use the model's inputs", self.choice.take_inputs),))
            return
        self._basis, self._stored, profile = found
        profiler = self._basis.profiler
        if isinstance(profiler.outlook, ModelOutlook):
            self.banner.say("left out", profiler.outlook.notes, "info")
        self.frame.caption.setText(profiler.caption)
        self.setting.set_choices((trace.name, index) for index, trace in enumerate(profile.traces))
        self._show(profile)
        self._catch_up()

    def _catch_up(self) -> None:
        """Follows the project's position, which Undo or another tab may have changed."""
        basis, stored = self._basis, self.subject.study.steering.position
        allow(self.home_button, None if stored else "It is at the start.", "Goes to the best trial so far.")
        if basis is not None and self.profile is not None and stored != self._stored:
            self._stored, self._wish, self._last_moved = stored, None, -1
            self._job.drop()
            self._job.start(
                "Profiling",
                lambda ctx: basis.profiler.profile(basis.at(stored, ctx), ctx),
                self._arrive,
                on_stopped=self._fall_behind,
            )

    def _fall_behind(self) -> None:
        """The curves are still those of another position, so the next refresh must try again."""
        self._stored = None

    def _drag(self, index: int, share: float) -> None:
        if (profile := self.profile) is not None:
            self._holding = True
            self._move(index, float(profile.traces[index].input.at(np.array([share]), tidy=True)[0]))

    def _drop(self) -> None:
        self._holding, self._last_moved = False, -1
        if not self._job.running:
            self._store()

    def _step(self, index: int, strides: int) -> None:
        if (profile := self.profile) is not None:
            trace = profile.traces[index]
            self._move(index, stepped(trace.input, self.view.position[trace.position], strides))

    def _type(self) -> None:
        if (profile := self.profile) is None:
            return
        each = profile.traces[self.view.current].input
        try:
            value = each.code(typed_setting(each, self.value.text()))
            if not each.ends[0] <= value <= each.ends[1]:
                raise SpecError(f"{each.name} goes from {each.span(*each.ends)}. Widen its bounds first.")
        except SpecError as error:
            self.shell.failed.emit(error)
            return
        self._last_moved = -1
        self._move(self.view.current, float(each.rounded(np.array([value]))[0]))

    def _move(self, index: int, value: float) -> None:
        """The line goes at once. The curves follow as fast as a worker can, skipping places on the way."""
        assert self.view.profile is not None
        position, wish = self.view.profile.traces[index].position, self._wish
        start = wish.start if wish is not None and wish.position == position else self.view.position
        self._wish, shown = _Wish(start, position, value), self.view.position.copy()
        shown[position] = value
        self.view.show_position(shown)
        self._show_value()
        if not self._job.running:
            self._pursue(self._wish)

    def _pursue(self, wish: _Wish) -> None:
        assert self._basis is not None
        profiler, earlier = self._basis.profiler, self.view.profile

        def work(ctx: Context) -> Profile:
            return profiler.profile(profiler.moved(wish.start, wish.position, wish.value, ctx), ctx, earlier)

        self._job.start(
            "Profiling",
            work,
            lambda profile: self._arrive(profile, wish),
            on_stopped=self._give_up,
            on_error=self._give_up,
        )

    def _arrive(self, profile: Profile, wish: _Wish | None = None) -> None:
        if (latest := self._wish) is not None and latest is not wish:
            ahead = profile.position.copy()
            ahead[latest.position] = latest.value
            self._show(profile, ahead)
            self._pursue(latest)
            return
        self._show(profile)
        if not self._holding:
            self._store()

    def _give_up(self, error: Exception | None = None) -> None:
        self._wish = None
        if self.view.profile is not None:
            self._show(self.view.profile)
        if error is not None:
            self.shell.failed.emit(error)

    def _store(self) -> None:
        wish, profile, project = self._wish, self.profile, self.shell.project
        if wish is None or profile is None:
            return
        self._wish, self._stored = None, tuple(profile.space.settings(profile.position).items())
        study = replace(project.study, steering=replace(project.study.steering, position=self._stored))
        # Presses of a key on one setting are one step to undo.
        continuing, self._last_moved = self._last_moved == wish.position, wish.position
        self.shell.workspace.commit(_MOVE, project.replace(study=study), continuing=continuing)

    def _show(self, profile: Profile, position: Floats | None = None) -> None:
        self.view.show_profile(profile, profile.position if position is None else position)
        assert self._basis is not None
        broken = (
            f"Broken: {'; '.join(each.rstrip('.') for each in profile.faults)}." if profile.faults else None
        )
        doubts = self._basis.profiler.doubts(profile)
        texts = "    ".join(profile.figures()), " ".join([broken, *doubts] if broken else [*doubts, _KEYS])
        for line, text in zip((self.summary, self.verdict), texts, strict=True):
            line.setText(line.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, self.width() - 20))
            line.setToolTip(tip(text))
        self.verdict.setStyleSheet(f"color: {theme.current().error if broken else theme.current().muted}")
        allow(
            self.try_button, self.subject.obstacle or broken, "Lists these settings under Trials, as pending."
        )
        self._show_value()

    def _show_value(self) -> None:
        if (profile := self.view.profile) is not None:
            trace = profile.traces[self.view.current]
            self.setting.set_value(self.view.current)
            self.value.setText(trace.input.text(self.view.position[trace.position]))

    def _add_trial(self) -> None:
        if self._basis is not None and (profile := self.profile) is not None and not self._job.running:
            outlook = self._basis.profiler.outlook
            add_trial(self, () if outlook is None else outlook.goals, profile.position, profile.here)


def _has_own_belief(subject: OptimizeSubject) -> bool:
    if len(opinions_of(subject.study, subject.space)):
        return True
    return subject.obstacle is None and subject.logbook.trials.complete().informative


def _home(subject: OptimizeSubject, profiler: Profiler, ctx: Context) -> Floats:
    """The favourite, the best trial, or else a typical row; moved to where the constraints hold."""
    space, data = subject.space, subject.project.data
    trials = None if subject.obstacle else subject.logbook.trials.complete()
    if profiler.taste is not None:
        point = profiler.taste.favourite
    elif trials is not None and trials.best is not None:
        point = trials.points[trials.best]
    else:
        columns = (data.values(name) if subject.study.of_table else np.empty(0) for name in space.names)
        point = space.point(dict(zip(space.names, map(typical_setting, space.inputs, columns), strict=True)))
    return point if space.contains(point[None])[0] else space.nearest(point[None], ctx, tidy=True)[0][0]
