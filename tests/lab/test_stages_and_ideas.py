from dataclasses import replace

import numpy as np
import pytest
import sklearn.metrics
import sklearn.neighbors

from lionworkbench.core.context import Context
from lionworkbench.core.learner import Learner
from lionworkbench.core.snapshot import worth_keeping
from lionworkbench.core.spec import catalog
from lionworkbench.lab.frames import FINE, take_frame
from lionworkbench.lab.generators import Generator
from lionworkbench.lab.marks import contour, mesh
from lionworkbench.lab.panels import Panel
from lionworkbench.lab.panels.learning import ErrorSurface, TrainingCurve
from tests.lab.scenes import Shown, frame_of, scene_of


@pytest.mark.parametrize("points", ["moons(points=80, noise=0.3)", "noisy_curve(points=60)"])
@pytest.mark.parametrize(
    "model",
    [
        "forest(trees={})",
        "bagging(members={})",
        "adaboost(rounds={})",
        "gradient_boosting(rounds={})",
        "mlp(hidden=[4], epochs={}, validation=0)",
        "least_squares(solver=gradient_descent, rate=0.1, epochs={})",
    ],
)
def test_a_stage_is_the_model_that_stopping_there_would_give(points, model):
    stage = frame_of(scene_of(points, model.format(9), step=3))
    stopped = frame_of(scene_of(points, model.format(3)))
    assert np.allclose(stage.answers.estimates, stopped.answers.estimates)
    assert stage.answers.sureness is None or np.allclose(stage.answers.sureness, stopped.answers.sureness)
    assert getattr(stage.stage.learned, "oob_error", 0) == getattr(stopped.stage.learned, "oob_error", 0)


def test_logistic_stages_have_the_recorded_energy():
    training = frame_of(scene_of("blobs(classes=3, noise=0.3)", "logistic(penalty=0)")).stage.training
    energies = [
        sklearn.metrics.log_loss(
            training.rows.y, training.stage(each).predict(training.rows, Context()).probabilities
        )
        for each in training.snapshots
    ]
    assert len(energies) > 3 and energies == pytest.approx(training.model.curves[0].y)


@pytest.mark.parametrize("points", ["xor", "noisy_curve(points=40)"])
def test_a_tree_gains_one_leaf_a_step_and_ends_as_itself(points):
    finished = frame_of(scene := scene_of(points, "tree"))
    snapshots = finished.stage.training.snapshots
    assert [each.predictor().nodes.leaf_count for each in snapshots] == list(range(1, len(snapshots) + 1))
    last = frame_of(replace(scene, step=len(snapshots)), last=finished)
    assert np.allclose(last.answers.estimates, finished.answers.estimates)


def test_only_the_watched_learner_leaves_snapshots():
    scene = scene_of(
        "moons(points=60)", "pipeline(steps=[select(by=forest_importance, keep=1)], learner=knn)"
    )
    assert not frame_of(scene).stage.training.snapshots
    assert not frame_of(
        scene_of("moons(points=60)", "vote(members=[tree, logistic])")
    ).stage.training.snapshots
    assert not Context().watches()
    assert sum(map(worth_keeping, range(1_000_000))) < 1500


def test_the_lab_and_a_plain_fit_agree():
    scene = scene_of("moons", "mlp(hidden=[4], epochs=20)")
    table = scene.points.table()
    said = scene.models[0].recipe.fit(table.take(scene.trains)).predict(table.take(scene.validates))
    assert frame_of(scene).validation_error == np.mean(said.estimates != table.y[scene.validates])


def test_a_frame_reuses_its_training_and_follows_the_pointer():
    scene = scene_of("moons(stretch=9)", "knn(k=7)", probe=(0.3, 2.0))
    first = frame_of(replace(scene, probe=(0.0, 0.0)))
    frame = take_frame(scene, 0, FINE, Context(), first)
    assert frame.stage is first.stage and frame.answers.estimates.shape == (FINE, FINE)
    rows = frame.stage.training.rows
    peer = sklearn.neighbors.NearestNeighbors(n_neighbors=7).fit(rows.X / rows.X.std(axis=0))
    nearest = peer.kneighbors([scene.probe / rows.X.std(axis=0)])[1][0]
    assert frame.marks.ringed.tolist() == rows.row_ids[nearest].tolist()


def test_slack_ends_on_the_margin_and_only_support_vectors_matter():
    scene = scene_of(
        "blobs(points=80, noise=0.3)", "pipeline(learner=svm(kernel=linear, tolerance=1e-5), auto=false)"
    )
    frame = frame_of(scene)
    starts, ends = frame.marks.strokes[-1].segments.transpose(1, 0, 2)
    g = frame.stage.learned.decisions(ends, Context())
    assert np.abs(g) == pytest.approx(1, abs=1e-3) and np.abs(starts - ends).max() > 0.1
    others = np.setdiff1d(np.arange(80), frame.marks.ringed)
    alone = frame_of(scene.with_points(scene.points.without(others)))
    assert alone.stage.learned.weights == pytest.approx(frame.stage.learned.weights, abs=1e-3)


