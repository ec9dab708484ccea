"""The Rules tab, by clicking."""

import numpy as np
import pytest

from lionworkbench.core.context import Context
from lionworkbench.export.report.rules import rules_section
from lionworkbench.gui.shell.page_id import PageId
from lionworkbench.tables.edits.columns import RenameColumn
from tests.mining.test_rules import planted

BASKETS = [basket for basket in planted(1500) if basket]
ORDERS = "order,product,till\n" + "".join(
    f"{number},{item},{'AB'[number % 2]}\n" for number, basket in enumerate(BASKETS) for item in basket
)


def open_tab(app, text):
    app.open_text(text)
    page = app.page(PageId.DISCOVER)
    app.tab("Rules")
    return page.jobs["Rules"]


@pytest.fixture
def job(app):
    job = open_tab(app, ORDERS)
    app.click(app.button("Start"))
    return job


def shown(job):
    grid = job.list.table.grid
    return [grid.cell(row, 0) for row in grid.source_rows()]


def test_a_ragged_file_gives_readable_rules(app):
    job = open_tab(app, "".join(",".join(basket) + "\n" for basket in BASKETS))
    assert app.project.data.target is None and "'items' lists its items" in job.form.sentence.text()
    app.click(app.button("Start"))
    assert "If tea, then lemon" in shown(job) and "Folded away" in job.summary.text()
    assert f"{len(BASKETS):,} baskets" in job.form.sentence.text()


def test_a_row_for_each_item_opens_on_the_rules(app):
    app.open_text(ORDERS)
    app.click("Discover patterns")
    assert app.window.page.jobs["Rules"].isVisible()


def test_the_sample_opens_on_its_rules(app):
    app.click("Shopping baskets")
    job = app.page(PageId.DISCOVER).jobs["Rules"]
    app.click("Start")
    assert "If crisps, then beer" in shown(job)


def test_rules_are_searched_sorted_and_lead_to_their_rows(app, job):
    app.type(job.search, "if tea then lemon")
    assert shown(job) == ["If tea, then lemon"]
    assert not job.matches.isVisible()
    app.click_row(job.list.table, 0)
    assert job.matches.isVisible() and job.list.table.selectionModel().isRowSelected(0)
    orders = app.project.data.values("order")
    assert set(orders[app.window.shell.workspace.selection]) == {
        number for number, basket in enumerate(BASKETS) if {"tea", "lemon"} <= set(basket)
    }
    assert "also have lemon" in job.matches.explanation.text()
    app.pick(job.matches.which, "Exceptions")
    assert set(job.matches.rows.table.grid.dataset.values("order")) == {
        number for number, basket in enumerate(BASKETS) if "tea" in basket and "lemon" not in basket
    }
    app.pick(job.listing, job.listing.itemText(1))
    assert len(shown(job)) > 10 and not job.matches.isVisible()
    job.list.table.sort_by((2, True))
    grid = job.list.table.grid
    assert (np.diff([grid.cell(row, 2) for row in grid.source_rows()]) <= 0).all()
    sheet = rules_section(app.project, Context()).blocks[2]
    assert [row[0] for row in sheet.table.rows] == shown(job)[:20]
    app.type(job.search, "flour eggs sugar")
    app.pick(job.listing, job.listing.itemText(2))
    assert shown(job)[0] == "eggs and flour and sugar"


def test_settings_are_undone_and_follow_a_rename(app, job):
    app.type(job.form.numbers["support"], "0.9")
    assert "No rule has" in job.summary.text() and job.list_area.message
    app.window.shell.workspace.undo()
    app.settle()
    assert "If tea, then lemon" in shown(job) and not job.list_area.message
    app.pick(job.form.item, "till")
    assert "No basket holds two items" in job.area.message and job.form.item.isVisible()
    app.pick(job.form.item, "product")
    app.window.shell.edit_table(RenameColumn("product", "goods"))
    app.settle()
    assert app.project.discovery.rules.settings.item == "goods" and "If tea, then lemon" in shown(job)
    app.pick(job.form.shape, "An ordinary table")
    assert job.found.settings.layout == "table" and job.form.columns.isVisible()


def test_too_low_a_support_says_so(app):
    job = open_tab(
        app, ",".join(f"c{j}" for j in range(30)) + "\n" + ("1," * 29 + "1\n") * 20 + "0," * 29 + "0\n"
    )
    app.type(job.form.numbers["support"], "0.5")
    app.click(app.button("Start"))
    assert "over 1,000,000 frequent sets" in job.area.message
