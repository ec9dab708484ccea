import gc
from contextlib import contextmanager
from unittest import mock

import pytest

from lionworkbench.gui.jobs.runner import JobRunner
from lionworkbench.gui.launch.runtime import sharing_the_interpreter
from lionworkbench.gui.window.main_window import MainWindow
from tests.gui.driver import Driver


@pytest.fixture
def jobs(qapp):
    runner = JobRunner()
    yield runner
    runner.close()


@contextmanager
def _collecting_only_new_garbage():
    """The window's last collection would look through all that pytest holds, which takes half a second."""
    gc.collect()
    gc.freeze()
    with mock.patch.multiple(gc, freeze=lambda: None, unfreeze=lambda: None):
        yield


@pytest.fixture
def app(qtbot, tmp_path):
    """The real window at 1280x720. A test fails if it leaves a thread or an unexpected error behind."""
    with _collecting_only_new_garbage(), sharing_the_interpreter():
        window = MainWindow(tmp_path / "settings")
        driver = Driver(window, qtbot, tmp_path)
        window.resize(1280, 720)
        window.show()
        qtbot.waitExposed(window)
        window.activateWindow()
        yield driver
        driver.shut_down()


@pytest.fixture
def another(app, qtbot):
    """Starts a further window with the same settings, as the next launch would."""
    drivers = []

    def start():
        drivers.append(Driver(MainWindow(app.shell.folder), qtbot, app.folder))
        drivers[-1].window.show()
        return drivers[-1]

    yield start
    for driver in drivers:
        driver.shut_down()
