"""Scores that a trained model gives its features."""

from typing import ClassVar

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.parameters import integer, real
from lionworkbench.learners import SVM, Forest
from lionworkbench.ranking.ranker import PredictiveRanker, RankedFeature, by_size
from lionworkbench.ranking.weights import feature_weights


class SVMWeights(PredictiveRanker, id="svm_weights", title="SVM weights"):
    """The size of each feature's weight in a linear support vector machine.

    The score is |w| on standardized features. For a category, it is the standard deviation of its
    levels' weights over the rows. Pairs of classes count as the square root of their sum of squares.
    """

    heading: ClassVar[str] = "SVM"
    measure: ClassVar[str] = "absolute weight"
    trains_a_model: ClassVar[bool] = True

    cost: float = real(1.0, above=0.0, log=True, help="The price of a row on the wrong side of the margin.")

    def _ranked(self, data: Dataset, best: int, ctx: Context) -> list[RankedFeature]:
        return by_size(data, feature_weights(SVM(kernel="linear", cost=self.cost), data, ctx))


class ForestImportance(PredictiveRanker, id="forest_importance"):
    """Each feature's share of the impurity that the trees of a random forest remove.

    Each tree is measured on the rows that it did not train on, so noise scores about 0. The scores
    sum to 1, unless all are 0. They see interactions that one-feature scores miss, and related
    features share their credit.
    """

    heading: ClassVar[str] = "Forest"
    measure: ClassVar[str] = "share of the impurity removed"
    trains_a_model: ClassVar[bool] = True

    trees: int = integer(100, low=1, high=10_000, log=True, help="More trees give steadier scores.")

    def _ranked(self, data: Dataset, best: int, ctx: Context) -> list[RankedFeature]:
        return by_size(data, feature_weights(Forest(trees=self.trees), data, ctx))
