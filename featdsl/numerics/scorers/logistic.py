"""Score subsets for L2 logistic regression by fitting all of them together."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from featdsl.numerics.arrays import Estimator, Floats, Mask
from featdsl.numerics.holdout import Holdout
from featdsl.numerics.metrics import Metric
from featdsl.numerics.parallel import one_blas_thread
from featdsl.numerics.predictions import Link
from featdsl.numerics.scorers.descent import descend
from featdsl.numerics.scorers.likelihood import Likelihood, is_curved
from featdsl.numerics.scorers.shortcut import Shortcut, is_plain
from featdsl.numerics.scorers.systems import SubsetSystems


class LogisticScorer(Shortcut):
    @staticmethod
    def serves(estimator: Estimator, holdouts: Sequence[Holdout], metric: Metric) -> bool:
        """Only a solver that reaches the minimum gives an answer that another method can match."""
        if type(estimator) is not LogisticRegression or metric.classes is None:
            return False
        numbers = (estimator.C, estimator.tol, estimator.max_iter)
        return (
            all(isinstance(number, int | float) and number > 0 for number in numbers)
            and estimator.solver in ("newton-cholesky", "newton-cg")
            and estimator.tol <= 1e-8
            and estimator.max_iter >= 100
            and getattr(estimator, "penalty", "l2") in ("l2", "deprecated")
            and estimator.l1_ratio == 0
            and estimator.class_weight is None
            and estimator.dual is False
            and isinstance(estimator.fit_intercept, bool)
            and is_plain(holdouts, metric, outputs=metric.classes - 1)
        )

    def __init__(self, estimator: Estimator, holdouts: Sequence[Holdout], metric: Metric) -> None:
        super().__init__(estimator, holdouts, metric)
        self.intercept = estimator.fit_intercept
        with one_blas_thread():
            self.folds = [
                Likelihood.of(holdout, len(self.classes), 1 / estimator.C, self.intercept)
                for holdout in holdouts
            ]
        self.contrasts = len(self.classes) - 1
        # The last subsets and their weights. A search's next anchor is usually among them.
        self._last_masks = np.zeros((1, self.columns + self.intercept), dtype=bool)
        self._last_weights = np.full((len(holdouts), 1, self.folds[0].observed.size), np.nan)

    def estimate(self, masks: Mask, anchor: Mask) -> Floats:
        if self.intercept:
            masks = np.column_stack([masks, np.ones(len(masks), dtype=bool)])
            anchor = np.append(anchor, True)
        used = masks.any(axis=0) | anchor
        folds = [fold.restricted(used) for fold in self.folds]
        origin = self._anchor_weights(anchor)[:, self._unknowns(used)]
        weights = self._fit(folds, masks[:, used], anchor[used], origin)

        self._last_masks = masks
        self._last_weights = np.zeros((len(folds), len(masks), self._last_weights.shape[2]))
        self._last_weights[..., self._unknowns(used)] = weights

        scores = np.full(weights.shape[:2], np.nan)
        for index, (fold, found) in enumerate(
            zip(folds, np.isfinite(weights[..., 0]), strict=True)
        ):
            models = fold.by_margin(weights[index, found])
            scores[index, found] = self.score_weights(
                index, models, fold.scored_design, Link.LOG_ODDS
            )
        return scores

    def _unknowns(self, terms: Mask) -> Mask:
        return np.concatenate([terms] * self.contrasts, axis=-1)

    def _anchor_weights(self, anchor: Mask) -> Floats:
        """As [folds, unknowns]. They are only a place to start, so zeros will do in need."""
        distances = (self._last_masks ^ anchor).sum(axis=1)
        weights: Floats = self._last_weights[:, distances.argmin()] * self._unknowns(anchor)
        if distances.min() and anchor.any():
            for index, fold in enumerate(self.folds):
                weights[index] = self._minimise(fold, anchor, weights[index])
        return np.where(np.isfinite(weights), weights, 0)

    def _fit(self, folds: list[Likelihood], masks: Mask, anchor: Mask, origin: Floats) -> Floats:
        """As [folds, subsets, unknowns], with NaN for a model that has no clear minimum."""
        hessians = np.array([fold.hessian(at) for fold, at in zip(folds, origin, strict=True)])
        systems = SubsetSystems(hessians, self._unknowns(masks), self._unknowns(anchor))
        # Each model starts at the minimum of the quadratic that matches the loss at the anchor.
        origin = origin[:, np.newaxis]
        slopes = np.array([fold.gradients(at) for fold, at in zip(folds, origin, strict=True)])
        start = systems.solve(origin @ hessians - slopes)

        sound = systems.trusted & is_curved(systems.variances, folds[0].rows)
        active = np.broadcast_to(sound, start.shape[:2])
        weights, converged = descend(folds, systems, start, active, self.metric.reads == "labels")
        for index, subset in np.argwhere(~converged):
            start = weights[index, subset]
            weights[index, subset] = self._minimise(folds[index], masks[subset], start)
        return weights

    def _minimise(self, fold: Likelihood, terms: Mask, start: Floats) -> Floats:
        unknowns = self._unknowns(terms)
        found = fold.restricted(terms).minimise(start[unknowns])
        weights = np.full_like(start, 0 if np.isfinite(found).all() else np.nan)
        weights[unknowns] = found
        return weights
