"""SHAP values: each feature's share of the gap between a row's prediction and the usual one."""

from functools import partial
from typing import NamedTuple

import numpy as np

from featdsl.numerics.arrays import Estimator, Floats, Ints, batches
from featdsl.numerics.linear import linear_of
from featdsl.numerics.parallel import Workers
from featdsl.numerics.predictions import Asked, check_takes
from featdsl.numerics.trees.ensemble import ensemble_of
lazy from featdsl.numerics.trees.shapley import tree_shap

# A sampling estimate draws as many background rows as this many predictions allow, within limits.
PREDICTIONS = 500_000
FEWEST_DRAWS, MOST_DRAWS = 8, 400


class Shap(NamedTuple):
    """`values.sum(axis=1) + expected` is the model's raw output for each row.

    That is the prediction of a regressor (its log, for boosting with a Poisson or gamma loss),
    the margins of a linear or boosted classifier, and the probabilities of any other that has them.
    """

    values: Floats  # [rows, features, outputs]
    expected: Floats  # [outputs]
    exact: bool


def exact_shap(fitted: Estimator, background: Floats, x: Floats) -> Shap | None:
    """For trees and linear models. Trees need no background: they know their training rows."""
    check_takes(fitted, x)
    if trees := ensemble_of(fitted):
        return Shap(*tree_shap(trees, x), exact=True)
    if linear := linear_of(fitted):
        usual = background.mean(axis=0)
        values = (x - usual)[:, :, np.newaxis] * linear.weights.T
        return Shap(values, linear.weights @ usual + linear.offset, exact=True)
    return None


def estimate_shap(fitted: Estimator, background: Floats, x: Floats, seed: int) -> Shap:
    """Turn background rows into each explained row, a feature at a time, in random orders."""
    random = np.random.default_rng(seed)
    draws = int(np.clip(PREDICTIONS // (2 * x.size), FEWEST_DRAWS, MOST_DRAWS))
    starts = background[np.resize(random.permutation(len(background)), draws)]
    walks = [(start, random.permutation(x.shape[1])) for start in starts]
    values = sum(Workers().map(partial(_walk_both_ways, fitted, x), walks), start=np.zeros(1))
    return Shap(values / draws, _outputs(fitted, starts)[0].mean(axis=1), exact=False)


def _walk_both_ways(fitted: Estimator, x: Floats, walk: tuple[Floats, Ints]) -> Floats:
    """An order and its reverse together are exact for interactions of two features."""
    start, turns = walk
    return (_walk(fitted, x, start, turns) + _walk(fitted, x, start, turns.max() - turns)) / 2


def _walk(fitted: Estimator, x: Floats, start: Floats, turns: Ints) -> Floats:
    """The change in the outputs as each feature, at its turn, takes the explained row's value."""
    switched = (turns < np.arange(len(turns) + 1)[:, np.newaxis])[:, np.newaxis]
    outputs = [
        _outputs(fitted, np.where(switched[steps], x, start))
        for steps in batches(len(switched), x.size)
    ]
    return np.diff(np.concatenate(outputs), axis=0)[turns].transpose(2, 0, 1)


def _outputs(fitted: Estimator, x: Floats) -> Floats:
    methods = ("predict_proba", "decision_function", "predict")
    return Asked(fitted, x).ask(next(name for name in methods if hasattr(fitted, name)))
