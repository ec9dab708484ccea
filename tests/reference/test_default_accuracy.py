"""With defaults, no learner is over 2 points behind scikit-learn on the eight sets of Breiman's Table 2.

Both sides get the same folds, and scikit-learn its own imputing, scaling and encoding. `-s` prints the gaps.
"""

import numpy as np
import pytest
from sklearn import ensemble, linear_model, neighbors, svm
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

import lionworkbench as lw
from lionworkbench.core.spec import catalog

MOST_POINTS_BEHIND = 2.0

FILES = {
    "uci/glass.data": ["column_1"],
    "uci/breast-cancer-wisconsin.data": ["column_1"],
    "weka/diabetes.arff": [],
    "uci/sonar.all-data": [],
    "uci/ionosphere.data": [],
    "weka/credit-g.arff": [],
    "weka/segment.arff": [],
    "weka/vote.arff": [],
}
"""Each set, with its identifier columns."""


class PlusMinusOne(ClassifierMixin, BaseEstimator):
    """A regressor as a classifier: each class against the rest."""

    def __init__(self, regressor):
        self.regressor = regressor

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.fitted_ = clone(self.regressor).fit(X, np.where(y[:, None] == self.classes_, 1.0, -1.0))
        return self

    def predict(self, X):
        return self.classes_[self.fitted_.predict(X).argmax(axis=1)]


FOREST = ensemble.RandomForestClassifier(random_state=0)
BOOSTING = ensemble.HistGradientBoostingClassifier(random_state=0)
NETWORK = MLPClassifier(random_state=0)
COUNTERPARTS = {
    "adaboost": ensemble.AdaBoostClassifier(random_state=0),
    "additive": ensemble.HistGradientBoostingClassifier(interaction_cst="no_interactions", random_state=0),
    "bagging": ensemble.BaggingClassifier(n_estimators=25, random_state=0),
    "baseline": DummyClassifier(),
    "calibrated": CalibratedClassifierCV(svm.SVC(), ensemble=False),
    "forest": FOREST,
    "forest_rc": FOREST,
    "gradient_boosting": BOOSTING,
    "knn": neighbors.KNeighborsClassifier(),
    # scikit-learn's defaults for these two learn next to nothing, so they get working settings.
    "kriging": PlusMinusOne(GaussianProcessRegressor(Matern(4.0, "fixed", nu=2.5), alpha=0.1)),
    "lasso": PlusMinusOne(linear_model.Lasso(alpha=0.01)),
    "least_squares": PlusMinusOne(linear_model.LinearRegression()),
    "logistic": linear_model.LogisticRegression(),
    "mlp": NETWORK,
    "naive_bayes": GaussianNB(),
    "ridge": linear_model.RidgeClassifier(),
    "svm": svm.SVC(),
    "table_network": NETWORK,
    "tree": DecisionTreeClassifier(random_state=0),
}
WITHOUT_COUNTERPART = {"autopilot", "stack", "lwr", "polynomial", "tuned", "vote"}
"""scikit-learn lacks the method, or has it with no defaults."""


def prepared(train, test):
    categories = np.array([column.has_levels for column in train.features])
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    steps = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ~categories),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), encoder), categories),
    )
    return steps.fit_transform(train.X), steps.transform(test.X)


@pytest.fixture(scope="module")
def tables(public_data):
    """For each set, its folds as (train, test, scikit-learn's train matrix, its test matrix)."""
    found = []
    for name, identifiers in FILES.items():
        data = lw.read(public_data / name, task="classification", ignore=identifiers)
        folds = [tuple(map(data.take, split)) for split in lw.KFold(folds=3).splits(data, lw.Context())]
        found.append([(train, test, *prepared(train, test)) for train, test in folds])
    return found


@pytest.fixture(scope="module")
def peer_accuracies():
    return {}


def accuracy(tables, predict):
    """In points, pooled within each set and averaged over the sets."""
    return 100 * np.mean(
        [np.concatenate([predict(*fold) == fold[1].y for fold in folds]).mean() for folds in tables]
    )


def test_every_classifier_is_accounted_for():
    classifiers = {kind.id for kind in catalog(lw.Learner) if lw.Task.CLASSIFICATION in kind().accepts.tasks}
    assert classifiers == COUNTERPARTS.keys() | WITHOUT_COUNTERPART


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", COUNTERPARTS)
def test_defaults_keep_up_with_scikit_learn(name, tables, peer_accuracies):
    recipe, peer = lw.Pipeline(learner=lw.parse(name)), COUNTERPARTS[name]
    ours = accuracy(tables, lambda train, test, *_: recipe.fit(train, bare=True).predict(test).estimates)
    if peer not in peer_accuracies:
        with threadpool_limits(1):
            peer_accuracies[peer] = accuracy(
                tables, lambda train, _, X, new: clone(peer).fit(X, train.codes).predict(new)
            )
    theirs = peer_accuracies[peer]
    print(f"\n{name}: {ours:.2f} against {theirs:.2f}, a lead of {ours - theirs:+.2f}")
    assert ours >= theirs - MOST_POINTS_BEHIND
