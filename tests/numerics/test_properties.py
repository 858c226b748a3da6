"""Each fast path equals the general one, on drawn tables that mix several hazards."""

from unittest import mock

import numpy as np
import shap
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import ensemble, inspection, linear_model, tree
from sklearn.base import clone

from featdsl.numerics import permutation
from featdsl.numerics.fitting import CONVERGED_LOGISTIC, fit
from featdsl.numerics.holdout import Holdout
from featdsl.numerics.metrics import Metric
from featdsl.numerics.pruning import PruningPath
from featdsl.numerics.scorers import subset_scorer
from featdsl.numerics.scorers.general import GeneralScorer
from featdsl.numerics.shap import exact_shap
from tests.numerics.tables import singletons

HAZARDS = ["duplicate", "constant", "dummies", "wide", "unscaled", "separable", "ties"]
each_task = st.sampled_from([None, 2, 3])
few = settings(max_examples=15)


@st.composite
def holdouts(draw, classes, hazards=HAZARDS):
    present = draw(st.sets(st.sampled_from(hazards)))
    random = np.random.default_rng(draw(st.integers(0, 2**16)))
    rows, columns = (18, 14) if "wide" in present else (draw(st.integers(30, 90)), 7)
    x = random.normal(size=(rows, columns))
    if "ties" in present:
        x = x.round(1)
    if "duplicate" in present:
        x[:, 1] = x[:, 0]
    if "constant" in present:
        x[:, 2] = 0.1
    if "dummies" in present:
        x[:, 3:6] = np.eye(3)[random.integers(3, size=rows)]
    y = 2 * x[:, 0] if "separable" in present else x.sum(axis=1) + random.normal(size=rows)
    if "unscaled" in present:
        x = (x + 3) * random.permutation(np.geomspace(1e-2, 1e3, columns))
    if "missing" in present:
        x[random.random(x.shape) < 0.15] = np.nan
    ranks = y.argsort().argsort()
    y, scored = ranks * classes // rows if classes else y, ranks % 3 == 1
    return Holdout(x[~scored], y[~scored], x[scored], y[scored])


def metric_for(classes):
    return Metric("neg_log_loss" if classes else "r2", classes)


def trees_for(classes):
    kind = "Classifier" if classes else "Regressor"
    families = [
        (tree, "DecisionTree", {}),
        (ensemble, "RandomForest", {"n_estimators": 3}),
        (ensemble, "ExtraTrees", {"n_estimators": 3}),
        (ensemble, "HistGradientBoosting", {"max_iter": 2, "min_samples_leaf": 2}),
    ]
    return [getattr(home, name + kind)(random_state=0, **own) for home, name, own in families]


@given(st.data(), each_task)
def test_any_subsets_score_as_refits_do(data, classes):
    linear = [linear_model.LinearRegression(), linear_model.Ridge()]
    logistic = [linear_model.LogisticRegression(alpha=it, **CONVERGED_LOGISTIC) for it in (1, 0.02)]
    estimator = data.draw(st.sampled_from(logistic if classes else linear))
    fold = data.draw(holdouts(classes))
    columns = st.sets(st.sampled_from(range(fold.x_fit.shape[1])), min_size=1)
    parent = data.draw(columns)
    subsets = [parent ^ each for each in data.draw(st.lists(columns, min_size=1, max_size=3))]
    job = estimator, [fold], metric_for(classes)
    assert_allclose(subset_scorer(*job)(subsets), GeneralScorer(*job)(subsets), 1e-5, 1e-6)


@few
@given(st.data(), each_task)
def test_rerouted_rows_score_as_predicted_ones_do(data, classes):
    fold, metric = data.draw(holdouts(classes, [*HAZARDS, "missing"])), metric_for(classes)
    fitted = fit(data.draw(st.sampled_from(trees_for(classes))), fold.x_fit, fold.y_fit)
    x, y = fold.x_scored, fold.y_scored
    with mock.patch.object(permutation, "FEWEST_TRIPS", 0):
        found = permutation.permutation_importance(fitted, fold, metric, singletons(x), 2, 0)
    expected = inspection.permutation_importance(
        fitted, x, y, scoring=metric.name, n_repeats=2, random_state=0
    )
    assert_allclose(found, expected.importances, atol=1e-10)


@few
@given(st.data(), each_task)
def test_the_shap_kernel_equals_the_shap_package(data, classes):
    fold = data.draw(holdouts(classes, [*HAZARDS, "missing"]))
    fitted = fit(data.draw(st.sampled_from(trees_for(classes))), fold.x_fit, fold.y_fit)
    found = exact_shap(fitted, fold.x_fit, fold.x_scored).values
    expected = shap.TreeExplainer(fitted).shap_values(fold.x_scored)
    assert_allclose(found, expected.reshape(found.shape), atol=1e-10)


@few
@given(st.data(), each_task)
def test_collapsed_trees_score_as_pruned_ones_do(data, classes):
    fold, metric = data.draw(holdouts(classes, [*HAZARDS, "missing"])), metric_for(classes)
    estimator = trees_for(classes)[0]
    path = PruningPath(estimator, fold.x_fit, fold.y_fit)
    pruned = (clone(estimator).set_params(ccp_alpha=alpha) for alpha in path.alphas)
    expected = [metric.score(each.fit(fold.x_fit, fold.y_fit), fold) for each in pruned]
    assert_allclose(path.scores(fold, metric), expected, atol=1e-10)
