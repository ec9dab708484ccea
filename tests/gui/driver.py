"""Works the real window as a user would."""

import threading

from PySide6.QtCore import QDeadlineTimer, QEvent, QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QAbstractButton, QApplication, QCheckBox, QMenu, QRadioButton, QTabWidget

from lionworkbench import SAMPLES, WorkbenchError
from lionworkbench.gui.files.document import Answer
from lionworkbench.gui.shell.page_id import PageId
from lionworkbench.gui.widgets.tab_paths import tab_paths
from lionworkbench.io.source import Source

PATIENCE = 180_000
_DIALOG_PATIENCE = 20_000


class Driver:
    def __init__(self, window, qtbot, folder):
        self.window, self.qtbot, self.folder = window, qtbot, folder
        self.shell = window.shell
        self.errors = []
        self.answer_losses_with(Answer.Discard)
        self.shell.failed.connect(self.errors.append)
        self.shell.jobs.crashed.connect(self.errors.append)
        self._dialog, self._watch = None, QTimer(window, interval=_DIALOG_PATIENCE)
        self._watch.timeout.connect(self._fail_on_unanswered_dialog)
        self._watch.start()

    def _fail_on_unanswered_dialog(self):
        """It would otherwise hold up the whole run, and not say why."""
        earlier, self._dialog = self._dialog, QApplication.activeModalWidget()
        if self._dialog is not None and self._dialog is earlier:
            self.errors.append(AssertionError(f"nobody answered {self._dialog.windowTitle()!r}"))
            self._dialog.close()

    @property
    def project(self):
        return self.shell.project

    def settle(self):
        """Waits until every job, and every job that it leads to, has ended."""
        QApplication.processEvents()
        self.wait_until(lambda: self.shell.jobs.idle)
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def wait_until(self, condition):
        """As `qtbot.waitUntil`, which spends a twentieth of the tests' time on making event loops."""
        loop, turn, deadline = QEventLoop(), QTimer(interval=10), QDeadlineTimer(PATIENCE)
        turn.timeout.connect(loop.quit)
        turn.start()
        try:
            while not condition():
                assert not deadline.hasExpired(), (
                    f"still waiting, beside {[j.title for j in self.shell.jobs.jobs]}"
                )
                loop.exec()
        finally:
            turn.stop()

    def open_sample(self, key):
        self.window.opener.open_sample(next(sample for sample in SAMPLES if sample.key == key))
        self.settle()

    def open_file(self, path, target=""):
        """With a `target`, as a sample is opened: with no edit to undo."""
        if target:
            self.window.opener.open_source(Source.from_path(path), target=target)
        else:
            self.window.opener.open_path(path)
        self.settle()

    def open_text(self, text, name="table.csv", target=""):
        (self.folder / name).write_text(text, encoding="utf-8")
        self.open_file(self.folder / name, target)

    def page(self, page):
        """Goes to the page with this id, such as "data"."""
        self.shell.go_to(PageId(page))
        self.settle()
        return self.window.page

    def run(self):
        self.click(self.window.commands.toolbar.widgetForAction(self.window.commands.run))
        return self.window.page

    def click(self, widget, *, settle=True):
        """A widget, or the text of a visible button."""
        widget = self.button(widget) if isinstance(widget, str) else widget
        assert widget.isVisible() and widget.isEnabled()
        place = widget.rect().center()
        # The middle of a wide one lies past its text in a narrow font, and there a click does nothing.
        if isinstance(widget, QCheckBox | QRadioButton):
            place.setX(6)
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=place)
        if settle:
            self.settle()

    def button(self, text):
        buttons = [b for b in self.window.findChildren(QAbstractButton) if b.isVisible()]
        found = [b for b in buttons if text in (b.text(), b.accessibleName())]
        if (
            not found
            and (sheet := self.window.banner.sheet)
            and sheet.more.isVisible()
            and not sheet.unfolded
        ):
            self.click(sheet.more, settle=False)
            QApplication.processEvents()
            return self.button(text)
        assert found, f"no button {text!r} among {[b.text() or b.accessibleName() for b in buttons]}"
        return found[0]

    def tab(self, text):
        """Clicks the tab with this title, after the question that it is under, and returns its content."""
        for outer in (each for each in self.window.findChildren(QTabWidget) if each.isVisible()):
            if path := dict(tab_paths(outer)).get(text):
                for tabs, index in path:
                    place = tabs.tabBar().tabRect(index).center()
                    self.qtbot.mouseClick(tabs.tabBar(), Qt.MouseButton.LeftButton, pos=place)
                self.settle()
                return tabs.currentWidget()
        raise AssertionError(f"no tab {text!r}")

    def click_row(self, view, row, column=0):
        index = view.model().index(row, column)
        view.scrollTo(index)
        self.qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=view.visualRect(index).center())
        self.settle()

    def pick(self, picker, text):
        assert picker.findText(text) >= 0, [picker.itemText(index) for index in range(picker.count())]
        picker.setCurrentIndex(picker.findText(text))
        picker.activated.emit(picker.currentIndex())
        self.settle()

    def choose(self, menu, text):
        menu.aboutToShow.emit()
        entries = [*menu.actions(), *(a for group in menu.findChildren(QMenu) for a in group.actions())]
        action = next(action for action in entries if action.text() == text)
        assert action.isEnabled()
        action.trigger()
        self.settle()

    def add_step(self, title):
        """Opens a step's editor from the Data page's menu."""
        page = self.page("data")
        self.choose(page.recipe.menu, f"{title}…")
        return page.step.editor

    def preview_step(self):
        """Waits for the preview to follow the editor, and returns its host."""
        host = self.window.page.step
        self.wait_until(lambda: not host.pausing)
        self.settle()
        return host

    def type(self, widget, text):
        """Replaces a field's text and presses Enter."""
        widget.selectAll()
        self.qtbot.keyClick(widget, Qt.Key.Key_Delete)
        self.qtbot.keyClicks(widget, text)
        self.qtbot.keyClick(widget, Qt.Key.Key_Return)
        self.settle()

    def answer_dialogs_with(self, path):
        """The file dialogs belong to the system, so they are the one thing that is stood in for."""
        self.shell.ask_open_path = self.shell.ask_save_path = lambda *_: path
        return path

    def answer_losses_with(self, answer):
        """Returns a list that gains the project's name each time that the window asks."""
        asked, document = [], self.window.document
        document.ask = lambda: asked.append(document.name) or answer
        return asked

    def crash(self):
        """Ends the jobs, and lets go of the recovery copy as the end of the process would."""
        keeper = self.window.document.autosave
        keeper.timer.stop()
        self.shell.jobs.close()
        if keeper._held is not None:
            keeper._held[1].unlock()
            keeper._held = None
        self.window.hide()

    def shut_down(self):
        self.shell.jobs.close()
        self.window.document.autosave.forget()
        self.window.hide()
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        assert not [thread for thread in threading.enumerate() if thread.name.startswith("lionworkbench")]
        for error in self.errors:
            if not isinstance(error, WorkbenchError):
                raise error
