"""One module for each method. Importing a learner registers it."""

from lionworkbench.learners.baseline import Baseline as Baseline
from lionworkbench.learners.ensembles import *
from lionworkbench.learners.knn import KNN as KNN
from lionworkbench.learners.linear import *
from lionworkbench.learners.mlp import MLP as MLP
from lionworkbench.learners.probabilistic import *
from lionworkbench.learners.svm import SVM as SVM
from lionworkbench.learners.trees import *
