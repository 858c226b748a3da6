from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsRegressor

from featdsl.numerics.fitting import CONVERGED_LOGISTIC
from featdsl.numerics.metrics import Metric
from featdsl.numerics.scorers import general, subset_scorer
from featdsl.numerics.scorers.general import GeneralScorer
from featdsl.numerics.searches import backward, forward
from tests.numerics.tables import AWKWARD, folds, singletons, splits, table


def logistic(**changes):
    return LogisticRegression(**CONVERGED_LOGISTIC | changes)


def rounds(columns):
    """Candidates as each kind of search would ask for them."""
    every = set(range(columns))
    yield [every]
    yield [every - {column} for column in (0, 2, 3)]
    yield [every - {0, 1}, every - {4}]
    yield [{0}, {2}, set()]
    yield [{0, 2, 4, 3}, {0, 2, 4, 5}]
    yield list(combinations([0, 3, 5], 2))


def assert_equals_general(estimator, holdouts, metric, tolerance):
    fast = subset_scorer(estimator, holdouts, metric)
    assert type(fast) is not GeneralScorer
    slow = GeneralScorer(estimator, holdouts, metric)
    for subsets in rounds(fast.columns):
        np.testing.assert_allclose(fast(subsets), slow(subsets), rtol=tolerance, atol=tolerance)


def test_the_general_scorer_equals_cross_validation():
    x, y = table()
    scores = subset_scorer(KNeighborsRegressor(), folds(x, y), Metric("r2", None))([[0, 2], []])
    for found, model in zip(scores, [KNeighborsRegressor(), DummyRegressor()], strict=True):
        np.testing.assert_allclose(found, cross_val_score(model, x[:, [0, 2]], y, cv=splits(x)))


@pytest.mark.parametrize("kind", AWKWARD)
@pytest.mark.parametrize(
    ("estimator", "name", "classes"),
    [
        (LinearRegression(), "r2", None),
        (LinearRegression(fit_intercept=False), "neg_mean_absolute_error", None),
        (Ridge(), "neg_root_mean_squared_error", None),
        (RidgeClassifier(), "accuracy", 2),
        (RidgeClassifier(alpha=3), "f1_macro", 3),
    ],
)
def test_least_squares_equals_refitting(kind, estimator, name, classes):
    assert_equals_general(estimator, folds(*table(kind, classes)), Metric(name, classes), 1e-9)


def test_least_squares_ignores_what_scikit_learn_ignores():
    x, y = table()
    x *= [1e-5, 1, 1, 1e4, 1, 1]
    assert_equals_general(LinearRegression(), folds(x, y), Metric("r2", None), 1e-9)


def test_a_transformed_target_is_restored():
    holdouts = [
        replace(fold, y_scored=np.sinh(fold.y_scored), restore=np.sinh) for fold in folds(*table())
    ]
    assert_equals_general(Ridge(), holdouts, Metric("r2", None), 1e-9)


@pytest.mark.parametrize("kind", AWKWARD)
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", ["accuracy", "neg_log_loss"])
def test_logistic_equals_refitting(kind, classes, name):
    assert_equals_general(logistic(), folds(*table(kind, classes)), Metric(name, classes), 1e-6)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["plain", "separable", "duplicate"])
@pytest.mark.parametrize(
    "changes", [{"alpha": 0}, {"alpha": 1e-9}, {"alpha": 100, "fit_intercept": False}]
)
def test_logistic_equals_refitting_at_any_penalty(kind, changes):
    holdouts = folds(*table(kind, 2))
    assert_equals_general(logistic(**changes), holdouts, Metric("neg_log_loss", 2), 1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_logistic_converges_far_from_the_shared_hessian(seed):
    """With few rows and a weak penalty, one column more or less changes the whole model."""
    classes = 2 + seed % 3
    holdouts = folds(*table("plain", classes, rows=40, seed=seed), count=2)
    assert_equals_general(logistic(alpha=0.01), holdouts, Metric("accuracy", classes), 0)


@pytest.mark.parametrize("classes", [2, 4])
def test_stopping_once_labels_are_settled_changes_no_score(classes, monkeypatch):
    x, y = table(classes=classes, rows=600, columns=12)
    x[:, 5] = (y == 0) & (x[:, 5] > 1)

    def search():
        scorer = subset_scorer(logistic(alpha=1 / 30), folds(x, y), Metric("accuracy", classes))
        return [scorer([set(range(k)) - {j} for j in range(k)]) for k in range(12, 2, -1)]

    early = search()
    monkeypatch.setattr("featdsl.numerics.scorers.descent.SAFETY", np.inf)
    np.testing.assert_array_equal(np.vstack(early), np.vstack(search()))


@pytest.mark.parametrize("kind", ["plain", "duplicate", "dummies", "unscaled"])
@pytest.mark.parametrize(
    ("estimator", "metric"),
    [(LinearRegression(), Metric("r2", None)), (logistic(), Metric("accuracy", 3))],
)
def test_ordinary_tables_need_no_refitting(kind, estimator, metric, monkeypatch):
    monkeypatch.setattr(general, "fit", None)
    x, y = table(kind, metric.classes)
    for search in (backward, forward):
        search(subset_scorer(estimator, folds(x, y), metric), singletons(x), None, floating=True)


@pytest.mark.parametrize(
    "estimator",
    [LogisticRegression(), logistic(class_weight="balanced"), RidgeClassifier(solver="sag")],
)
def test_other_settings_are_refitted(estimator):
    scorer = subset_scorer(estimator, folds(*table(classes=2)), Metric("accuracy", 2))
    assert type(scorer) is GeneralScorer
