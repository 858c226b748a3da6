"""Models that keep training rows."""

from collections.abc import Mapping
from typing import Any

lazy from sklearn.calibration import CalibratedClassifierCV

from featdsl.plugin import Model, Task

_DISTANCES = (
    *("BrayCurtis", "Canberra", "Chebyshev", "Dice", "Euclidean", "Hamming", "Haversine"),
    *("Jaccard", "Mahalanobis", "Manhattan", "Minkowski", "RogersTanimoto", "RussellRao"),
    *("SEuclidean", "SokalMichener", "SokalSneath"),
)


class Neighbours(Model):
    """The k nearest neighbours."""

    name = "knn"
    classifier = "sklearn.neighbors.KNeighborsClassifier"
    regressor = "sklearn.neighbors.KNeighborsRegressor"
    trusted_types = (
        "sklearn.neighbors._ball_tree.BallTree",
        "sklearn.neighbors._kd_tree.KDTree",
        *(f"sklearn.metrics._dist_metrics.{each}Distance64" for each in _DISTANCES),
    )


class SupportVectors(Model):
    """A support vector machine. It gives class probabilities only with `probability=true`.

    They are calibrated on folds of the training rows, and the likeliest class is then predicted.
    """

    name = "svm"
    classifier = "sklearn.svm.SVC"
    regressor = "sklearn.svm.SVR"
    trusted_types = (
        "sklearn.calibration._CalibratedClassifier",
        "sklearn.calibration._SigmoidCalibration",
    )

    def estimator(self, task: Task, parameters: Mapping[str, Any], seed: int) -> Any:
        own = dict(parameters)
        calibrated = task is Task.CLASSIFICATION and own.pop("probability", False)
        machine = super().estimator(task, own, seed)
        return CalibratedClassifierCV(machine, ensemble=False) if calibrated else machine
