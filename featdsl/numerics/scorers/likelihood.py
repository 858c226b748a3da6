"""One fold's penalised logistic loss, in coordinates that keep Newton's method well behaved."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import helmert

from featdsl.numerics.arrays import Array, Floats, Mask
from featdsl.numerics.holdout import Holdout
from featdsl.numerics.scorers.shortcut import centre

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

    design: Floats  # [terms, rows]
    rough_design: Array  # The same in single precision.
    scored_design: Floats
    penalty: Floats  # [terms]
    contrasts: Floats  # [margins, contrasts]
    observed: Floats  # [contrasts, terms]: the sums that a perfect fit would reproduce.

    @classmethod
    def of(cls, holdout: Holdout, classes: int, strength: float, intercept: bool) -> Likelihood:
        x, x_scored = centre(holdout, intercept)
        spread = np.sqrt((np.einsum("ij,ij->j", x, x) + strength) / len(x))
        spread[spread == 0] = 1

        def terms(matrix: Floats) -> Floats:
            design = np.ones((len(spread) + intercept, len(matrix)))
            np.divide(matrix.T, spread[:, np.newaxis], out=design[: len(spread)])
            return design

        design = terms(x)
        if classes == 2:
            contrasts, targets = np.ones((1, 1)), holdout.y_fit[np.newaxis] - 0.5
        else:
            contrasts = helmert(classes).T
            targets = contrasts[holdout.y_fit].T
        penalty = np.append(strength / spread**2, [0.0] * intercept)
        rough = design.astype(np.float32)
        return cls(design, rough, terms(x_scored), penalty, contrasts, targets @ design.T)

    @property
    def rows(self) -> int:
        return int(self.design.shape[1])

    @property
    def binary(self) -> bool:
        return len(self.contrasts) == 1

    def restricted(self, terms: Mask) -> Likelihood:
        return replace(
            self,
            design=self.design[terms],
            rough_design=self.rough_design[terms],
            scored_design=self.scored_design[terms],
            penalty=self.penalty[terms],
            observed=self.observed[:, terms],
        )

    def by_margin(self, weights: Floats) -> Floats:
        """From [models, unknowns] to [models, margins, terms]."""
        shaped = weights.reshape(-1, *self.observed.shape)
        return shaped if self.binary else self.contrasts @ shaped

    def margins(self, weights: Floats, design: Array) -> Array:
        """As [models, margins, rows], in the precision of the design."""
        flat = self.by_margin(weights).reshape(-1, len(design)).astype(design.dtype, copy=False)
        return np.reshape(flat @ design, (-1, len(self.contrasts), design.shape[1]))

    def gradients(self, weights: Floats, rough: bool = False) -> Floats:
        """For [models, unknowns], all at once."""
        design = self.rough_design if rough else self.design
        expected: Floats = np.zeros((len(weights) * len(self.contrasts), len(design)))
        step = max(256, CACHE_CELLS // len(expected))
        for start in range(0, self.rows, step):
            rows = design[:, start : start + step]
            expected += self._chances(weights, rows).reshape(len(expected), -1) @ rows.T
        expected = expected.reshape(len(weights), -1, len(design))
        expected = expected / 2 if self.binary else self.contrasts.T @ expected
        penalty = self.penalty * weights.reshape(expected.shape)
        return np.reshape(expected - self.observed + penalty, weights.shape)

    def _chances(self, weights: Floats, design: Array) -> Array:
        """Each class's probability; for two classes, the second's less the first's."""
        if self.binary:
            halves = self.margins(weights / 2, design)
            return np.tanh(halves, out=halves)
        chances = self.margins(weights, design)
        chances -= chances.max(axis=1, keepdims=True)
        np.exp(chances, out=chances)
        chances /= chances.sum(axis=1, keepdims=True)
        return chances

    def hessian(self, weights: Floats) -> Floats:
        chances = self._chances(weights, self.design)[0]
        count, terms = self.observed.shape
        means = self.contrasts.T @ chances
        blocks = np.empty((count, terms, count, terms))
        for i in range(count):
            for j in range(i + 1):
                if self.binary:
                    covariance = (1 - chances[0] ** 2) / 4
                else:
                    products = self.contrasts[:, i] * self.contrasts[:, j]
                    covariance = products @ chances - means[i] * means[j]
                blocks[i, :, j] = blocks[j, :, i] = self.design * covariance @ self.design.T
        np.einsum("itit->it", blocks)[...] += self.penalty
        return blocks.reshape(count * terms, -1)

    def loss(self, weights: Floats) -> float:
        margins = self.margins(weights, self.design)[0]
        if self.binary:
            size = np.abs(margins)
            normaliser = size.sum() / 2 + np.log1p(np.exp(-size)).sum()
        else:
            top = margins.max(axis=0)
            normaliser = top.sum() + np.log(np.exp(margins - top).sum(axis=0)).sum()
        shaped = weights.reshape(self.observed.shape)
        return float(normaliser + ((self.penalty * shaped / 2 - self.observed) * shaped).sum())

    def minimise(self, start: Floats) -> Floats:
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
            if decrement < CONVERGED * self.rows:
                return np.asarray(weights)
        return np.full_like(start, np.nan)


def is_curved(variances: Array, rows: int) -> Mask:
    """Whether the diagonals of inverse Hessians, along the last axis, show clear minima."""
    return np.asarray(((variances >= 0) & (variances * rows * LEAST_CURVATURE < 1)).all(axis=-1))
