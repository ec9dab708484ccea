import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication, QLineEdit

from lionworkbench.gui.pages.lab import card
from lionworkbench.gui.shell.page_id import PageId
from lionworkbench.gui.window.start_screen import StartScreen
from lionworkbench.lab.frames import FINE
from lionworkbench.lab.homework.assignment import Assignment
from lionworkbench.lab.lesson_file import bundled_lessons
from lionworkbench.project.sealed import choose_seal
from tests.lab.scenes import LINES

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def lab(app):
    app.click("Playground")
    return app.window.page


def pixel(plot, x, y):
    return plot.mapFromScene(plot.box.mapViewToScene(QPointF(x, y)))


def stroke(app, plot, *places, release=True):
    app.qtbot.mousePress(plot.viewport(), LEFT, pos=pixel(plot, *places[0]))
    for place in places[1:]:
        app.qtbot.mouseMove(plot.viewport(), pixel(plot, *place))
    if release:
        app.qtbot.mouseRelease(plot.viewport(), LEFT, pos=pixel(plot, *places[-1]))
        app.settle()


@pytest.mark.parametrize("interruption", ["stop", "homework", "present", "theme"])
def test_a_first_visit_that_is_interrupted_still_ends_with_pictures(app, interruption):
    app.shell.go_to(PageId.LAB)
    first = app.window.page.stage
    assert first.preparing
    {
        "stop": app.window.commands.stop.trigger,
        "homework": lambda: app.shell.homework.open(Assignment()),
        "present": app.window.page.present.click,
        "theme": lambda: app.window.use_theme("dark"),
    }[interruption]()
    assert interruption in ("stop", "theme") or not first.preparing
    app.shell.homework.show(False)
    app.settle()
    stage = app.window.page.stage
    assert stage.isVisible() and stage.updatesEnabled() and stage.cards and all(c.frame for c in stage.cards)


def test_the_lab_opens_without_a_table_and_the_other_pages_say_why_not(app, lab):
    data = app.window.centralWidget().items[PageId.DATA]
    assert not data.flags() & Qt.ItemFlag.ItemIsEnabled and "Open a table" in data.toolTip()
    assert all(
        each.frame.answers.cells == FINE and "validation" in each.errors.text() for each in lab.stage.cards
    )
    app.click("Start screen")
    start = app.window.centralWidget()
    assert isinstance(start, StartScreen)
    app.choose(start.lessons_button.menu(), LINES["adaboost"])
    assert "Round 1: weighted error e = 0.312" in app.window.page.notes_tab.reader.formulas.text()


def test_pictures_follow_a_drag_which_is_one_undo_step(app, lab):
    desk, first = app.shell.lab, lab.stage.cards[0]
    before = desk.scene.points
    index = int(before.y.argmin())
    stroke(app, first.picture, (before.x[index], before.y[index]), (0.2, 0.2), (-0.9, 0.9), release=False)
    app.settle()
    assert all(each.frame.stage.points.x[index] == pytest.approx(-0.9, abs=0.03) for each in lab.stage.cards)
    app.qtbot.mouseRelease(first.picture.viewport(), LEFT)
    app.settle()
    assert first.frame.answers.cells == FINE and app.window.commands.undo.text() == "Undo: Move a point"
    app.window.commands.undo.trigger()
    app.settle()
    assert first.frame.stage.points is before and not app.window.commands.undo.isEnabled()


def test_a_busy_picture_is_not_starved_and_the_newest_request_wins(app, lab, monkeypatch):
    gate, asked, real = threading.Event(), [], card.take_frame

    def held(scene, index, *rest):
        asked.append(scene.models[0].value)
        gate.wait(60)
        return real(scene, index, *rest)

    monkeypatch.setattr(card, "take_frame", held)
    first, shown = lab.stage.cards[0], []
    first.arrived.connect(lambda: shown.append(first.frame.stage.learned.k))
    first.slider.setSliderDown(True)
    for position in (0, 1, 2, 8):
        first.slider.setValue(position)
    gate.set()
    app.settle()
    first.slider.setSliderDown(False)
    app.settle()
    assert shown[-1] == 9 and not {2, 3} & set(asked) and app.shell.lab.undo_label == "Change k"


