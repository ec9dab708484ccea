import gc
import os
import subprocess
import sys
import textwrap
import weakref
from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication

from lionworkbench import SAMPLES, read_sample
from lionworkbench.gui.jobs.runner import Lane
from lionworkbench.gui.pages.loading import page_type
from lionworkbench.gui.shell.page_id import PageId
from lionworkbench.gui.window.page_stack import PageStack
from lionworkbench.render import theme


def python(*arguments, **environment):
    merged = {name: value for name, value in {**os.environ, **environment}.items() if value is not None}
    return subprocess.run(
        [sys.executable, *arguments], env=merged, capture_output=True, text=True, timeout=900
    )


def test_two_clicks_compare_six_models_with_roc_on_screen(app):
    app.click("Customer churn")
    tab = app.run().tab
    assert tab.main_plot.isVisible()
    names = [text.partition(" (AUC 0.")[0] for text in tab.main_plot.plot.legend.texts]
    assert names == ["logistic", "knn", "tree", "forest", "gradient_boosting", "mlp", "guessing"]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.key)
def test_each_sample_opens_from_the_start_screen(app, sample):
    app.click(sample.title)
    assert app.project.data.schema == read_sample(sample.key).schema


def test_open_and_drop_read_a_file(app):
    path = app.answer_dialogs_with(app.folder / "first.csv")
    path.write_text("x,label\n1.5,a\n2.5,b\n")
    app.click("Open a file…")
    assert "first.csv" in app.window.windowTitle()
    (app.folder / "second.csv").write_text("x,label\n1.5,a\n2.5,b\n3.5,a\n")
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(app.folder / "second.csv")])
    app.window.dropEvent(QDropEvent(QPointF(), Qt.CopyAction, dropped, Qt.LeftButton, Qt.NoModifier))
    app.settle()
    assert len(app.project.data) == 3


def test_disabled_commands_say_why(app):
    commands = app.window.commands
    for action, reason in (
        (commands.run, "Open a table"),
        (commands.stop, "Nothing is running"),
        (commands.undo, "nothing to undo"),
    ):
        assert not action.isEnabled() and reason in action.toolTip()


def test_escape_stops_a_run_and_keeps_the_finished_models(app, qtbot):
    app.open_sample("iris")
    entry = app.project.models[-1]
    endless = entry.learner.replace(epochs=1_000_000, validation=0)
    app.shell.commit("", app.project.with_model(type(entry)(entry.key, entry.name, endless)))
    qtbot.keyClick(app.window, Qt.Key_R, Qt.ControlModifier)
    app.wait_until(lambda: len(app.shell.comparison.waiting) == 1)
    qtbot.keyClick(app.window, Qt.Key_Escape)
    assert not app.shell.comparison.running
    app.settle()
    usable = [result.usable for result in app.shell.workspace.runs.results(app.project)]
    assert usable == [True, True, True, True, True, False, True]


def test_an_unexpected_error_gives_details_and_leaves_the_work(app):
    app.open_sample("iris")
    before = app.project
    app.shell.jobs.submit(Lane.FILES, "Dividing", lambda _: 1 / 0)
    app.settle()
    assert "ZeroDivisionError" in app.window.banner.texts[-1] and app.project is before
    app.click("Copy details")
    assert "Traceback" in QApplication.clipboard().text()
    app.errors.clear()


def test_every_page_fits_a_small_screen_in_both_themes(app):
    app.open_sample("churn")
    app.run()
    for name in ("dark", "light"):
        app.window.commands.themes[name].trigger()
        assert theme.current().name == name
        for page in PageId:
            app.page(page)
            assert (app.window.width(), app.window.height()) == (1280, 720), page
    assert all(result.usable for result in app.shell.workspace.runs.results(app.project))


def test_closing_during_a_run_exits_cleanly(tmp_path):
    script = """
        import sys
        from pathlib import Path
        import lionworkbench as lw
        from lionworkbench.gui.launch.runtime import application, running_window

        app = application()
        with running_window(Path(sys.argv[1])) as window:
            shell = window.shell

            def run():
                shell.commit("", shell.project.replace(models=()).with_new_model(lw.Forest(trees=5000)))
                shell.run()

            shell.opened.connect(run)
            shell.comparison.progressed.connect(lambda: len(shell.comparison.waiting) == 1 and app.exit())
            window.opener.open_sample(lw.SAMPLES[1])
            app.exec()
            print(shell.comparison.running)
    """
    result = python("-c", textwrap.dedent(script), str(tmp_path))
    assert (result.returncode, result.stdout.strip()) == (0, "True"), result.stderr
    assert "QThread" not in result.stderr and "Traceback" not in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems always have a display.")
def test_without_a_display_it_says_so():
    result = python("main.py", DISPLAY=None, WAYLAND_DISPLAY=None, QT_QPA_PLATFORM=None)
    assert result.returncode == 2 and "no display" in result.stderr and "Traceback" not in result.stderr


def test_the_first_window_waits_for_no_page():
    program = "import sys, lionworkbench.gui.launch.runtime; print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", program], cwd=Path(__file__).parents[2], text=True
    )
    assert all(page_type(page).id is page for page in PageId)
    assert not {page_type(page).__module__ for page in PageId} & set(loaded.split())


def test_a_closed_table_is_freed_without_a_search_for_garbage(app):
    app.open_sample("iris")
    app.page("explore")
    values = weakref.ref(app.project.table.reading.data.arrays[0])
    # As after an import: the pages are then out of the collector's sight.
    gc.collect(0)
    gc.freeze()
    app.window.commands.close.trigger()
    app.settle()
    gc.collect()
    assert values() is None and not app.window.findChildren(PageStack)


def test_a_page_that_cannot_be_built_leaves_the_last_one_to_show_the_error(app, monkeypatch):
    app.open_sample("iris")
    monkeypatch.setattr("lionworkbench.gui.window.page_stack.page_type", lambda _: 1 / 0)
    with app.qtbot.captureExceptions() as raised:
        app.shell.go_to(PageId.RANK)
    app.window.report(raised[0][1])
    assert app.window.page.id is PageId.DATA and app.window.banner.isVisible()
