"""Models that keep training rows."""

from __future__ import annotations

from featdsl.plugin import Model


class Neighbours(Model):
    """The k nearest neighbours."""

    name = "knn"
    classifier = "sklearn.neighbors.KNeighborsClassifier"
    regressor = "sklearn.neighbors.KNeighborsRegressor"


class SupportVectors(Model):
    """A support vector machine."""

    name = "svm"
    classifier = "sklearn.svm.SVC"
    regressor = "sklearn.svm.SVR"