def test_painted_points_are_erased_and_opened_as_a_table(app, lab):
    desk, plot = app.shell.lab, lab.stage.cards[0].picture
    app.tab("Points")
    app.click("Clear")
    assert "no training points" in lab.stage.cards[0].failure
    for name, y in (("A", 0.8), ("B", 0.0), ("C", -0.8)):
        app.pick(lab.stage.brush.paint, name)
        stroke(app, plot, *((x, y) for x in np.linspace(-1, 1, 9)))
    assert np.bincount(desk.scene.points.codes).tolist() == [17, 17, 17]
    assert lab.stage.cards[1].frame.training_error == 0
    app.click("Erase")
    stroke(app, plot, (-1, 0.8))
    points = desk.scene.points
    assert len(points) < 51
    app.click("Open as a table")
    data = app.project.data
    assert data.classes == ("A", "B", "C") and np.array_equal(data.X, np.column_stack([points.x, points.y]))
    assert app.page("lab").stage.cards[0].frame.stage.points is points


def test_the_keyboard_paints_too(app, lab):
    app.click("Paint")
    for key in (Qt.Key.Key_Up, Qt.Key.Key_Space):
        app.qtbot.keyClick(lab.stage.cards[0].picture, key)
    points = app.shell.lab.scene.points
    assert len(points) == 201 and points.y[-1] > points.centre[1] and not app.shell.lab.in_gesture


def test_two_columns_come_from_the_unsealed_rows_and_undo_stays_with_its_page(app):
    app.open_sample("iris")
    app.shell.edit_table(choose_seal(app.project, 0.2), label="Seal")
    app.settle()
    lab = app.page("lab")
    app.tab("Points")
    app.click("Use these columns")
    data, points = app.project.data, app.shell.lab.scene.points
    assert len(points) == len(data) < 150 and np.array_equal(points.x, data.X[:, 0])
    assert lab.stage.cards[0].frame.stage.model.classes == data.classes
    assert lab.stage.key.isVisible() and lab.stage.key.classes == data.classes
    assert app.window.commands.undo.text() == "Undo: Take two columns"
    app.page("data")
    assert app.window.commands.undo.text() == "Undo: Seal"


def test_stepping_and_playing_move_the_picture_and_the_curve(app, lab):
    player, tree = lab.stage.player, lab.stage.cards[1]
    for _ in range(3):
        app.click("Step forward")
    assert tree.frame.stage.learned.nodes.leaf_count == 3 and player.position.text() == "Step 2"
    assert lab.stage.boxes[0].view.series[-1].x.tolist() == [2]
    player.slider.setValue(player.slider.maximum() - 3)
    app.click("Play")
    app.wait_until(lambda: player.play.text() == "Play")
    app.settle()
    assert app.shell.lab.scene.step is None and tree.frame.answers.cells == FINE


def test_models_are_added_up_to_four_and_one_that_cannot_run_says_why(app, lab):
    app.tab("Models")
    app.choose(lab.models_tab.add.menu(), "Logistic regression")
    assert len(lab.stage.cards) == 4 and not lab.models_tab.add.isEnabled()
    app.type(lab.models_tab.learner.form.editors["penalty"].box, "50")
    assert lab.stage.cards[3].frame.stage.model.learner.learner.penalty == 50
    app.tab("Points")
    app.pick(lab.points_tab.generator.picker, "Noisy curve")
    assert "needs a target that is classes" in lab.stage.cards[3].failure
    assert lab.stage.cards[0].errors.text().startswith("RMSE")


def test_stop_ends_a_long_training_until_something_changes(app, lab):
    desk, forever = app.shell.lab, lab.stage.cards[2]
    slot = desk.scene.models[2]
    recipe = slot.recipe.replace(learner=slot.recipe.learner.replace(epochs=1_000_000, hidden=(500,)))
    desk.commit("Change", desk.scene.with_model(2, replace(slot, recipe=recipe)))
    app.wait_until(lambda: "Out of date" in forever.errors.text())
    app.window.commands.stop.trigger()
    app.settle()
    assert forever.failure.startswith("Stopped")
    app.window.commands.undo.trigger()
    app.settle()
    assert forever.frame is not None


def test_an_instructors_text_is_saved_and_stays_text(app, lab):
    app.click("Write your own text…")
    app.type(lab.notes_tab.writer.title, "Week 3 & <b>4</b>")
    lab.notes_tab.writer.fields["text"].setPlainText("<img src=x>\n\nk is {model1.k}")
    path = app.answer_dialogs_with(app.folder / "week.lesson")
    app.click("Save the lesson…")
    app.pick(lab.lessons, LINES["trees"])
    app.click("Open a lesson…")
    assert lab.lessons.currentText() == "Week 3 & <b>4</b>"
    assert (
        lab.notes_tab.reader.text.text() == "<img src=x>\n\nk is 5" and lab.notes_tab.reader.text.isVisible()
    )
    assert lab.notes_tab.reader.text.textFormat() == Qt.TextFormat.PlainText
    path.write_text("{")
    app.open_file(path)
    assert "not JSON" in lab.banner.texts[0] and app.shell.lab.lesson.title == "Week 3 & <b>4</b>"


