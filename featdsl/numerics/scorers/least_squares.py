"""Score subsets for least squares and ridge from each fold's Gram matrix."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier

from featdsl.numerics.arrays import Estimator, Floats, Ints, Mask, centred
from featdsl.numerics.formulas import FROM_SQUARED_ERROR
from featdsl.numerics.holdout import Holdout
from featdsl.numerics.metrics import Metric
from featdsl.numerics.parallel import one_blas_thread
from featdsl.numerics.predictions import Link
from featdsl.numerics.scorers.shortcut import Shortcut, is_plain
from featdsl.numerics.scorers.systems import SubsetSystems

# A squared error this small beside the terms that it is the difference of has lost its digits.
CANCELLATION = 1e-5


class LeastSquaresScorer(Shortcut):
    @staticmethod
    def serves(estimator: Estimator, holdouts: Sequence[Holdout], metric: Metric) -> bool:
        kind = type(estimator)
        if kind is LinearRegression:
            exact = isinstance(estimator.tol, float) and estimator.tol > 0
        elif kind in (Ridge, RidgeClassifier):
            exact = (
                isinstance(estimator.alpha, int | float)
                and 0 < estimator.alpha < np.inf
                and estimator.solver in ("auto", "cholesky", "svd")
                and getattr(estimator, "class_weight", None) is None
            )
        else:
            return False
        return (
            exact
            and estimator.positive is False
            and isinstance(estimator.fit_intercept, bool)
            and (kind is RidgeClassifier) == (metric.classes is not None)
            and is_plain(holdouts, metric)
        )

    def __init__(self, estimator: Estimator, holdouts: Sequence[Holdout], metric: Metric) -> None:
        super().__init__(estimator, holdouts, metric)
        self.alpha = getattr(estimator, "alpha", 0.0)
        # Least squares ignores directions whose singular value is below this share of the largest.
        self.cutoff = 0.0 if self.alpha else estimator.tol
        with one_blas_thread():
            self.folds = [_Fold(each, self.classes, estimator.fit_intercept) for each in holdouts]
            gram = np.array([fold.gram for fold in self.folds])
            self.energy = gram.diagonal(axis1=1, axis2=2) + self.alpha
            # With a unit diagonal, unscaled columns cost no accuracy.
            self.scale = 1 / np.sqrt(np.where(self.energy > 0, self.energy, np.inf))
            self.gram = gram * self.scale[:, :, np.newaxis] * self.scale[:, np.newaxis]
            np.einsum("fii->fi", self.gram)[...] = 1
            moments = np.stack([fold.moments for fold in self.folds], axis=1)
            self.moments = (moments * self.scale)[:, :, np.newaxis]

        restored = any(holdout.restore for holdout in holdouts)
        self.from_error = None if restored else FROM_SQUARED_ERROR.get(metric.name)
        self.variance = np.array([[holdout.y_scored.var()] for holdout in holdouts])

    def estimate(self, masks: Mask, anchor: Mask) -> Floats:
        weights = self._weights(masks, anchor)
        if self.from_error:
            extended = np.concatenate([weights[0], np.full((*weights.shape[1:3], 1), -1.0)], axis=2)
            error = np.vecdot(extended @ self._scored_gram, extended)
            terms = np.matvec(extended**2, self._scored_gram.diagonal(axis1=1, axis2=2))
            if (error > CANCELLATION * terms).all():
                return self.from_error(error, self.variance)
        return np.array(
            [self._score_rows(index, weights[:, index]) for index in range(len(self.folds))]
        )

    def _weights(self, masks: Mask, anchor: Mask) -> Floats:
        """As [outputs, folds, subsets, columns]."""
        (used,) = (masks.any(axis=0) | anchor).nonzero()
        gram = self.gram.take(used, axis=1).take(used, axis=2)
        systems = SubsetSystems(gram, masks[:, used], anchor[used])
        weights = np.zeros((*self.moments.shape[:2], *masks.shape))
        weights[..., used] = systems.solve(self.moments[..., used])
        weights *= self.scale[:, np.newaxis]

        trusted = systems.trusted
        if self.cutoff:
            # The trace of a matrix times that of its inverse bounds its condition number.
            inverse_trace = np.matvec(systems.variances, self.scale[:, used] ** 2)
            trusted = trusted & (self.energy @ masks.T * inverse_trace * self.cutoff**2 < 1)
        if not trusted.all():
            for fold, subset in np.argwhere(~np.broadcast_to(trusted, weights.shape[1:3])):
                solution = self.folds[fold].solve_by_svd(masks[subset], self.alpha, self.cutoff)
                weights[:, fold, subset] = solution
        return weights

    def _score_rows(self, index: int, weights: Floats) -> Floats:
        fold = self.folds[index]
        offsets = np.broadcast_to(fold.offset, (weights.shape[1], len(weights)))
        models = np.dstack([weights.swapaxes(0, 1), offsets])
        link = Link.MARGIN if len(self.classes) else Link.VALUE
        return self.score_weights(index, models, fold.scored_design, link)

    @cached_property
    def _scored_gram(self) -> Floats:
        """Of the scored rows with their target, which gives squared errors without the rows."""
        tables = (
            np.column_stack([fold.x_scored, fold.holdout.y_scored - fold.offset])
            for fold in self.folds
        )
        return np.array([table.T @ table / len(table) for table in tables])


class _Fold:
    def __init__(self, holdout: Holdout, classes: Ints, intercept: bool) -> None:
        self.holdout, self.intercept = holdout, intercept
        y = holdout.y_fit[:, np.newaxis]
        if len(classes):  # A ridge classifier regresses on ±1 for each class, or for one of two.
            y = np.where(y == (classes if len(classes) > 2 else 1), 1.0, -1.0)
        self.offset = y.mean(axis=0) * intercept
        self.y = y - self.offset
        x, mean = centred(holdout.x_fit, intercept)
        self.x_scored = holdout.x_scored - mean
        self.gram, self.moments = x.T @ x, self.y.T @ x

    @cached_property
    def scored_design(self) -> Floats:
        return np.vstack([self.x_scored.T, np.ones(len(self.x_scored))])

    @cached_property
    def _triangle(self) -> Floats:
        """A few rows that pose the same least-squares problems as all of them."""
        x, _ = centred(self.holdout.x_fit, self.intercept)
        return np.asarray(np.linalg.qr(np.hstack([x, self.y]), mode="r"))

    def solve_by_svd(self, mask: Mask, alpha: float, cutoff: float) -> Floats:
        """Slower than the Gram matrix, but right for collinear columns."""
        x, y = np.hsplit(self._triangle, [len(mask)])
        left, values, right = np.linalg.svd(x[:, mask], full_matrices=False)
        gains = np.where(values > cutoff * values[0], values / (values**2 + alpha), 0)
        weights = np.zeros((y.shape[1], len(mask)))
        weights[:, mask] = (y.T @ left * gains) @ right
        return weights
