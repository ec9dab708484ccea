"""Models that are linear in their weights."""

from lionworkbench.learners.linear.lasso import Lasso as Lasso
from lionworkbench.learners.linear.least_squares import LeastSquares as LeastSquares
from lionworkbench.learners.linear.logistic import Logistic as Logistic
from lionworkbench.learners.linear.lwr import LWR as LWR
from lionworkbench.learners.linear.polynomial import Polynomial as Polynomial
from lionworkbench.learners.linear.ridge import Ridge as Ridge
