"""Fit an estimator, and say in plain words why when that fails."""

import warnings
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from featdsl.errors import FeatError, first_line
from featdsl.numerics.arrays import Array, Estimator, Floats
from featdsl.numerics.holdout import Holdout
from featdsl.numerics.likelihood import move_to_minimum, seeks_the_minimum
from featdsl.numerics.parallel import on_every_core, one_blas_thread

# Newton's method is indifferent to the scale of the columns, where L-BFGS stalls.
CONVERGED_LOGISTIC: dict[str, Any] = {"solver": "newton-cholesky", "tol": 1e-8, "max_iter": 1000}

_SAGA_STEPS_FOR_ONE = 100  # of Newton's
THREADED_CELLS = 1_000_000
THREADED_FOREST_CELLS = 20_000

_BY_POSITION = (
    *("categorical_features", "interaction_cst", "monotonic_cst"),  # scikit-learn's
    *("categorical_feature", "feature_types", "interaction_constraints", "monotone_constraints"),
)
_FOR_ANY_FEATURES = ("from_dtype", "pairwise", "no_interactions")  # values that name no position


def fit(estimator: Estimator, x: Floats, y: Array) -> Estimator:
    """A fitted clone. The estimator's own `ConvergenceWarning` passes through to the caller."""
    model = clone(estimator)
    try:
        with _threads_for(model, x):
            if seeks_the_minimum(model):
                _fit_to_minimum(model, x, y)
            elif type(model) is LogisticRegression and model.l1_ratio and model.solver == "auto":
                _fit_with_l1(model, x, y)
            else:
                model.fit(x, y)
    except FeatError:
        raise
    except Exception as error:  # Each library has exceptions of its own.
        raise _explain(error, model, x, y) from error
    # Early stopping by a scorer leaves these on a `histgbm`, and with them it cannot be saved.
    if type(model).__name__.startswith("HistGradientBoosting"):
        for leftover in "_scorer", "_raw_predict":
            vars(model).pop(leftover, None)
    return model


def check_fits_subsets(estimator: Estimator) -> None:
    """Refuse a setting that picks features by position, since dropping one moves the others."""
    for name, value in estimator.get_params(deep=False).items():
        as_text = isinstance(value, str) and value not in _FOR_ANY_FEATURES
        if name in _BY_POSITION and (as_text or isinstance(value, list | tuple | dict)):
            raise FeatError(
                f"`{name}` goes by position, and this method refits on subsets of the features",
                "leave it out of this statement's model",
            )


def fit_to(task: tuple[Estimator, Holdout]) -> Estimator:
    estimator, holdout = task
    return fit(estimator, holdout.x_fit, holdout.y_fit)


def _threads_for(model: Estimator, x: Floats) -> AbstractContextManager[Any]:
    """A forest grows on every core, but predicts on one: threads would add up in any order."""
    is_forest = type(model).__module__ == "sklearn.ensemble._forest"
    if is_forest and x.size >= THREADED_FOREST_CELLS:
        return on_every_core()
    return one_blas_thread() if x.size < THREADED_CELLS else nullcontext()


def _fit_to_minimum(model: Estimator, x: Floats, y: Array) -> None:
    """scikit-learn's Newton solvers give up on columns of vastly different scales, and can end
    far from the minimum. The same loss is then minimised in standardised coordinates.
    """
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        model.fit(x, y)
    if raised and not move_to_minimum(model, x, y):
        message = "LogisticRegression did not converge: its loss has no clear minimum"
        warnings.warn(message, ConvergenceWarning, stacklevel=3)


def _fit_with_l1(model: Estimator, x: Floats, y: Array) -> None:
    """The Newton solver that `auto` picks gives up, by raising, where classes almost separate."""
    try:
        model.fit(x, y)
    except ConvergenceWarning:
        model.set_params(solver="saga", max_iter=_SAGA_STEPS_FOR_ONE * model.max_iter).fit(x, y)


def _explain(error: Exception, model: Estimator, x: Floats, y: Array) -> FeatError:
    failed = f"{type(model).__name__} could not be fitted"
    said = first_line(error)
    if not len(x):
        return FeatError(f"{failed}: there are no rows to learn from")
    if not x.shape[1]:
        return FeatError(f"{failed}: there are no features to learn from")
    if "NaN" in said and np.isnan(x).any():
        return FeatError(
            f"{failed}: it cannot take missing values",
            "fill them with `impute`, or use a model made of trees",
        )
    if "parameter" in said:
        return FeatError(f"{failed}: {said}")
    if np.isnan(x).all(axis=0).any():
        return FeatError(
            f"{failed}: a feature is missing in every training row",
            "drop it with `select missing max=0.99`",
        )
    if is_classifier(model) and len(np.unique(y)) == 1:
        return FeatError(
            f"{failed}: its training rows hold only one class",
            "use fewer folds, or more rows of the other classes",
        )
    return FeatError(f"{failed}: {said}")
