"""Recursive elimination: fit, drop the group that the model leans on least, and fit again."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from featdsl.errors import FeatError
from featdsl.numerics.arrays import Estimator, Floats, Groups, Progress, tracked
from featdsl.numerics.fitting import check_fits_subsets, fit
from featdsl.numerics.holdout import Holdout
from featdsl.numerics.linear import coefficients
from featdsl.numerics.metrics import Metric
from featdsl.numerics.parallel import Workers
from featdsl.numerics.searches import Point, check_size, first_best


def eliminate(
    estimator: Estimator,
    whole: Holdout,
    holdouts: Sequence[Holdout],
    metric: Metric,
    groups: Groups,
    k: int | None,
    progress: Progress | None = None,
) -> list[Point]:
    """The subsets come from `whole`. Each holdout eliminates by itself, and scores every size."""
    check_size(k, groups)
    check_fits_subsets(estimator)
    work = partial(_path, estimator, groups, k or 1)
    tasks = [(whole, None), *((holdout, metric) for holdout in holdouts)]
    (subsets, _), *paths = tracked(Workers().map(work, tasks), len(tasks), progress)
    scores = np.array([scores for _, scores in paths]).T
    return [Point(subset, each) for subset, each in zip(subsets, scores, strict=True)]


def _path(
    estimator: Estimator, groups: Groups, size: int, task: tuple[Holdout, Metric | None]
) -> tuple[list[tuple[int, ...]], list[float]]:
    holdout, metric = task
    kept, subsets, scores = list(range(len(groups))), [], []
    while len(kept) >= size:
        columns = sorted([*groups[at] for at in kept])
        fitted = fit(estimator, holdout.x_fit[:, columns], holdout.y_fit)
        subsets.append(tuple(kept))
        if metric:
            scored = replace(holdout, x_scored=holdout.x_scored[:, columns])
            scores.append(metric.score(fitted, scored))
        weights = dict(zip(columns, _reliance(fitted).tolist(), strict=True))
        last_first = np.array([sum(map(weights.__getitem__, groups[at])) for at in kept[::-1]])
        del kept[-1 - first_best(-last_first)]
    return subsets, scores


def _reliance(fitted: Estimator) -> Floats:
    if (weights := coefficients(fitted)) is not None:
        return np.asarray((weights**2).sum(axis=0))
    if hasattr(fitted, "feature_importances_"):
        return np.asarray(fitted.feature_importances_, dtype=float)
    raise FeatError(
        f"`rfe` needs coefficients or impurities, and {type(fitted).__name__} has neither",
        "use a linear model or `model=rf`; `select sbs` suits any model",
    )
