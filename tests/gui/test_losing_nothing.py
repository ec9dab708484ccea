"""The ways in which a hurried person could replace a file or lose work."""

import os
import signal
import subprocess
import sys
import threading
from unittest.mock import Mock

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

import lionworkbench as lw
from lionworkbench.gui.files.document import Answer
from lionworkbench.gui.files.opening import save_table
from lionworkbench.gui.files.reporting import export_report
from lionworkbench.gui.forms.editors import NumberField
from lionworkbench.gui.jobs.runner import Lane
from lionworkbench.gui.shell.save_dialog import MODEL_TYPE, PROJECT_TYPE
from lionworkbench.gui.widgets.table_view import TABLE_TYPES
from lionworkbench.lab.lesson_file import read_lesson
from lionworkbench.project.files.project_file import load_project, save_project
from lionworkbench.project.separate_test import with_test_file
from tests.gui.test_keeping_work import autosave, change
from tests.gui.test_student_journey import paint
from tests.project.worked import customer_lines, worked, write_lines


@pytest.fixture
def saved(app):
    save_project(worked(app.folder), path := app.folder / "work.lion")
    app.open_file(path)
    return path


@pytest.fixture
def dialogs(app):
    """Works the real dialogs: a path is typed, and a text names a button. Returns what the boxes said."""
    said, script, timer = [], [], QTimer(interval=5)

    def act():
        dialog = QApplication.activeModalWidget()
        if dialog is not None and not script:
            said.append("an unexpected dialog")
            dialog.reject()
        elif isinstance(dialog, QFileDialog):
            if (step := script.pop(0)) == "Cancel":
                return dialog.reject()
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(step))
            dialog.accept()
        elif isinstance(dialog, QMessageBox):
            said.append(dialog.text())
            {each.text().replace("&", ""): each for each in dialog.buttons()}[script.pop(0)].click()
        return None

    def expect(*steps):
        said.clear()
        script[:] = steps
        return said

    timer.timeout.connect(act)
    timer.start()
    # The system's own file dialog has no widgets to type in.
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    yield expect
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs, False)
    timer.stop()
    assert not script and "an unexpected dialog" not in said


def save(app):
    app.window.commands.save.trigger()
    app.settle()


def seed_in(path):
    return load_project(path).project.seed


@pytest.mark.parametrize("typed", ["study.v2", "study"])
@pytest.mark.parametrize("types", [(PROJECT_TYPE,), TABLE_TYPES, (("Python script", ".py"),)])
def test_the_question_is_about_the_name_with_its_ending(app, dialogs, types, typed):
    (whole := app.folder / f"{typed}{types[0][1]}").touch()
    said = dialogs(app.folder / typed, "No", "Cancel")
    assert app.shell.ask_save_path("Save", "x", types) is None and whole.name in said[0]
    dialogs(app.folder / typed, "Yes")
    assert app.shell.ask_save_path("Save", "x", types) == whole
    whole.unlink()
    dialogs(app.folder / typed)
    assert app.shell.ask_save_path("Save", "x", types) == whole


def test_the_dialog_refuses_another_kind_and_an_input_and_asks_again(app, saved, dialogs):
    said = dialogs(app.folder / "work", "OK", app.folder / "model")
    assert app.shell.ask_save_path("Save", "x", (MODEL_TYPE,)) == app.folder / "model.lion"
    assert "is a project, and a model may not replace it" in said[0]
    said = dialogs(app.folder / "customers", "OK", "Cancel")
    assert app.shell.ask_save_path("Save", "x", TABLE_TYPES) is None and "made from" in said[0]


def test_no_table_replaces_one_that_the_project_has_read(app):
    paths = [write_lines(app.folder / f"{seed}.csv", customer_lines(40, seed)) for seed in range(3)]
    contents = [path.read_bytes() for path in paths]
    app.open_file(paths[0])
    app.shell.commit("Test", with_test_file(app.project, lw.Source.from_path(paths[1]), lw.Context()))
    app.page("predict").open_path(paths[2])
    app.settle()
    app.answer_dialogs_with(app.folder / "work.lion")
    save(app)
    app.open_file(app.folder / "work.lion")
    for path in paths:
        app.answer_dialogs_with(path)
        save_table(app.shell)
        app.settle()
        assert "made from" in str(app.errors.pop())
    assert [path.read_bytes() for path in paths] == contents


