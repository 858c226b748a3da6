from dataclasses import replace

import numpy as np
import pytest
from sklearn import inspection
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from featdsl.errors import FeatError
from featdsl.numerics import permutation
from featdsl.numerics.fitting import fit
from featdsl.numerics.metrics import Metric
from featdsl.numerics.permutation import out_of_bag_importance, permutation_importance, shuffles
from tests.numerics.models import FEW, LINEAR, TREES, trained
from tests.numerics.tables import folds, singletons, table

R2 = Metric("r2", None)
NAMES = {None: ["r2"], 2: ["roc_auc", "f1", "neg_log_loss"], 3: ["accuracy", "neg_log_loss"]}
GROUPS = [[0, 3], [1], [5, 2]]


@pytest.fixture(autouse=True)
def kernel_at_any_size(monkeypatch):
    monkeypatch.setattr(permutation, "FEWEST_TRIPS", 0)


def assert_equals_scikit_learn(fitted, fold, names, classes):
    x, y = fold.x_scored, fold.y_scored
    expected = inspection.permutation_importance(
        fitted, x, y, scoring=names, n_repeats=3, random_state=4
    )
    for name in names:
        found = permutation_importance(fitted, fold, Metric(name, classes), singletons(x), 3, 4)
        np.testing.assert_allclose(found, expected[name].importances, atol=1e-12)


def by_plain_loop(predict, x, y, repeats):
    def score(group, donors):
        shuffled = x.copy()
        shuffled[:, group] = x[donors][:, group]
        predicted = predict(shuffled)
        known = ~np.isnan(predicted)
        return r2_score(y[known], predicted[known])

    baseline = score([], np.arange(len(x)))
    orders = shuffles(len(x), repeats, 0)
    return [[baseline - score(group, donors) for donors in orders] for group in GROUPS]


@pytest.mark.parametrize(("estimator", "classes"), [*TREES, *LINEAR, (KNeighborsClassifier(), 2)])
def test_equals_scikit_learn(estimator, classes):
    assert_equals_scikit_learn(*trained(estimator, classes), NAMES[classes], classes)


def test_a_log_link_is_undone():
    x, y = table()
    fold = folds(x, np.exp(y))[0]
    fitted = fit(HistGradientBoostingRegressor(loss="poisson", max_iter=5), fold.x_fit, fold.y_fit)
    assert_equals_scikit_learn(fitted, fold, ["r2"], None)


@pytest.mark.parametrize(
    "estimator", [RandomForestRegressor(**FEW), Ridge(), KNeighborsRegressor()]
)
def test_a_group_moves_together(estimator):
    fitted, fold = trained(estimator, None, rows=1500)
    calls = []
    found = permutation_importance(fitted, fold, R2, GROUPS, 4, 0, lambda *call: calls.append(call))
    expected = by_plain_loop(fitted.predict, fold.x_scored, fold.y_scored, 4)
    np.testing.assert_allclose(found, expected, atol=1e-12)
    assert calls[-1] == (3, 3)


@pytest.mark.parametrize("cells", [1 << 24, 128])
def test_many_repeats_and_little_memory_change_nothing(cells, monkeypatch):
    monkeypatch.setattr("featdsl.numerics.trees.shuffled.PASS_CELLS", cells)
    fitted, fold = trained(*TREES[0])
    expected = by_plain_loop(fitted.predict, fold.x_scored, fold.y_scored, 70)
    found = permutation_importance(fitted, fold, R2, GROUPS, 70, 0)
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_out_of_bag_equals_a_plain_loop():
    forest, fold = trained(RandomForestRegressor(**FEW), None)

    def predict(x):
        votes = np.ma.array([member.predict(x) for member in forest.estimators_])
        for index, drawn in enumerate(forest.estimators_samples_):
            votes[index, drawn] = np.ma.masked
        return votes.mean(axis=0).filled(np.nan)

    assert np.isnan(predict(fold.x_fit)).any()
    expected = by_plain_loop(predict, fold.x_fit, fold.y_fit, 2)
    found = out_of_bag_importance(forest, fold, R2, GROUPS, 2, 0)
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_what_the_model_cannot_do_is_refused():
    fitted, fold = trained(Ridge(), None)
    with pytest.raises(FeatError, match="only a forest"):
        out_of_bag_importance(fitted, fold, R2, GROUPS, 1, 0)
    blank = replace(fold, x_scored=fold.x_scored * np.nan)
    with pytest.raises(FeatError, match="could not predict"):
        permutation_importance(fitted, blank, R2, GROUPS, 1, 0)
