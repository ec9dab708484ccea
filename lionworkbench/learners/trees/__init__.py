"""Decision trees, alone and in numbers."""

from lionworkbench.learners.trees.forest import Forest as Forest
from lionworkbench.learners.trees.forest import ForestRC as ForestRC
from lionworkbench.learners.trees.gradient_boosting import GradientBoosting as GradientBoosting
from lionworkbench.learners.trees.tree import Tree as Tree
