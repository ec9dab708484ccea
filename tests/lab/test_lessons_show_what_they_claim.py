import functools
from dataclasses import replace

import numpy as np
import pytest

from lionworkbench.lab.measures import PLACEHOLDER
from tests.lab.scenes import COURSE, Shown, frame_of

LESSONS = {lesson.name: lesson for lesson in COURSE}


@functools.cache
def shown(name):
    return Shown(LESSONS[name].scene)


def slid(name, index, value):
    scene = LESSONS[name].scene
    return Shown(replace(scene.with_model(index, scene.models[index].slid_to(value)), panels=()))


def lines(report):
    return {series.name: series.y for series in report.view.series if series.name}


def test_there_are_thirteen_lessons_with_text_formulas_and_things_to_try():
    assert len(LESSONS) == 13
    assert all(
        each.notes.text and each.notes.formulas and each.notes.things_to_try for each in LESSONS.values()
    )


@pytest.mark.parametrize("name", LESSONS)
def test_every_number_in_the_text_is_live_and_every_panel_suits(name):
    notes = LESSONS[name].notes
    text = " ".join((*notes.text, *notes.formulas, *notes.things_to_try))
    named = [match[1] for match in PLACEHOLDER.finditer(text)]
    assert named and len(named) == text.count("{")
    assert all(isinstance(value := shown(name)[each], str) or np.isfinite(value) for each in named)
    assert all(report.suits for report in shown(name).reports)


def test_unanimity_leaves_a_strip_that_widens_and_unscaled_regions_are_stripes():
    s = shown("nearest-neighbours")
    majority, unanimity, unscaled = (frame.answers.estimates for frame in s.frames)
    assert s["model1.votes_1"] + s["model1.votes_2"] == s["model1.k"]
    assert not np.isnan(majority).any() and np.isnan(unanimity).mean() > 0.05
    assert slid("nearest-neighbours", 1, 15)["model2.coverage"] < s["model2.coverage"] < 1
    # Along x the unscaled answer hardly changes, and along y it changes often.
    assert np.diff(unscaled, axis=0).astype(bool).sum() > 4 * np.diff(unscaled, axis=1).astype(bool).sum()
    assert s["model3.validation_error"] > 1.5 * s["model1.validation_error"]
    assert slid("nearest-neighbours", 0, 1)["model1.training_error"] == 0 < s["model1.training_error"]
    assert s["panel1.best"] > 1


def test_the_rod_rests_at_least_energy_and_ridge_tames_collinear_weights():
    s = shown("least-squares")
    assert s["model2.squared_error"] == pytest.approx(s["model1.squared_error"])
    assert s["model3.squared_error"] > s["model1.squared_error"]
    slope, (own, copy) = s["model1.weight_1"], (s[f"panel2.weight_1_{j}"] for j in (1, 2))
    assert abs(own) > 20 * slope and own + copy == pytest.approx(slope, rel=0.1)
    assert all(abs(s[f"panel2.weight_2_{j}"]) < slope for j in (1, 2))
    assert [s[f"panel2.weight_3_{j}"] for j in (1, 2)] == pytest.approx([slope / 2] * 2, rel=0.15)
    assert abs(slid("least-squares", 2, 1000)["model3.weight_1"]) < slope / 20


def test_chi_squared_falls_with_the_degree_while_bias_turns_into_variance():
    s = shown("overfitting")
    chi, freedom = (
        [s[f"model{i}.{key}"] for i in (1, 2, 3)] for key in ("chi_squared", "degrees_of_freedom")
    )
    assert chi[0] > 4 * freedom[0] and chi[1] == pytest.approx(freedom[1], rel=0.3) and chi[2] < chi[1]
    assert (np.diff(lines(s.reports[0])["training"]) <= 1e-9).all()
    assert s["model2.validation_error"] < 0.7 * min(
        s["model1.validation_error"], s["model3.validation_error"]
    )
    assert s["panel2.first_bias"] > 3 * s["panel2.first_variance"]
    assert s["panel2.last_variance"] > 3 * max(s["panel2.last_bias"], s["panel2.first_variance"])


def test_training_error_misleads_and_stratified_folds_are_even():
    s = shown("validation")
    assert s["model1.training_error"] == 0 and s["model1.validation_error"] > 0.2
    assert s["points.training"] + s["points.validation"] + s["points.test"] == s["points.count"]
    assert s["panel1.best"] > 1 and s["panel1.test"] > s["panel1.validation"]
    assert s["panel2.stratified_most"] - s["panel2.stratified_fewest"] <= 1
    assert s["panel2.plain_most"] - s["panel2.plain_fewest"] >= 3


@pytest.mark.parametrize("step", [None, 1, 2, 5])
def test_the_gain_is_the_sum_that_the_text_shows(step):
    s = Shown(replace(LESSONS["trees"].scene, step=step, panels=()))
    for m in ("model1", "model2"):
        parts = sum(s[f"{m}.{side}_share"] * s[f"{m}.{side}_impurity"] for side in ("left", "right"))
        assert s[f"{m}.gain"] == pytest.approx(s[f"{m}.impurity"] - parts)


