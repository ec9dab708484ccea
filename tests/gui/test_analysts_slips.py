from PySide6.QtWidgets import QAbstractButton


def test_a_double_click_on_seal_does_not_spend_the_final_test(app):
    app.open_sample("churn")
    seal = app.page("Evaluate").seal.seal
    place = seal.mapTo(app.window, seal.rect().center())
    app.click(seal)
    assert len(app.project.data) == 800
    assert not isinstance(app.window.childAt(place), QAbstractButton)


def test_tuning_aims_at_the_metric_that_ranks_the_models(app):
    app.open_text("x,y\n" + "".join(f"{row % 17},{'yes' if row % 10 == 0 else 'no'}\n" for row in range(200)))
    page = app.page("Evaluate")
    app.tab("Tune")
    app.click("Add as a tuned model")
    assert page.rank_by.value == app.project.models[-1].learner.metric == "macro_f1"
    app.pick(page.rank_by, "Accuracy")
    app.click("Add as a tuned model")
    assert app.project.models[-1].learner.metric == "error"
