from itertools import combinations
from math import comb

import numpy as np
import pytest
import shap
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVR

from featdsl.numerics.shap import estimate_shap, exact_shap
from tests.numerics.models import LINEAR, TREES, trained


def raw_outputs(fitted, x):
    methods = ["decision_function", "predict_proba", "predict"]
    method = next(getattr(fitted, name) for name in methods if hasattr(fitted, name))
    return method(x).reshape(len(x), -1)


def explained(fitted, fold):
    rows = fold.x_fit, fold.x_scored
    result = exact_shap(fitted, *rows) or estimate_shap(fitted, *rows, seed=0)
    totals = result.values.sum(axis=1) + result.expected
    np.testing.assert_allclose(totals, raw_outputs(fitted, fold.x_scored), atol=1e-11)
    return result


@pytest.mark.parametrize(("estimator", "classes"), TREES)
def test_trees_equal_the_shap_package(estimator, classes):
    fitted, fold = trained(estimator, classes, rows=450)
    result = explained(fitted, fold)
    assert result.exact
    if isinstance(fitted, GradientBoostingClassifier) and classes > 2:  # One class at a time.
        by_class = [
            sum(shap.TreeExplainer(member).shap_values(fold.x_scored) for member in members)
            for members in fitted.estimators_.T
        ]
        expected = fitted.learning_rate * np.dstack(by_class)
    else:
        expected = shap.TreeExplainer(fitted).shap_values(fold.x_scored, check_additivity=False)
    np.testing.assert_allclose(result.values, expected.reshape(result.values.shape), atol=1e-10)


def by_definition(fitted, background, row):
    count = len(row)

    def worth(known):
        mixed = np.where(np.isin(np.arange(count), known), row, background)
        return raw_outputs(fitted, mixed).mean(axis=0)

    subsets = [known for size in range(count + 1) for known in combinations(range(count), size)]
    worths = {frozenset(known): worth(known) for known in subsets}
    return [
        sum(
            (worths[known | {feature}] - worths[known]) / (count * comb(count - 1, len(known)))
            for known in worths
            if feature not in known
        )
        for feature in range(count)
    ]


@pytest.mark.parametrize(("estimator", "classes"), LINEAR)
def test_linear_models_equal_the_definition(estimator, classes):
    fitted, fold = trained(estimator, classes)
    result = explained(fitted, fold)
    assert result.exact
    expected = by_definition(fitted, fold.x_fit, fold.x_scored[0])
    np.testing.assert_allclose(result.values[0], expected, atol=1e-12)


def test_an_estimate_is_seeded_and_near_the_definition():
    fitted, fold = trained(SVR(), None)
    row = fold.x_scored[:1]
    result = estimate_shap(fitted, fold.x_fit, row, seed=1)
    assert not result.exact
    np.testing.assert_array_equal(result.values, estimate_shap(fitted, fold.x_fit, row, 1).values)
    expected = by_definition(fitted, fold.x_fit, row[0])
    np.testing.assert_allclose(result.values[0], expected, atol=0.02)


def test_an_estimate_adds_up():
    assert explained(*trained(KNeighborsClassifier(), 3, rows=30)).values.shape == (10, 6, 3)
