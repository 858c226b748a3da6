"""One representation for fitted models whose raw outputs are linear in the features."""

from dataclasses import dataclass

import numpy as np
from sklearn import linear_model, svm
from sklearn.multiclass import OneVsRestClassifier

from featdsl.numerics.arrays import Estimator, Floats, Ints
from featdsl.numerics.predictions import Link, classes_of

_LINKS = {
    linear_model.LinearRegression: Link.VALUE,
    linear_model.Ridge: Link.VALUE,
    linear_model.Lasso: Link.VALUE,
    linear_model.ElasticNet: Link.VALUE,
    svm.LinearSVR: Link.VALUE,
    linear_model.LogisticRegression: Link.LOG_ODDS,
    linear_model.RidgeClassifier: Link.MARGIN,
    svm.LinearSVC: Link.MARGIN,
}


@dataclass(frozen=True, eq=False)
class Linear:
    weights: Floats  # [outputs, features]
    offset: Floats
    link: Link
    classes: Ints


def linear_of(fitted: Estimator) -> Linear | None:
    members, link = [fitted], _LINKS.get(type(fitted))
    if type(fitted) is OneVsRestClassifier:
        members = fitted.estimators_
        if all(type(member) is linear_model.LogisticRegression for member in members):
            link = Link.LOG_ODDS_AGAINST_REST
    if link is None:
        return None
    weights = np.vstack([member.coef_ for member in members])
    offset = np.zeros(len(weights)) + np.hstack([member.intercept_ for member in members])
    return Linear(weights, offset, link, classes_of(fitted))


def coefficients(fitted: Estimator) -> Floats | None:
    """As [outputs, features], of any model that has them."""
    if linear := linear_of(fitted):
        return linear.weights
    return np.atleast_2d(fitted.coef_) if hasattr(fitted, "coef_") else None
