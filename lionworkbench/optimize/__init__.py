"""The search for good settings: of an experiment, of a Python function, or of a learner."""

from lionworkbench.optimize.minimization import minimize as minimize
from lionworkbench.optimize.ranges import Range as Range
from lionworkbench.optimize.ranges import search_ranges as search_ranges
from lionworkbench.optimize.tuned import Tuned as Tuned
from lionworkbench.optimize.tuned import best_settings as best_settings
