from __future__ import annotations

from featdsl.plugin import Model


class Tree(Model):
    """A decision tree."""

    name = "tree"
    classifier = "sklearn.tree.DecisionTreeClassifier"
    regressor = "sklearn.tree.DecisionTreeRegressor"


class RandomForest(Model):
    """A random forest."""

    name = "rf"
    classifier = "sklearn.ensemble.RandomForestClassifier"
    regressor = "sklearn.ensemble.RandomForestRegressor"


class ExtraTrees(Model):
    """Extremely randomised trees."""

    name = "extratrees"
    classifier = "sklearn.ensemble.ExtraTreesClassifier"
    regressor = "sklearn.ensemble.ExtraTreesRegressor"


class GradientBoosting(Model):
    """Gradient-boosted trees."""

    name = "gbm"
    classifier = "sklearn.ensemble.GradientBoostingClassifier"
    regressor = "sklearn.ensemble.GradientBoostingRegressor"


class HistogramBoosting(Model):
    """Gradient-boosted trees on binned features: quick on many rows."""

    name = "histgbm"
    classifier = "sklearn.ensemble.HistGradientBoostingClassifier"
    regressor = "sklearn.ensemble.HistGradientBoostingRegressor"
