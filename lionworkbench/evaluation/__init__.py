"""Splits, validation, metrics, curves and decision grids."""

from lionworkbench.evaluation.plans import GroupKFold as GroupKFold
from lionworkbench.evaluation.plans import Holdout as Holdout
from lionworkbench.evaluation.plans import KFold as KFold
from lionworkbench.evaluation.plans import LeaveOneOut as LeaveOneOut
from lionworkbench.evaluation.plans import Plan as Plan
from lionworkbench.evaluation.results import Evaluation as Evaluation
from lionworkbench.evaluation.validation import compare as compare
from lionworkbench.evaluation.validation import evaluate as evaluate
