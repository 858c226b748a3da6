import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from featdsl.errors import FeatError
from featdsl.numerics.metrics import Metric
from featdsl.numerics.pruning import PruningPath, best_alpha, path_by_folds
from tests.numerics.tables import folds, splits, table

CASES = [
    (DecisionTreeClassifier(random_state=0), Metric("accuracy", 3)),
    (DecisionTreeClassifier(class_weight="balanced", random_state=0), Metric("roc_auc", 2)),
    (DecisionTreeClassifier(min_samples_split=999), Metric("neg_log_loss", 2)),
    (DecisionTreeRegressor(max_leaf_nodes=25, random_state=0), Metric("r2", None)),
]


@pytest.mark.parametrize(("estimator", "metric"), CASES)
def test_each_alpha_equals_a_refit(estimator, metric):
    fold = folds(*table("missing", metric.classes, rows=240))[0]
    path = PruningPath(estimator, fold.x_fit, fold.y_fit)
    expected = estimator.cost_complexity_pruning_path(fold.x_fit, fold.y_fit)
    np.testing.assert_array_equal(path.alphas, expected.ccp_alphas)
    np.testing.assert_array_equal(path.impurities, expected.impurities)
    for alpha, leaves, score in zip(
        path.alphas, path.leaves, path.scores(fold, metric), strict=True
    ):
        refit = clone(estimator).set_params(ccp_alpha=alpha).fit(fold.x_fit, fold.y_fit)
        assert leaves == refit.get_n_leaves()
        assert score == pytest.approx(metric.score(refit, fold))


@pytest.mark.parametrize(("estimator", "metric"), CASES)
def test_folds_equal_a_grid_search(estimator, metric):
    x, y = table("missing", metric.classes)
    path, scores = path_by_folds(estimator, x, y, folds(x, y), metric)
    grid = GridSearchCV(estimator, {"ccp_alpha": path.alphas}, scoring=metric.name, cv=splits(x))
    np.testing.assert_allclose(scores.mean(axis=1), grid.fit(x, y).cv_results_["mean_test_score"])
    assert best_alpha(path.alphas, scores) == grid.best_params_["ccp_alpha"]


def test_only_a_tree_has_a_path():
    with pytest.raises(FeatError, match="model=tree"):
        PruningPath(Ridge(), *table())
