from collections.abc import Mapping
from typing import Any

import numpy as np
lazy from sklearn.multiclass import OneVsRestClassifier

from featdsl.plugin import Model, Task
lazy from featdsl.numerics.fitting import CONVERGED_LOGISTIC


class Logistic(Model):
    """Logistic regression, solved to convergence unless `solver`, `tol` or `max_iter` is set.

    The penalty's strength is `alpha`, or its inverse `C`; `l1_ratio=1` makes it L1. With
    `solver=liblinear`, three or more classes are one-vs-rest.
    """

    name = "logreg"
    classifier = "sklearn.linear_model.LogisticRegression"

    def estimator(self, task: Task, parameters: Mapping[str, Any], seed: int) -> Any:
        rest = dict(parameters)
        if isinstance(rest.get("C"), int | float) and rest["C"] > 0 and "alpha" not in rest:
            rest["alpha"] = 1 / rest.pop("C")
        return super().estimator(task, rest, seed)

    def defaults(self, parameters: Mapping[str, Any]) -> Mapping[str, Any]:
        if parameters.keys() & {"solver", "tol", "max_iter"}:
            return {}
        return CONVERGED_LOGISTIC | ({"solver": "auto"} if parameters.get("l1_ratio") else {})

    def adapt(self, estimator: Any, x: Any, y: Any) -> Any:
        binary_only = estimator.solver == "liblinear" and len(np.unique(y)) > 2
        return OneVsRestClassifier(estimator) if binary_only else estimator


class Linear(Model):
    """Ordinary least squares."""

    name = "linear"
    regressor = "sklearn.linear_model.LinearRegression"


class Ridge(Model):
    """Least squares with an L2 penalty. It takes a target of whole numbers as a quantity."""

    name = "ridge"
    classifier = "sklearn.linear_model.RidgeClassifier"
    regressor = "sklearn.linear_model.Ridge"

    @classmethod
    def implied_task(cls) -> Task:
        return Task.REGRESSION


class Lasso(Model):
    """Least squares with an L1 penalty."""

    name = "lasso"
    regressor = "sklearn.linear_model.Lasso"
