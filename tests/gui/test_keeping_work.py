import errno
import os
import subprocess
import sys

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication, QMessageBox

import lionworkbench as lw
from lionworkbench.gui.files.document import Answer, Document
from lionworkbench.gui.shell.page_id import PageId
from lionworkbench.gui.widgets.result_area import ResultArea
from lionworkbench.project.files.project_file import load_project, save_project
from lionworkbench.project.sealed import sealed_count
from tests.project.worked import customer_lines, forged, worked, write_lines


@pytest.fixture
def saved(app):
    save_project(worked(app.folder), app.folder / "work.lion")
    return app.folder / "work.lion"


def change(app, seed=99):
    app.shell.commit("Change the seed", app.project.replace(seed=seed))


def press(app, action):
    app.click(app.window.commands.toolbar.widgetForAction(action))


def autosave(app):
    timer = app.window.document.autosave.timer
    assert timer.isActive()
    timer.start(0)
    app.wait_until(lambda: not timer.isActive())
    app.settle()


def test_a_project_opens_without_its_table_and_trains_nothing(app, saved, monkeypatch):
    (app.folder / "customers.csv").unlink()
    fits = []
    monkeypatch.setattr(lw.Learner, "fit", lambda *arguments, **_: fits.append(arguments))
    app.open_file(saved)
    for page_id in ("data", "models", "evaluate"):
        page = app.page(page_id)
        assert not [area.error for area in page.findChildren(ResultArea) if area.error]
    assert not fits and not app.errors and not app.window.isWindowModified()
    assert all(result.usable for result in app.shell.workspace.runs.results(app.project))
    assert app.window.windowTitle().startswith("work.lion")


def test_edits_and_results_are_changes_and_saving_or_undo_clears_the_mark(app):
    # Qt would put the mark in the place of "[*]". No file on Windows can have that name.
    name = "[x].csv" if sys.platform == "win32" else "[*].csv"
    app.open_file(write_lines(app.folder / name, customer_lines()))
    for page in PageId:
        app.page(page)
    assert not app.window.isWindowModified()
    app.page("data")  # In the Lab, Undo acts on the scene.
    change(app)
    assert app.window.isWindowModified() and app.window.windowHandle().title().startswith(f"{name}*")
    press(app, app.window.commands.undo)
    assert not app.window.isWindowModified()
    app.shell.commit("One model", app.project.replace(models=app.project.models[:1]))
    path = app.answer_dialogs_with(app.folder / "kept.lion")
    press(app, app.window.commands.save)
    assert not app.window.isWindowModified() and "kept.lion" in app.window.windowTitle()
    app.run()
    assert app.window.isWindowModified()
    app.answer_dialogs_with(None)
    press(app, app.window.commands.save)
    assert len(load_project(path).runs.history) == 2 and not app.window.isWindowModified()


def test_a_look_at_the_sealed_rows_is_a_change(app, saved):
    app.open_file(saved)
    app.shell.workspace.record(app.shell.workspace.final_tests[0])
    assert app.window.isWindowModified()


def test_cancel_keeps_the_work_on_open_close_and_quit(app, saved):
    app.open_file(saved)
    change(app)
    asked = app.answer_losses_with(Answer.Cancel)
    app.open_sample("iris")
    app.window.commands.close.trigger()
    app.window.close()
    app.settle()
    assert asked == ["work.lion"] * 3 and app.project.seed == 99 and app.window.isVisible()


def test_quitting_waits_for_the_save_and_stays_if_that_fails(app, saved, monkeypatch):
    app.open_file(saved)
    change(app)
    app.answer_losses_with(Answer.Save)

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        app.window.close()
        app.settle()
    assert app.window.isVisible() and app.window.isWindowModified()
    assert "Cannot write" in app.window.banner.texts[-1] and load_project(saved).project.seed == 7
    app.window.close()
    app.wait_until(lambda: not app.window.isVisible())
    assert load_project(saved).project.seed == 99


def test_the_question_is_a_real_dialog_in_plain_text(app, saved):
    app.open_file(saved)
    formats = []

    def cancel():
        box = QApplication.activeModalWidget()
        formats.append(box.textFormat())
        box.button(QMessageBox.StandardButton.Cancel).click()

    QTimer.singleShot(0, cancel)
    assert Document.ask(app.window.document) == Answer.Cancel and formats == [Qt.TextFormat.PlainText]


def test_a_model_file_or_a_cut_project_leaves_the_open_work(app, saved):
    app.open_file(saved)
    lw.save_model(lw.Baseline().fit(app.project.data), app.folder / "model.lion")
    (app.folder / "cut.lion").write_bytes(saved.read_bytes()[:900])
    for name, words in (("model.lion", "Predict page"), ("cut.lion", "cut short")):
        app.open_file(app.folder / name)
        assert words in app.window.banner.texts[-1] and app.project.seed == 7


