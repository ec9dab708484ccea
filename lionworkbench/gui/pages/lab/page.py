"""The Lab: a playground and lessons. It needs no table."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QFrame, QScrollArea, QStatusBar, QTabWidget, QToolBar, QWidget

from lionworkbench.gui.pages.lab.gold import GoldField
from lionworkbench.gui.pages.lab.homework.screen import HomeworkScreen
from lionworkbench.gui.pages.lab.notes import NotesTab
from lionworkbench.gui.pages.lab.presenter import Presenter
from lionworkbench.gui.pages.lab.settings import ModelsTab, PanelsTab, PointsTab
from lionworkbench.gui.pages.lab.stage import StageArea
from lionworkbench.gui.pages.lab.working import SceneWorkingLink
from lionworkbench.gui.pages.page import Page
from lionworkbench.gui.shell.page_id import PageId
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.controls import Picker, allow, button, clear, column, label, panel, row
from lionworkbench.gui.widgets.homework_button import HomeworkButton
from lionworkbench.gui.widgets.working.cover import WorkingCover
from lionworkbench.lab.lesson_file import SUFFIX
from lionworkbench.lab.notebook import is_changed, original
from lionworkbench.render.markup import tip

_COLUMN_WIDTH = 304
_LARGER_TEXT, _LARGER_MARKS = 1.3, 1.5
_OWN = Qt.FindChildOption.FindDirectChildrenOnly


class LabPage(Page):
    id = PageId.LAB
    stage: StageArea

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._desk = shell.lab
        self._usual_font: QFont | None = None
        self._hidden_bars: list[QWidget] = []
        self._built_to_present: bool | None = None
        self._layout = column()
        self.setLayout(self._layout)
        self._own_banner = self.banner
        self.homework: HomeworkScreen | None = None
        shell.homework.leaving.connect(self._drop_homework)
        shell.lab_changed.connect(self._show_scene)

    def refresh(self) -> None:
        if self._built_to_present is not None:
            self.points_tab.show_table()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._shell_follows(True)
        self._show_scene()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if self._built_to_present is not None:
            self.stage.player.pause()
        self._desk.release()
        if not event.spontaneous():
            self._enlarge(False)
            self._shell_follows(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """While anything runs, Esc is Stop, and does not come here."""
        if event.key() != Qt.Key.Key_Escape or not self._desk.presenting:
            super().keyPressEvent(event)
        elif self.presenter is not None and self.presenter.tabs_wanted:
            self.presenter.toggle_tabs()
        else:
            self._toggle_presenting()

    def _shell_follows(self, showing: bool) -> None:
        """Undo and Redo act on the scene while it shows."""
        self.shell.lab_showing = showing
        self.shell.lab_changed.emit()

    def _show_scene(self) -> None:
        if not (self.isVisible() and self.shell.lab_showing):
            return
        if self.shell.homework.showing:
            self._show_homework()
            return
        self._enlarge(self._desk.presenting)
        if self._built_to_present != self._desk.presenting:
            first = self._built_to_present is None
            self._build()
            if first:
                self.stage.prepare(self._show_scene)
        # Until then it has empty lists and no pictures.
        self._content.setUpdatesEnabled(not self.stage.preparing)
        if self.stage.preparing:
            return
        lesson = self._desk.lesson
        parts = self._desk.notebook.contents()
        self.lessons.groups = {name: heading for heading, lines in parts.items() for _, name in lines}
        self.lessons.set_choices(line for lines in parts.values() for line in lines)
        self.lessons.set_value(lesson.name)
        self.again.setHidden(own := original(lesson.name) is None)
        self.close_lesson.setHidden(not own)
        why_not = None if is_changed(lesson) or lesson.guess is not None else "You have changed nothing here."
        allow(self.again, why_not, "Takes back your changes here. Undo returns them.")
        self.tabs.setHidden(
            lesson.dig is not None or (self.presenter is not None and not self.presenter.tabs_wanted)
        )
        self.stage.setHidden(lesson.dig is not None)
        self.working.setHidden(lesson.dig is not None)
        self.gold.show_lesson()
        self.stage.show_scene()
        self._show_tab()
        if self.presenter is not None:
            self.presenter.show_lesson()

    def _show_homework(self) -> None:
        if self.homework is not None:
            return
        if self._built_to_present is not None:
            self.stage.retire()
        self._built_to_present, self._desk.presenting = None, False
        self._enlarge(False)
        self.banner.setParent(self)
        self.banner.hide()
        clear(self._layout)
        self.homework = HomeworkScreen(self.shell)
        self.banner = self.homework.banner
        self._layout.addWidget(self.homework)
        self.homework.show()
        self.homework.setFocus()

    def _drop_homework(self) -> None:
        for cover in self.findChildren(WorkingCover):
            cover.hide()
        if self.homework is not None:
            self.homework.retire()
            self.homework, self.banner = None, self._own_banner
            clear(self._layout)

    def _show_tab(self) -> None:
        self._tabs[self.tabs.currentWidget()].show_scene()

    def _enlarge(self, larger: bool) -> None:
        """Plots take their font from the application, so that is the one that grows."""
        if larger and self._usual_font is None:
            self._usual_font, font = QApplication.font(), QApplication.font()
            font.setPointSizeF(font.pointSizeF() * _LARGER_TEXT)
            QApplication.setFont(font)
        elif not larger and self._usual_font is not None:
            QApplication.setFont(self._usual_font)
            self._usual_font = None
        self.room_wanted.emit(larger)
        window = self.window()
        if larger and not self._hidden_bars:
            bars = [*window.findChildren(QToolBar, options=_OWN), *window.findChildren(QStatusBar)]
            # One that is hidden already may be waiting to be deleted.
            self._hidden_bars = [bar for bar in bars if not bar.isHidden()]
        for bar in self._hidden_bars:
            bar.setHidden(larger)
        if self._hidden_bars and not larger:
            window = self._hidden_bars[0].window()
            window.setWindowState(window.windowState() & ~Qt.WindowState.WindowFullScreen)
            self._hidden_bars = []

    def _build(self) -> None:
        if self._built_to_present is not None:
            self.stage.retire()
        presenting = self._built_to_present = self._desk.presenting
        self.banner.setParent(self)
        clear(self._layout)
        self.stage = StageArea(self.shell, _LARGER_MARKS if presenting else 1.0)
        self.notes_tab, self.points_tab = NotesTab(self.shell), PointsTab(self.shell)
        self.models_tab, self.panels_tab = ModelsTab(self.shell), PanelsTab(self.shell)
        self.tabs = QTabWidget()
        self._tabs: dict[QWidget | None, NotesTab | PointsTab | ModelsTab | PanelsTab] = {}
        self._notes_place = self._add_tab(self.notes_tab, "Lesson")
        self._add_tab(self.points_tab, "Points")
        self._add_tab(self.models_tab, "Models")
        self._add_tab(self.panels_tab, "Panels")
        self.tabs.setFixedWidth(round(_COLUMN_WIDTH * max(1.0, self.tabs.fontMetrics().height() / 18)))
        self.tabs.currentChanged.connect(self._show_tab)
        self.stage.measured.connect(self.notes_tab.show_measures)

        self.lessons = Picker("Lesson", characters=30)
        self.lessons.setToolTip(tip(self.id.question))
        self.lessons.picked.connect(self._turn_to)
        self.again = button("Start again", self._desk.start_again)
        self.close_lesson = button("Close the lesson", self.shell.lesson_close_wanted.emit)
        self.present = button("Present", self._toggle_presenting)
        self.present.setCheckable(True)
        self.present.setChecked(presenting)
        self.present.setShortcut("F11")
        self.present.setToolTip(tip("Large text and pictures for a projector, driven by the keyboard (F11)"))
        self.lessons.setMinimumWidth(110)
        choice = row(self.lessons, self.again, self.close_lesson)
        heading = row(label(self.id.title, "title", wrap=False), choice, None, spacing=12)
        self.working = SceneWorkingLink(self.shell)
        self.homework_menu = HomeworkButton(self.shell)
        if presenting:
            self.homework_menu.hide()
        buttons = [self.working, button("Open a lesson…", self._browse), self.homework_menu, self.present]
        if not self.shell.is_open:
            buttons.insert(0, button("Start screen", self.shell.start_wanted.emit))
        heading.addLayout(row(*buttons))
        self.gold = GoldField(self.shell, self.tabs.maximumWidth())
        right = column(self.banner, self.stage, self.gold)
        right.setStretch(1, 1)
        right.setStretch(2, 1)
        layout = column(heading, row(self.tabs, right, spacing=8), spacing=6)
        layout.setContentsMargins(14, 8, 12, 8)
        for part in (self.gold.notes, self.gold.race):
            part.setHidden(presenting)
        self.presenter = Presenter(self._desk, self.stage, self.gold, self.tabs) if presenting else None
        if self.presenter is not None:
            layout.addWidget(self.presenter)
            layout.setContentsMargins(8, 2, 8, 2)
        self._layout.addWidget(content := panel(layout))
        self._content = content
        content.show()
        self.banner.show()

    def _add_tab(self, tab: NotesTab | PointsTab | ModelsTab | PanelsTab, title: str) -> QWidget:
        self._tabs[place := _scrolling(tab)] = tab
        self.tabs.addTab(place, title)
        return place

    def _turn_to(self, name: str) -> None:
        self._desk.turn_to(name)
        self.tabs.setCurrentWidget(self._notes_place)

    def _browse(self) -> None:
        if path := self.shell.ask_open_path("Open a lesson", f"Lessons (*{SUFFIX});;All files (*)"):
            self.tabs.setCurrentWidget(self._notes_place)
            self.shell.open_lesson(path)

    def _toggle_presenting(self) -> None:
        self._desk.presenting = not self._desk.presenting
        self._show_scene()
        (self.presenter or self.present).setFocus()


def _scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(content)
    content.setBackgroundRole(content.palette().ColorRole.Base)
    return area
