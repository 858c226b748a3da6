"""The built-in models."""

from featdsl.models import instances, linear, trees
from featdsl.plugin import Model

MODELS: list[type[Model]] = [
    linear.Logistic,
    linear.Linear,
    linear.Ridge,
    linear.Lasso,
    trees.Tree,
    trees.RandomForest,
    trees.ExtraTrees,
    trees.GradientBoosting,
    trees.HistogramBoosting,
    instances.Neighbours,
    instances.SupportVectors,
]
