from collections.abc import Mapping
from typing import Any

lazy from sklearn.base import clone

from featdsl.plugin import Model, Study
lazy from featdsl.numerics.pruning import best_alpha, path_by_folds

# What `categorical_features` adds to a fitted model.
_FOR_LEVELS = ("sklearn.utils.validation.check_array", "functools.partial")


class Tree(Model):
    """A decision tree. `ccp_alpha=auto` prunes it by the alpha that `pruning_path` would choose.

    That is the best by accuracy or R² on folds of the rows that the tree learns from.
    """

    name = "tree"
    classifier = "sklearn.tree.DecisionTreeClassifier"
    regressor = "sklearn.tree.DecisionTreeRegressor"
    trusted_types = _FOR_LEVELS

    def needs_tuning(self, parameters: Mapping[str, Any]) -> bool:
        return parameters.get("ccp_alpha") == "auto"

    def tune(self, estimator: Any, study: Study) -> Any:
        path, scores = path_by_folds(estimator, study.x, study.y, study.holdouts, study.metric)
        alpha = best_alpha(path.alphas, scores)
        study.note(f"`ccp_alpha=auto` is {alpha:.6g} on the training rows")
        return clone(estimator).set_params(ccp_alpha=alpha)


class RandomForest(Model):
    """A random forest."""

    name = "rf"
    classifier = "sklearn.ensemble.RandomForestClassifier"
    regressor = "sklearn.ensemble.RandomForestRegressor"
    trusted_types = _FOR_LEVELS


class ExtraTrees(Model):
    """Extremely randomised trees."""

    name = "extratrees"
    classifier = "sklearn.ensemble.ExtraTreesClassifier"
    regressor = "sklearn.ensemble.ExtraTreesRegressor"
    trusted_types = _FOR_LEVELS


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
    trusted_types = _FOR_LEVELS
