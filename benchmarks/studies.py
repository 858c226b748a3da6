"""Selection, importance and pruning, beside mlxtend, scikit-learn and shap."""

from collections.abc import Callable, Iterator
from copy import copy
from functools import partial
from typing import Any

import numpy as np
from mlxtend.feature_selection import SequentialFeatureSelector
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.inspection import permutation_importance
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
lazy import shap

from benchmarks import counterparts, problems
from benchmarks.counterparts import LOGISTIC, same_curve, their_curve
from benchmarks.harness import SMOKE_SCALE, Contest, workload
from benchmarks.mlxtend_repair import searched
from benchmarks.problems import Problem
from featdsl.api import installed
from featdsl.plugin import Model

_MOST_SHAP_STEPS = 1.5e10  # about two minutes of the shap package

same_values = partial(assert_allclose, rtol=1e-7, atol=1e-9)


def _on_cores(name: str, peer: Callable[[int], Any], scale: float) -> dict[str, Callable[[], Any]]:
    """On small tables a peer may be quicker with one core than with all, so both are run."""
    alone = {name: partial(peer, 1)} if scale <= 1 else {}
    every = {f"{name}, all cores": partial(peer, -1)} if scale > SMOKE_SCALE else {}
    return alone | every


def _backward(problem: Problem, model: str, estimator: Any, scale: float) -> Contest:
    def mlxtend(jobs: int) -> counterparts.Curve:
        search = SequentialFeatureSelector(estimator, 5, False, cv=problem.folds, n_jobs=jobs)
        return their_curve(searched(search, problem.x, problem.y))

    ours = partial(counterparts.our_curve, problem, f"select sbs k=5 model={model}")
    return Contest(str(problem), ours, _on_cores("mlxtend", mlxtend, scale), same_curve)


@workload()
def backward_logistic(scale: float) -> Iterator[Contest]:
    for problem in problems.cells(), problems.churn():
        yield _backward(problem.scaled(scale), "logreg", LOGISTIC, scale)


@workload()
def backward_ridge(scale: float) -> Iterator[Contest]:
    for problem in problems.ames(), problems.chicago():
        yield _backward(problem.scaled(scale), "ridge", Ridge(), scale)


def _forest(problem: Problem, scale: float, depth: int | None = None) -> Any:
    kind = RandomForestClassifier if problem.classifies else RandomForestRegressor
    trees = 100 if scale > SMOKE_SCALE else 5
    forest = kind(trees, max_features=0.33, max_depth=depth, random_state=0, n_jobs=-1)
    x, _, y, _ = problem.sides
    return forest.fit(x, y).set_params(n_jobs=None)


def _offering(forest: Any) -> Any:
    """A registry in which `model=grown` is this forest, so that neither side pays for its fit."""

    class Grown(Model):
        name = "grown"
        classifier = regressor = f"sklearn.ensemble.{type(forest).__name__}"

        def estimator(self, *_: Any) -> Any:
            same = copy(forest)
            same.fit = same.__sklearn_clone__ = lambda *_: same
            return same

    return installed().plus(Grown)


def _permutation(problem: Problem, scale: float) -> Contest:
    forest, (_, x, _, y) = _forest(problem, scale), problem.sides

    def scikit_learn(jobs: int) -> np.ndarray:
        # Threads in the forest, since sending it to other processes costs more than they save.
        threaded = copy(forest).set_params(n_jobs=jobs)
        return permutation_importance(threaded, x, y, random_state=0).importances_mean

    script = "split test=0.3; importance permutation model=grown repeats=5"
    return Contest(
        f"{problem}, {len(y):,} test rows",
        partial(problem.importance, script, registry=_offering(forest)),
        _on_cores("scikit-learn", scikit_learn, scale),
        same_values,
    )


@workload()
def permutation(scale: float) -> Iterator[Contest]:
    for problem in problems.hotels(), problems.churn():
        yield _permutation(problem.scaled(scale), scale)


def _shap(problem: Problem, depth: int | None, rows: float, scale: float) -> Contest:
    problem = problem.scaled(scale if scale <= SMOKE_SCALE else 1)
    forest = _forest(problem, scale, depth)
    explained = problem.with_rows(rows * scale).table.head(max(2, round(rows * scale)))
    x = explained[:, :-1].to_numpy()

    def peer() -> np.ndarray:
        values = shap.TreeExplainer(forest).shap_values(x, check_additivity=False)
        return counterparts.mean_absolute(values)

    options = {"test": explained, "registry": _offering(forest)}
    title = f"{problem.name}, {f'depth {depth}' if depth else 'full depth'}, {len(x):,} rows"
    ours = partial(problem.importance, "importance shap model=grown", **options)
    steps = len(x) * sum(tree.tree_.node_count * tree.get_depth() for tree in forest.estimators_)
    if steps > _MOST_SHAP_STEPS:
        return Contest(title, ours, skipped=["shap"])
    return Contest(title, ours, {"shap": peer}, same_values)


@workload()
def shap_of_a_forest(scale: float) -> Iterator[Contest]:
    """The scale is that of the explained rows; the forest stays the same."""
    for problem in problems.hotels(), problems.churn():
        yield _shap(problem, 8, 2000, scale)
        yield _shap(problem, None, 64, scale)


def _pruning(problem: Problem, scale: float) -> Contest:
    tree = (DecisionTreeClassifier if problem.classifies else DecisionTreeRegressor)(random_state=0)

    def alphas() -> np.ndarray:
        return tree.cost_complexity_pruning_path(problem.x, problem.y).ccp_alphas.clip(0)

    def grid_search(jobs: int) -> np.ndarray:
        grid = GridSearchCV(
            tree, {"ccp_alpha": alphas()}, cv=problem.folds, refit=False, n_jobs=jobs
        )
        return grid.fit(problem.x, problem.y).cv_results_["mean_test_score"]

    def ours() -> np.ndarray:
        return problem.run("pruning_path cv=5").results[0].table["cv_score"].to_numpy()

    title = f"{problem}, {len(alphas()):,} alphas"
    if scale > 1:
        return Contest(title, ours, skipped=["GridSearchCV"])
    return Contest(title, ours, _on_cores("GridSearchCV", grid_search, scale), same_values)


@workload()
def pruning(scale: float) -> Iterator[Contest]:
    for problem in problems.credit(), problems.concrete():
        yield _pruning(problem.scaled(scale), scale)


@workload(0.02, 1)
def every_other_method(scale: float) -> Iterator[Contest]:
    """On 200 rows, and on 10,000 or, for a method with no model, 200,000."""
    return counterparts.contests(scale)
