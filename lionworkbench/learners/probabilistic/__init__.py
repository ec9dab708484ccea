"""Models of how the data came about."""

from lionworkbench.learners.probabilistic.kriging import Kriging as Kriging
from lionworkbench.learners.probabilistic.naive_bayes import NaiveBayes as NaiveBayes
