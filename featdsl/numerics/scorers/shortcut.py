"""The frame of every fast scorer: what it cannot vouch for goes to the general one."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from featdsl.numerics.arrays import Estimator, Floats, Mask, batches
from featdsl.numerics.holdout import Holdout
from featdsl.numerics.metrics import Metric
from featdsl.numerics.parallel import one_blas_thread
from featdsl.numerics.predictions import Computed, Link
from featdsl.numerics.scorers.general import GeneralScorer
from featdsl.numerics.scorers.systems import anchor_of

MOST_UNKNOWNS = 2_000  # Each fold keeps a few square matrices of this side.


class Shortcut(GeneralScorer):
    def __init__(self, estimator: Estimator, holdouts: Sequence[Holdout], metric: Metric) -> None:
        super().__init__(estimator, holdouts, metric)
        for holdout in holdouts:
            metric.check_defined(holdout.y_scored)
        self.classes = np.arange(metric.classes or 0)

    @abstractmethod
    def estimate(self, masks: Mask, anchor: Mask) -> Floats:
        """Scores as [folds, subsets], NaN where in doubt, for subsets that differ from `anchor`."""

    def score(self, masks: Mask) -> Floats:
        scores = np.full((len(masks), len(self.holdouts)), np.nan)
        filled = np.flatnonzero(masks.any(axis=1))
        if len(filled):
            anchor = anchor_of(masks[filled])
            moves = (masks ^ anchor).sum(axis=1).max()
            width = self.columns * (moves + 8) * max(1, len(self.classes) - 1) ** 2
            with one_blas_thread(), np.errstate(all="ignore"):
                for batch in batches(len(filled), len(self.holdouts) * int(width)):
                    scores[filled[batch]] = self.estimate(masks[filled[batch]], anchor).T
        return self.complete(scores, masks)

    def score_weights(self, fold: int, weights: Floats, design: Floats, link: Link) -> Floats:
        """Score linear models, [models, outputs, terms], on a fold's [terms, scored rows]."""
        models, outputs, terms = weights.shape
        scores = np.empty(models)
        for batch in batches(models, outputs * design.shape[1]):
            raw = (weights[batch].reshape(-1, terms) @ design).reshape(-1, outputs, design.shape[1])
            predictions = Computed(raw, link, self.classes)
            scores[batch] = self.metric.score_all(predictions, self.holdouts[fold])
        return scores


def is_plain(holdouts: Sequence[Holdout], metric: Metric, outputs: int = 1) -> bool:
    """Whether the folds are finite, of moderate width, and each trained on every class."""
    return outputs * holdouts[0].x_fit.shape[1] <= MOST_UNKNOWNS and all(
        len(fold.y_fit) > 1
        and np.isfinite(fold.x_fit.sum() + fold.x_scored.sum() + fold.y_fit.sum())
        and (metric.classes is None or len(np.unique(fold.y_fit)) == metric.classes > 1)
        for fold in holdouts
    )
