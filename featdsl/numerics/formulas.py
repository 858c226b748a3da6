"""The usual metrics, for many models at once. Each gives what scikit-learn's scorer gives.

A formula takes the true targets and one prediction for each model along the first axis.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.stats import rankdata

from featdsl.numerics.arrays import Array, Floats

type Formula = Callable[[Array, Array], Array]

# An error this small beside the target's spread is the rounding of a perfect fit. It counts as
# zero, so that perfect fits tie.
ROUNDING = 1e-9


def _ratio(above: Array, below: Array) -> Array:
    """Of counts, where nothing out of nothing is zero."""
    return np.asarray(above / np.maximum(below, 1))


def _accuracy(y: Array, labels: Array) -> Array:
    return np.asarray((labels == y).sum(axis=1, dtype=np.uint32) / len(y))


def _recall(y: Array, labels: Array, code: int = 1) -> Array:
    return np.asarray(_ratio((labels[:, y == code] == code).sum(axis=1), (y == code).sum()))


def _precision(y: Array, labels: Array) -> Array:
    return _ratio((labels[:, y == 1] == 1).sum(axis=1), (labels == 1).sum(axis=1))


def _f1(y: Array, labels: Array, code: int = 1) -> Array:
    actual, claimed = y == code, labels == code
    return _ratio(2 * (actual & claimed).sum(axis=1), actual.sum() + claimed.sum(axis=1))


def _f1_macro(y: Array, labels: Array) -> Array:
    codes = range(max(y.max(), labels.max()) + 1)
    seen = np.sum([(labels == code).any(axis=1) | (code in y) for code in codes], axis=0)
    return _ratio(np.sum([_f1(y, labels, code) for code in codes], axis=0), seen)


def _f1_weighted(y: Array, labels: Array) -> Array:
    codes, counts = np.unique(y, return_counts=True)
    return np.asarray(counts @ np.array([_f1(y, labels, code) for code in codes]) / len(y))


def _balanced_accuracy(y: Array, labels: Array) -> Array:
    return np.asarray(np.mean([_recall(y, labels, code) for code in np.unique(y)], axis=0))


def _roc_auc(y: Array, confidence: Floats) -> Array:
    """The share of pairs of a positive and a negative row that are ranked the right way round."""
    positives = np.count_nonzero(y)
    wins = rankdata(confidence, axis=1) @ y - positives * (positives + 1) / 2
    return np.asarray(wins / (positives * (len(y) - positives)))


def _neg_log_loss(y: Array, probabilities: Floats) -> Array:
    tiny = np.finfo(probabilities.dtype).eps
    of_truth = probabilities[:, y, np.arange(len(y))]
    return np.asarray(np.log(of_truth.clip(tiny, 1 - tiny)).mean(axis=1))


def _neg_brier_score(y: Array, probabilities: Floats) -> Array:
    classes = probabilities.shape[1]
    errors = probabilities - (np.arange(classes)[:, np.newaxis] == y)
    return np.asarray(-(errors**2).sum(axis=1).mean(axis=1) / (2 if classes == 2 else 1))


def _neg_mean_absolute_error(y: Floats, values: Floats) -> Array:
    error = np.abs(values - y).mean(axis=1)
    return np.where(error < ROUNDING * y.std(), 0.0, -error)


def _r2(error: Floats, variance: Floats) -> Array:
    return np.where(variance > 0, 1 - error / np.where(variance > 0, variance, 1), error == 0)


def _neg_mean_squared_error(error: Floats, variance: Floats) -> Array:
    return np.where(error < ROUNDING**2 * variance, 0.0, -error)


def _neg_root_mean_squared_error(error: Floats, variance: Floats) -> Array:
    return -np.sqrt(-_neg_mean_squared_error(error, variance))


# These need only the mean squared error and the target's variance, not the rows.
FROM_SQUARED_ERROR: dict[str, Formula] = {
    "r2": _r2,
    "neg_mean_squared_error": _neg_mean_squared_error,
    "neg_root_mean_squared_error": _neg_root_mean_squared_error,
}


def _by_squared_error(formula: Formula, y: Array, values: Array) -> Array:
    residuals = values - y
    return formula(np.vecdot(residuals, residuals) / len(y), np.asarray(y.var()))


FORMULAS: dict[str, Formula] = {
    "accuracy": _accuracy,
    "balanced_accuracy": _balanced_accuracy,
    "recall": _recall,
    "precision": _precision,
    "f1": _f1,
    "f1_macro": _f1_macro,
    "f1_weighted": _f1_weighted,
    "roc_auc": _roc_auc,
    "neg_log_loss": _neg_log_loss,
    "neg_brier_score": _neg_brier_score,
    "neg_mean_absolute_error": _neg_mean_absolute_error,
    **{name: partial(_by_squared_error, each) for name, each in FROM_SQUARED_ERROR.items()},
}
