"""The one window."""

from pathlib import Path
from typing import cast

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QSessionManager
from PySide6.QtWidgets import QApplication, QLayout, QMainWindow, QWidget

from lionworkbench.core.resources import resource_path
from lionworkbench.gui.files.document import Document
from lionworkbench.gui.files.dropping import take_files
from lionworkbench.gui.files.import_view import ImportView
from lionworkbench.gui.files.opening import Opener
from lionworkbench.gui.files.reload_view import ReloadView
from lionworkbench.gui.files.requests import ReloadRequest
from lionworkbench.gui.pages.page import Page
from lionworkbench.gui.shell.page_id import PageId
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.banner import Banner
from lionworkbench.gui.widgets.style import apply_theme
from lionworkbench.gui.window.actions import Actions
from lionworkbench.gui.window.dismantling import dismantle
from lionworkbench.gui.window.help_panel import HelpPanel
from lionworkbench.gui.window.manual import TUTORIAL, topic_of
from lionworkbench.gui.window.page_stack import PageStack
from lionworkbench.gui.window.start_screen import StartScreen
from lionworkbench.gui.window.status import StatusBar
from lionworkbench.render import theme
from lionworkbench.render.markup import one_line

NAME = "LION Workbench"
_USUAL_SIZE = QSize(1400, 860)
# The title bar and borders, whose size is unknown until the window shows.
_FRAME = QSize(16, 48)
_CLOSING = "The window closes as soon as the file is saved."


