"""For each method of importance and selection, the usual way to get its answer without featdsl."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from mlxtend.feature_selection import ExhaustiveFeatureSelector, SequentialFeatureSelector
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import feature_selection as selection
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
lazy import shap
lazy from lightgbm import LGBMClassifier

from benchmarks import problems
from benchmarks.harness import SMOKE_SCALE, Contest
from benchmarks.mlxtend_repair import searched
from benchmarks.problems import FEWEST_ROWS, Problem
from featdsl.numerics.permutation import shuffles

Curve = dict[int, tuple[float, list[int]]]  # for each size, the best score and its features
Peer = Callable[[Problem], Any]

# scikit-learn's quickest solver on tables like these, at the tolerance that `logreg` has.
LOGISTIC = LogisticRegression(solver="newton-cholesky", tol=1e-8)
TREE = DecisionTreeClassifier(max_depth=4, random_state=0)
FOREST = RandomForestClassifier(30, random_state=0)


def our_curve(problem: Problem, script: str) -> Curve:
    rows = problem.run(script).results[0].table.iter_rows()
    return {k: (score, [*map(problem.features.index, names)]) for k, score, names in rows}


def their_curve(search: Any) -> Curve:
    return {k: (it["avg_score"], list(it["feature_idx"])) for k, it in search.subsets_.items()}


def same_curve(ours: Curve, theirs: Curve) -> None:
    """Two searches may part only at a tie, which mlxtend breaks by rounding."""
    assert ours.keys() == theirs.keys()
    for k, (score, features) in ours.items():
        assert_allclose(score, theirs[k][0], rtol=1e-7)
        if features != theirs[k][1]:
            print(f"  the searches part at a tie, at {k} features")
            return


def mean_absolute(shap_values: np.ndarray) -> np.ndarray:
    return np.abs(np.atleast_3d(shap_values)).mean(axis=(0, 2))


def _jobs(p: Problem) -> int:
    return -1 if len(p.y) > FEWEST_ROWS else 1


def _shuffled(x: np.ndarray) -> Iterator[np.ndarray]:
    """The matrix as it is, then with each column shuffled as `repeats=1` does."""
    yield x
    (donors,) = shuffles(len(x), 1, 0)
    for at in range(x.shape[1]):
        yield np.where(np.arange(x.shape[1]) == at, x[donors], x)


def _losses(scores: list[float]) -> np.ndarray:
    return scores[0] - np.array(scores[1:])


def _forest(p: Problem) -> Any:
    return clone(FOREST).set_params(n_jobs=_jobs(p)).fit(p.x, p.y).set_params(n_jobs=1)


def _permutation(estimator: Any, p: Problem) -> np.ndarray:
    x, x_test, y, y_test = p.sides
    found = permutation_importance(
        clone(estimator).fit(x, y), x_test, y_test, random_state=0, n_jobs=_jobs(p)
    )
    return found.importances_mean


def _out_of_bag(p: Problem) -> np.ndarray:
    forest = _forest(p)
    left_out = [np.bincount(drawn, minlength=len(p.y)) == 0 for drawn in forest.estimators_samples_]

    def score(x: np.ndarray) -> float:
        votes = np.zeros((len(x), 2))
        for tree, rows in zip(forest.estimators_, left_out, strict=True):
            votes[rows] += tree.predict_proba(x[rows])
        return (votes.argmax(axis=1) == p.y)[votes.any(axis=1)].mean()

    return _losses([*map(score, _shuffled(p.x))])


def _refit(p: Problem) -> np.ndarray:
    x, x_test, y, y_test = p.sides
    return _losses([clone(LOGISTIC).fit(each, y).score(x_test, y_test) for each in _shuffled(x)])


def _drop_column(p: Problem) -> np.ndarray:
    tables = (np.delete(p.x, at, axis=1) for at in [[], *range(len(p.features))])
    return _losses([cross_val_score(LOGISTIC, x, p.y, cv=p.folds).mean() for x in tables])


def _outage(p: Problem) -> np.ndarray:
    x, x_test, y, y_test = p.sides
    model, places = make_pipeline(SimpleImputer(), clone(LOGISTIC)).fit(x, y), np.arange(x.shape[1])
    blanked = (np.where(places == at, np.nan, x_test) for at in [-1, *places])
    return _losses([model.score(each, y_test) for each in blanked])


def _linear_shap(p: Problem) -> np.ndarray:
    x, x_test, y, _ = p.sides
    explainer = shap.LinearExplainer(clone(LOGISTIC).fit(x, y), shap.maskers.Independent(x, len(x)))
    return mean_absolute(explainer.shap_values(x_test))


def _total_gain(p: Problem) -> np.ndarray:
    booster = LGBMClassifier(verbose=-1, force_col_wise=True, random_state=0).fit(p.x, p.y).booster_
    return booster.feature_importance("gain")


def _sequential(estimator: Any, k: int, forward: bool, floating: bool, p: Problem) -> Curve:
    search = SequentialFeatureSelector(
        estimator, k, forward, floating, scoring="neg_log_loss", cv=p.folds, n_jobs=_jobs(p)
    )
    return their_curve(searched(search, p.x, p.y))


def _exhaustive(p: Problem) -> Curve:
    search = ExhaustiveFeatureSelector(
        LOGISTIC, 2, 2, print_progress=False, scoring="neg_log_loss", cv=p.folds, n_jobs=_jobs(p)
    )
    searched(search, p.x, p.y)
    return {2: (search.best_score_, list(search.best_idx_))}


def _elimination(p: Problem) -> Curve:
    """Both the subset and the score of each size, as `select rfe` gives."""
    scored = selection.RFECV(LOGISTIC, cv=p.folds, n_jobs=_jobs(p)).fit(p.x, p.y)
    ranks = selection.RFE(LOGISTIC, n_features_to_select=1).fit(p.x, p.y).ranking_
    scores = enumerate(scored.cv_results_["mean_test_score"], start=1)
    return {k: (score, np.flatnonzero(ranks <= k).tolist()) for k, score in scores}


def _uncorrelated(p: Problem) -> list[int]:
    correlations, kept = np.abs(np.corrcoef(p.x.T)), []
    for at in range(len(correlations)):
        if not (correlations[at, kept] > 0.9).any():
            kept.append(at)
    return kept


def _varying(p: Problem) -> np.ndarray:
    return selection.VarianceThreshold(0.01).fit(p.x).get_support(indices=True)


_SPLIT, _LOSS = "split test=0.3;", "metric=neg_log_loss"
_WITHOUT_A_MODEL: dict[str, Peer] = {
    "importance correlation": lambda p: np.abs(selection.r_regression(p.x, p.y)),
    "importance f_test": lambda p: selection.f_classif(p.x, p.y)[0],
    "importance chi2": lambda p: selection.chi2(p.x, p.y)[0],
}
_CLEANERS: dict[str, Peer] = {
    "select variance min=0.01": _varying,
    "select missing": lambda p: np.flatnonzero(~np.isnan(p.x).any(axis=0)),
    "select uncorrelated": _uncorrelated,
}
_RANKINGS: dict[str, Peer] = {
    "importance mutual_info": lambda p: selection.mutual_info_classif(
        p.x, p.y, random_state=0, n_jobs=_jobs(p)
    ),
    "importance mdi model=rf(n_estimators=30)": lambda p: _forest(p).feature_importances_,
    "importance coef": lambda p: np.abs(clone(LOGISTIC).fit(p.x, p.y).coef_[0]),
    f"{_SPLIT} importance permutation": partial(_permutation, LOGISTIC),
    f"{_SPLIT} importance permutation model=knn": partial(_permutation, KNeighborsClassifier()),
    "importance permutation oob model=rf(n_estimators=30) repeats=1": _out_of_bag,
    f"{_SPLIT} importance permutation refit repeats=1": _refit,
    "importance drop_column": _drop_column,
    f"{_SPLIT} impute * with mean; importance outage": _outage,
    f"{_SPLIT} importance shap": _linear_shap,
    "importance total_gain model=lightgbm": _total_gain,
}
_SEARCHES: dict[str, Peer] = {
    f"select sfs k=3 {_LOSS}": partial(_sequential, LOGISTIC, 3, True, False),
    f"select sfs floating k=3 {_LOSS}": partial(_sequential, LOGISTIC, 3, True, True),
    f"select sbs floating k=3 {_LOSS}": partial(_sequential, LOGISTIC, 3, False, True),
    f"select sfs k=3 model=tree(max_depth=4) {_LOSS}": partial(_sequential, TREE, 3, True, False),
    f"select exhaustive k=2 {_LOSS}": _exhaustive,
    "select rfe": _elimination,
}


def contests(scale: float) -> Iterator[Contest]:
    whole = problems.cells().with_features(12 if scale > SMOKE_SCALE else 5)
    usual = whole.with_rows(10_000 * scale)
    long = whole.with_rows(200_000 * scale if scale >= 1 else FEWEST_ROWS)
    counts = Problem(long.name, long.table.select(abs(each) for each in long.table))  # for `chi2`
    close = partial(assert_allclose, rtol=1e-5, atol=1e-9)
    for peers, problem, ours, agree in [
        (_WITHOUT_A_MODEL, counts, Problem.importance, close),
        (_CLEANERS, long, Problem.kept, assert_array_equal),
        (_RANKINGS, usual, Problem.importance, close),
        (_SEARCHES, usual, our_curve, same_curve),
    ]:
        for script, peer in peers.items():
            title, theirs = f"`{script}`; {problem}", {"its peer": partial(peer, problem)}
            yield Contest(title, partial(ours, problem, script), theirs, agree)
