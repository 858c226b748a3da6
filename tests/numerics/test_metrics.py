import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.tree import DecisionTreeClassifier

from featdsl.errors import FeatError
from featdsl.numerics.fitting import fit
from featdsl.numerics.metrics import Metric
from tests.numerics.tables import folds, table


@pytest.mark.parametrize(
    ("estimator", "classes"),
    [
        (Ridge(), None),
        (LogisticRegression(), 2),
        (LogisticRegression(), 3),
        (DecisionTreeClassifier(max_depth=2, random_state=0), 2),
        (DecisionTreeClassifier(max_depth=2, random_state=0), 3),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_every_name_scores_or_fails_as_in_scikit_learn(estimator, classes):
    x, y = table(classes=classes)
    fold = folds(x, y if classes else y + 20)[0]
    fitted = fit(estimator, fold.x_fit, fold.y_fit)
    for name in metrics.get_scorer_names():
        scorer = metrics.get_scorer(name)
        if ("regression" in scorer._score_func.__module__) != (classes is None):
            with pytest.raises(FeatError):
                Metric(name, classes)
            continue
        try:
            expected = scorer(fitted, fold.x_scored, fold.y_scored)
        except ValueError:
            with pytest.raises(FeatError):
                Metric(name, classes)
        else:
            assert Metric(name, classes).score(fitted, fold) == pytest.approx(expected), name


@pytest.mark.parametrize("name", ["recall", "precision", "f1", "jaccard", "average_precision"])
def test_the_first_class_can_be_the_positive_one(name):
    fold = folds(*table(classes=2))[0]
    fitted = fit(LogisticRegression(), fold.x_fit, fold.y_fit)
    flipped = fit(LogisticRegression(), fold.x_fit, 1 - fold.y_fit)
    expected = metrics.get_scorer(name)(flipped, fold.x_scored, 1 - fold.y_scored)
    metric = Metric(name, 2, positive=0)
    assert metric.needs_positive
    assert metric.score(fitted, fold) == pytest.approx(expected)


def test_symmetric_metrics_need_no_positive_class():
    assert not any(Metric(name, 2).needs_positive for name in ["accuracy", "roc_auc", "f1_macro"])


@pytest.mark.parametrize("lacking", ["y_fit", "y_scored"])
def test_a_fold_may_lack_a_class(lacking):
    fold = folds(*table(classes=3))[0]
    fold = replace(fold, **{lacking: np.where(getattr(fold, lacking) == 2, 2, 0)})
    fitted = fit(LogisticRegression(), fold.x_fit, fold.y_fit)
    chances = np.zeros((len(fold.y_scored), 3))
    chances[:, fitted.classes_] = fitted.predict_proba(fold.x_scored)
    for name, loss in [("log_loss", metrics.log_loss), ("brier_score", metrics.brier_score_loss)]:
        expected = -loss(fold.y_scored, chances, labels=[0, 1, 2])
        assert Metric(f"neg_{name}", 3).score(fitted, fold) == pytest.approx(expected)


def test_scores_are_in_the_original_units():
    fold = folds(*table())[0]
    fold = replace(fold, y_scored=np.exp(fold.y_scored), restore=np.exp)
    fitted = fit(Ridge(), fold.x_fit, fold.y_fit)
    expected = metrics.r2_score(fold.y_scored, np.exp(fitted.predict(fold.x_scored)))
    assert Metric("r2", None).score(fitted, fold) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "classes", "hint"),
    [
        ("acuracy", 2, "`accuracy`"),
        ("rmse", None, "`neg_root_mean_squared_error`"),
        ("f1", 3, "`f1_macro`"),
        ("r2", 2, "`accuracy`"),
    ],
)
def test_a_wrong_name_gets_a_hint(name, classes, hint):
    with pytest.raises(FeatError, match=hint):
        Metric(name, classes)


def test_an_undefined_score_is_an_error():
    fold = folds(*table(classes=2))[0]
    fitted = fit(RidgeClassifier(), fold.x_fit, fold.y_fit)
    with pytest.raises(FeatError, match="every class"):
        Metric("roc_auc", 2).score(fitted, replace(fold, y_scored=0 * fold.y_scored))
    with pytest.raises(FeatError, match="needs probabilities"):
        Metric("neg_log_loss", 2).score(fitted, fold)


def test_heavy_libraries_wait_until_they_are_needed():
    check = """
import sys
import featdsl.numerics.holdout
assert not {"sklearn", "scipy"} & set(sys.modules)
from featdsl.numerics import permutation, pruning, scorers, shap
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", check], check=True)
