"""Goals, limits and run sheets on the Optimize page."""

import csv
import re

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtPrintSupport import QPrintDialog
from PySide6.QtWidgets import QApplication

from lionworkbench.core.context import Context
from lionworkbench.io.saving.writing import write_table
from lionworkbench.optimize.goals import Goal
from lionworkbench.project.files.project_file import load_project
from lionworkbench.tables.edits.columns import RenameColumn
from lionworkbench.tables.edits.roles import SetRole

CEMENT, WATER, SAND = (
    f"{name} (part {n})(kg in 100 kg)" for n, name in enumerate(("Cement", "Water", "Sand"))
)


@pytest.fixture
def mortar(app):
    rng, lines = np.random.default_rng(0), [f"{CEMENT},{WATER},{SAND},age,flow,strength"]
    for age in [7, 28, 90] * 12:
        cement, water = round(rng.uniform(15, 40), 1), round(rng.uniform(8, 18), 1)
        strength = 14 * cement / water * np.log(age) / 3 + rng.normal(0, 0.3)
        flow = 10 * water - cement + rng.normal(0, 1)
        lines.append(f"{cement},{water},{100 - cement - water:.1f},{age},{flow:.2f},{strength:.2f}")
    app.open_text("\n".join(lines), target="strength")
    return app.page("optimize")


def tick(app, view, row):
    box = view.visualItemRect(view.item(row))
    place = box.center()
    place.setX(box.left() + 12)
    app.qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=place)
    app.settle()


def tick_names(app, ticks, *names):
    ticks.showPopup()
    for name in names:
        tick(app, ticks.list, ticks.list.row(ticks.list.findItems(name, Qt.MatchFlag.MatchStartsWith)[0]))
    ticks.popup.hide()


def fill(app, box, text):
    box.selectAll()
    app.qtbot.keyClicks(box, text)


def add_measured(app, page, name, aim):
    app.choose(page.goals.menu, "Another measured result…")
    if app.project.study.of_table:
        app.pick(page.editor.column, name)
    else:
        fill(app, page.editor.name, name)
    app.pick(page.editor.aim, aim)
    app.click("Add the goal")


def propose(app, amount):
    tab = app.tab("Trials")
    app.type(tab.count.lineEdit(), str(amount))
    app.click("Propose")
    return tab


def copied_sheet(app, tab):
    app.choose(tab.sheet_button.actions_menu, "Copy for a spreadsheet")
    return [line.split("\t") for line in QApplication.clipboard().text().splitlines()]


def paste(app, text):
    QApplication.clipboard().setText(text)
    app.click("Paste results")


def limit_texts(page):
    return [page.limits.list.item(row).text() for row in range(page.limits.list.count())]


def trade_strength_against_cost(app, page, prices, look=lambda name: None):
    """Holds the age at 28 days, keeps water over cement to 0.5, and gives five batches as a sheet."""
    fill(app, page.inputs.search, "age")
    tick(app, page.inputs.list, page.inputs.list.currentRow())
    assert page.inputs.held.text() == "28"
    page.inputs.search.clear()
    look("held")
    summary = app.tab("Trials").summary.text()
    app.choose(page.goals.menu, "A cost from prices…")
    for box, price in zip(page.editor.form.prices.values(), prices, strict=False):
        fill(app, box, str(price))
    look("prices")
    app.click("Add the goal")
    app.choose(page.limits.menu, "A ratio…")
    tick_names(app, page.editor.form.above, "Water")
    tick_names(app, page.editor.form.below, "Cement")
    fill(app, page.editor.form.value, "0.5")
    look("ratio")
    app.click("Add the limit")
    assert limit_texts(page)[0] == "Water / Cement ≤ 0.5"
    header, *rows = copied_sheet(app, propose(app, 5))
    look("proposed")
    return summary, header, rows