def test_the_second_of_two_windows_is_offered_a_copy(app, saved, another, dialogs):
    other = another()
    other.open_file(saved)
    change(other, 1)
    save(other)
    change(app, 2)
    said = dialogs("Cancel")
    save(app)
    assert "has changed" in said[0] and seed_in(saved) == 1 and app.window.isWindowModified()
    dialogs("Save a copy…", copy := app.folder / "copy.lion")
    save(app)
    assert (seed_in(saved), seed_in(copy), app.window.document.path) == (1, 2, copy)
    dialogs(saved, "Yes")
    app.window.commands.save_as.trigger()
    app.settle()
    dialogs("Replace it")
    save(other)
    assert seed_in(saved) == 1 and not other.window.isWindowModified()


def test_a_change_to_the_file_during_the_save_is_noticed(app, saved, dialogs, monkeypatch):
    workspace = load_project(saved)
    workspace.commit("Seed", workspace.project.replace(seed=1))
    save_project(workspace, newer := app.folder / "newer.lion")
    monkeypatch.setattr(os, "fsync", lambda _: newer.replace(saved))
    change(app, 2)
    dialogs("Cancel")
    save(app)
    assert seed_in(saved) == 1


def test_a_windows_own_saves_and_a_touched_or_missing_file_raise_no_question(app, saved, dialogs):
    os.utime(saved, (1, 1))
    for seed in (1, 2, 3):
        change(app, seed)
        app.window.commands.save.trigger()
    app.settle()
    assert seed_in(saved) == 3
    saved.unlink()
    save(app)
    assert seed_in(saved) == 3 and not app.window.isWindowModified()


@pytest.mark.parametrize("leaving", ["close", "open", "quit"])
def test_a_value_that_is_still_being_typed_is_saved_with_its_own_project(app, saved, leaving):
    seed = next(f for f in app.page("evaluate").findChildren(NumberField) if f.accessibleName() == "Seed")
    seed.setFocus()
    seed.selectAll()
    app.qtbot.keyClicks(seed, "42")
    app.answer_losses_with(Answer.Save)
    ways = {"close": app.window.commands.close.trigger, "quit": app.window.close}
    ways.get(leaving, lambda: app.open_sample("iris"))()
    app.settle()
    assert seed_in(saved) == 42 and (leaving != "open" or app.project.seed == 0)


def test_opening_the_open_project_and_saving_first_shows_what_was_saved(app, saved):
    change(app, 5)
    app.answer_losses_with(Answer.Save)
    app.open_file(saved)
    assert app.project.seed == seed_in(saved) == 5


@pytest.mark.parametrize("about", ["whole", "without a stamp"])
def test_an_old_copy_does_not_replace_the_newer_file(app, saved, another, dialogs, about):
    change(app, 1)
    autosave(app)
    app.crash()
    if about != "whole":
        (file,) = app.shell.folder.glob("recovery/*/about.json")
        file.write_text(file.read_text().replace('"stamp"', '"other"'))
    newer = another()
    newer.open_file(saved)
    change(newer, 2)
    save(newer)
    late = another()
    late.click("Recover")
    dialogs("Save a copy…", copy := app.folder / "copy.lion")
    save(late)
    assert (seed_in(saved), seed_in(copy)) == (2, 1)


def test_a_copy_is_offered_although_its_description_is_cut_short(app, saved, another):
    change(app, 1)
    autosave(app)
    app.crash()
    next(app.shell.folder.glob("recovery/*/about.json")).write_text("")
    late = another()
    late.click("Recover")
    assert late.project.seed == 1


@pytest.mark.parametrize("lock", ["", "4242\npython\nanother-machine\n0123\n4567\n"])
def test_a_copy_is_offered_whose_lock_is_empty_or_from_another_machine(app, saved, another, lock):
    change(app, 1)
    autosave(app)
    app.crash()
    (next(app.shell.folder.glob("recovery/*")) / "lock").write_text(lock)
    late = another()
    late.click("Recover")
    assert late.project.seed == 1


@pytest.mark.parametrize("may_ask", [True, False])
def test_logging_out_keeps_a_copy_at_once_and_asks_if_it_may(app, saved, may_ask):
    manager, asked = Mock(allowsInteraction=lambda: may_ask), app.answer_losses_with(Answer.Cancel)
    app.window.end_session(manager)
    assert not manager.cancel.called and not list(app.shell.folder.glob("recovery/*"))
    change(app, 1)
    app.window.end_session(manager)
    assert seed_in(next(app.shell.folder.glob("recovery/*/project.lion"))) == 1
    app.settle()
    assert manager.cancel.called == bool(asked) == may_ask