def test_a_diagonal_takes_a_staircase_or_one_weighted_sum():
    s = shown("trees")
    cuts = s.frames[0].marks.strokes[0].segments
    assert len(cuts) >= 10 and np.isclose(cuts[:, 0], cuts[:, 1]).any(axis=1).all()
    assert s["model3.leaves"] == 2 and s["model3.validation_error"] < s["model1.validation_error"]
    assert (s.frames[0].answers.estimates == s.frames[1].answers.estimates).mean() > 0.95


def test_averaging_beats_one_tree_and_out_of_bag_tells_the_error():
    s = shown("forests")
    assert s["model1.training_error"] == 0
    assert (
        max(s["model2.validation_error"], s["model3.validation_error"]) < s["model1.validation_error"] - 0.03
    )
    assert s["model3.oob_error"] == pytest.approx(s["model3.validation_error"], abs=0.04)
    assert s.frames[0].answers.sureness.min() == 1 and s.frames[2].answers.sureness.min() < 0.1


def test_wrong_points_grow_heavier_and_the_vote_closes_in():
    s = shown("adaboost")
    error = s["model2.member_error"]
    assert s["model2.say"] == pytest.approx(np.log((1 - error) / error))
    after = frame_of(replace(s.scene, step=s.scene.step + 1), 1)
    growth = (after.marks.weights / s.frames[1].marks.weights)[s.scene.trains]
    assert growth.max() / growth.min() == pytest.approx(s["model2.boost"])
    assert s["model1.validation_error"] > 0.35
    assert frame_of(replace(s.scene, step=None), 1).validation_error < 0.05


def test_cost_trades_margin_for_slack_and_a_kernel_bends_the_street():
    s = shown("margins")
    assert s["model1.margin"] > 2 * s["model2.margin"] and s["model1.slack"] > s["model2.slack"]
    assert s["model1.margin"] == pytest.approx(2 / np.sqrt(2 * s["model1.half_squared_norm"]))
    assert s["model3.training_error"] == 0 and s["model2.training_error"] > 0.05


def test_batch_crawls_online_jitters_and_validation_energy_turns_up():
    s = shown("learning-rate")
    batch, bold, online = (frame.stage.model.curves[0].y for frame in s.frames)
    starts = [frame.stage.training.snapshots[0].predictor().layers[0] for frame in s.frames]
    assert np.array_equal(starts[0], starts[1]) and np.array_equal(starts[0], starts[2])
    assert batch[-1] > 3 * bold[-1] and (np.diff(bold) <= 0).all()
    assert online[4] < bold[4] / 2 and (np.diff(online) > 0).mean() > 0.2
    validation = lines(s.reports[1])["validation"]
    assert validation[-1] > 2 * validation.min()
    assert frame_of(replace(s.scene, step=None), 2).stage.learned.kept_epoch == s["panel2.best_step"]
    assert (np.diff(slid("learning-rate", 0, 1).frames[0].stage.model.curves[0].y) > 0).any()


def test_a_zero_count_vetoes_a_class_until_laplace_lifts_it():
    s = shown("naive-bayes")
    assert s["panel1.factor1_2"] == s["panel1.posterior_2"] == 0 < s["panel1.factor2_2"]
    corrected = Shown(s.scene.with_model(0, s.scene.models[0].slid_to(1)))
    assert corrected["panel1.posterior_2"] > 0
    for panel in ("panel1", "panel2"):
        first, second = (corrected[f"{panel}.product_{c}"] for c in (1, 2))
        assert corrected[f"{panel}.posterior_2"] == pytest.approx(second / (first + second))


def test_information_finds_what_pearson_misses_and_mifs_skips_the_copies():
    s = shown("mutual-information")
    assert abs(s["panel1.score_1"]) < 0.05 and s["panel2.score_1"] > 10 * s["panel2.score_5"]
    assert s["panel2.score_3"] > 0.75 * s["panel2.score_1"]
    assert {s["panel3.pick_1"], s["panel3.pick_2"]} == {"x", "y"} and s["panel3.score_3"] < 0
    assert s["model1.validation_error"] > 4 * s["model2.validation_error"]


def test_accuracy_hides_the_rare_class_and_remedies_move_along_the_curve():
    s = shown("imbalance")
    assert s["model1.accuracy"] > 0.9 and s["model1.recall"] == 0
    assert s["model2.accuracy"] == pytest.approx(s["model1.accuracy"], abs=0.02) and s["model2.recall"] < 0.3
    assert s["model3.recall"] > 0.8 and s["model3.accuracy"] < s["model2.accuracy"]
    assert s["model3.auc"] == pytest.approx(s["model2.auc"], abs=0.02)
    lowered = slid("imbalance", 1, 0.08)
    assert lowered["model2.recall"] > 0.7 and lowered["model2.auc"] == s["model2.auc"]


def test_a_filter_keeps_a_copy_and_selection_before_the_folds_leaks():
    s = shown("feature-selection")
    assert [s[f"panel1.kept_{i}"] for i in (1, 2, 3)] == ["x, copy of x", "x, y", "x, y"]
    assert s["panel2.outside"] > 0.75 and s["panel2.inside"] == pytest.approx(0.5, abs=0.08)
    harsh = slid("feature-selection", 1, 0.7)
    assert harsh["model2.weight_2"] == 0 != harsh["model2.weight_1"]