def enter_as_expected(app, header, rows, look=lambda name: None):
    """Fills the sheet in with decimal commas. Gives the front's trials before and after."""
    tab, experiments = app.tab("Trials"), app.project.study.experiments
    fronts = [{tab.subject.logbook.name(place) for place in tab.subject.logbook.trials.front}]
    results = [round(each.expected, 1) for each in experiments]
    for row in rows:
        row[header.index(app.project.data.target.name)] = str(results[int(row[1]) - 1])
    paste(
        app,
        "\n".join("\t".join(cells) for cells in (header, *([c.replace(".", ",") for c in r] for r in rows))),
    )
    look("pasted")
    app.click("Record these")
    assert [each.result for each in app.project.study.experiments] == results
    return *fronts, {tab.subject.logbook.name(place) for place in tab.subject.logbook.trials.front}


def test_five_mixtures_trade_strength_against_cost_and_move_the_front(app, mortar):
    add_measured(app, mortar, "flow", "Only measured")
    _, header, rows = trade_strength_against_cost(app, mortar, (0.12, 0.001, 0.02))
    assert header == ["Run", "Trial", CEMENT, WATER, SAND, "age", "strength", "flow"]
    runs, trials, cement, water, sand, age = np.array([row[:6] for row in rows], float).T
    assert runs.tolist() == sorted(trials) == [1, 2, 3, 4, 5] and trials.tolist() != runs.tolist()
    assert np.allclose(cement + water + sand, 100) and (water / cement <= 0.5).all() and (age == 28).all()
    before, after = enter_as_expected(app, header, rows)
    assert any(name.startswith("trial") for name in after) and before - after
    table = app.tab("Trials").table.grid.table
    costs = [table.rows[int(trial) - 6][table.header.index("cost")] for trial in trials]
    assert costs == pytest.approx(0.12 * cement + 0.001 * water + 0.02 * sand)

    app.shell.edit_table(RenameColumn(WATER, "water"))
    app.settle()
    assert app.project.study.constraints == (f"water / [{CEMENT}] <= 0.5",)
    app.click(mortar.goals.lines[1].edit_button)
    assert mortar.editor.form.prices["water"].text() == "0.001"
    path = app.answer_dialogs_with(app.folder / "mortar.lion")
    app.window.commands.save.trigger()
    app.settle()
    assert load_project(path).project.study == app.project.study
    for _ in range(2):
        app.window.commands.undo.trigger()
    app.settle()
    assert mortar.editor is None and "5 pending" in app.tab("Trials").summary.text() and not app.errors


def test_five_batches_of_concrete_could_be_mixed_and_move_the_front(app, public_data):
    app.open_file(public_data / "uci" / "Concrete_Data.xls")
    app.pick(app.window.page.goal.target, app.project.data.names[-1])
    page, real = app.page("optimize"), app.project.data.X[:, :7]
    app.type(page.inputs.high, "250")
    tick(app, page.inputs.list, 7)
    assert "The best result so far is 67.87, in row 401" in app.tab("Trials").summary.text()
    for _ in range(2):
        app.window.commands.undo.trigger()
    app.settle()
    prices = (0.11, 0.06, 0.04, 0.001, 2.9, 0.01, 0.008)
    summary, header, rows = trade_strength_against_cost(app, page, prices)
    assert "The best result so far is 81.75, in row 382" in summary
    batches = np.array([row[2:10] for row in rows], float)
    mixes, totals = batches[:, :7], batches[:, :7].sum(axis=1)
    assert len(np.unique(mixes, axis=0)) == 5 and (batches[:, 7] == 28).all()
    assert (totals >= real.sum(axis=1).min()).all() and (totals <= real.sum(axis=1).max()).all()
    assert (mixes >= real.min(axis=0)).all() and (mixes <= real.max(axis=0)).all()
    assert (mixes[:, 3] / mixes[:, 0] <= 0.5).all()
    binder, real_binder = mixes[:, :3].sum(axis=1), real[:, :3].sum(axis=1)
    assert binder.max() <= real_binder.max() and min(mixes[:, 3] / binder) >= min(real[:, 3] / real_binder)
    before, after = enter_as_expected(app, header, rows)
    assert len(app.tab("Trade-offs").drawing.recipes.book.trials.front) == len(after)
    assert any(name.startswith("trial") for name in after) and before != after and not app.errors


