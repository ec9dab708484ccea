"""Splits, validation, metrics, curves and decision grids."""

from lionworkbench.evaluation.decomposition import bias_variance as bias_variance
from lionworkbench.evaluation.explanation import partial_dependence as partial_dependence
from lionworkbench.evaluation.explanation import permutation_importance as permutation_importance
from lionworkbench.evaluation.plans import AutoSplit as AutoSplit
from lionworkbench.evaluation.plans import GroupKFold as GroupKFold
from lionworkbench.evaluation.plans import Holdout as Holdout
from lionworkbench.evaluation.plans import KFold as KFold
from lionworkbench.evaluation.plans import LeaveOneOut as LeaveOneOut
from lionworkbench.evaluation.plans import Plan as Plan
from lionworkbench.evaluation.plans import TimeSplit as TimeSplit
from lionworkbench.evaluation.results import Evaluation as Evaluation
from lionworkbench.evaluation.sealing import seal as seal
from lionworkbench.evaluation.sweeps import learning_curve as learning_curve
from lionworkbench.evaluation.sweeps import validation_curve as validation_curve
from lionworkbench.evaluation.thresholds import cheapest_threshold as cheapest_threshold
from lionworkbench.evaluation.thresholds import cost_on_new_rows as cost_on_new_rows
from lionworkbench.evaluation.uncertainty import interval as interval
from lionworkbench.evaluation.uncertainty import pairwise_sentence as pairwise_sentence
from lionworkbench.evaluation.validation import compare as compare
from lionworkbench.evaluation.validation import evaluate as evaluate