TERMINATED = """
import os, signal, sys
from pathlib import Path
from PySide6.QtCore import QTimer
from lionworkbench.gui.launch import runtime
from lionworkbench.project.files.project_file import load_work
runtime.warm_up = lambda *_: None
qt, folder, path = runtime.application(), *map(Path, sys.argv[1:])
with runtime.running_window(folder) as window:
    window.shell.write(path.with_name("never.csv"), lambda path, ctx: None)
    window.document.open_work(load_work(path), path)
    window.shell.commit("Seed", window.shell.project.replace(seed=99))
    tidied = lambda: not list(path.parent.glob(".*partial*")) and os.kill(os.getpid(), signal.SIGTERM)
    watch = QTimer(interval=500, timeout=tidied)
    watch.start()
    qt.exec()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal.")
def test_a_launch_removes_partial_files_and_a_terminated_window_keeps_a_copy(app, saved):
    (partial := app.folder / ".a.lion-partial-00000000-1-0123abcd.csv").touch()
    os.utime(partial, (1, 1))
    ended = subprocess.run([sys.executable, "-c", TERMINATED, app.shell.folder, saved], timeout=120)
    assert ended.returncode == -signal.SIGTERM and not partial.exists()
    assert seed_in(next(app.shell.folder.glob("recovery/*/project.lion"))) == 99


def test_a_dragged_file_is_never_taken_as_moved(app, saved):
    held, action = QMimeData(), Qt.DropAction
    held.setUrls([QUrl.fromLocalFile(str(saved))])
    keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier
    event = QDropEvent(QPointF(9, 9), action.CopyAction | action.MoveAction, held, *keys)
    assert event.proposedAction() == action.MoveAction
    app.window.dropEvent(event)
    app.settle()
    assert event.isAccepted() and event.dropAction() == action.CopyAction


@pytest.fixture
def held_up(app):
    """Files wait their turn until this is called."""
    gate = threading.Event()
    app.shell.jobs.submit(Lane.FILES, "Waiting", lambda _: gate.wait(60))
    yield gate.set
    gate.set()


@pytest.mark.parametrize("name", ["report.html", "table.xlsx", "script.py", "copy.lion"])
def test_quitting_waits_for_a_file_that_is_being_written(app, saved, held_up, name):
    path, document = app.answer_dialogs_with(app.folder / name), app.window.document
    {
        ".html": lambda: export_report(app.shell),
        ".xlsx": lambda: save_table(app.shell),
        ".py": document.export_script,
        ".lion": document.save_as,
    }[path.suffix]()
    app.window.close()
    assert app.window.isVisible() and "as soon as" in app.window.banner.texts[-1]
    held_up()
    app.wait_until(lambda: not app.window.isVisible())
    assert path.stat().st_size > 500


@pytest.mark.parametrize("event", ["failure", "stop", "second thoughts", "new work"])
def test_a_window_that_waits_to_quit_stays_when_there_is_reason(app, saved, held_up, event):
    app.answer_dialogs_with(app.folder / ("absent/t.csv" if event == "failure" else "t.csv"))
    asked = app.answer_losses_with(Answer.Cancel)
    save_table(app.shell)
    app.window.close()
    if event == "stop":
        app.window.commands.stop.trigger()
    elif event == "second thoughts":
        app.click("Keep it open", settle=False)
    elif event == "new work":
        change(app)
    held_up()
    app.settle()
    app.settle()
    assert app.window.isVisible() and bool(asked) == (event == "new work")
    assert not any("as soon as" in text for text in app.window.banner.texts)


@pytest.fixture
def lesson(app):
    """A lesson from a file, with new points."""
    app.click("Playground")
    app.click("Write your own text…")
    path = app.answer_dialogs_with(app.folder / "mine.lesson")
    app.click("Save the lesson…")
    app.window.commands.close.trigger()
    app.open_file(path)
    paint(app)
    return app.shell.lab.lesson


def test_closing_a_changed_lesson_asks_and_can_save_it(app, lesson):
    asked = app.answer_losses_with(Answer.Cancel)
    app.click("Close the lesson")
    assert asked and app.shell.lab.lesson.work == lesson.work
    app.answer_losses_with(Answer.Save)
    app.answer_dialogs_with(None)
    app.click("Close the lesson")
    assert app.shell.lab.lesson.work == lesson.work
    path = app.answer_dialogs_with(app.folder / "later.lesson")
    app.click("Close the lesson")
    assert not app.shell.lab.notebook.own_lessons and read_lesson(path).work == lesson.work


def test_a_lesson_that_only_the_project_holds_is_asked_about_and_missed(app, lesson):
    app.answer_dialogs_with(app.folder / "work.lion")
    save(app)
    asked = app.answer_losses_with(Answer.Discard)
    app.click("Close the lesson")
    save(app)
    app.window.commands.undo.trigger()
    assert asked and app.shell.lab.lesson.work == lesson.work and app.window.isWindowModified()
