import numpy as np

ROWS = "".join(f"{100 + 7 * i},{-999 if i % 15 == 0 else 20 + i},{i % 9}.5\n" for i in range(45))


def asked(app):
    return any("column to predict?" in text for text in app.page("Data").banner.texts)


def test_a_mere_guess_is_asked_about_and_can_be_answered_either_way(app):
    app.open_text("price,size,slope\n" + ROWS)
    assert asked(app)
    app.click("Yes")
    assert (asked(app), app.project.data.target.name) == (False, "price")
    app.window.commands.undo.trigger()
    app.click("No, 'slope'")
    assert (asked(app), app.project.data.target.name) == (False, "slope")


def test_the_question_does_not_stand_in_the_way_of_a_run(app):
    app.open_text("price,size,slope\n" + ROWS)
    app.run()
    assert app.shell.workspace.runs.history
    assert not asked(app)


def test_a_column_named_as_the_target_needs_no_question(app):
    app.open_text("target,size,slope\n" + ROWS)
    assert not asked(app)


def test_codes_can_be_kept_as_numbers(app):
    app.open_text("target,size,slope\n" + ROWS)
    assert np.isnan(app.project.data.values("size")).sum() == 3
    app.click("Keep the numbers")
    assert app.project.data.values("size")[0] == -999
