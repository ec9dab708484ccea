"""Preferences over outcomes, the profiler and models as goodness, on the Optimize page."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

import lionworkbench as lw
from lionworkbench.export.report.compose import compose
from lionworkbench.export.report.parts import Items, Material, Sheet
from lionworkbench.optimize.goals import Goal
from lionworkbench.project.files.project_file import load_project
from lionworkbench.project.pinning import is_current
from tests.generated import table

COST = Goal("cost", "min", formula="3 * cement + 0.2 * sand")


def strength(cement, water):
    return 12 * np.sqrt(cement) - water


@pytest.fixture
def page(app):
    cement, water = np.random.default_rng(0).uniform((10, 8), (40, 20), (30, 2)).round(1).T
    rows = (f"{c},{w},{100 - c - w:.1f},{strength(c, w):.2f}" for c, w in zip(cement, water, strict=True))
    app.open_text("\n".join(["cement,water,sand,strength", *rows]), target="strength")
    study = app.project.study.with_goals(app.project.data, lambda goals: goals.with_goal(COST))
    study = study.with_constraint(None, "water / cement <= 0.7")
    app.shell.commit("Set up", app.project.replace(study=study, models=()).with_new_model(lw.LeastSquares()))
    return app.page("optimize")


def saved(app):
    path = app.answer_dialogs_with(app.folder / "mortar.lion")
    app.window.commands.save.trigger()
    app.settle()
    return path


def drag(app, view, index, *shares):
    cell, left = view.sheet.cell(index, 0), Qt.MouseButton.LeftButton
    places = [view.mapFromScene(QPointF(cell.left() + s * cell.width(), cell.center().y())) for s in shares]
    app.qtbot.mousePress(view.viewport(), left, pos=places[0])
    for place in places[1:]:
        app.qtbot.mouseMove(view.viewport(), place)
    app.qtbot.mouseRelease(view.viewport(), left, pos=places[-1])
    app.settle()


def test_choices_between_outcomes_steer_the_proposals_and_are_reported(app, page):
    app.tab("Trade-offs")
    app.click("Which do you prefer?")
    tab = page.tabs.currentWidget()
    assert [figure[2].text() for figure in tab.cards[0].figures[:2]] == ["measured", "by its formula"]
    for _ in range(5):
        costs = [float(card.figures[1][1].text().split()[0]) for card in tab.cards]
        app.click("A is better" if costs[0] < costs[1] else "B is better")
    assert app.project.study.opinions[-1].outcomes.by_name["cost"] == pytest.approx(min(costs), abs=0.05)
    assert tab.matters.view.labels[tab.matters.view.values.argmax()] == "cost"
    trials = app.tab("Trials")
    app.click("Propose")
    assert "steered by your 5 choices" in " ".join(trials.banner.texts)
    assert app.project.study.experiments[0].candidate.by_name["cement"] < 17
    app.click("Steer proposals by my 5 choices")
    app.click("Propose")
    assert "steered" not in " ".join(trials.banner.texts)

    blocks = compose(Material.of(app.shell.workspace), lw.Context()).sections[-1].blocks
    lists = {each.title: each.lines for each in blocks if isinstance(each, Items)}
    sheets = {each.table.title: each.table for each in blocks if isinstance(each, Sheet)}
    assert lists["Limits"] == ("water / cement ≤ 0.7",) and "100" in lists["Rules found in the table"][0]
    assert lists["What was learned from 5 choices"][-1] == "The answers do not steer new proposals."
    assert {"strength", "Expected strength", "cost"} < set(sheets["Trials"].header)
    assert all(float(row[4]) <= 0.7 * float(row[3]) for row in sheets["The front"].rows)


def test_the_profiler_is_dragged_typed_in_pinned_saved_and_tried(app, page):
    tab = app.tab("Profiler")
    start, before = tab.profile.position, tab.profile.traces[1].prospects.expected[0, 0]
    app.choose(tab.frame.menu, "Pin to the report…")
    app.click("Pin")
    drag(app, tab.view, 0, 0.9, 0.6, 0.0)
    cement, water, sand = tab.profile.position
    assert cement < 11 and cement + water + sand == pytest.approx(100)
    assert tab.profile.traces[1].prospects.expected[0, 0] < before - 10
    assert "water / cement" in tab.verdict.text() and not tab.try_button.isEnabled()
    app.window.commands.undo.trigger()
    app.wait_until(lambda: app.shell.jobs.busy or (tab.profile.position == start).all())
    app.shell.jobs.stop()
    app.shell.changed.emit()
    app.settle()
    assert (tab.profile.position == start).all()

    app.type(tab.value, "25")
    app.qtbot.keyClick(tab.view, Qt.Key.Key_Down)
    for _ in range(3):
        app.qtbot.keyClick(tab.view, Qt.Key.Key_Right)
    app.settle()
    position = tab.profile.position
    assert tab.setting.currentText() == "water" and position[1] > start[1] + 0.5
    assert tab.profile.here.expected[0, 0] == pytest.approx(strength(*position[:2]), abs=0.5)
    assert is_current(app.project.presentation.pins[0], app.project, app.shell.workspace.runs)
    settings = dict(zip(("cement", "water", "sand"), position, strict=True))
    assert dict(load_project(saved(app)).project.study.steering.position) == settings
    app.click("Add as a trial")
    assert app.project.study.experiments[0].candidate.by_name == settings


def test_a_saved_model_is_traded_against_cost_and_outlives_its_file(app, page):
    cement, water = np.random.default_rng(1).uniform((10, 8), (40, 20), (60, 2)).T
    rows = table("strength", cement=cement, water=water, strength=2 * cement - water)
    path = app.answer_dialogs_with(app.folder / "old.lion")
    lw.save_model(lw.LeastSquares().fit(rows), path)
    tab = app.tab("Ask a model")
    app.pick(tab.model, "Open a saved model…")
    points = np.array([each.point for each in tab.advice.recipes])
    assert tab.advice.values[:, 0] == pytest.approx(points @ [2, -1, 0]) and len(points) > 5
    assert points.sum(axis=1) == pytest.approx(100) and (points[:, 1] <= 0.7 * points[:, 0]).all()
    app.pick(tab.trade_off, tab.trade_off.itemText(0))
    app.click("Show in the profiler")
    path.unlink()
    app.open_file(saved(app))
    app.page("optimize")
    profiler = app.tab("Profiler")
    assert profiler.choice.model.currentText() == "old.lion"
    assert profiler.profile.here.expected[0, 0] == pytest.approx(points[0] @ [2, -1, 0])

    study = replace(app.project.study, of_table=False).with_input(
        "", replace(profiler.subject.space.inputs[0])
    )
    app.shell.commit("Own inputs", app.project.replace(study=study))
    assert "needs 'water'" in app.tab("Ask a model").area.message
    app.click("Use the model's inputs")
    assert app.tab("Ask a model").recipe.point[1] == pytest.approx(water.min())


def test_a_saved_model_gives_a_new_experiment_its_inputs(app):
    cement, water = np.random.default_rng(1).uniform((10, 8), (40, 20), (20, 2)).T
    rows = table("strength", cement=cement, water=water, strength=2 * cement - water)
    lw.save_model(lw.LeastSquares().fit(rows), app.answer_dialogs_with(app.folder / "old.lion"))
    app.click("Plan an experiment")
    tab = app.tab("Ask a model")
    app.click("Open a saved model…")
    app.click("Use the model's inputs")
    assert list(tab.advice.space.names) == ["cement", "water"] and "under Limits" in tab.banner.texts[0]


def test_the_map_shades_what_is_ruled_out_for_each_goal(app, page):
    tab = app.tab("Map")
    app.pick(tab.across, "cement")
    app.pick(tab.up, "water")
    app.pick(tab.layer, "cost")
    cement, water = np.meshgrid(tab.slice.across.values, tab.slice.up.values)
    allowed = ~tab.slice.broken
    assert not allowed[water > 0.7 * cement].any() and allowed.mean() > 0.5
    assert tab.slice.expected[allowed] == pytest.approx(
        (3 * cement + 0.2 * (100 - cement - water))[allowed], abs=0.05
    )
    assert {"ruled out", "front"} <= set(tab.frame.plot.legend.texts)


def test_the_class_that_is_asked_for_is_profiled_too(app):
    app.open_sample("iris")
    app.page("optimize")
    tab = app.tab("Ask a model")
    app.pick(tab.outcome, "virginica")
    assert app.project.study.steering.label == "virginica" and "'virginica'" in tab.summary.text()
    app.click("Show in the profiler")
    profile = app.tab("Profiler").profile
    assert profile.rows == ("probability of 'virginica'",) and profile.here.expected[0, 0] > 0.9
