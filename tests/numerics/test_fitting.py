import numpy as np
import pytest
from joblib import parallel_config
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge

from featdsl.errors import FeatError
from featdsl.numerics.fitting import CONVERGED_LOGISTIC, fit
from featdsl.numerics.metrics import Metric
from featdsl.numerics.parallel import Workers
from featdsl.numerics.scorers import subset_scorer
from tests.numerics.tables import folds, singletons, table


@pytest.mark.parametrize(
    ("estimator", "kind", "classes", "cause"),
    [
        (Ridge(), "missing", None, "cannot take missing values"),
        (Ridge(alpha=-1), "plain", None, "'alpha' parameter"),
        (LogisticRegression(), "plain", 1, "only one class"),
    ],
)
def test_a_failed_fit_names_its_cause(estimator, kind, classes, cause):
    x, y = table(kind, classes)
    with pytest.raises(FeatError, match=cause):
        fit(estimator, x, y)
    with pytest.raises(FeatError, match=cause):
        subset_scorer(estimator, folds(x, y), Metric("accuracy" if classes else "r2", classes))(
            [[0]]
        )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("load", [load_wine, load_breast_cancer])
def test_the_recommended_logistic_converges_on_unscaled_columns(load):
    x, y = load(return_X_y=True)
    fitted = fit(LogisticRegression(**CONVERGED_LOGISTIC), x, y)
    residuals = fitted.predict_proba(x) - (y[:, np.newaxis] == fitted.classes_)
    gradient = residuals.T[-len(fitted.coef_) :] @ x + fitted.coef_
    assert np.abs(gradient).max() < 1e-8 * len(x)


def test_workers_give_the_same_scores_and_pass_on_warnings(monkeypatch):
    x, y = table("unscaled", 2)
    scorer = subset_scorer(LogisticRegression(max_iter=1), folds(x, y), Metric("neg_log_loss", 2))
    with pytest.warns(ConvergenceWarning):
        serial = scorer(singletons(x))
    monkeypatch.setattr(Workers, "map", Workers._spread)
    with pytest.warns(ConvergenceWarning), parallel_config("loky"):
        np.testing.assert_allclose(scorer(singletons(x)), serial)


def test_small_work_starts_no_workers(monkeypatch):
    monkeypatch.delattr(Workers, "_spread")
    assert list(Workers().map(abs, range(-50, 0))) == list(range(50, 0, -1))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("classes", [2, 3])
def test_the_recommended_logistic_converges_beside_a_vast_column(classes):
    x, y = table(classes=classes)
    large, vast = x * [1, 1e4, 1, 1, 1, 1], x * [1, 1e12, 1, 1, 1, 1]  # Both escape the penalty.
    expected = LogisticRegression(**CONVERGED_LOGISTIC).fit(large, y).predict_proba(large)
    found = fit(LogisticRegression(**CONVERGED_LOGISTIC), vast, y).predict_proba(vast)
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_an_l1_logistic_is_fitted_where_the_newton_solver_gives_up(monkeypatch):
    def give_up(*_, **__):
        raise ConvergenceWarning("no fallback for non-zero L1 penalties")

    x, y = table("plain", 2)
    estimator = LogisticRegression(l1_ratio=1, tol=1e-8, random_state=0)
    by_newton = fit(estimator, x, y)
    monkeypatch.setattr("sklearn.linear_model._logistic.NewtonCDGramSolver.solve", give_up)
    by_saga = fit(estimator, x, y)
    assert (by_newton.solver_, by_saga.solver_) == ("newton-cd-gram", "saga")
    np.testing.assert_allclose(by_saga.coef_, by_newton.coef_, atol=1e-5)
