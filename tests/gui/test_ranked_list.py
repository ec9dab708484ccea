"""The ranked list, and what would change an answer, through the window."""

import csv

import numpy as np
import pytest

import lionworkbench as lw
from lionworkbench.gui.pages.predict.what_if import CHANGES
from lionworkbench.render import theme
from lionworkbench.tables.edits.columns import RenameColumn
from lionworkbench.tables.edits.formula import Formula
from lionworkbench.tables.edits.roles import SetRole
from tests.gui.test_predict_page import field, use_models

HEADER = "customer_id,contract,fee,months,churn\n"


def customers(rows=300, blank=0, seed=0, coin=False):
    rng = np.random.default_rng(seed)
    monthly, fee, months = rng.random(rows) < 0.5, rng.integers(20, 100, rows), rng.integers(1, 60, rows)
    leaves = (0 if coin else 4 * monthly + (fee - 60) / 10 - 3) + rng.logistic(size=rows) > 0
    outcomes = [""] * blank + np.where(leaves, "yes", "no").tolist()[blank:]
    return HEADER + "".join(
        f"{seed}-{i:04}X,{'monthly' if monthly[i] else 'yearly'},{fee[i]},{months[i]},{outcomes[i]}\n"
        for i in range(rows)
    )


def listing(app, text, model="logistic"):
    app.open_text(text)
    use_models(app, model)
    page = app.page("predict")
    app.tab("Ranked list")
    return page


def saved(app):
    path = app.answer_dialogs_with(app.folder / "list.csv")
    app.click("Save the list…")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def set_stakes(app, **changes):
    app.shell.commit("Stakes", app.project.deciding(stakes=app.project.decisions.stakes.replace(**changes)))
    app.settle()


def test_one_file_gives_a_list_of_those_who_have_not_left_with_held_out_scores(app):
    app.open_text(customers(500, coin=True))
    use_models(app, "forest(trees=10)")
    page = app.page("predict")
    app.click("Rank the table's rows")
    rows = saved(app)
    assert list(rows[0])[:6] == ["rank", "customer_id", "probability_yes", "reason_1", "reason_2", "reason_3"]
    assert len(rows) == 200 and {row["churn"] for row in rows} == {"no"}
    scored = lw.evaluate(app.project.recipe(app.project.models[0]), app.project.data).pooled
    held_out = np.sort(scored.prediction.probabilities[scored.truth == 0, 1])[::-1]
    assert [float(row["probability_yes"]) for row in rows] == pytest.approx(held_out[:200])
    app.pick(page.list_settings.rows, "The table's rows with any churn")
    app.pick(page.list_settings.length, "100 rows")
    # The forest knows every coin flip by heart, and would put only leavers on top.
    assert 35 < sum(row["churn"] == "yes" for row in saved(app)) < 65


def test_rows_without_a_target_come_first_and_have_the_reasons_of_what_if(app):
    page = listing(app, customers(blank=40), "gradient_boosting(rounds=20)")
    rows, grid = saved(app), page.ranked.list.table.grid
    assert len(rows) == 40 and {row["churn"] for row in rows} == {""}
    assert grid.look(0, 3).text.startswith("▲ ") and grid.look(39, 3).text.startswith("▼ ")
    assert grid.look(0, 3).lead.rgb() == theme.current().push_colour(1).rgb()
    assert [way.text() for way in page.ranked.ways] == ["away from yes", "towards yes"]
    app.click_row(page.ranked.list.table, 7)
    app.click("Explain this row")
    bars = page.what_if.reason.view
    told = [f"{text} ({bars.ways[int(v > 0)]})" for text, v in zip(bars.labels, bars.values, strict=True)]
    assert told == [rows[7][f"reason_{n}"] for n in (1, 2, 3)] and not page.what_if.remark.text()


def test_the_expected_hits_say_when_they_are_not_the_sum_of_the_listed_chances(app):
    page = listing(app, customers(120, coin=True), "knn(k=1)")
    assert "first. The model expects" in page.ranked.summary.text()
    app.run()
    app.page("predict")
    app.pick(page.list_settings.length, "20 rows")
    assert "Corrected by its held-out record" in page.ranked.summary.text()


def test_stakes_make_the_call_list_of_new_rows_which_agrees_with_python(app):
    page = listing(app, customers())
    (new := app.answer_dialogs_with(app.folder / "new.csv")).write_text(customers(80, 80, seed=1))
    app.click("Open new rows…")
    set_stakes(app, hit=100.0, contact=10.0, budget=155.0)
    rows, model = saved(app), app.project.recipe(app.project.models[0]).fit(app.project.training_data)
    assert list(rows[0])[:4] == ["rank", "customer_id", "probability_yes", "expected_gain"]
    table = lw.predict_file(model, new, reasons=1)
    best = np.argsort(-table.values("probability_yes"), kind="stable")[:15]
    for name in ("customer_id", "reason_1"):
        assert [row[name] for row in rows] == list(map(table.column(name).cell, table.values(name)[best]))
    gains = [float(row["expected_gain"]) for row in rows]
    assert gains == pytest.approx(100 * table.values("probability_yes")[best] - 10)
    assert page.ranked.summary.text().startswith("Act on these 15 of 80 rows, for an expected gain of 1,")
    set_stakes(app, budget=5.0)
    assert "does not pay for one contact" in page.ranked.message
    set_stakes(app, budget=None, contact=1000.0)
    assert page.ranked.summary.text() == "No row pays." and not saved(app)