class MainWindow(QMainWindow):
    def __init__(self, folder: Path) -> None:
        """`folder` is where this user's settings are kept."""
        super().__init__()
        self.shell = Shell(folder, self)
        self._apply_theme()
        self._may_close = self._closes_after_writing = False
        self.help: HelpPanel | None = None
        self.document = Document(self.shell)
        self.opener = Opener(self.shell, self.document)
        self.commands = Actions(self, self.shell, self.opener, self.use_theme, self.show_help)
        self.status = StatusBar(self.shell.jobs)
        self.setStatusBar(self.status)
        self.setWindowIcon(QIcon(str(resource_path("icons", "app.svg"))))
        self.setAcceptDrops(True)
        self.resize((self.screen().availableSize() - _FRAME).boundedTo(_USUAL_SIZE))
        geometry = self.shell.settings.value("geometry")
        restored = isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)
        self.wants_whole_screen = not restored and self.size() != _USUAL_SIZE
        """At first, on a small screen. Full HD at 150% is one, with 1280x672 above the taskbar."""
        self.document.changed.connect(self._retitle)
        self.shell.opened.connect(self._rebuild)
        self.opener.request_changed.connect(self._rebuild)
        self.shell.page_wanted.connect(self.go_to)
        self.shell.start_wanted.connect(self._rebuild)
        self.shell.failed.connect(self.report)
        self.shell.told.connect(self.status.say)
        self.shell.changed.connect(self._clear_error)
        self.shell.jobs.changed.connect(self._close_if_written)
        self.shell.write_failed.connect(self._stay)
        self._rebuild()

    @property
    def page(self) -> Page:
        """The page that shows, while a table is open."""
        return cast(PageStack, self.centralWidget()).current

    @property
    def banner(self) -> Banner:
        centre = self.centralWidget()
        return (
            centre.banner if isinstance(centre, StartScreen | ImportView | ReloadView) else self.page.banner
        )

    def go_to(self, page: PageId) -> None:
        if self.opener.request is not None:
            self.opener.dismiss()
        if isinstance(centre := self.centralWidget(), PageStack):
            centre.go_to(page)
        elif not page.needs_table:
            self._rebuild(page)

    def report(self, error: BaseException) -> None:
        self.banner.report(error)

    def show_help(self, topic: str = "") -> None:
        """Without a topic, the one for what the window shows."""
        if not topic and isinstance(self.centralWidget(), PageStack):
            topic = "homework.md" if self.shell.homework_showing else topic_of(self.page.id)
        if self.help is None:
            self.help = HelpPanel(self)
            self.help.told.connect(self.status.say)
        if not topic and (request := self.opener.request) is not None:
            topic = (
                "sources.md" if request.source.server or isinstance(request, ReloadRequest) else "reading.md"
            )
        self.help.open(topic or TUTORIAL)

    def use_theme(self, name: str) -> None:
        self.shell.settings.setValue("theme", name)
        self._apply_theme()
        self.commands.restyle()
        if self.help is not None:
            self.help.browser.redraw()
        if isinstance(former := self.centralWidget(), PageStack):
            self._rebuild(former.current.id)
            cast(PageStack, self.centralWidget()).take_over(former)
        else:
            self._rebuild()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        take_files(event)

    def dropEvent(self, event: QDropEvent) -> None:
        if paths := take_files(event):
            self.opener.open_path(paths[0])

    def end_session(self, manager: QSessionManager) -> None:
        """The user is logging out. Qt closes no window for that, so nothing else would ask."""
        self.shell.homework.keep_now()
        self.document.autosave.keep_now()
        if (self.document.modified or self.shell.jobs.writing) and manager.allowsInteraction():
            manager.cancel()
            QTimer.singleShot(0, self, self.close)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.shell.finish_typing()
        if not self.shell.homework.keep_now():
            event.ignore()
            return
        may_close, self._may_close = self._may_close, False
        if self.shell.jobs.writing:
            event.ignore()
            self._closes_after_writing = True
            self.banner.say("closing", _CLOSING, "info", (("Keep it open", self._stay),))
            return
        if self.document.modified and not may_close:
            event.ignore()
            self.document.leave(self._close_soon)
            return
        self.shell.settings.setValue("geometry", self.saveGeometry())
        # Hidden first: a worker that is compiling cannot be interrupted, and may take a moment.
        self.hide()
        self.shell.jobs.close()
        self.document.autosave.forget()
        event.accept()

    def _close_soon(self) -> None:
        self._may_close = True
        # Qt ignores a second close while it is still asking about the first.
        QTimer.singleShot(0, self, self.close)

    def _close_if_written(self) -> None:
        if self._closes_after_writing and not self.shell.jobs.writing:
            self._stay()
            QTimer.singleShot(0, self, self.close)

    def _stay(self) -> None:
        self._closes_after_writing = False
        for banner in self.findChildren(Banner):
            banner.say("closing", "")

    def _retitle(self) -> None:
        modified, title = self.document.modified, NAME
        if self.document.exists:
            # Qt shows [*] as the system's own modified mark, and takes a doubled one as text.
            name = one_line(self.document.name).replace("[*]", "[*][*]")
            title = f"{name}{'[*]' if modified else ''} – {NAME}"
        self.setWindowTitle(title)
        self.setWindowModified(modified)

    def _apply_theme(self) -> None:
        app = cast(QApplication, QApplication.instance())
        system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
        name = self.shell.settings.value("theme", theme.DARK.name if system_is_dark else theme.LIGHT.name)
        apply_theme(app, self, theme.DARK if name == theme.DARK.name else theme.LIGHT)

    def _rebuild(self, page: PageId | None = None) -> None:
        if (old := self.centralWidget()) is not None:
            old.hide()
            # It keeps its parent, or else all its widgets would be styled anew.
            cast(QLayout, self.layout()).removeWidget(old)
        if isinstance(self.opener.request, ReloadRequest):
            self.setCentralWidget(ReloadView(self.opener, self.opener.request))
        elif self.opener.request is not None:
            self.setCentralWidget(ImportView(self.shell, self.opener, self.opener.request))
        elif self.shell.is_open or page:
            self.setCentralWidget(PageStack(self.shell, page or PageId.DATA, self))
        else:
            self.setCentralWidget(StartScreen(self.shell, self.opener))
        self._retitle()
        cast(QWidget, self.centralWidget()).show()
        if old is not None:
            dismantle(old, old.pages if isinstance(old, PageStack) else [], self.shell.jobs)

    def _clear_error(self) -> None:
        if not self.shell.comparison.running:
            self.banner.say("error", "")
