"""What Windows and macOS ask of the window."""

from unittest.mock import Mock

from PySide6.QtCore import QStandardPaths, QUrl
from PySide6.QtGui import QAction, QFileOpenEvent

from lionworkbench.core.resources import resource_path
from lionworkbench.gui.launch.finder import FinderRequests
from lionworkbench.gui.shell.page_id import PageId


def test_a_file_from_the_finder_is_opened(app, qapp):
    requests = FinderRequests(qapp, app.window)
    try:
        qapp.sendEvent(qapp, QFileOpenEvent(QUrl("lion:no-file")))
        qapp.sendEvent(qapp, QFileOpenEvent(str(resource_path("samples", "iris.csv"))))
    finally:
        qapp.removeEventFilter(requests)
    app.settle()
    assert len(app.project.data) == 150 and not app.errors


def test_only_about_and_quit_move_to_the_application_menu_of_macos(app):
    menus = [entry.menu() for entry in app.window.menuBar().actions()]
    items = [item for menu in menus for item in menu.actions() if item.text() and not item.menu()]
    moved = {item.text(): item.menuRole() for item in items if item.menuRole() != QAction.MenuRole.NoRole}
    assert moved == {"About LION Workbench": QAction.MenuRole.AboutRole, "Quit": QAction.MenuRole.QuitRole}


def test_on_windows_a_file_dialog_starts_in_documents_and_then_where_it_was(app, monkeypatch):
    browse = Mock(return_value=(str(app.folder / "table.csv"), ""))
    monkeypatch.setattr("lionworkbench.gui.shell.shell.QFileDialog", Mock(getOpenFileName=browse))
    monkeypatch.setattr("lionworkbench.gui.shell.shell.sys", Mock(platform="win32"))
    for _ in range(2):
        app.shell.ask_open_path("Open", "")
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    assert [call.args[2] for call in browse.call_args_list] == [documents, str(app.folder)]


def test_the_first_window_leaves_room_for_its_title_bar(another):
    window = another().window
    assert window.height() + 31 <= window.screen().availableSize().height()
    assert window.wants_whole_screen == (window.width() < 1400 or window.height() < 860)


def test_every_page_fits_full_hd_at_150_percent(app):
    """That is 1280x720, less the taskbar and the title bar."""
    app.open_sample("iris")
    for page in PageId:
        app.page(page.value)
        least = app.window.minimumSizeHint()
        assert least.width() <= 1280 and least.height() <= 720 - 48 - 31, page