def test_training_rows_in_a_new_file_are_marked(app):
    page = listing(app, text := customers())
    app.answer_dialogs_with(app.folder / "again.csv").write_text(text)
    app.click("Open new rows…")
    assert {row["trained_on"] for row in saved(app)} == {"yes"}
    assert any("was trained on 200 of the listed rows" in text for text in page.banner.texts)


def test_numbers_rank_from_either_end(app):
    app.open_text(
        "size,price\n" + "".join(f"{n},{'' if n % 5 == 0 else 3.5 * n + n % 3}\n" for n in range(60))
    )
    use_models(app, "ridge")
    page = app.page("predict")
    app.tab("Ranked list")
    assert (saved(app)[0]["row"], saved(app)[0]["reason_1"]) == ("56", "size = 55 (raises price)")
    app.pick(page.list_settings.first, "The lowest")
    assert saved(app)[0]["reason_1"] == "size = 0 (lowers price)"


def test_of_many_classes_the_reasons_are_for_the_one_that_is_sought(app):
    page = listing(app, "size,target\n" + "".join(f"{n + 0.5},{'abc'[n // 20]}\n" for n in range(60)))
    app.pick(page.list_settings.first, "The likeliest a")
    assert saved(app)[-1]["reason_1"] == "size = 59.5 (away from a)"
    app.click("Explain this row")
    assert page.what_if.reason.view.ways == ("away from a", "towards a")


def test_the_smallest_change_is_found_tried_and_its_columns_are_kept(app):
    app.open_text(customers())
    use_models(app, "logistic")
    page = app.page("predict")
    tab = app.tab("What if")
    app.pick(field(page, "contract").picker, "monthly")
    app.type(field(page, "fee").box, "90")
    app.pick(tab.question, CHANGES)
    assert tab.changes.area.message.startswith("Tick the columns")
    app.click(field(page, "months").tick)
    assert tab.changes.found.sentence.startswith("No change to 'months' makes the answer 'no'")
    app.click(field(page, "fee").tick)
    assert tab.changes.sentence.text().startswith("The answer becomes 'no' with fee 90 → ")
    app.click("Try this change")
    assert tab.answer.text() == "churn: no"
    app.type(field(page, "fee").box, str(int(field(page, "fee").box.text()) + 3))
    assert tab.answer.text() == "churn: yes"
    app.shell.edit_table(RenameColumn("fee", "price"))
    app.settle()
    app.answer_dialogs_with(path := app.folder / "kept.lion")
    app.window.document.save()
    app.settle()
    app.open_file(path)
    assert app.project.predict.settings.changeable == ("months", "price")


def test_a_computed_column_follows_its_inputs_and_a_number_can_be_reached(app):
    app.open_text(
        "width,depth,price\n" + "".join(f"{w},{d},{2.5 * w * d}\n" for w in range(2, 9) for d in (3, 5, 9))
    )
    app.shell.edit_table(Formula("area", "width * depth"), SetRole("depth", "ignored"))
    app.settle()
    use_models(app, "least_squares")
    page = app.page("predict")
    tab = app.tab("What if")
    app.type(field(page, "depth").box, "9")
    assert field(page, "area").computed.text() == "45" and tab.answer.text() == "price: 112.5"
    app.pick(tab.question, CHANGES)
    assert field(page, "area").tick.isHidden()
    app.click(field(page, "width").tick)
    assert tab.changes.area.message == "Give a number to reach."
    app.type(tab.changes.wanted_number, "150")
    assert tab.changes.sentence.text() == "The answer becomes at least 150 with width 5 → 7."
    app.type(tab.changes.wanted_number, "much")
    assert "write a number" in tab.changes.area.message


def test_decide_leads_to_the_call_list_and_explain_shows_the_same_ways(app):
    app.open_text(customers())
    use_models(app, "logistic")
    app.run()
    page = app.page("predict")
    app.tab("What if")
    set_stakes(app, head_count=25)
    app.page("decide")
    app.click("Make the call list")
    assert page.ranked.isVisible() and len(saved(app)) == 25
    evaluate = app.page("evaluate")
    app.tab("Explain")
    tab = evaluate.tab
    app.pick(tab.kind, "Which way each pushes")
    assert tab.summary.text().startswith("contract = monthly raises the chance of yes; higher fee raises")


@pytest.mark.parametrize("colours", [theme.LIGHT, theme.DARK], ids=lambda each: each.name)
def test_the_two_ways_differ_in_lightness_and_from_the_first_classes(colours):
    down, up = (np.array(theme.rgb(each)) for each in colours.pushes)
    dark, light = sorted(((each / 255) ** 2.2) @ [0.2126, 0.7152, 0.0722] for each in (down, up))
    assert (light + 0.05) / (dark + 0.05) > 2
    assert all(np.linalg.norm(way - theme.rgb(c)) > 60 for way in (down, up) for c in colours.series[:3])
