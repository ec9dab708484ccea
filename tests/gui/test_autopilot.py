"""One button: a live leaderboard, a plain account, an honest score, and Stop that keeps the best so far."""

import threading

import numpy as np
import pytest

import lionworkbench as lw
from lionworkbench.autopilot import search
from lionworkbench.export.report.compose import compose
from lionworkbench.export.report.parts import Material


@pytest.fixture
def held_at_the_fourth(monkeypatch):
    """The search waits for Stop before its fourth candidate. The list gains each candidate that is begun."""
    begun, attempt = [], search._attempt

    def waiting(candidate, found, folds, ctx):
        if not ctx.only_predicts:
            begun.append(candidate.name)
            while len(found.attempts) == 3:
                threading.Event().wait(0.01)
                ctx.check()
        return attempt(candidate, found, folds, ctx)

    monkeypatch.setattr(search, "_attempt", waiting)
    return begun


def press_autopilot(app, settle=True):
    commands = app.window.commands
    app.click(commands.toolbar.widgetForAction(commands.autopilot), settle=settle)
    return app.window.page


def test_one_press_gives_a_model_its_account_and_its_nested_score(app):
    app.open_sample("iris")
    app.shell.commit("Fewer", app.project.replace(models=(), plan=lw.KFold(folds=2)))
    assert "seconds" in app.window.commands.autopilot.toolTip()
    page = press_autopilot(app)
    entry, data = app.project.chosen_model, app.project.data
    assert page.selected == entry and entry.learner == lw.Autopilot()
    assert "Autopilot tried" in page.learned.summary.text() and "simplest" in page.learned.summary.text()
    expected = lw.evaluate(lw.Pipeline(learner=lw.Autopilot()), data, lw.KFold(folds=2))
    assert app.shell.workspace.runs.result(app.project, entry).evaluation.metrics == expected.metrics
    assert any(text.startswith("On rows that it never saw, its AUC is 0.9") for text in page.banner.texts)
    assert any(
        name == "autopilot" and "tried" in text for name, text in Material.of(app.shell.workspace).accounts
    )
    sections = compose(Material.of(app.shell.workspace), lw.Context()).sections
    assert "What autopilot found" in [section.title for section in sections]
    press_autopilot(app)
    assert not page.learned.message and page.learned.save_button.isEnabled()
    app.shell.commit("Seed", app.project.replace(seed=1))
    app.settle()
    app.click("Start")
    app.shell.workspace.undo()
    app.settle()
    assert not page.learned.message and "Autopilot tried" in page.learned.summary.text()


def test_stop_keeps_the_best_so_far_as_a_model_that_its_settings_give_again(app, held_at_the_fourth):
    app.open_sample("diabetes")
    page = press_autopilot(app, settle=False)
    app.wait_until(lambda: "4 of" in page.learned.summary.text())
    chart, board = page.learned.tabs.views
    assert chart.x_label == "seconds" and len(board.rows) == 3 and not app.window.commands.run.isEnabled()
    app.click(app.window.commands.toolbar.widgetForAction(app.window.commands.stop))
    entry, data = app.project.chosen_model, app.project.data
    assert entry.learner == lw.Autopilot(candidates=3) and len(held_at_the_fourth) == 4
    assert page.learned.save_button.isEnabled() and "This model has no honest score yet." in page.banner.texts
    kept, again = app.shell.workspace.fitted.find(app.project, entry), app.project.recipe(entry).fit(data)
    np.testing.assert_array_equal(kept.predict(data).estimates, again.predict(data).estimates)


def test_scoring_that_was_stopped_says_so_and_can_start_again(app, monkeypatch):
    def wait_for_stop(*_, ctx):
        while True:
            threading.Event().wait(0.01)
            ctx.check()

    app.open_sample("iris")
    project = app.project.replace(models=(), plan=lw.KFold(folds=2))
    app.shell.commit("Fewer", project.with_new_model(lw.Autopilot("quick", candidates=1)))
    with monkeypatch.context() as patch:
        patch.setattr("lionworkbench.gui.pages.models.autopilot.interval", wait_for_stop)
        page = press_autopilot(app, settle=False)
        app.wait_until(lambda: "Scoring" in [job.title for job in app.shell.jobs.jobs])
        app.window.commands.stop.trigger()
        app.settle()
    assert "Scoring was stopped." in page.banner.texts
    app.click("Score it")
    assert any(text.startswith("On rows that it never saw") for text in page.banner.texts)


def test_a_change_to_the_table_ends_the_search_and_keeps_nothing(app, held_at_the_fourth):
    app.open_sample("diabetes")
    page = press_autopilot(app, settle=False)
    app.wait_until(lambda: len(held_at_the_fourth) == 4)
    app.shell.edit_table(lw.ExcludeRows([0]))
    app.settle()
    assert app.project.chosen_model.learner == lw.Autopilot()
    assert page.learned.message.startswith("Autopilot tries") and app.window.commands.run.isEnabled()
