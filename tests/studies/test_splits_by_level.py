"""Trees with `categorical_features`, which the shortcuts for thresholds must leave alone."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestRegressor
from sklearn.inspection import permutation_importance
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.tree import DecisionTreeRegressor

import featdsl
from tests.studies.cases import Case

_random = np.random.default_rng(0)
_level, _number = _random.integers(6, size=4000), _random.random(4000)
TABLE = pl.DataFrame({"level": _level, "number": _number, "target": _level % 2 + _number})
CASE = Case(TABLE, "regression")
FOREST = "rf(n_estimators=20, max_depth=3, categorical_features=[0])"


def test_permutation_equals_scikit_learn(monkeypatch):
    monkeypatch.setattr("featdsl.numerics.permutation.FEWEST_TRIPS", 0)
    x, x_test, y, y_test = train_test_split(CASE.x, CASE.y, random_state=0)
    forest = RandomForestRegressor(20, max_depth=3, categorical_features=[0], random_state=0)
    theirs = permutation_importance(forest.fit(x, y), x_test, y_test, random_state=0)
    ours = CASE.run(f"split; importance permutation model={FOREST} repeats=5").results[0].table
    assert_allclose(ours.sort("feature")["importance"], theirs.importances_mean)


def test_shap_finds_what_a_level_adds():
    table = CASE.run(f"split; importance shap model={FOREST} sample=50").results[0].table
    assert dict(table[:, :2].rows())["level"] == pytest.approx(0.5, abs=0.05)


def test_out_of_bag_rows_are_refused():
    with pytest.raises(featdsl.FeatError, match="categorical_features"):
        CASE.run(f"importance permutation model={FOREST} oob")


def test_a_pruning_path_equals_a_grid_search_and_draws_no_thresholds(tmp_path):
    run = CASE.run("pruning_path model=tree(max_depth=3, categorical_features=[0]) cv=3")
    path = run.results[0].table
    tree = DecisionTreeRegressor(max_depth=3, categorical_features=[0], random_state=0)
    grid = GridSearchCV(tree, {"ccp_alpha": path[:, 0].to_list()}, cv=CASE.folds)
    assert_allclose(path["cv_score"], grid.fit(CASE.x, CASE.y).cv_results_["mean_test_score"])
    run.save_report(tmp_path / "report.html")
    assert 'class="tree"' not in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    "statement", ["importance drop_column", "select sbs k=1", "select rfe k=1"]
)
def test_positions_are_refused_where_dropping_a_feature_would_move_them(statement):
    with pytest.raises(featdsl.FeatError, match="`categorical_features` goes by position"):
        CASE.run(f"{statement} model={FOREST}")


def test_positions_written_as_text_are_refused_too():
    with pytest.raises(featdsl.FeatError, match="`monotone_constraints` goes by position"):
        CASE.run('importance drop_column model=xgboost(monotone_constraints="(1)")')


def test_a_constraint_that_names_no_position_is_allowed():
    run = CASE.run("select sbs k=1 model=histgbm(max_iter=20, interaction_cst=pairwise)")
    assert run.train.columns == ["level", "target"]
