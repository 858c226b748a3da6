import numpy as np
import pytest
from mlxtend.feature_selection import ExhaustiveFeatureSelector, SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge

from featdsl.errors import FeatError
from featdsl.numerics.fitting import CONVERGED_LOGISTIC
from featdsl.numerics.metrics import Metric
from featdsl.numerics.scorers import subset_scorer
from featdsl.numerics.scorers.general import GeneralScorer
from featdsl.numerics.searches import (
    Point,
    backward,
    exhaustive,
    forward,
    smallest_within_one_error,
)
from tests.numerics.tables import folds, singletons, splits, table

R2 = Metric("r2", None)


def assert_equals_mlxtend(estimator, metric, x, y, groups, search, floating):
    k = len(groups) if search is forward else 1
    curve = search(subset_scorer(estimator, folds(x, y, 2), metric), groups, k, floating)
    reference = SequentialFeatureSelector(
        estimator, k, search is forward, floating, 0, metric.name, splits(x, 2)
    ).set_params(feature_groups=groups)
    expected = reference.fit(x, y).subsets_
    assert len(curve) == len(expected)
    for point in curve:
        columns = tuple(sorted(column for group in point.groups for column in groups[group]))
        assert columns == expected[len(point.groups)]["feature_idx"]
        np.testing.assert_allclose(point.scores, expected[len(point.groups)]["cv_scores"], 1e-6)
    return [point.groups for point in curve]


@pytest.mark.parametrize("search", [backward, forward])
def test_floating_equals_mlxtend_where_it_finds_more(search):
    def sizes(seed, floating):
        x, y = table(rows=24, columns=8, seed=seed)
        curve = search(subset_scorer(Ridge(), folds(x, y, 2), R2), singletons(x), None, floating)
        return [point.groups for point in curve]

    seed = next(seed for seed in range(100) if sizes(seed, True) != sizes(seed, False))
    x, y = table(rows=24, columns=8, seed=seed)
    for floating in (False, True):
        assert_equals_mlxtend(Ridge(), R2, x, y, singletons(x), search, floating)


@pytest.mark.parametrize("search", [backward, forward])
def test_grouped_logistic_equals_mlxtend(search):
    x, y = table("dummies", 3)
    estimator, metric = LogisticRegression(**CONVERGED_LOGISTIC), Metric("neg_log_loss", 3)
    assert_equals_mlxtend(estimator, metric, x, y, [[0], [1], [2, 3, 4], [5]], search, True)


def test_exhaustive_equals_mlxtend():
    x, y = table(columns=5)
    calls = []
    scorer = subset_scorer(Ridge(), folds(x, y), R2)
    curve = exhaustive(scorer, singletons(x), None, lambda *call: calls.append(call))
    reference = ExhaustiveFeatureSelector(Ridge(), 1, 5, False, "r2", splits(x)).fit(x, y)
    for size, point in enumerate(curve, 1):
        rivals = [each for each in reference.subsets_.values() if len(each["feature_idx"]) == size]
        assert point.groups == max(rivals, key=lambda each: each["avg_score"])["feature_idx"]
    assert calls[-1] == (31, 31)


@pytest.mark.parametrize("search", [backward, forward, exhaustive])
@pytest.mark.parametrize("make", [subset_scorer, GeneralScorer])
@pytest.mark.parametrize("name", ["r2", "neg_mean_squared_error"])
def test_ties_keep_the_earlier_column(search, make, name):
    x, _ = table("duplicate", columns=4)
    scorer = make(LinearRegression(), folds(x, 3 * x[:, 0]), Metric(name, None))
    curve = search(scorer, singletons(x), None)
    assert sorted(point.groups for point in curve) == [(0,), (0, 1), (0, 1, 2), (0, 1, 2, 3)]


def test_impossible_searches_are_refused():
    x, y = table(columns=40)
    scorer = subset_scorer(Ridge(), folds(x, y), R2)
    with pytest.raises(FeatError, match="over 1,000,000"):
        exhaustive(scorer, singletons(x), 20)
    with pytest.raises(FeatError, match="cannot keep 41 of 40"):
        backward(scorer, singletons(x), 41)


def test_the_smallest_subset_within_one_standard_error():
    scores = {4: [0.8, 0.9], 3: [0.8, 1.0], 2: [0.81, 0.81], 1: [0.79, 0.79]}
    curve = [Point(tuple(range(size)), np.array(each)) for size, each in scores.items()]
    assert smallest_within_one_error(curve).groups == (0, 1)
