"""Permutation importance: how far the score falls when a group of columns is shuffled.

The shuffles are scikit-learn's for the same seed. Groups share no column, and the columns of a
group move together, so that each row keeps a combination that really occurs.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.base import clone

from featdsl.errors import FeatError
from featdsl.numerics.arrays import (
    Estimator,
    Floats,
    Groups,
    Ints,
    Progress,
    batches,
    on_grid,
    tracked,
)
from featdsl.numerics.fitting import fit
from featdsl.numerics.holdout import Holdout
from featdsl.numerics.linear import Linear, linear_of
from featdsl.numerics.metrics import Metric
from featdsl.numerics.parallel import Workers
from featdsl.numerics.predictions import Asked, Computed, check_takes
from featdsl.numerics.trees.ensemble import FORESTS, ensemble_of, splits_by_level
lazy from featdsl.numerics.trees.shuffled import ShuffledTrees

# With fewer trips of a row down a tree than this, asking the model is quicker than loading numba.
FEWEST_TRIPS = 500_000


def permutation_importance(
    fitted: Estimator,
    holdout: Holdout,
    metric: Metric,
    groups: Groups,
    repeats: int,
    seed: int,
    progress: Progress | None = None,
) -> Floats:
    """On the holdout's scored rows, as [groups, repeats]."""
    metric.check_defined(holdout.y_scored)
    check_takes(fitted, holdout.x_scored)
    donors = shuffles(len(holdout.y_scored), repeats, seed)
    if linear := linear_of(fitted):
        losses = _by_updating(linear, holdout, metric, groups, donors)
    elif (trees := ensemble_of(fitted)) and (
        len(trees.trees) * len(groups) * donors.size >= FEWEST_TRIPS
    ):
        losses = ShuffledTrees(trees, holdout, metric, None).losses(groups, donors)
    else:
        losses = _by_asking(fitted, holdout, metric, groups, donors)
    return np.array(tracked(losses, len(groups), progress))


def out_of_bag_importance(
    fitted: Estimator,
    holdout: Holdout,
    metric: Metric,
    groups: Groups,
    repeats: int,
    seed: int,
    progress: Progress | None = None,
) -> Floats:
    """On the rows that a forest was fitted to, each predicted by the trees that never drew it.

    Rows that every tree drew are not scored.
    """
    if splits_by_level(fitted):
        raise FeatError("`oob` cannot score trees with `categorical_features`", "leave out either")
    trees = ensemble_of(fitted) if type(fitted) in FORESTS and fitted.bootstrap else None
    if trees is None:
        raise FeatError(
            "only a forest that draws its rows at random has out-of-bag rows",
            "use `model=rf` or `model=extratrees(bootstrap=true)`, or leave out `oob`",
        )
    x, y = holdout.x_fit, holdout.y_fit
    own_rows = replace(holdout, x_scored=x, y_scored=holdout.restore(y) if holdout.restore else y)
    left_out = [np.bincount(drawn, minlength=len(x)) == 0 for drawn in fitted.estimators_samples_]
    shuffled = ShuffledTrees(trees, own_rows, metric, left_out)
    losses = shuffled.losses(groups, shuffles(len(x), repeats, seed))
    return np.array(tracked(losses, len(groups), progress))


def refit_importance(
    fitted: Estimator,
    holdout: Holdout,
    metric: Metric,
    groups: Groups,
    repeats: int,
    seed: int,
    progress: Progress | None = None,
) -> Floats:
    """Shuffle the rows that the model learns from, fit it again, and score the intact rows."""
    baseline = metric.score(fitted, holdout)
    donors = shuffles(len(holdout.y_fit), repeats, seed)
    work = partial(_refitted_score, clone(fitted), holdout, metric, donors)
    tasks = [(group, repeat) for group in groups for repeat in range(repeats)]
    scores = tracked(Workers().map(work, tasks), len(tasks), progress)
    return np.reshape([baseline - score for score in scores], (len(groups), repeats))


def _refitted_score(
    estimator: Estimator,
    holdout: Holdout,
    metric: Metric,
    donors: Ints,
    task: tuple[Sequence[int], int],
) -> float:
    group, repeat = task
    x = holdout.x_fit.copy()
    x[:, group] = x[np.ix_(donors[repeat], group)]
    return metric.score(fit(estimator, x, holdout.y_fit), holdout)


def shuffles(rows: int, repeats: int, seed: int) -> Ints:
    """For each repeat, the row that each row takes its shuffled values from."""
    random = np.random.RandomState(np.random.RandomState(seed).randint(2**31))
    order = np.arange(rows)
    donors = np.empty((repeats, rows), dtype=np.intp)
    for repeat in range(repeats):  # scikit-learn shuffles the column that it shuffled last time.
        random.shuffle(order)
        donors[repeat] = donors[repeat - 1, order] if repeat else order
    return donors


def _by_updating(
    model: Linear, holdout: Holdout, metric: Metric, groups: Groups, donors: Ints
) -> Iterator[Floats]:
    """Swap one group's part of the prediction for its donor's."""
    x = holdout.x_scored
    bound = np.abs(model.weights) @ np.maximum(x.max(axis=0), -x.min(axis=0))

    def part(columns: Iterable[int]) -> Floats:
        terms = (np.outer(model.weights[:, column], x[:, column]) for column in columns)
        start = np.zeros((len(bound), len(x)))
        return sum((on_grid(term, bound[:, np.newaxis]) for term in terms), start)

    def score(sums: Floats) -> Floats:
        raw = sums + model.offset[:, np.newaxis]
        return metric.score_all(Computed(raw, model.link, model.classes), holdout)

    whole = part(range(x.shape[1]))
    baseline = score(whole[np.newaxis])
    for group in groups:
        own = part(group)
        scores = [
            score(whole - own + own.take(donors[some], axis=1).swapaxes(0, 1))
            for some in batches(len(donors), own.size)
        ]
        yield baseline - np.concatenate(scores)


def _by_asking(
    fitted: Estimator, holdout: Holdout, metric: Metric, groups: Groups, donors: Ints
) -> Iterator[Floats]:
    baseline = metric.score(fitted, holdout)
    work = partial(_shuffled_scores, fitted, holdout, metric, donors)
    return (baseline - scores for scores in Workers().map(work, groups))


def _shuffled_scores(
    fitted: Estimator, holdout: Holdout, metric: Metric, donors: Ints, group: Iterable[int]
) -> Floats:
    """Several shuffled copies go to the model in one call, since each call has a fixed cost."""
    x, scores = holdout.x_scored, []
    for some in batches(len(donors), x.size):
        copies = np.tile(x, (len(donors[some]), 1, 1))
        for column in group:
            copies[:, :, column] = x[donors[some], column]
        scores.append(metric.score_all(Asked(fitted, copies), holdout))
    return np.concatenate(scores)
