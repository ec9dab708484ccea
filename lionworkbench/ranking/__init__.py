"""Feature scores."""

from lionworkbench.ranking.adjusted_gain import AdjustedGain as AdjustedGain
from lionworkbench.ranking.correlation import CorrelationRatio as CorrelationRatio
from lionworkbench.ranking.correlation import Pearson as Pearson
from lionworkbench.ranking.information import MIFS as MIFS
from lionworkbench.ranking.information import ChiSquare as ChiSquare
from lionworkbench.ranking.information import InformationGain as InformationGain
from lionworkbench.ranking.model_based import ForestImportance as ForestImportance
from lionworkbench.ranking.model_based import SVMWeights as SVMWeights
from lionworkbench.ranking.ranker import Ranker as Ranker
from lionworkbench.ranking.ranker import Ranking as Ranking
from lionworkbench.ranking.ranker import rank as rank