def test_a_conflict_is_named_until_the_found_rule_is_lifted(app, mortar):
    app.choose(mortar.limits.menu, "A total…")
    tick_names(app, mortar.editor.form.parts, "Cement", "Water", "Sand")
    assert "runs from 100 to 100" in mortar.editor.verdict.text()
    fill(app, mortar.editor.form.value, "9,0")
    assert "decimal point" in mortar.editor.fault.text() and not mortar.editor.accept_button.isEnabled()
    fill(app, mortar.editor.form.value, "90")
    assert "0 of 36 trials" in mortar.editor.verdict.text()
    app.click("Add the limit")
    (told,), tab = mortar.banner.texts, app.tab("Trials")
    assert "Cement + Water + Sand = 90" in told and "100" in told and not tab.propose_button.isEnabled()
    tick(app, mortar.limits.list, next(j for j, text in enumerate(limit_texts(mortar)) if "100" in text))
    assert not mortar.banner.texts and "No measured trial keeps to" in tab.summary.text()
    assert "It breaks: 'Cement + Water + Sand = 90'." in tab.frame.caption.text()
    app.click("Propose")
    assert sum(app.project.study.experiments[0].candidate.settings[:3]) == pytest.approx(90)


def test_a_measured_column_is_no_input_and_its_limit_has_a_chance(app, mortar):
    add_measured(app, mortar, "flow", "Only measured")
    app.choose(mortar.limits.menu, "A limit on a result or a cost…")
    app.pick(mortar.editor.form.name, "flow")
    app.pick(mortar.editor.form.relation, "at least")
    app.type(mortar.editor.form.value, "100")
    app.type(mortar.limits.probability, "95")
    tab = propose(app, 1)
    shown = dict(zip(tab.table.grid.table.header, tab.table.grid.table.rows[-1], strict=True))
    assert "flow" not in tab.subject.space.names and shown["Chance flow ≥ 100"] >= 0.95
    app.type(tab.result, "999")
    assert tab.entry_label.text() == "flow of trial 1"
    app.type(tab.result, "99")
    assert tab.summary.text().count("in row") == 1 and "It breaks: 'flow ≥ 100'." in tab.frame.caption.text()
    app.click(mortar.goals.lines[1].remove_button)
    assert "flow" in app.tab("Trials").subject.space.names


def test_a_first_design_obeys_the_limits_and_comes_back_in_run_order(app):
    app.click("Plan an experiment")
    page = app.window.page
    app.type(page.inputs.step, "0.05")
    app.choose(page.limits.menu, "A forbidden pair…")
    for half, name in ((page.editor.form.first, "x1"), (page.editor.form.second, "x2")):
        app.pick(half.name, name)
        fill(app, half.value, "0.3")
    app.click("Add the limit")
    app.type(page.inputs.name, "salt")
    assert limit_texts(page) == ["not (salt > 0.3 and x2 > 0.3)"]
    app.pick(page.goals.lines[0].aim, "Near a value")
    fill(app, page.editor.name, "pH")
    app.type(page.editor.value, "7")
    assert app.project.study.goals(app.project.data) == (Goal("pH", "value", 7.0),)
    app.click("Propose 5 trials")
    tab, path = app.tab("Trials"), app.answer_dialogs_with(app.folder / "sheet.csv")
    app.choose(tab.sheet_button.actions_menu, "Save as PDF, CSV or Excel…")
    header, *rows = csv.reader(path.read_text("utf-8-sig").splitlines())
    salt, other = np.array([row[2:4] for row in rows], float).T
    assert header[2:] == ["salt", "x2", "pH"] and {row[4] for row in rows} == {""}
    assert (np.minimum(salt, other) <= 0.3).all() and np.allclose(salt * 20, np.round(salt * 20))
    assert tab.entry_label.text() == f"Result of trial {rows[0][1]} (run 1)"
    for name, start in (("sheet.pdf", b"%PDF"), ("sheet.xlsx", b"PK")):
        path = app.answer_dialogs_with(app.folder / name)
        app.choose(tab.sheet_button.actions_menu, "Save as PDF, CSV or Excel…")
        assert path.read_bytes().startswith(start)

    QApplication.clipboard().setText("6,125\r\nfailed\r\n\r\n7,250\r\n9\r\n")
    app.qtbot.keySequence(tab.result, QKeySequence(QKeySequence.StandardKey.Paste))
    assert "either of two numbers" in tab.preview.fault.text() and not tab.preview.record_button.isEnabled()
    app.pick(tab.preview.mark, "A comma, as in 2,5")
    app.click("Record these")
    ran = [app.project.study.experiments[int(row[1]) - 1] for row in rows]
    assert [each.result or each.failed for each in ran] == [6.125, True, False, 7.25, 9]
    assert f"7.25, in trial {rows[3][1]}." in tab.summary.text() and not app.errors


