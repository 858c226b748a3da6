"""Score subsets for L2 logistic regression by fitting all of them together."""

from collections.abc import Sequence

import numpy as np

from featdsl.numerics.arrays import Estimator, Floats, Mask
from featdsl.numerics.holdout import Holdout
from featdsl.numerics.likelihood import CONVERGED, Likelihood, is_curved, seeks_the_minimum
from featdsl.numerics.metrics import Metric
from featdsl.numerics.parallel import cores, even_shares, in_threads, one_blas_thread
from featdsl.numerics.predictions import Link
from featdsl.numerics.scorers.descent import descend
from featdsl.numerics.scorers.shortcut import Shortcut, is_plain
from featdsl.numerics.scorers.systems import SubsetSystems

ANCHOR_TOLERANCE = 1e-8
MOST_ROUGH_INFLATION = 1e4
THREADED_CELLS = 100_000  # Of subsets times rows. With fewer, threads mostly wait for the GIL.


class LogisticScorer(Shortcut):
    @staticmethod
    def serves(estimator: Estimator, holdouts: Sequence[Holdout], metric: Metric) -> bool:
        return (
            seeks_the_minimum(estimator)
            and metric.classes is not None
            and is_plain(holdouts, metric, outputs=metric.classes - 1)
        )

    def __init__(self, estimator: Estimator, holdouts: Sequence[Holdout], metric: Metric) -> None:
        super().__init__(estimator, holdouts, metric)
        self.intercept = estimator.fit_intercept
        with one_blas_thread():
            self.folds = [
                Likelihood.of(holdout, len(self.classes), estimator.alpha, self.intercept)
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

        def fit(share: slice) -> Floats:
            return self._fit(folds[share], masks[:, used], anchor[used], origin[share])

        threads = cores() if len(masks) * folds[0].rows * self.contrasts > THREADED_CELLS else 1
        weights = np.concatenate(in_threads(fit, even_shares(len(folds), threads)))

        self._last_masks = masks
        self._last_weights = np.zeros((len(folds), len(masks), self._last_weights.shape[2]))
        self._last_weights[..., self._unknowns(used)] = weights

        scores = np.full(weights.shape[:2], np.nan)
        for index, fold in enumerate(folds):
            found = np.isfinite(weights[index, :, 0])
            models, design = fold.by_margin(weights[index, found]), fold.scored_design
            scores[index, found] = self.score_weights(index, models, design, Link.LOG_ODDS)
        return scores

    def _unknowns(self, terms: Mask) -> Mask:
        return np.concatenate([terms] * self.contrasts, axis=-1)

    def _anchor_weights(self, anchor: Mask) -> Floats:
        """As [folds, unknowns], roughly; NaN where there is no clear minimum."""
        distances = (self._last_masks ^ anchor).sum(axis=1)
        weights: Floats = self._last_weights[:, distances.argmin()] * self._unknowns(anchor)
        if distances.min() and anchor.any():
            for index, fold in enumerate(self.folds):
                start = weights[max(index - 1, 0)]  # Folds share most of their rows.
                weights[index] = self._minimise(fold, anchor, start, ANCHOR_TOLERANCE)
        return weights

    def _fit(self, folds: list[Likelihood], masks: Mask, anchor: Mask, origin: Floats) -> Floats:
        """As [folds, subsets, unknowns], with NaN for a model that has no clear minimum."""
        # Stopping early is safe only below an anchor whose classes are known not to separate.
        labels = self.metric.reads == "labels" and bool(np.isfinite(origin).all())
        origin = np.where(np.isfinite(origin), origin, 0)
        places = list(zip(folds, origin[:, np.newaxis], strict=True))
        for rough in (True, False):  # The Hessian only guides the steps, so it may be rough.
            hessians = np.array([fold.hessian(at, rough) for fold, at in places])
            systems = SubsetSystems(hessians, self._unknowns(masks), self._unknowns(anchor))
            if systems.inflation.max() < MOST_ROUGH_INFLATION:
                break
        # Each model starts at the minimum of the quadratic that matches the loss at the anchor.
        target = origin[:, np.newaxis] @ hessians
        if not systems.dropping:  # The anchor is at its minimum only in the terms that it has.
            target -= np.array([fold.gradients(at, rough) for fold, at in places])
        start = systems.solve(target)

        sound = systems.trusted & is_curved(systems.variances, folds[0].rows)
        active = np.broadcast_to(sound, start.shape[:2])
        weights, converged = descend(folds, systems, start, active, labels)
        for index, subset in np.argwhere(~converged):
            start = weights[index, subset]
            weights[index, subset] = self._minimise(folds[index], masks[subset], start)
        return weights

    def _minimise(
        self, fold: Likelihood, terms: Mask, start: Floats, tolerance: float = CONVERGED
    ) -> Floats:
        unknowns = self._unknowns(terms)
        found = fold.restricted(terms).minimise(start[unknowns], tolerance)
        weights = np.full_like(start, 0 if np.isfinite(found).all() else np.nan)
        weights[unknowns] = found
        return weights