def test_presenting_enlarges_text_fits_the_screen_and_survives_a_theme(app, lab):
    usual, rail = QApplication.font().pointSizeF(), app.window.centralWidget().rail
    app.shell.show_lesson(bundled_lessons()[1])
    app.click("Present")
    assert lab.stage.cards[0].errors.font().pointSizeF() > 1.2 * usual and rail.isHidden()
    app.window.commands.themes["dark"].trigger()
    app.settle()
    assert app.window.page.lessons.value == "least-squares" and app.window.page.present.isChecked()
    assert (app.window.width(), app.window.height()) == (1280, 720)
    app.click("Start screen")
    assert QApplication.font().pointSizeF() == usual and app.window.commands.toolbar.isVisible()


def test_one_picture_is_enlarged_and_follows_the_chosen_model(app, lab):
    first, _, last = cards = lab.stage.cards
    small = last.picture.size()
    app.click(last.enlarge)
    assert [each.isVisible() for each in cards] == [False, False, True]
    assert last.picture.width() > 1.5 * small.width() and last.picture.height() > 1.5 * small.height()
    app.tab("Models")
    app.pick(lab.models_tab.chosen, "1. k nearest neighbours")
    assert first.isVisible() and not last.isVisible() and not app.window.isWindowModified()
    app.click("Show all the pictures")
    assert all(each.isVisible() for each in cards) and last.picture.size() == small
    app.click(first.enlarge)
    app.pick(lab.lessons, LINES["trees"])
    assert all(each.isVisible() for each in lab.stage.cards)


def test_a_slider_says_when_there_is_no_limit_and_a_useless_one_is_left_out(app, lab):
    app.tab("Models")
    app.choose(lab.models_tab.add.menu(), "Decision tree")
    tree = lab.stage.cards[3]
    assert tree.value.text() == "no limit" and tree.slider.value() == tree.slider.maximum()
    app.pick(lab.lessons, LINES["naive-bayes"])
    assert [each.slider.isVisible() for each in lab.stage.cards] == [True, False, True]


def test_both_errors_can_be_read_on_every_card_while_presenting(app, lab):
    app.tab("Models")
    for title in (LINES["overfitting"], LINES["imbalance"]):
        app.pick(lab.lessons, title)
        app.choose(lab.models_tab.add.menu(), "k nearest neighbours")
        app.click("Present")
        for errors in (each.errors for each in lab.stage.cards):
            assert errors.fontMetrics().horizontalAdvance(errors.text()) + errors.indent() <= errors.width()
        app.click("Present")


def test_the_lab_fits_a_full_hd_screen_at_double_size_with_sliders_that_can_be_used(app, lab):
    for title in ("Playground", LINES["digging-for-gold"], LINES["trees"]):
        app.pick(lab.lessons, title)
        app.window.resize(960, 540)
        app.settle()
        assert (app.window.width(), app.window.height()) == (960, 540)
    assert lab.stage.player.slider.width() > 150 and all(each.slider.width() > 35 for each in lab.stage.cards)


def test_a_formula_waits_for_its_numbers(app, lab):
    app.pick(lab.lessons, LINES["trees"])
    app.click("Step forward")
    assert lab.notes_tab.reader.formulas.text() == "gain = impurity − Σ share × impurity"
    app.click("Step forward")
    assert "gains 0.219" in lab.notes_tab.reader.formulas.text()


def test_another_lesson_starts_with_the_tool_that_drags(app, lab):
    app.pick(lab.stage.brush.paint, "C")
    assert lab.stage.brush.tool == "Paint"
    app.pick(lab.lessons, LINES["trees"])
    before = app.shell.lab.scene.points
    stroke(app, lab.stage.cards[0].picture, (before.x[0], before.y[0]), (0.0, 0.0))
    after = app.shell.lab.scene.points
    assert len(after) == len(before) and not np.array_equal(after.x, before.x)
    assert lab.stage.brush.paint.currentText() == "A"


def test_the_tabs_name_panels_in_words_and_say_that_a_table_is_lacking(app, lab):
    app.pick(lab.lessons, LINES["imbalance"])
    app.tab("Panels")
    assert lab.panels_tab.panels.list.item(0).text() == "1. ROC curves"
    app.tab("Models")
    line = lab.models_tab.pipeline.editors["threshold"].findChild(QLineEdit)
    assert line.fontMetrics().horizontalAdvance(line.placeholderText()) < line.width()
    app.tab("Points")
    assert lab.points_tab.lacking.isVisible() and lab.points_tab.lacking.text() == "Open a table first."
    app.open_sample("iris")
    assert app.page("lab").points_tab.lacking.isHidden()
