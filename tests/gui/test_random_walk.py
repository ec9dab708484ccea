"""For a longer hunt, set LIONWORKBENCH_WALKS to the first seed, the number of seeds and their steps."""

import os

import pytest

from tests.gui.random_walk import Walk

FIRST, SEEDS, STEPS = map(int, os.environ.get("LIONWORKBENCH_WALKS", "0 3 60").split())


@pytest.mark.parametrize("seed", range(FIRST, FIRST + SEEDS))
def test_a_random_walk_ends_with_no_unexpected_error_and_no_thread(app, seed):
    walk = Walk(app, seed)
    try:
        walk.take(STEPS)
    finally:
        print("\n".join(walk.log))
    app.shell.jobs.stop()
    app.settle()
    assert app.shell.jobs.idle
    assert app.window.isVisible()
    assert (app.window.width(), app.window.height()) == (1280, 720)
