"""One fold's penalised logistic loss, in coordinates that keep Newton's method well behaved."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np
from scipy.linalg import helmert
from sklearn.linear_model import LogisticRegression

from featdsl.numerics.arrays import Array, Estimator, Floats, Ints, Mask, batches, centred
from featdsl.numerics.holdout import Holdout

# Of the Newton decrement per row, which is about twice the mean loss still to be gained.
CONVERGED = 1e-18
# Per row. On a loss flatter than this, as with separable classes and a weak penalty, the answer
# depends on where the solver happens to stop.
LEAST_CURVATURE = 1e-7
MOST_STEPS = 60
CACHE_CELLS = 1 << 16


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Weights are [contrasts, terms], flattened. The terms are the columns, then any intercept.

    Adding one number to the margin of every class changes nothing, so there is one orthonormal
    contrast fewer than classes. Two classes have one margin, the log odds of the second.
    """

    mean: Floats  # Of each column, which becomes the term `(column - mean) / spread`.
    spread: Floats
    all_terms: Floats  # [terms, rows]
    all_rough_terms: Array  # The same in single precision, which is twice as fast.
    kept: Ints  # The terms that this loss has. The fields below hold these alone.
    scored_design: Floats
    penalty: Floats  # [terms]
    contrasts: Floats  # [margins, contrasts]
    observed: Floats  # [contrasts, terms]: the sums that a perfect fit would reproduce.

    @classmethod
    def of(cls, holdout: Holdout, classes: int, strength: float, intercept: bool) -> Likelihood:
        x, mean = centred(holdout.x_fit, intercept)
        spread = np.sqrt((np.einsum("ij,ij->j", x, x) + strength) / len(x))
        spread[spread == 0] = 1

        def terms(matrix: Floats) -> Floats:
            design = np.ones((len(spread) + intercept, len(matrix)))
            np.divide(matrix.T, spread[:, np.newaxis], out=design[: len(spread)])
            return design

        design = terms(x)
        if classes == 2:
            contrasts, targets = np.ones((1, 1)), holdout.y_fit[np.newaxis]
        else:
            contrasts = helmert(classes).T
            targets = contrasts[holdout.y_fit].T
        penalty = np.append(strength / spread**2, [0.0] * intercept)
        rough, kept = design.astype(np.float32), np.arange(len(design))
        return cls(
            mean,
            spread,
            design,
            rough,
            kept,
            terms(holdout.x_scored - mean),
            penalty,
            contrasts,
            targets @ design.T,
        )

    @cached_property
    def design(self) -> Floats:
        return self.all_terms[self.kept]

    @cached_property
    def rough_design(self) -> Array:
        return self.all_rough_terms[self.kept]

    @property
    def rows(self) -> int:
        return int(self.all_terms.shape[1])

    @property
    def binary(self) -> bool:
        return len(self.contrasts) == 1

    def restricted(self, terms: Mask) -> Likelihood:
        return replace(
            self,
            kept=self.kept[terms],
            scored_design=self.scored_design[terms],
            penalty=self.penalty[terms],
            observed=self.observed[:, terms],
        )

    def by_margin(self, weights: Floats) -> Floats:
        """From [models, unknowns] to [models, margins, terms]."""
        shaped = weights.reshape(-1, *self.observed.shape)
        return shaped if self.binary else self.contrasts @ shaped

    def gradients(self, weights: Floats, rough: bool = False) -> Floats:
        """For [models, unknowns], all at once."""
        design = self.rough_design if rough else self.design
        by_margin = self.by_margin(weights).astype(design.dtype)
        sums: Floats = np.zeros(by_margin.shape)
        for some in batches(self.rows, min(sums.size // len(design), 256), CACHE_CELLS):
            rows = design[:, some]
            sums += _product(self._chances(by_margin, rows), rows.T)
        slopes = sums if self.binary else self.contrasts.T @ sums
        slopes += self.penalty * weights.reshape(slopes.shape) - self.observed
        return slopes.reshape(weights.shape)

    def _chances(self, by_margin: Array, design: Array) -> Array:
        """Each class's probability; for two classes, only the second's."""
        if self.binary:
            return _chance_from(_product(-by_margin, design))
        chances = _product(by_margin, design)
        chances -= chances.max(axis=1, keepdims=True)
        np.exp(chances, out=chances)
        chances /= chances.sum(axis=1, keepdims=True)
        return chances

    def hessian(self, weights: Floats, rough: bool = False) -> Floats:
        design = self.rough_design if rough else self.design
        chances = self._chances(self.by_margin(weights).astype(design.dtype), design)[0]
        count, terms = self.observed.shape
        blocks = np.empty((count, terms, count, terms))
        if self.binary:
            weighted = design * np.sqrt(chances * (1 - chances))
            blocks[0, :, 0] = weighted @ weighted.T
        else:
            contrasts = self.contrasts.T.astype(design.dtype)
            means = contrasts @ chances
            for i, j in combinations_with_replacement(range(count), 2):
                covariance = contrasts[i] * contrasts[j] @ chances - means[i] * means[j]
                block = design * covariance @ design.T
                blocks[i, :, j] = blocks[j, :, i] = (block + block.T) / 2
        np.einsum("itit->it", blocks)[...] += self.penalty
        return blocks.reshape(count * terms, -1)

    def loss(self, weights: Floats) -> float:
        margins = self.by_margin(weights)[0] @ self.design
        if self.binary:
            normaliser = np.maximum(margins, 0).sum() + np.log1p(np.exp(-np.abs(margins))).sum()
        else:
            top = margins.max(axis=0)
            normaliser = top.sum() + np.log(np.exp(margins - top).sum(axis=0)).sum()
        shaped = weights.reshape(self.observed.shape)
        return float(normaliser + ((self.penalty * shaped / 2 - self.observed) * shaped).sum())

    def minimise(self, start: Floats, tolerance: float = CONVERGED) -> Floats:
        """Newton's method, halving any step that fails. NaN if there is no clear minimum."""
        weights: Floats = start if self.loss(start) < self.loss(0 * start) else np.zeros_like(start)
        for _ in range(MOST_STEPS):
            gradient = self.gradients(weights[np.newaxis])[0]
            try:
                inverse = np.linalg.inv(self.hessian(weights))
            except np.linalg.LinAlgError:
                break
            if not is_curved(inverse.diagonal(), self.rows):
                break
            step = inverse @ gradient
            decrement = step @ gradient
            if decrement > 1e-6:  # Any nearer, full steps are safe and the loss is all rounding.
                loss = self.loss(weights)
                while self.loss(weights - step) > loss:
                    step /= 2
            weights = weights - step
            if decrement < tolerance * self.rows:
                return np.asarray(weights)
        return np.full_like(start, np.nan)


def seeks_the_minimum(estimator: Estimator) -> bool:
    """Whether this is an L2 logistic regression set to converge, which any method can match."""
    if type(estimator) is not LogisticRegression:
        return False
    numbers = (estimator.tol, estimator.max_iter)
    return bool(
        all(isinstance(number, int | float) and number > 0 for number in numbers)
        and isinstance(estimator.alpha, int | float)
        and 0 <= estimator.alpha < np.inf
        and estimator.C == estimator.dual == "deprecated"  # which is to say, not set
        and estimator.solver in ("newton-cholesky", "newton-cg")
        and estimator.tol <= 1e-8
        and estimator.max_iter >= 100
        and estimator.l1_ratio == 0
        and estimator.class_weight is None
        and isinstance(estimator.fit_intercept, bool)
    )


def move_to_minimum(fitted: Estimator, x: Floats, y: Array) -> bool:
    """Give a fitted logistic regression the weights at its minimum, if it has a clear one."""
    codes, intercept = np.searchsorted(fitted.classes_, y), fitted.fit_intercept
    loss = Likelihood.of(
        Holdout(x, codes, x[:0], y[:0]), len(fitted.classes_), fitted.alpha, intercept
    )
    weights = loss.by_margin(loss.minimise(np.zeros(loss.observed.size)))[0]
    if not np.isfinite(weights).all():
        return False
    fitted.coef_ = weights[:, : x.shape[1]] / loss.spread
    if intercept:
        fitted.intercept_ = weights[:, -1] - fitted.coef_ @ loss.mean
    return True


@np.errstate(over="ignore")
def _chance_from(log_odds_against: Array) -> Array:
    """In place. NumPy's `exp` is at least twice as fast as its `tanh`, or SciPy's `expit`."""
    odds = np.exp(log_odds_against, out=log_odds_against)
    odds += 1
    chance: Array = np.divide(1, odds, out=odds)
    return chance


def _product(stack: Array, matrix: Array) -> Array:
    """`stack @ matrix` in one call to BLAS, where NumPy would make one for each layer."""
    product: Array = stack.reshape(-1, len(matrix)) @ matrix
    return product.reshape(len(stack), -1, matrix.shape[1])


def is_curved(variances: Array, rows: int) -> Mask:
    """Whether the diagonals of inverse Hessians, along the last axis, show clear minima."""
    return np.asarray(((variances >= 0) & (variances * rows * LEAST_CURVATURE < 1)).all(axis=-1))
