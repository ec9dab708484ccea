"""Extraction, resampling and feature selection."""

from lionworkbench.steps.expansion import Expand as Expand
from lionworkbench.steps.extraction import PCA as PCA
from lionworkbench.steps.extraction import KMeans as KMeans
from lionworkbench.steps.resampling import SMOTE as SMOTE
from lionworkbench.steps.resampling import Oversample as Oversample
from lionworkbench.steps.resampling import Undersample as Undersample
from lionworkbench.steps.rescaling import Discretize as Discretize
from lionworkbench.steps.rescaling import Log as Log
from lionworkbench.steps.rescaling import MinMax as MinMax
from lionworkbench.steps.selection import LassoSelect as LassoSelect
from lionworkbench.steps.selection import Select as Select
from lionworkbench.steps.wrappers import RFE as RFE
from lionworkbench.steps.wrappers import Backward as Backward
from lionworkbench.steps.wrappers import Forward as Forward
