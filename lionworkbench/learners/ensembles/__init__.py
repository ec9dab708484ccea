"""Committees of other learners."""

from lionworkbench.learners.ensembles.adaboost import AdaBoost as AdaBoost
from lionworkbench.learners.ensembles.bagging import Bagging as Bagging
from lionworkbench.learners.ensembles.vote import Vote as Vote
