import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, StratifiedKFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tests.studies.cases import Case, each_task, load


def searched(case, x, y, groups=None):
    """A grid search over the alphas of the tree that these rows grow."""
    kind = DecisionTreeClassifier if case.classifies else DecisionTreeRegressor
    tree = kind(max_depth=3, random_state=0)
    folds = GroupKFold if groups is not None else StratifiedKFold if case.classifies else KFold
    alphas = {"ccp_alpha": tree.cost_complexity_pruning_path(x, y).ccp_alphas}
    grid = GridSearchCV(tree, alphas, cv=folds(3, shuffle=True, random_state=0))
    return grid.fit(x, y, groups=groups)


@each_task
def test_the_path_and_its_best_tree_equal_a_grid_search(case):
    x, x_test, y, y_test = case.sides
    grid = searched(case, x, y)
    path = case.result("split; model tree(max_depth=3); pruning_path cv=3")
    assert_allclose(path.table["alpha"], grid.param_grid["ccp_alpha"])
    assert_allclose(path.table["cv_score"], grid.cv_results_["mean_test_score"])
    best = path.table.row(path.details["chosen"], named=True)
    assert best["alpha"] == grid.best_params_["ccp_alpha"]
    assert best["leaves"] == path.details["tree"]().get_n_leaves()
    assert best["train_score"] == pytest.approx(grid.score(x, y))
    assert best["test_score"] == pytest.approx(grid.score(x_test, y_test))


def test_a_sample_grows_the_tree_from_fewer_rows():
    case = load("diabetes")
    tree = case.result("pruning_path sample=60").details["tree"]()
    assert 40 <= tree.tree_.n_node_samples[0] <= 80


def test_auto_uses_the_alpha_of_the_path():
    case = load("diabetes")
    path, scores = case.run("split; pruning_path; evaluate model=tree(ccp_alpha=auto)").results
    best = path.table.row(path.details["chosen"], named=True)
    assert best["alpha"] > 0
    assert scores.table["score"].item() == pytest.approx(best["test_score"])


@pytest.mark.parametrize("by_group", [False, True])
def test_each_scored_fold_chooses_its_own_alpha(by_group):
    case, script = load("diabetes"), "evaluate model=tree(max_depth=3, ccp_alpha=auto) cv=3"
    x, y, keys, folds = case.x, case.y, np.arange(len(case.y)) // 7, case.folds
    if by_group:
        case, script = Case(case.table.with_columns(key=keys), case.task), f"group key; {script}"
        folds = GroupKFold(3, shuffle=True, random_state=0).split(x, y, keys)
    expected = [
        searched(case, x[fit], y[fit], keys[fit] if by_group else None).score(x[rest], y[rest])
        for fit, rest in folds
    ]
    assert case.result(script).table["score"].item() == pytest.approx(np.mean(expected))


def test_the_path_is_a_trees_whatever_the_default_model():
    result = load("wine").result("model knn; pruning_path")
    assert result.title == "tree, accuracy on 5 folds of the training rows"
    assert result.table["test_score"].is_null().all()
