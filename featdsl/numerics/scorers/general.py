"""Score subsets with any estimator, by fitting it again on each."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor

from featdsl.numerics.arrays import Estimator, Floats, Mask, Progress, tracked
from featdsl.numerics.fitting import check_fits_subsets, fit
from featdsl.numerics.holdout import Holdout
from featdsl.numerics.metrics import Metric
from featdsl.numerics.parallel import Workers
from featdsl.numerics.scorers.protocol import SubsetScorer


class GeneralScorer(SubsetScorer):
    def __init__(self, estimator: Estimator, holdouts: Sequence[Holdout], metric: Metric) -> None:
        check_fits_subsets(estimator)
        if getattr(estimator, "n_jobs", None) is not None:
            estimator = clone(estimator).set_params(n_jobs=1)  # The fits share the cores already.
        self.columns = holdouts[0].x_fit.shape[1]
        self.estimator = estimator
        self.holdouts = holdouts
        self.metric = metric
        self.progress: Progress | None = None  # Told of each refit.
        self._workers = Workers()

    def score(self, masks: Mask) -> Floats:
        return self.complete(np.full((len(masks), len(self.holdouts)), np.nan), masks)

    def complete(self, scores: Floats, masks: Mask) -> Floats:
        """Fill in the scores that are NaN."""
        unknown = np.isnan(scores)
        if unknown.any():
            work = partial(_refit, self.estimator, self.holdouts, self.metric)
            tasks = [(masks[subset], int(fold)) for subset, fold in np.argwhere(unknown)]
            scores[unknown] = tracked(self._workers.map(work, tasks), len(tasks), self.progress)
        return scores


def _refit(
    estimator: Estimator, holdouts: Sequence[Holdout], metric: Metric, task: tuple[Mask, int]
) -> float:
    mask, fold = task
    holdout = holdouts[fold]
    if not mask.any():
        estimator = DummyRegressor() if metric.classes is None else DummyClassifier()
    fitted = fit(estimator, holdout.x_fit[:, mask], holdout.y_fit)
    return metric.score(fitted, replace(holdout, x_scored=holdout.x_scored[:, mask]))