def test_the_local_line_passes_through_the_prediction():
    frame = frame_of(scene := scene_of("noisy_curve", "lwr(bandwidth=0.2)", probe=(0.4, 0.0)))
    place = scene.points.places(np.array([0.4]), np.zeros(1))
    assert frame.marks.numbers["local_value"] == pytest.approx(
        frame.stage.predict(place, Context()).estimates[0]
    )
    assert abs(scene.points.x[frame.marks.weights.argmax()] - 0.4) < 0.05


def test_krigings_band_holds_most_new_points():
    x, low, high = frame_of(scene := scene_of("noisy_curve(points=300)", "kriging")).marks.band
    new_x, new_y = scene.points.x[scene.validates], scene.points.y[scene.validates]
    assert 0.88 < np.mean((np.interp(new_x, x, low) < new_y) & (new_y < np.interp(new_x, x, high))) < 1


def test_a_hidden_units_line_is_where_its_input_is_zero():
    frame = frame_of(scene_of("xor", "mlp(hidden=[3], epochs=20)"))
    ends, layer = frame.marks.strokes[0].segments.reshape(-1, 2), frame.stage.learned.layers[0]
    inputs = frame.stage.prepared(*ends.T, Context()).X @ layer[:, :-1].T + layer[:, -1]
    corners = (np.ravel(each) for each in mesh(frame.stage.points, 2))
    at_corners = frame.stage.prepared(*corners, Context()).X @ layer[:, :-1].T + layer[:, -1]
    crossing = np.count_nonzero(at_corners.min(axis=0) * at_corners.max(axis=0) < 0)
    assert len(ends) == 2 * crossing > 0 and np.abs(inputs).min(axis=1).max() < 1e-9


def test_descent_ends_at_the_bottom_of_the_error_surface():
    model = "least_squares(solver=gradient_descent, rate=0.2)"
    shown = Shown(scene_of("noisy_curve(points=30)", model, panels=(ErrorSurface(),)))
    rows, path = shown.frames[0].stage.training.rows, shown.reports[0].view.series[1]
    assert (path.y[-1], path.x[-1]) == pytest.approx(np.polyfit(rows.X[:, 0], rows.y, 1)) and path.y[0] == 0


def test_the_ring_on_the_curve_is_the_error_of_the_picture():
    for step in (37, 38, 39):
        shown = Shown(scene_of("spirals", "adaboost", panels=(TrainingCurve(errors=True),), step=step))
        rings = [series.y[0] for series in shown.reports[0].view.series if series.style == "rings"]
        assert rings == [shown["model1.training_error"], shown["model1.validation_error"]]


def test_a_contour_traces_a_circle():
    x, y = np.meshgrid(*[np.linspace(-2, 2, 40)] * 2)
    segments = contour(x, y, np.hypot(x, y), 1.0)
    assert np.linalg.norm(segments[:, 0] - segments[:, 1], axis=1).sum() == pytest.approx(2 * np.pi, rel=0.01)


@pytest.mark.parametrize(
    "points", ["blobs(points=36, classes=3)", "moons(points=30)", "noisy_curve(points=30)"]
)
def test_every_learner_has_a_picture_and_every_quick_panel_an_answer(points):
    panels = tuple(kind() for kind in catalog(Panel) if not kind.trains)
    for kind in catalog(Learner):
        quick = {"tuned": "tuned(learner=tree, evaluations=2)"}.get(kind.id, kind.id)
        scene = scene_of(points, quick, panels=panels, step=1)
        if scene.models[0].recipe.objection(scene.points.table()) is None:
            assert 0 <= Shown(scene)["model1.training_error"] < 10, kind.id


@pytest.mark.parametrize("kind", catalog(Generator), ids=lambda kind: kind.id)
def test_every_panel_copes_with_few_points_of_every_shape(kind):
    panels = tuple(panel() for panel in catalog(Panel))
    shown = Shown(scene_of(f"{kind.id}(points=6)", "ridge", panels=panels))
    assert len(shown.scene.points) == 6 and any(report.suits for report in shown.reports)


def test_naive_bayes_shows_the_edges_of_its_bins():
    scene = scene_of("blobs(points=400)", "pipeline(steps=[discretize(bins=4)], learner=naive_bayes)")
    ends = frame_of(scene).marks.strokes[0].segments
    for axis, values in enumerate((scene.points.x, scene.points.y)):
        edges = ends[ends[:, 0, axis] == ends[:, 1, axis], 0, axis]
        assert edges == pytest.approx(np.quantile(values[scene.trains], [0.25, 0.5, 0.75]), abs=0.02)


def test_gradient_boosting_changes_only_across_the_cuts_of_its_newest_round():
    before, after = (
        frame_of(scene_of("noisy_curve", "gradient_boosting(max_leaves=4)", step=step)) for step in (6, 7)
    )
    x, change = after.answers.x, after.answers.estimates - before.answers.estimates
    cuts = np.sort(after.marks.strokes[0].segments[:, 0, 0])
    assert len(cuts) == 3 and x[1:][np.abs(np.diff(change)) > 1e-9] == pytest.approx(cuts, abs=x[1] - x[0])
    assert not after.stage.model.notes