def test_the_sheet_is_printed_across_the_page_and_cancelling_settles_no_order(app, mortar, monkeypatch):
    monkeypatch.setenv("CUPS_SERVER", str(app.folder / "no printers"))
    tab, path = propose(app, 2), app.folder / "printed.pdf"
    monkeypatch.setattr(QPrintDialog, "exec", lambda dialog: 0)
    before = app.project
    app.choose(tab.sheet_button.actions_menu, "Print…")
    assert app.project is before

    def to_file(dialog):
        dialog.printer().setOutputFileName(str(path))
        return 1

    monkeypatch.setattr(QPrintDialog, "exec", to_file)
    app.choose(tab.sheet_button.actions_menu, "Print…")
    width, height = map(float, re.search(rb"/MediaBox \[0 0 (\S+) ([\d.]+)", path.read_bytes()).groups())
    assert width > height and {each.run for each in app.project.study.experiments} == {1, 2}


def test_the_tally_counts_the_rows_of_a_long_table_that_are_not_listed(app, monkeypatch):
    monkeypatch.setattr("lionworkbench.optimize.logbook.MOST_TRIALS", 10)
    app.open_text("heat,gain\n" + "".join(f"{n * 1.7:.1f},{n % 7 + 0.5}\n" for n in range(13)), target="gain")
    app.page("optimize")
    assert app.tab("Trials").summary.text().startswith("13 measured (10 listed). ")


@pytest.mark.parametrize("name", ["sheet.xlsx", "sheet.csv"])
def test_a_filled_in_sheet_is_opened_from_its_file(app, mortar, name):
    tab = propose(app, 3)
    header, *rows = copied_sheet(app, tab)
    settings = [each.candidate.settings for each in app.project.study.experiments]
    assert list(zip(*tab.settings.table.grid.table.rows, strict=True))[1:] == settings
    path, results = app.answer_dialogs_with(app.folder / name), {"1": 31.25, "2": "failed", "3": None}
    write_table(path, header, [[*map(float, row[:-1]), results[row[1]]] for row in rows], Context())
    app.choose(tab.sheet_button.actions_menu, "Open a filled-in sheet…")
    app.click("Record these")
    states = [(each.result, each.failed) for each in app.project.study.experiments]
    assert states == [(31.25, False), (None, True), (None, False)]
    path.write_bytes(b"%PDF-1.4")
    app.choose(tab.sheet_button.actions_menu, "Open a filled-in sheet…")
    assert "from a PDF" in str(app.errors[-1])


def test_without_a_target_the_last_column_is_offered_as_the_result(app, mortar):
    app.shell.edit_table(SetRole("strength", "feature"))
    app.settle()
    app.click("Use 'strength'")
    assert app.project.data.target.name == "strength" and "36 measured" in app.tab("Trials").summary.text()