def test_recent_files_and_the_layout_reach_the_next_window(app, saved, another):
    app.open_sample("iris")
    app.open_file(app.folder / "customers.csv")
    app.open_file(saved)
    app.window.showMaximized()
    app.window.close()
    later = another()
    assert later.window.isMaximized()
    later.click("work.lion")
    assert later.project.seed == 7
    menu = later.window.commands.recent
    later.choose(menu, f"customers.csv – {app.folder}")
    assert later.project.seed == 0 and len(menu.actions()) == 4


def test_a_crash_leaves_a_copy_that_one_window_recovers(app, saved, another):
    crash = (
        "import os, sys; from pathlib import Path; from PySide6.QtWidgets import QApplication\n"
        "from lionworkbench.gui.window.main_window import MainWindow\n"
        "from lionworkbench.project.files.project_file import load_work\n"
        "qt, folder, path = QApplication([]), *map(Path, sys.argv[1:]); window = MainWindow(folder)\n"
        "window.document.open_work(load_work(path), path)\n"
        "window.shell.commit('Seed', window.shell.project.replace(seed=99))\n"
        "window.shell.jobs.changed.connect(lambda: any(folder.glob('*/*/project.lion')) and os._exit(9))\n"
        "window.document.autosave.timer.start(0); qt.exec()"
    )
    assert subprocess.run([sys.executable, "-c", crash, app.shell.folder, saved], timeout=120).returncode == 9
    first = another()
    assert "work.lion" in first.window.banner.texts[0]
    first.click("Recover")
    assert first.project.seed == 99 and first.window.isWindowModified()
    assert not another().window.banner.texts
    press(first, first.window.commands.save)
    assert load_project(saved).project.seed == 99 and not list(app.shell.folder.glob("recovery/*"))


def test_the_copy_of_an_open_window_is_not_offered_and_goes_with_the_work(app, saved, another):
    app.open_file(saved)
    change(app)
    autosave(app)
    (copy,) = app.shell.folder.glob("recovery/*/project.lion")
    assert not another().window.banner.texts and load_project(copy).project.seed == 99
    app.open_sample("iris")
    assert not copy.parent.exists()


def test_an_unwritable_recovery_folder_is_told_once(app, saved):
    app.open_file(saved)
    app.shell.folder.mkdir(exist_ok=True)
    (app.shell.folder / "recovery").write_text("not a folder")
    for seed in (1, 2):
        change(app, seed)
        autosave(app)
    assert len(app.errors) == 1 and "save your work often" in str(app.errors[0])


def test_reload_says_what_changed_and_can_be_undone(app, saved):
    app.open_file(saved)
    rows, sealed = len(app.project.data), sealed_count(app.project.table)
    app.window.commands.reload.trigger()
    app.settle()
    assert not app.window.isWindowModified()
    (app.folder / "customers.csv").unlink()
    app.answer_dialogs_with(write_lines(app.folder / "moved.csv", customer_lines(90)))
    app.window.commands.reload.trigger()
    app.settle()
    assert any("10 new or changed" in text and "still sealed" in text for text in app.window.banner.texts)
    assert (len(app.project.data), sealed_count(app.project.table)) == (rows + 10, sealed)
    press(app, app.window.commands.undo)
    assert len(app.project.data) == rows


def test_import_options_of_a_large_file_that_is_gone_say_why_not(app, monkeypatch):
    monkeypatch.setattr("lionworkbench.io.holding.LARGEST_KEPT_SOURCE", 10)
    app.open_file(path := write_lines(app.folder / "large.csv", customer_lines()))
    path.unlink()
    app.window.opener.review()
    app.settle()
    assert app.window.opener.request is None and "Reload data" in app.window.banner.texts[-1]


def test_the_file_menu_exports_a_script(app, saved):
    app.open_file(saved)
    path = app.answer_dialogs_with(app.folder / "study.py")
    app.window.commands.script.trigger()
    app.settle()
    assert "lw.compare" in path.read_text() and (app.folder / "study-data.csv").exists()


def test_a_dropped_project_opens(app, saved):
    held = QMimeData()
    held.setUrls([QUrl.fromLocalFile(str(saved))])
    keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    app.window.dropEvent(QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, held, *keys))
    app.settle()
    assert app.window.document.path == saved


def test_forged_projects_are_refused_or_drawn(app, saved):
    drawn = 0
    for seed in range(int(os.environ.get("LIONWORKBENCH_FORGERIES", "20"))):
        app.open_file(path := forged(saved, app.folder / f"{seed}.lion", seed))
        if app.window.document.path == path:
            drawn += all(not app.page(page_id).grab().isNull() for page_id in ("data", "models", "evaluate"))
    assert drawn and app.errors and all(isinstance(error, lw.WorkbenchError) for error in app.errors)
